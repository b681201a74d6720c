package crf

import (
	"fmt"
	"io"
	"slices"

	"keymill/internal/crf/chunk"
	"keymill/internal/support/wording"
)

// Score counts how a model's labels agree with held-out ones. A chunk is right
// if its type and both its ends are, as in the CoNLL shared tasks' conlleval.
type Score struct {
	Tokens, RightTokens                  int64
	GoldChunks, FoundChunks, RightChunks int64
}

// Accuracy returns the share of tokens that have the right label.
func (s Score) Accuracy() float64 { return ratio(s.RightTokens, s.Tokens) }

// Precision returns the share of the chunks found that are right.
func (s Score) Precision() float64 { return ratio(s.RightChunks, s.FoundChunks) }

// Recall returns the share of the gold chunks that were found.
func (s Score) Recall() float64 { return ratio(s.RightChunks, s.GoldChunks) }

// F1 returns the harmonic mean of Precision and Recall.
func (s Score) F1() float64 { return ratio(2*s.RightChunks, s.GoldChunks+s.FoundChunks) }

func ratio(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }

// AddFile tags a labelled file and counts the result. The gold labels are in column
// label, or in the last column if that is negative, as it must be for an item file.
func (s *Score) AddFile(m *Model, name string, in io.Reader, label int) error {
	var found []string
	return m.TagFile(name, in, true, func(lattice *Lattice, sequence *Sequence) error {
		width, gold := len(sequence.Columns), sequence.Columns[len(sequence.Columns)-1]
		if need := max(label, m.Template.Columns()) + 1; width < need {
			return fmt.Errorf("the row has %s, but the model's features and a label need %d", wording.Count(width, "column"), need)
		} else if label >= 0 {
			gold = sequence.Columns[label]
		}
		found = found[:0]
		for _, id := range lattice.Viterbi() {
			found = append(found, m.Labels[id])
		}
		s.Add(gold, found)
		return nil
	})
}

// Add counts one sequence, whose labels may be of any scheme that chunk.Find reads. Where
// the gold label is not known, any that is allowed counts as right.
func (s *Score) Add(gold, found []string) {
	gold = slices.Clone(gold)
	for i := range gold {
		if allowed, partial := AllowedLabels(gold[i]); len(allowed) > 0 && !slices.Contains(allowed, found[i]) {
			gold[i] = allowed[0]
		} else if partial {
			gold[i] = found[i]
		}
		if s.Tokens++; gold[i] == found[i] {
			s.RightTokens++
		}
	}
	wanted, got := chunk.Find(gold), chunk.Find(found)
	s.GoldChunks, s.FoundChunks = s.GoldChunks+int64(len(wanted)), s.FoundChunks+int64(len(got))
	for _, c := range got {
		if i, ok := slices.BinarySearchFunc(wanted, c, func(a, b chunk.Chunk) int { return a.First - b.First }); ok && wanted[i] == c {
			s.RightChunks++
		}
	}
}
