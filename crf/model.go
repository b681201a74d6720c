package crf

import (
	"bytes"
	"iter"
	"slices"

	"keymill/internal/crf"
	"keymill/internal/crf/crfsuite"
	"keymill/internal/crf/modelfile"
	"keymill/internal/crf/wapiti"
)

// Model is a trained CRF. It does not change, and any number of goroutines may use it.
type Model struct{ model *crf.Model }

// ReadModel reads a model file that MarshalBinary, CRFsuite or Wapiti wrote. Wapiti's
// models make their own attributes from rows of cells: see [Tagger.SetRows].
func ReadModel(data []byte) (*Model, error) {
	read := crfsuite.Unmarshal
	if wapiti.IsModel(data) {
		read = wapiti.Read
	}
	model, err := read(data)
	if err != nil {
		return nil, err
	}
	return &Model{model}, nil
}

// MarshalBinary returns the model's file: Wapiti's if it was read from one, and otherwise CRFsuite's.
func (m *Model) MarshalBinary() ([]byte, error) {
	var file bytes.Buffer
	err := modelfile.Write(&file, m.model)
	return file.Bytes(), err
}

// Labels returns the labels in the order in which training first met them.
func (m *Model) Labels() []string { return slices.Clone(m.model.Labels) }

// Attributes returns the attributes that have a weight.
func (m *Model) Attributes() []string {
	names := make([]string, m.model.StateAttributes())
	for id := range names {
		names[id] = m.attribute(id)
	}
	return names
}

func (m *Model) attribute(id int) string { return m.model.Attributes[id][len(crf.StatePrefix):] }

// AttributeID returns an attribute's place in Attributes, or Unknown. In Wapiti's models all are Unknown.
func (m *Model) AttributeID(name string) uint32 { return m.model.AttributeID(name) }

// AttributeIDBytes is AttributeID for a name in a buffer, which it does not keep.
func (m *Model) AttributeIDBytes(name []byte) uint32 { return m.AttributeID(borrow(name)) }

// Feature is one weight of a model.
type Feature struct {
	// From is an attribute or, in a transition, the previous token's label.
	From, Label string
	Weight      float64
}

// StateFeatures yields the weights that attributes give to labels, but not those that are zero.
func (m *Model) StateFeatures() iter.Seq[Feature] {
	return func(yield func(Feature) bool) {
		for id := range m.model.StateAttributes() {
			for label, weight := range m.model.Row(id) {
				if !yield(Feature{m.attribute(id), m.model.Labels[label], float64(weight)}) {
					return
				}
			}
		}
	}
}

// Transitions yields the weights of pairs of neighbouring labels, but not those that are zero,
// or that one of Wapiti's patterns makes depend on a cell.
func (m *Model) Transitions() iter.Seq[Feature] {
	return func(yield func(Feature) bool) {
		for i, from := range m.model.Labels {
			for j, label := range m.model.Labels {
				if weight := m.model.Transition(i, j); weight != 0 && !yield(Feature{from, label, float64(weight)}) {
					return
				}
			}
		}
	}
}

// Score counts how a model's labels agree with the right ones.
type Score struct {
	Tokens, RightTokens int
	// A sequence is right if all its tokens are.
	Sequences, RightSequences int
	// Labels has the model's labels, and then any others that the data has.
	Labels []LabelScore
}

// LabelScore counts the tokens that the model gave a label (Found), those that should
// have it (Gold), and those that are both (Right).
type LabelScore struct {
	Label              string
	Right, Found, Gold int
}

// Evaluate tags labelled sequences and counts the result.
func (m *Model) Evaluate(data *Dataset) (Score, error) {
	var score Score
	places := map[string]int{}
	for _, label := range slices.Concat(m.model.Labels, data.data.Labels) {
		if _, known := places[label]; !known {
			places[label], score.Labels = len(places), append(score.Labels, LabelScore{Label: label})
		}
	}
	ids := make([]uint32, len(data.data.Names))
	for id, name := range data.data.Names {
		ids[id] = m.AttributeID(name)
	}
	tagger := m.model.NewTagger()
	err := data.data.Each(func(id uint32) uint32 { return ids[id] }, func(s *crf.Numbered) error {
		if err := tagger.SetItems(s); err != nil {
			return err
		}
		wrongBefore := score.Tokens - score.RightTokens
		for token, found := range tagger.Viterbi() {
			gold, known := places[s.Labels[token]]
			if !known {
				continue
			}
			score.Tokens++
			score.Labels[found].Found++
			if score.Labels[gold].Gold++; found == gold {
				score.Labels[gold].Right++
				score.RightTokens++
			}
		}
		if score.Sequences++; score.Tokens-score.RightTokens == wrongBefore {
			score.RightSequences++
		}
		return nil
	})
	return score, err
}
