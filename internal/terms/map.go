package terms

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/community"
	"gonum.org/v1/gonum/graph/simple"
)

// A map has DefaultMapTerms terms unless the user asks for another number, and never more than MaxMapTerms.
const (
	DefaultMapTerms = 150
	MaxMapTerms     = 1000
)

// Map places terms so that those that share documents lie close together.
type Map struct {
	// Items has the commonest term first, and Links the strongest link.
	Items []Item
	Links []Link
}

// Item is a term on a map. Its place and sizes are in the units of MapWidth and MapHeight.
type Item struct {
	ID        ID     `json:"-"`
	Label     string `json:"-"`
	Documents int    `json:"-"`
	// Cluster is 0 for the cluster of the most terms.
	Cluster int `json:"cluster"`
	// MeanYear is 0 if none of its documents has a year.
	MeanYear float64 `json:"meanYear"`
	X        float64 `json:"x"`
	Y        float64 `json:"y"`
	Radius   float64 `json:"radius"`
	FontSize float64 `json:"fontSize"`
}

// Link joins two items, by their places, that share some documents.
type Link struct {
	From, To, Documents int
	// strength is the number of documents beyond chance, relative to the two terms' sizes.
	strength float64
}

// Map maps the n commonest terms, without those that share no document with another.
// The same documents give the same map, in any order.
func (x *Index) Map(n int) Map {
	ids := x.topics(min(cmp.Or(n, MaxMapTerms), MaxMapTerms))
	together := x.sharedDocuments(ids)
	var m Map
	var linked []ID
	for i, id := range ids {
		for j := range ids {
			if i != j && together[max(i, j)][min(i, j)] > 0 {
				m.Items = append(m.Items, Item{ID: id, Label: x.Label(id), Documents: int(x.counts[id])})
				linked = append(linked, id)
				break
			}
		}
	}
	if len(linked) == 0 {
		return m
	} else if len(linked) < len(ids) {
		together = x.sharedDocuments(linked)
	}
	m.link(together, x.Len())
	m.cluster()
	m.layOut()
	years := make([]struct{ sum, count float64 }, len(linked))
	for d, i := range x.Having(linked) {
		if year := x.documents.at(d).year; year != 0 {
			years[i].sum += float64(year)
			years[i].count++
		}
	}
	for i, y := range years {
		m.Items[i].MeanYear = rounded(y.sum / max(y.count, 1))
	}
	return m
}

func (m *Map) link(together [][]int32, documents int) {
	for i, row := range together {
		for j, count := range row {
			if count == 0 {
				continue
			}
			both, product := float64(count), float64(m.Items[i].Documents)*float64(m.Items[j].Documents)
			// Half a document is taken off, as one shared document proves little.
			// Every link keeps a trace of strength, so that no term floats free.
			excess := max(both-product/float64(documents)-0.5, 0.01*both)
			m.Links = append(m.Links, Link{j, i, int(count), excess / math.Sqrt(product)})
		}
	}
	slices.SortStableFunc(m.Links, func(a, b Link) int { return cmp.Compare(b.strength, a.strength) })
}

// Strongest returns the links that are among the k strongest of either of their items.
func (m *Map) Strongest(k int) (links []Link) {
	met := make([]int, len(m.Items))
	for _, l := range m.Links {
		if met[l.From] < k || met[l.To] < k {
			links = append(links, l)
		}
		met[l.From]++
		met[l.To]++
	}
	return links
}

// cluster takes the best of several seeded runs of the Louvain method.
func (m *Map) cluster() {
	const runs, linksEach = 10, 20
	g := simple.NewWeightedUndirectedGraph(0, 0)
	for _, l := range m.Strongest(linksEach) {
		// Whole numbers have the same sum in any order, and gonum's order varies.
		g.SetWeightedEdge(g.NewWeightedEdge(simple.Node(l.From), simple.Node(l.To), math.Ceil(1e6*l.strength)))
	}
	var best [][]graph.Node
	bestQ := math.Inf(-1)
	for seed := range uint64(runs) {
		clusters := community.Modularize(g, 1, rand.NewPCG(seed, 0)).Communities()
		if q := community.Q(g, clusters, 1); q > bestQ+1e-9 {
			best, bestQ = clusters, q
		}
	}
	first := func(cluster []graph.Node) int64 {
		return slices.MinFunc(cluster, func(a, b graph.Node) int { return cmp.Compare(a.ID(), b.ID()) }).ID()
	}
	best = slices.DeleteFunc(best, func(cluster []graph.Node) bool { return len(cluster) == 0 })
	slices.SortFunc(best, func(a, b []graph.Node) int { return cmp.Or(len(b)-len(a), cmp.Compare(first(a), first(b))) })
	for number, cluster := range best {
		for _, node := range cluster {
			m.Items[node.ID()].Cluster = number
		}
	}
}
