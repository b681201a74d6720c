package results

import (
	"cmp"
	"encoding/binary"
	"net/url"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"keymill/internal/doc"
	"keymill/internal/format/rows"
	"keymill/internal/source"
)

// key is a hash of some strings, which is kept in their place to save memory. Zero means that there is no value.
type key uint64

func keyOf(parts ...string) key {
	if cmp.Or(parts...) == "" {
		return 0
	}
	sum := source.Sum(parts...)
	return key(binary.BigEndian.Uint64(sum[:]))
}

// and returns the key of a pair, or zero if either half is missing.
func (k key) and(other key) key {
	if k == 0 || other == 0 {
		return 0
	}
	return k*0x9e3779b97f4a7c15 + other
}

// publicIDs has a key for each kind of public ID. A key's last byte is its series: a PMID's
// version, or an accession number's database. IDs of different series cannot conflict.
type publicIDs [doiKind + 1]key

// The kinds of public ID.
const (
	pmidKind = iota
	pmcidKind
	arXivKind
	accessionKind
	doiKind // last, so that records are grouped by the surer kinds first
)

func publicIDsOf(r *doc.Record) (ids publicIDs) {
	set := func(kind int, id string, series byte) {
		if id != "" {
			ids[kind] = keyOf(strconv.Itoa(kind), id)<<8 | key(series)
		}
	}
	set(pmidKind, rows.BarePMID(r.PMID), byte(r.PMIDVersion))
	set(pmcidKind, rows.BarePMID(strings.TrimPrefix(strings.ToUpper(r.PMCID), "PMC")), 0) // both are plain numbers
	set(arXivKind, strings.ToLower(r.ArXiv), 0)
	unescaped, _ := url.PathUnescape(r.DOI) // it may be copied from an address, or from the end of a sentence
	doi := strings.ToLower(strings.TrimRight(rows.BareDOI(cmp.Or(unescaped, r.DOI)), "."))
	if arXiv, ok := strings.CutPrefix(doi, "10.48550/arxiv."); ok {
		set(arXivKind, arXiv, 0)
	} else if strings.HasPrefix(doi, "10.") { // and not "N/A"
		set(doiKind, doi, 0)
	}
	if r.Accession != "" {
		set(accessionKind, r.Accession, r.Accession[0])
	}
	return ids
}

func (ids publicIDs) share(other publicIDs) bool {
	for kind, id := range ids {
		if id != 0 && id == other[kind] {
			return true
		}
	}
	return false
}

// conflict reports whether both have an ID of one kind, and those differ.
func (ids publicIDs) conflict(other publicIDs) bool {
	for kind, id := range ids {
		if differ(id, other[kind]) && byte(id) == byte(other[kind]) {
			return true
		}
	}
	return false
}

func differ(a, b key) bool { return a != 0 && b != 0 && a != b }

// plainTitle keeps a title's letters and digits, without accents and in lower case.
func plainTitle(title string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKD.String(title))
}

// minUniqueTitle is the length in bytes from which a plainTitle and a year
// identify a paper. "Letter to the editor" has 17.
const minUniqueTitle = 25

// paper holds the keys that show whether two records are of one paper.
type paper struct {
	ids           publicIDs
	title, digest key
	// titleAndYear is zero without a year, or if the title is too short.
	titleAndYear key
	// idAndPhrases is used instead of the digest, which older results lack.
	idAndPhrases key
}

func paperOf(r *doc.Record) paper {
	title := plainTitle(r.Title)
	p := paper{ids: publicIDsOf(r), title: keyOf(title), digest: keyOf(r.Digest)}
	if len(title) >= minUniqueTitle {
		p.titleAndYear = p.title.and(key(r.Year))
	}
	return p
}

// isOtherEntry reports whether a database lists two papers apart, and under different titles.
// They may still share a DOI, as all the abstracts of a conference often do.
func (p *paper) isOtherEntry(other *paper) bool {
	ids := p.ids
	ids[doiKind] = 0
	return differ(p.title, other.title) && ids.conflict(other.ids)
}

// maxCandidates bounds the comparisons of one record with those that share a
// key with it, such as thousands of rows titled "Editorial". Beyond it, both stay.
const maxCandidates = 64

// firstOfEachPaper reports for each record whether no earlier one is of the same paper.
func firstOfEachPaper(papers []*paper) []bool {
	g := grouping{papers: papers, parent: make([]int32, len(papers))}
	for i := range g.parent {
		g.parent[i] = int32(i)
	}
	for kind := range (publicIDs{}) {
		g.join(func(p *paper) key { return p.ids[kind] }, func(a, b *paper) bool { return kind != doiKind || !a.isOtherEntry(b) })
	}
	noConflict := func(a, b *paper) bool { return !a.ids.conflict(b.ids) }
	g.join(func(p *paper) key { return p.titleAndYear }, noConflict)
	g.join(func(p *paper) key { return p.digest }, noConflict)
	g.join(func(p *paper) key { return p.idAndPhrases }, func(a, b *paper) bool { return noConflict(a, b) && !differ(a.digest, b.digest) })
	first := make([]bool, len(papers))
	for i, parent := range g.parent {
		first[i] = int(parent) == i
	}
	return first
}

// grouping is a union-find of records. A group's root is its first record, which gathers the IDs of the others.
type grouping struct {
	papers []*paper
	parent []int32
}

func (g grouping) root(i int32) int32 {
	for g.parent[i] != i {
		g.parent[i] = g.parent[g.parent[i]]
		i = g.parent[i]
	}
	return i
}

// join unites the groups whose records share a key, if their roots fit together.
func (g grouping) join(keyOf func(*paper) key, fit func(a, b *paper) bool) {
	index := newLookup(g.papers, func(p *paper) []key { return []key{keyOf(p)} })
	for len(index) > 0 {
		same := index.find(index[0].key)
		index = index[len(same):]
		for i, later := range same {
			for _, earlier := range same[:min(i, maxCandidates)] {
				a, b := g.root(earlier.at), g.root(later.at)
				if a == b || fit(g.papers[a], g.papers[b]) {
					g.unite(min(a, b), max(a, b))
					break
				}
			}
		}
	}
}

func (g grouping) unite(root, other int32) {
	g.parent[other] = root
	for kind, id := range g.papers[other].ids {
		g.papers[root].ids[kind] = cmp.Or(g.papers[root].ids[kind], id)
	}
}

// lookup finds the members of a list by their keys. It is sorted, and takes a
// quarter of the memory of a map.
type lookup []keyed

type keyed struct {
	key key
	at  int32
}

func newLookup[T any](list []T, keys func(T) []key) (l lookup) {
	for at, member := range list {
		for _, k := range keys(member) {
			if k != 0 {
				l = append(l, keyed{k, int32(at)})
			}
		}
	}
	slices.SortFunc(l, func(a, b keyed) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.at, b.at)) })
	return l
}

// find returns the members that have a key, in the order of the list.
func (l lookup) find(k key) lookup {
	l = l[sort.Search(len(l), func(i int) bool { return l[i].key >= k }):]
	return l[:sort.Search(len(l), func(i int) bool { return l[i].key > k })]
}
