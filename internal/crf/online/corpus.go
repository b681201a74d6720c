package online

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"keymill/internal/crf"
	"keymill/internal/crf/fit"
	"keymill/internal/crf/index"
)

// corpus is the training data with each attribute replaced by the index of its first weight.
type corpus struct {
	labels, attributes []string
	size               int // of the model, in weights
	sequences          []sequence
	tokens             int
	// varying is set if a bigram rule reads cells.
	varying bool
}

type sequence struct {
	gold []int
	// The unigram attributes of token t are offsets[bounds[2t]:bounds[2t+1]], and
	// its bigram attributes go on from there to bounds[2t+2].
	offsets []uint32
	bounds  []int
}

func (s *sequence) unigrams(token int) []uint32 {
	return s.offsets[s.bounds[2*token]:s.bounds[2*token+1]]
}

func (s *sequence) bigrams(token int) []uint32 {
	return s.offsets[s.bounds[2*token+1]:s.bounds[2*token+2]]
}

// census numbers attributes and labels as they first appear. Until number is
// called, its sequences hold those numbers.
type census struct {
	template   *crf.Template
	ids        map[string]uint32
	attributes []counted
	labels     map[string]int
	sequences  []sequence
	scratch    []byte
}

type counted struct {
	name        string
	rule, count int
}

func readCorpus(ctx context.Context, files [][]byte, template *crf.Template, o Options) (*corpus, error) {
	if err := template.Check(o.Features); err != nil {
		return nil, err
	}
	c := &census{template: template, ids: map[string]uint32{}, labels: map[string]int{}}
	for i, file := range files {
		if err := c.addFile(ctx, fmt.Sprintf("column file %d", i+1), file, o); err != nil {
			return nil, err
		}
	}
	if len(c.labels) < 2 || len(c.labels) > crf.MaxLabels {
		return nil, fmt.Errorf("training needs 2 to %d different labels, and the data has %d", crf.MaxLabels, len(c.labels))
	}
	if err := c.checkSize(o); err != nil {
		return nil, err
	}
	return c.number(o.MinCount), nil
}

func (c *census) addFile(ctx context.Context, name string, file []byte, o Options) error {
	r := crf.NewReader(name, bytes.NewReader(file))
	for ctx.Err() == nil {
		rows, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if need := max(o.Features, o.Label+1); len(rows.Columns) < need {
			return fmt.Errorf("%s:%d: training needs %d columns, but the row has %d", name, rows.Line, need, len(rows.Columns))
		}
		c.addSequence(rows.Columns, rows.Columns[o.Label])
	}
	return context.Cause(ctx)
}

func (c *census) addSequence(columns [][]string, labels []string) {
	s := sequence{offsets: make([]uint32, 0, len(labels)*len(c.template.Rules)), bounds: []int{0}}
	for token, label := range labels {
		if _, ok := c.labels[label]; !ok {
			c.labels[strings.Clone(label)] = len(c.labels)
		}
		s.gold = append(s.gold, c.labels[label])
		for _, bigram := range []bool{false, true} {
			for r := range c.template.Rules {
				if rule := &c.template.Rules[r]; rule.Bigram == bigram && (token > 0 || !bigram) {
					c.scratch = rule.Append(c.scratch[:0], columns, token)
					s.offsets = append(s.offsets, c.count(c.scratch, r))
				}
			}
			s.bounds = append(s.bounds, len(s.offsets))
		}
	}
	c.sequences = append(c.sequences, s)
}

func (c *census) count(attribute []byte, rule int) uint32 {
	id, ok := c.ids[string(attribute)]
	if !ok {
		name := string(attribute)
		id = uint32(len(c.attributes))
		c.ids[name], c.attributes = id, append(c.attributes, counted{name: name, rule: rule})
	}
	c.attributes[id].count++
	return id
}

// checkSize refuses a model that is too large, before it is allocated.
func (c *census) checkSize(o Options) error {
	size := make(index.Size, len(c.template.Rules))
	for r := range size {
		size[r].Rule = &c.template.Rules[r]
	}
	for _, a := range c.attributes {
		if a.count >= o.MinCount {
			size[a.rule].Attributes++
		}
	}
	switch weights := size.Weights(len(c.labels)); {
	case weights == 0:
		return fmt.Errorf("no attribute occurs %d times or more: lower -f", max(o.MinCount, 1))
	case weights > math.MaxInt32:
		return fmt.Errorf("the model would have %d weights, and may have %d: raise -f", weights, math.MaxInt32)
	}
	return fit.CheckSize(size, len(c.labels), o.MaxBytes)
}

// number sorts the labels, drops rare attributes, and gives the others their weights.
func (c *census) number(minCount int) *corpus {
	const dropped = math.MaxUint32
	out := &corpus{labels: slices.Sorted(maps.Keys(c.labels)), sequences: c.sequences}
	out.varying = slices.ContainsFunc(c.template.Rules, func(r crf.Rule) bool { return r.Bigram && len(r.Cells) > 0 })
	ranks := make([]int, len(out.labels))
	for rank, label := range out.labels {
		ranks[c.labels[label]] = rank
	}
	offsets := make([]uint32, len(c.attributes))
	for id, a := range c.attributes {
		offsets[id] = dropped
		if a.count >= minCount {
			offsets[id] = uint32(out.size)
			out.attributes = append(out.attributes, a.name)
			out.size += crf.Width(a.name, len(out.labels))
		}
	}
	for _, s := range out.sequences {
		out.tokens += len(s.gold)
		for token, id := range s.gold {
			s.gold[token] = ranks[id]
		}
		from, kept := 0, 0
		for i, to := range s.bounds {
			for _, id := range s.offsets[from:to] {
				if offsets[id] != dropped {
					s.offsets[kept] = offsets[id]
					kept++
				}
			}
			from, s.bounds[i] = to, kept
		}
	}
	return out
}

// copyWeights fills in the weights whose attribute and labels an earlier model has too.
func (c *corpus) copyWeights(weights []float32, from *crf.Model) {
	rows, n := maps.Collect(from.Rows()), len(c.labels)
	earlier := make([]int, n)
	for i, label := range c.labels {
		earlier[i] = slices.Index(from.Labels, label)
	}
	for _, attribute := range c.attributes {
		width := crf.Width(attribute, n)
		if row, ok := rows[attribute]; ok {
			for i := range width {
				previous, label := 0, earlier[i%n]
				if width > n {
					previous = earlier[i/n]
				}
				if previous >= 0 && label >= 0 {
					weights[i] = row[previous*len(from.Labels)+label]
				}
			}
		}
		weights = weights[width:]
	}
}
