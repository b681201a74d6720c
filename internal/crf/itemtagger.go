package crf

import (
	"errors"
	"fmt"
	"hash/maphash"

	"keymill/internal/crf/kernel"
)

// itemTable is the part of a table that finds an item model's attributes. In such a
// table, slots are found by a maphash of the name, and their start is the attribute's ID.
type itemTable struct {
	seed maphash.Seed
	// rows holds each attribute's slot, and vector the IDs of a dense vector's elements.
	rows   []slot
	vector []uint32
}

func (tb *table) insertItems(m *Model) {
	states, labels := m.StateAttributes(), len(m.Labels)
	tb.seed, tb.rows = maphash.MakeSeed(), make([]slot, len(m.Attributes))
	tb.insertSparse(m, func(attribute int, s slot) { tb.rows[attribute] = s })
	tb.rows = tb.rows[:states]
	for id, name := range m.Attributes[:states] {
		hash := maphash.String(tb.seed, name[len(StatePrefix):])
		*tb.find(hash) = slot{hash, uint32(id), 1}
	}
	for id := tb.id(VectorAttribute(0)); id != Unknown; id = tb.id(VectorAttribute(len(tb.vector))) {
		tb.vector = append(tb.vector, id)
	}
	if states < len(m.Attributes) {
		for pair, w := range m.Row(states) {
			tb.transitions[pair/labels*kernel.Pad(labels)+pair%labels] = w
		}
	}
}

func (tb *table) id(name string) uint32 {
	if tb.rows != nil {
		if found := tb.find(maphash.String(tb.seed, name)); found.count > 0 {
			return found.start
		}
	}
	return Unknown
}

// SetItems is Set for an item model. The IDs are those of Model.AttributeID.
// After an error the tagger has an empty sequence.
func (t *Tagger) SetItems(s *Numbered) error {
	t.Reset(0)
	if t.rows == nil {
		return errors.New("the model reads rows of cells through its patterns, and takes no attributes")
	}
	if err := s.Check(len(t.rows)); err != nil {
		return err
	}
	width := s.Width()
	if width > 0 && width != len(t.vector) {
		return fmt.Errorf("the tokens have vectors of %d numbers, but the model was trained on %d", width, len(t.vector))
	}
	t.Reset(len(s.Ends))
	from := uint32(0)
	for token, to := range s.Ends {
		t.offsets, t.values, t.scaled = t.offsets[:0], t.values[:0], t.scaled[:0]
		for i := from; i < to; i++ {
			if len(s.Values) == 0 {
				t.use(s.IDs[i], 1)
			} else {
				t.use(s.IDs[i], float32(s.Values[i]))
			}
		}
		for i, value := range s.Vectors[token*width:][:width] {
			t.use(t.vector[i], value)
		}
		states := t.States(token)
		kernel.SumScaledRows(states, t.dense, t.offsets, t.values)
		for _, e := range t.scaled {
			states[e.index] += e.weight
		}
		from = to
	}
	return nil
}

// Transition returns the weight of a pair of neighbouring labels that applies at every token.
func (m *Model) Transition(previous, label int) float32 {
	return m.table().transitions[previous*kernel.Pad(len(m.Labels))+label]
}

// VectorIDs returns the IDs of the elements of an item model's dense vectors.
func (m *Model) VectorIDs() []uint32 { return m.table().vector }

// use notes an attribute of the current token.
func (t *Tagger) use(id uint32, value float32) {
	if id == Unknown || value == 0 {
		return
	}
	row := t.rows[id]
	if row.count == denseRow {
		t.offsets, t.values = append(t.offsets, row.start), append(t.values, value)
		return
	}
	for _, e := range t.entries[row.start:][:row.count] {
		t.scaled = append(t.scaled, entry{e.index, e.weight * value})
	}
}
