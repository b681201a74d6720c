package crf

import (
	"fmt"
	"io"
	"unsafe"

	"keymill/internal/crf"
	"keymill/internal/crf/index"
)

// Dataset holds labelled sequences in a compact form. Past 256 MiB it keeps them in
// a temporary file, so they need not fit in memory. The attributes' names must.
//
// Several goroutines may train on a Dataset at once, but adding to it must not
// overlap with any other use.
type Dataset struct {
	data    *index.Dataset
	count   int
	scratch Numbered
}

// NewDataset returns an empty Dataset, which the caller must close.
func NewDataset() *Dataset { return &Dataset{data: index.NewDataset()} }

// Add copies a sequence into the Dataset. An error names the sequence by the number
// of those before it, and the sequence is left out.
func (d *Dataset) Add(s Sequence) error {
	if err := d.scratch.set(s, d.Intern); err != nil {
		return fmt.Errorf("sequence %d: %w", d.count, err)
	}
	return d.AddNumbered(&d.scratch)
}

// Intern returns the ID of an attribute for AddNumbered. IDs count from 0, in the
// order in which the Dataset first meets the names.
func (d *Dataset) Intern(name string) uint32 { return d.data.Intern(name) }

// InternBytes is Intern for a name in a buffer, which it does not keep.
func (d *Dataset) InternBytes(name []byte) uint32 { return d.Intern(borrow(name)) }

// borrow returns a buffer as a string, with no copy, for a function that does not keep it.
func borrow(name []byte) string { return unsafe.String(unsafe.SliceData(name), len(name)) }

// AddNumbered is Add for a sequence whose attributes are interned.
func (d *Dataset) AddNumbered(s *Numbered) error {
	if err := d.data.Add((*crf.Numbered)(s)); err != nil {
		return fmt.Errorf("sequence %d: %w", d.count, err)
	}
	d.count++
	return nil
}

// AddItems adds the sequences of one of CRFsuite's item files. Errors cite it by name.
func (d *Dataset) AddItems(name string, file io.Reader) error {
	before := d.data.Sequences
	err := d.data.AddFile(name, file)
	d.count += d.data.Sequences - before
	return err
}

// Len returns the number of sequences that were added.
func (d *Dataset) Len() int { return d.count }

// Close frees the sequences and removes the temporary file.
func (d *Dataset) Close() error { return d.data.Close() }
