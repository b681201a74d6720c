package crf

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// TagFile calls visit for each sequence of a column file, with a lattice that is set to it.
// An item model reads an item file instead, and gives sequences whose one column is the labels.
func (m *Model) TagFile(name string, in io.Reader, labelled bool, visit func(*Lattice, *Sequence) error) error {
	t := m.NewTagger()
	if m.Items {
		r := NewItemReader(name, in, m.AttributeID)
		return r.Each(func(s *Numbered) error {
			if !labelled && len(s.IDs) == 0 && strings.Contains(s.Labels[0], " ") && !slices.Contains(m.Labels, s.Labels[0]) {
				return errors.New("the model is one of CRFsuite's and reads items: a label or nothing, and then attributes, with tabs between them")
			}
			if err := t.SetItems(s); err != nil {
				return err
			}
			return visit(t.Lattice, &Sequence{Columns: [][]string{s.Labels}})
		})
	}
	r, need := m.Template.NewReader(name, in, labelled), m.Template.Columns()
	r.Ragged = !labelled
	return r.Each(func(s *Sequence) error {
		if len(s.Columns) < need {
			return fmt.Errorf("the model reads %d columns, but the row has %d", need, len(s.Columns))
		}
		t.Set(s.Columns)
		return visit(t.Lattice, s)
	})
}
