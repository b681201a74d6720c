package crf

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
)

const mixedTemplate = "U0:%x[0,0]\nU1:%x[-2,0]/%x[1,1]!\nU%x[0,1]\nU%x[-1,1]\nU\nU\nB\nB1:%x[0,1]\n"

func mustParse(t testing.TB, source string) *Template {
	t.Helper()
	template, err := ParseTemplate("t", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return template
}

func randomColumns(rng *rand.Rand, tokens int) [][]string {
	cells := []string{"a", "b", "ab", "_B-1", "é", "a_b"}
	columns := make([][]string, 2)
	for c := range columns {
		for range tokens {
			columns[c] = append(columns[c], cells[rng.IntN(len(cells))])
		}
	}
	return columns
}

// randomModel knows some of the attributes of random sequences, in random order.
func randomModel(t testing.TB, rng *rand.Rand, source string, labels int, scale float64) *Model {
	t.Helper()
	template, known := mustParse(t, source), map[string]bool{}
	for range 6 {
		columns := randomColumns(rng, 3)
		for _, rule := range template.Rules {
			for token := range 3 {
				known[attributeAt(rule, columns, token)] = true
			}
		}
	}
	attributes := slices.Sorted(maps.Keys(known))
	rng.Shuffle(len(attributes), func(i, j int) { attributes[i], attributes[j] = attributes[j], attributes[i] })
	var weights []float32
	for _, attribute := range attributes {
		for range Width(attribute, labels) {
			weights = append(weights, float32(rng.NormFloat64()*scale))
		}
	}
	var names []string
	for i := range labels {
		names = append(names, fmt.Sprint("L", i))
	}
	m, err := NewModel(template, names, 2, attributes, weights)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

type labelling struct {
	labels             []int
	score, probability float64
}

// enumerate scores every labelling from the attributes' strings, best first.
func enumerate(m *Model, columns [][]string) []labelling {
	rows, n := rowsOf(m), len(m.Labels)
	all := []labelling{{}}
	for token := range columns[0] {
		var longer []labelling
		for _, l := range all {
			for label := range n {
				longer = append(longer, labelling{labels: append(slices.Clone(l.labels), label), score: l.score})
			}
		}
		for _, rule := range m.Template.Rules {
			row := rows[attributeAt(rule, columns, token)]
			if row == nil || rule.Bigram && token == 0 {
				continue
			}
			for i, l := range longer {
				index := l.labels[token]
				if rule.Bigram {
					index += n * l.labels[token-1]
				}
				longer[i].score += float64(row[index])
			}
		}
		all = longer
	}
	slices.SortStableFunc(all, func(a, b labelling) int { return cmp.Compare(b.score, a.score) })
	z := 0.0
	for _, l := range all {
		z += math.Exp(l.score - all[0].score)
	}
	for i, l := range all {
		all[i].probability = math.Exp(l.score-all[0].score) / z
	}
	return all
}

func checkAgainstEnumeration(t *testing.T, m *Model, tagger *Tagger, columns [][]string, tolerance float64) {
	t.Helper()
	all := enumerate(m, columns)
	find := func(labels []int) labelling {
		return all[slices.IndexFunc(all, func(l labelling) bool { return slices.Equal(l.labels, labels) })]
	}
	near := func(what string, got, want float64) {
		t.Helper()
		if !(math.Abs(got-want) <= tolerance) {
			t.Fatalf("%s of %q is %v, want %v", what, columns, got, want)
		}
	}
	tagger.Set(columns)
	near("the best score", find(tagger.Viterbi()).score, all[0].score)

	seen := map[string]bool{}
	for labels, p := range tagger.NBest(30) {
		near("an n-best score", find(labels).score, all[len(seen)].score)
		near("an n-best probability", p, find(labels).probability)
		seen[fmt.Sprint(labels)] = true
	}
	if len(seen) != min(30, len(all)) {
		t.Fatalf("NBest(30) gave %d different labellings of %d", len(seen), len(all))
	}

	for _, chosen := range []labelling{all[0], all[len(all)/3]} {
		for start := range chosen.labels {
			for end := start + 1; end <= len(chosen.labels); end++ {
				span, want := chosen.labels[start:end], 0.0
				for _, l := range all {
					if slices.Equal(l.labels[start:end], span) {
						want += l.probability
					}
				}
				near("a span's probability", tagger.SpanProbability(start, span), want)
				if len(span) == 1 {
					near("a marginal", tagger.Marginal(start, span[0]), want)
				}
			}
		}
	}
}

func TestTaggerAgreesWithEnumeration(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, source := range []string{mixedTemplate, "U0:%x[0,0]\nU1:%x[8,1]%x[-8,0]\nB", "U0:%x[0,1]", "B%x[0,0]"} {
		for _, size := range []struct{ labels, tokens int }{{1, 3}, {2, 7}, {3, 5}, {8, 3}, {9, 3}, {50, 2}} {
			for _, scale := range []float64{0, 1, 1000} {
				dense := randomModel(t, rng, source, size.labels, scale)
				for _, m := range []*Model{dense, prune(t, dense, float32(1.2*scale))} {
					tagger := m.NewTagger()
					for _, tokens := range []int{size.tokens, 1, 2} {
						checkAgainstEnumeration(t, m, tagger, randomColumns(rng, tokens), 1e-4+scale*1e-5)
					}
				}
			}
		}
	}
}

func TestLongSequenceWithVeryLargeWeights(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	columns := randomColumns(rng, 100_000)
	tagger := randomModel(t, rng, "U0:%x[0,0]\nU1:%x[1,1]\nB", 3, 1e4).NewTagger()
	tagger.Set(columns)
	for token, best := range tagger.Viterbi() {
		sum := tagger.Marginal(token, 0) + tagger.Marginal(token, 1) + tagger.Marginal(token, 2)
		if !(math.Abs(sum-1) < 1e-3 && tagger.Marginal(token, best) > 0.01) {
			t.Fatalf("token %d: the marginals sum to %v, and the best label has %v", token, sum, tagger.Marginal(token, best))
		}
	}
}

// With no bigram rule, each token's label follows from its own attributes.
func TestEveryTokenOfALongSequenceGetsItsOwnAttributes(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	m := randomModel(t, rng, "U0:%x[-1,0]\nU1:%x[1,1]", 5, 1)
	columns, rows := randomColumns(rng, 3*blockTokens+5), rowsOf(m)
	tagger := m.NewTagger()
	tagger.Set(columns)
	for token, got := range tagger.Viterbi() {
		scores := make([]float32, 5)
		for _, rule := range m.Template.Rules {
			for j, w := range rows[attributeAt(rule, columns, token)] {
				scores[j] += w
			}
		}
		if scores[got] < slices.Max(scores)-1e-4 {
			t.Fatalf("token %d got label %d of %v", token, got, scores)
		}
	}
}

func TestTaggerReadsCellsAsAColumnFileHoldsThem(t *testing.T) {
	m, err := NewModel(mustParse(t, "U%x[0,0]"), []string{"no", "yes"}, 1, []string{"Ua_b", "U_"}, []float32{0, 1, 0, 1})
	if err != nil {
		t.Fatal(err)
	}
	tagger := m.NewTagger()
	tagger.Set([][]string{{"a b", "", "a\nb", "ab", "a\u00a0b"}})
	if got := tagger.Viterbi(); !slices.Equal(got, []int{1, 1, 1, 0, 0}) {
		t.Errorf("got %v", got)
	}
	tagger.Set([][]string{{}})
	if got := tagger.Viterbi(); len(got) != 0 {
		t.Errorf("an empty sequence got %v", got)
	}
}

func TestManyGoroutinesShareAModel(t *testing.T) {
	newModel := func() *Model { return randomModel(t, rand.New(rand.NewPCG(4, 4)), mixedTemplate, 4, 1) }
	columns := randomColumns(rand.New(rand.NewPCG(5, 5)), 200)
	alone, shared := newModel().NewTagger(), newModel()
	alone.Set(columns)
	labels, marginal := alone.Viterbi(), alone.Marginal(7, 1)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			tagger := shared.NewTagger()
			tagger.Set(columns)
			if !slices.Equal(tagger.Viterbi(), labels) || tagger.Marginal(7, 1) != marginal {
				t.Error("a tagger that shares its model gave another result")
			}
		})
	}
	wg.Wait()
}

func TestTaggingAllocatesNothing(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	tagger, columns := prune(t, randomModel(t, rng, mixedTemplate, 4, 1), 1).NewTagger(), randomColumns(rng, 100)
	if n := testing.AllocsPerRun(5, func() {
		tagger.Set(columns)
		tagger.SpanProbability(0, tagger.Viterbi())
	}); n != 0 {
		t.Errorf("%v allocations a sequence", n)
	}
}
