package loss

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"keymill/internal/crf"
	"keymill/internal/crf/crftest"
	"keymill/internal/crf/index"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// corpus is random sequences of two feature columns and a label, and their index.
type corpus struct {
	sequences [][][]string
	index     *index.Index
	layout    *Layout
	shards    [][]byte
}

// partly, before a template, asks for a corpus in which some labels are not known.
const partly = "# partly labelled\n"

func newCorpus(r *rand.Rand, template string, labels int, lengths []int, shards int) *corpus {
	partial := strings.HasPrefix(template, partly)
	c, files, serial := &corpus{}, make([][]byte, shards), 0
	for i, length := range lengths {
		columns := make([][]string, 3)
		for range length {
			label := serial // the first tokens bring in every label
			if serial++; label >= labels {
				label = r.IntN(labels)
			}
			columns[0] = append(columns[0], fmt.Sprint("w", r.IntN(1+r.IntN(40))))
			columns[1] = append(columns[1], fmt.Sprint("t", r.IntN(2)))
			cell := fmt.Sprintf("L%02d", label)
			if partial && serial > labels && i%3 != 2 {
				cell = []string{cell, crf.AnyLabel, crf.OneOf(cell, fmt.Sprintf("L%02d", r.IntN(labels)))}[r.IntN(3)]
			}
			columns[2] = append(columns[2], cell)
		}
		file := &files[i*shards/len(lengths)]
		c.sequences, *file = append(c.sequences, columns), crf.AppendRows(*file, columns)
	}
	c.compile(template, files)
	return c
}

func (c *corpus) compile(template string, files [][]byte) {
	spec := index.Spec{Template: must(crf.ParseTemplate("template", []byte(template))), Features: 2, Labels: []int{2}}
	var all index.Summary
	var merger index.Merger
	for i, file := range files {
		summary, parts, err := index.Count(spec, "file", i, file, 1)
		must(0, errors.Join(err, all.Add(summary), merger.Add(parts[0])))
	}
	c.index = must(index.Build(spec, all, [][]byte{merger.Bytes(1)}))
	c.layout = must(NewLayout(c.index.Shape, len(c.index.LabelNames[0])))
	for _, file := range files {
		c.shards = append(c.shards, must(c.index.Compile("file", file)))
	}
}

func (c *corpus) randomWeights(r *rand.Rand, size float32) []float32 {
	weights := make([]float32, c.layout.Size)
	for row := range c.layout.Total() {
		offset, width := c.layout.Place(row)
		for i := range width {
			weights[offset+i] = size * (2*r.Float32() - 1)
		}
	}
	return weights
}

type result struct {
	Totals
	gradient []float32
}

func drain(sums *Sums) result {
	r := result{sums.Totals, make([]float32, sums.layout.Size)}
	sums.Drain(r.gradient, 0)
	return r
}

func (c *corpus) evaluate(weights []float32, threads int) result {
	sums := NewSums(c.layout)
	must(0, must(NewGroup(c.shards, 0, threads)).Add(context.Background(), weights, sums, threads))
	return drain(sums)
}

// terms lists the weights that a labelling scores, from the attributes' names.
// Attributes that share a row each carry an equal share of it.
func (c *corpus) terms(columns [][]string, labels []int, visit func(offset int, share float64)) {
	for t, label := range labels {
		for _, rule := range c.index.Template.Rules {
			if rule.Bigram && t == 0 {
				continue
			}
			row := c.index.Row[c.index.Find([]byte(crftest.Attribute(rule, columns, t)))]
			offset, width := c.layout.Place(int(row))
			share := 1 / float64(c.index.Copies[row])
			switch {
			case rule.Bigram:
				visit(offset+labels[t-1]*c.layout.Labels+label, share)
			case width > 1:
				visit(offset+label, share)
			case label == 1:
				visit(offset, share)
			}
		}
	}
}

// enumerate computes the loss and its gradient by listing every labelling.
func (c *corpus) enumerate(weights []float32) (loss float64, gradient []float64) {
	gradient = make([]float64, len(weights))
	for _, columns := range c.sequences {
		paths := [][]int{nil}
		for range columns[2] {
			var longer [][]int
			for _, path := range paths {
				for label := range c.layout.Labels {
					longer = append(longer, append(slices.Clone(path), label))
				}
			}
			paths = longer
		}
		scores := make([]float64, len(paths))
		for i, path := range paths {
			c.terms(columns, path, func(offset int, share float64) { scores[i] += share * float64(weights[offset]) })
		}
		allowed := slices.Clone(scores)
		for i, path := range paths {
			for t, label := range path {
				cell, name := columns[2][t], c.index.LabelNames[0][label]
				if cell != crf.AnyLabel && !strings.Contains(cell, name) {
					allowed[i] = math.Inf(-1)
				}
			}
		}
		logZ, logAllowed := logSum(scores), logSum(allowed)
		loss += logZ - logAllowed
		for i, path := range paths {
			p := math.Exp(scores[i]-logZ) - math.Exp(allowed[i]-logAllowed)
			c.terms(columns, path, func(offset int, share float64) { gradient[offset] += share * p })
		}
	}
	return loss, gradient
}

func logSum(scores []float64) float64 {
	top, sum := slices.Max(scores), 0.0
	for _, score := range scores {
		sum += math.Exp(score - top)
	}
	return top + math.Log(sum)
}

const unigrams = "U0:%x[0,0]\nU1:%x[-1,0]/%x[0,1]\nU2:%x[0,1]\nU2:%x[1,1]\nU3:%x[0,0]\n"

var templates = map[string]string{
	"no transitions":      unigrams,
	"fixed transitions":   unigrams + "B",
	"varying transitions": unigrams + "B\nB1:%x[0,0]",
	"B twice":             unigrams + "B\nB",
	"B alone":             "B",

	"partly labelled, no transitions":      partly + unigrams,
	"partly labelled, fixed transitions":   partly + unigrams + "B",
	"partly labelled, varying transitions": partly + unigrams + "B\nB1:%x[0,0]",
}

func TestLossAndGradientMatchEnumeration(t *testing.T) {
	for name, template := range templates {
		for labels, longest := range map[int]int{2: 6, 3: 4, 9: 2} {
			// The largest weights are beyond float32's exponentials.
			for _, size := range []float32{0, 1, 12, 300} {
				r := rand.New(rand.NewPCG(uint64(labels), uint64(size)))
				lengths := make([]int, 13)
				for i := range lengths {
					lengths[i] = 1 + i%longest
				}
				c := newCorpus(r, template, labels, lengths, 2)
				weights := c.randomWeights(r, size)
				got := c.evaluate(weights, 1)
				loss, gradient := c.enumerate(weights)
				if math.Abs(got.Loss()-loss) > 1e-5*(1+loss) {
					t.Errorf("%s, %d labels, weights to %g: loss %g, want %g", name, labels, size, got.Loss(), loss)
				}
				for i, want := range gradient {
					if !(math.Abs(float64(got.gradient[i])-want) < 3e-4) {
						t.Fatalf("%s, %d labels, weights to %g: gradient[%d] is %g, want %g", name, labels, size, i, got.gradient[i], want)
					}
				}
			}
		}
	}
}

// The sequences are longer than a stretch of fixedEdges and than the ring of
// varyingEdges, and have frequent rows.
func TestGradientMatchesFiniteDifferences(t *testing.T) {
	for name, template := range templates {
		for _, labels := range []int{2, 11} {
			r := rand.New(rand.NewPCG(3, uint64(labels)))
			c := newCorpus(r, template, labels, []int{1100, 900, 300, 129, 1}, 1)
			weights, direction := c.randomWeights(r, 1), c.randomWeights(r, 1)
			const h = 0.01
			along := func(step float32) float64 {
				moved := slices.Clone(weights)
				for i := range moved {
					moved[i] += step * direction[i]
				}
				result := c.evaluate(moved, 1)
				return result.Loss()
			}
			slope := 0.0
			for i, g := range c.evaluate(weights, 1).gradient {
				slope += float64(g * direction[i])
			}
			if want := (along(h) - along(-h)) / (2 * h); math.Abs(slope-want) > 0.1+1e-3*math.Abs(want) {
				t.Errorf("%s, %d labels: slope %g, want %g", name, labels, slope, want)
			}
		}
	}
}

func TestResultDoesNotDependOnThreadsOrGroups(t *testing.T) {
	for name, template := range templates {
		for _, labels := range []int{2, 5} {
			r := rand.New(rand.NewPCG(4, uint64(labels)))
			lengths := make([]int, 400)
			for i := range lengths {
				lengths[i] = 1 + r.IntN(20)
			}
			c := newCorpus(r, template, labels, lengths, 5)
			// Some sequences need logarithms at these weights, and others do not.
			weights := c.randomWeights(r, 20)
			want := c.evaluate(weights, 1)
			results := []result{c.evaluate(weights, 3)}
			for _, groups := range [][][]int{{{0}, {1}, {2}, {3}, {4}}, {{4, 0, 2}, {3, 1}}} {
				sums := NewSums(c.layout)
				for _, members := range groups {
					var shards [][]byte
					for _, i := range members {
						shards = append(shards, c.shards[i])
					}
					group := must(NewGroup(shards, 0, 2))
					selection := must(NewSelection(c.layout, group.Rows()))
					must(group.Reply(t.Context(), selection.Request(c.randomWeights(r, 1)), 2)) // leaves no trace
					must(0, selection.Add(sums, must(group.Reply(t.Context(), selection.Request(weights), 2))))
				}
				results = append(results, drain(sums))
			}
			for i, got := range results {
				if got.Totals != want.Totals || !slices.Equal(got.gradient, want.gradient) {
					t.Errorf("%s, %d labels: result %d differs: %+v, want %+v", name, labels, i, got.Totals, want.Totals)
				}
			}
		}
	}
}

func TestFrequentRowsDoNotOverflow(t *testing.T) {
	const tokens = 5000
	for _, repeats := range []int{1, 3, 300} {
		c := &corpus{}
		c.compile(strings.Repeat("U\n", repeats), [][]byte{[]byte("a a X\n\n" + strings.Repeat("a a Y\n\n", tokens))})
		weights := make([]float32, c.layout.Size)
		offset, _ := c.layout.Place(0)
		weights[offset] = -50 // every Y is wholly wrong
		got := c.evaluate(weights, 1)
		if got.gradient[offset] != float32(-tokens*repeats) || got.WrongTokens != tokens || got.WrongSequences != tokens {
			t.Errorf("a rule written %d times: gradient %g, %+v", repeats, got.gradient[offset], got.Totals)
		}
	}
}

func TestLongSequenceAndHugeWeightsStayFinite(t *testing.T) {
	const tokens = 100_000
	r := rand.New(rand.NewPCG(5, 5))
	c := newCorpus(r, "U0:%x[0,1]\nB", 3, []int{tokens}, 1)
	for _, size := range []float32{0, 5, 1e4, 1e20} {
		got := c.evaluate(c.randomWeights(r, size), 1)
		if least := tokens * math.Log(3); !(got.Loss() > 0.999*least) || size == 0 && got.Loss() > 1.00001*least {
			t.Errorf("weights to %g: loss %g", size, got.Loss())
		}
		for row := range c.layout.Total() {
			offset, width := c.layout.Place(row)
			sum := 0.0 // marginals and gold both sum to 1 at each token
			for _, g := range got.gradient[offset:][:width] {
				sum += float64(g)
			}
			if !(math.Abs(sum) < 0.5) {
				t.Errorf("weights to %g: the gradient of row %d sums to %g", size, row, sum)
			}
		}
	}
}

func TestCancelledReplyLeavesNoTrace(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	c := newCorpus(r, templates["fixed transitions"], 3, []int{5, 9}, 1)
	group := must(NewGroup(c.shards, 0, 1))
	request := must(NewSelection(c.layout, group.Rows())).Request(c.randomWeights(r, 1))
	want := must(group.Reply(t.Context(), request, 1))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := group.Reply(ctx, request, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if got := must(group.Reply(t.Context(), request, 1)); !slices.Equal(got, want) {
		t.Error("the next reply differs")
	}
}

func TestTooManyWeightsAreRefused(t *testing.T) {
	if _, err := NewLayout(index.Shape{Rows: [index.Sections]int{index.RareUnigrams: 1 << 27}}, 50); err == nil || !strings.Contains(err.Error(), "raise the cutoff") {
		t.Errorf("got %v", err)
	}
}

func TestShardsBeyondTheBudgetAreReadFromDisk(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	r := rand.New(rand.NewPCG(8, 8))
	c := newCorpus(r, templates["varying transitions"], 3, slices.Repeat([]int{1, 7, 3}, window), 6)
	weights := c.randomWeights(r, 1)
	want := c.evaluate(weights, 1)
	source := Source{Shards: len(c.shards), Load: func(i int) ([]byte, error) { return c.shards[i], nil }, Threads: 2}
	for bytes, onDisk := range map[int64]bool{0: true, 250_000: true, 1 << 30: false} {
		source.Budget = NewBudget(bytes)
		group, sums := must(LoadGroup(source)), NewSums(c.layout)
		must(0, group.Add(t.Context(), weights, sums, 2))
		if got := drain(sums); got.Totals != want.Totals || !slices.Equal(got.gradient, want.gradient) {
			t.Errorf("a budget of %d changes the result", bytes)
		}
		if held := bytes - source.Budget.left.Load(); slices.ContainsFunc(group.chunks, func(c chunk) bool { return c.onDisk > 0 }) != onDisk || held <= 0 || held > bytes+200_000 {
			t.Errorf("a budget of %d: %d bytes in memory, or the wrong chunks on disk", bytes, held)
		}
		must(0, group.Close())
		if left := must(os.ReadDir(folder)); source.Budget.left.Load() != bytes || len(left) > 0 || group.Add(t.Context(), weights, sums, 1) == nil {
			t.Errorf("after Close, %d of %d bytes are free, the files are %v, or the group still works", source.Budget.left.Load(), bytes, left)
		}
	}
}

// FuzzDamage changes one byte of each thing that travels, and then cuts it short.
func FuzzDamage(f *testing.F) {
	r := rand.New(rand.NewPCG(7, 7))
	c := newCorpus(r, templates["varying transitions"], 3, []int{3, 1, 4}, 1)
	group := must(NewGroup(c.shards, 0, 1))
	selection := must(NewSelection(c.layout, group.Rows()))
	request := selection.Request(c.randomWeights(r, 1))
	reply := must(group.Reply(f.Context(), request, 1))
	for place := range len(c.shards[0]) {
		f.Add(uint(place), byte(1<<(place%8)))
	}
	f.Fuzz(func(t *testing.T, place uint, flip byte) {
		for _, target := range []struct {
			data []byte
			use  func([]byte) error
		}{
			{c.shards[0], func(data []byte) error {
				g, err := NewGroup([][]byte{data}, 0, 1)
				if err != nil {
					return err
				}
				return g.Add(t.Context(), make([]float32, g.Layout.Size), NewSums(g.Layout), 1)
			}},
			{group.Rows(), func(data []byte) error { _, err := NewSelection(c.layout, data); return err }},
			{request, func(data []byte) error { _, err := group.Reply(t.Context(), data, 1); return err }},
			{reply, func(data []byte) error { return selection.Add(NewSums(c.layout), data) }},
		} {
			data, i := slices.Clone(target.data), int(place%uint(len(target.data)))
			if target.use(data[:i]) == nil {
				t.Errorf("%.20q was accepted with only %d bytes", data, i)
			}
			data[i] ^= flip
			_ = target.use(data) // a change to a number may be valid, but must not panic
		}
	})
}

// NewGroup makes a Group, wholly in memory, of shards that are at hand.
func NewGroup(compiled [][]byte, target, threads int) (*Group, error) {
	return LoadGroup(Source{Shards: len(compiled), Load: func(i int) ([]byte, error) { return compiled[i], nil }, Target: target, Threads: threads})
}
