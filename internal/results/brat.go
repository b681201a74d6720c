package results

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"keymill/internal/doc"
	"keymill/internal/format/brat"
	"keymill/internal/output"
)

var errUsersFile = errors.New("is not as keymill wrote it, so it was not overwritten")

// bratFiles keeps a text and a .ann file for each document. A run collects them
// in parts, and unpacks those at its end, when every record has its final ID. It
// removes a file only while that is as an earlier run wrote it, and overwrites
// none: people correct predictions in brat, and the corrections are gold.
type bratFiles struct {
	storage storage
	// names are those of the records' files.
	names output.FileNames
	types *output.BratTypes
}

// bratState is what has become of a record's two files.
type bratState uint8

const (
	bratIntact   bratState = iota // also that of a record in any other format
	bratEdited                    // a user has changed one
	bratRemoved                   // one is missing; a text that is left stays
	bratReplaced                  // one is missing, and the other makes way for a new record
	bratTaken                     // they belong to a later record
)

// recall notes the files of an earlier record. Later records must come first.
func (b *bratFiles) recall(e *entry, unpacked bool) (bratState, error) {
	if e.File != "" && b.names.Take(e.File) > 1 {
		return bratTaken, nil
	} else if !unpacked {
		return bratIntact, nil
	}
	found, err := b.inspect(e.File, e)
	switch {
	case !found.text || !found.ann:
		return bratRemoved, err
	case found.edited != nil:
		return bratEdited, err
	}
	return bratIntact, err
}

// foundFiles says which of a document's two files exist.
type foundFiles struct {
	text, ann bool
	// edited wraps errUsersFile if one of them holds something else than keymill wrote.
	edited error
}

// inspect compares the files of a name with what an entry says.
func (b *bratFiles) inspect(file string, e *entry) (found foundFiles, err error) {
	exists := func(name, sum string) bool {
		data, readErr := b.storage.read(name)
		if errors.Is(readErr, fs.ErrNotExist) {
			return false
		} else if digest(data) != sum && found.edited == nil {
			found.edited = fmt.Errorf("%s %w", name, errUsersFile)
		}
		err = errors.Join(err, readErr)
		return true
	}
	found.text, found.ann = exists(file+output.TextExt, e.TextSum), exists(file+output.AnnExt, e.AnnSum)
	return found, err
}

// encode appends a record's two files to a part, and notes them in e.
func (b *bratFiles) encode(to *bytes.Buffer, r *doc.Record, e *entry) error {
	text, ann := []byte(r.Text), brat.Marshal(*r)
	e.TextSum, e.AnnSum, e.TextSize, e.Fields = digest(text), digest(ann), len(text), r.Fields
	if file := (output.FileNames{}).ForID(r.ID); !b.names.Has(file) {
		if found, err := b.inspect(file, e); err != nil || found.edited != nil {
			return cmp.Or(err, found.edited)
		}
	}
	to.Write(text)
	to.Write(ann)
	b.types.Note(r)
	return nil
}

// name gives an entry files of its own, as like its ID as other files allow.
func (b *bratFiles) name(e *entry) error {
	for {
		e.File = b.names.ForID(e.ID)
		if found, err := b.inspect(e.File, e); err != nil || found.edited == nil {
			return err
		}
	}
}

// unpack writes a record's files, unless an interrupted run has done so.
func (b *bratFiles) unpack(e *entry, record []byte) error {
	found, err := b.inspect(e.File, e)
	if !found.text && err == nil {
		err = b.storage.write(e.File+output.TextExt, record[:e.TextSize], false)
	}
	if !found.ann && err == nil {
		err = b.storage.write(e.File+output.AnnExt, record[e.TextSize:], false)
	}
	return err
}

// remove removes a dropped record's files, unless they have become the user's.
func (b *bratFiles) remove(e *entry, state bratState) error {
	if e.File == "" || state == bratTaken {
		return nil
	}
	b.names.Release(e.File)
	found, err := b.inspect(e.File, e)
	if err != nil || found.edited != nil || state == bratRemoved && found.text {
		return err
	}
	// The text goes first, so that what a kill leaves is not taken for a text that a user has kept.
	if err := b.storage.remove(e.File + output.TextExt); err != nil {
		return err
	}
	return b.storage.remove(e.File + output.AnnExt)
}

// writeConfiguration declares the types, without which brat flags every
// annotation as an error. A user's own configuration is left alone.
func (b *bratFiles) writeConfiguration() error {
	existing, err := b.storage.read(output.ConfName)
	if !errors.Is(err, fs.ErrNotExist) && !bytes.HasPrefix(existing, []byte(output.ConfFirstLine)) {
		return err
	}
	return b.storage.write(output.ConfName, b.types.Configuration(), false)
}
