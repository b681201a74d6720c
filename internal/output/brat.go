package output

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/brat"
)

const textExt, annExt = ".txt", ".ann"

const confName, confFirstLine = "annotation.conf", "# Written by keymill. Remove this line to keep your changes.\n"

var errUsersFile = errors.New("is not as keymill wrote it, so it was not overwritten")

// bratFiles writes a text and a .ann file for each document. It replaces or
// removes a file only while that is as an earlier run wrote it: people correct
// predictions in brat, and the corrections are gold.
type bratFiles struct {
	place place
	names fileNames
	// known holds, by ID, the entry that describes each document's files.
	known map[string]entry
	types *bratTypes
}

// bratTypes are the types that have been written. A relation's value is
// whether it is symmetric.
type bratTypes struct {
	Entities  map[string]bool `json:"entities"`
	Relations map[string]bool `json:"relations"`
}

func newBratFiles(p place) *bratFiles {
	return &bratFiles{place: p, names: fileNames{}, known: map[string]entry{}, types: &bratTypes{map[string]bool{}, map[string]bool{}}}
}

// bratState is what has become of a document's two files.
type bratState int

const (
	bratIntact bratState = iota
	bratEdited
	bratRemoved
)

func (b *bratFiles) state(e entry) (bratState, error) {
	text, errText := b.digestOf(e.File + textExt)
	ann, errAnn := b.digestOf(e.File + annExt)
	state := bratEdited
	if text == e.Text && ann == e.Ann {
		state = bratIntact
	} else if text == "" || ann == "" {
		state = bratRemoved
	}
	return state, errors.Join(errText, errAnn)
}

// recall notes the files of an earlier document.
func (b *bratFiles) recall(e entry) (bratState, error) {
	state, err := b.state(e)
	if _, known := b.known[e.ID]; !known {
		b.names.take(e.File)
	} else if state != bratIntact {
		return state, err
	}
	b.known[e.ID] = e
	return state, err
}

// digestOf returns "" for an absent file.
func (b *bratFiles) digestOf(name string) (string, error) {
	data, err := b.place.read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return digest(data), err
}

// write saves a record's two files, and notes them in e.
func (b *bratFiles) write(r *doc.Record, e *entry) error {
	before, known := b.known[r.ID]
	if e.File, e.Year, e.Fields = before.File, r.Year, r.Fields; !known {
		e.File = b.names.forID(r.ID)
	}
	text, ann := []byte(r.Text), brat.Marshal(*r)
	e.Text, e.Ann = digest(text), digest(ann)
	files := []struct {
		name, digest, before, found string
		data                        []byte
	}{
		{name: e.File + textExt, digest: e.Text, before: before.Text, data: text},
		{name: e.File + annExt, digest: e.Ann, before: before.Ann, data: ann},
	}
	for i, f := range files {
		found, err := b.digestOf(f.name)
		if err != nil {
			return err
		}
		if found != "" && found != f.digest && found != f.before {
			return fmt.Errorf("%s %w", f.name, errUsersFile)
		}
		files[i].found = found
	}
	for _, f := range files {
		if f.found == f.digest {
			continue
		}
		if err := b.place.write(f.name, f.data, false); err != nil {
			return err
		}
	}
	b.known[r.ID] = entry{File: e.File, Text: e.Text, Ann: e.Ann}
	b.types.note(r)
	return nil
}

// remove removes a document's files, unless a user has edited them.
func (b *bratFiles) remove(e entry) error {
	if state, err := b.state(e); err != nil || state != bratIntact {
		return err
	}
	return errors.Join(b.place.remove(e.File+annExt), b.place.remove(e.File+textExt))
}

func (t *bratTypes) merge(other *bratTypes) {
	if other != nil {
		maps.Copy(t.Entities, other.Entities)
		maps.Copy(t.Relations, other.Relations)
	}
}

func (t *bratTypes) note(r *doc.Record) {
	if r.Keyphrases != nil {
		t.Entities[brat.KeyphraseType] = true
	}
	for _, m := range r.Mentions {
		t.Entities[m.Type] = true
	}
	for _, rel := range r.Relations {
		t.Relations[rel.Type] = rel.Symmetric
	}
}

// writeConfiguration declares the types, without which brat flags every
// annotation as an error. A user's own configuration is left alone.
func (b *bratFiles) writeConfiguration() error {
	existing, err := b.place.read(confName)
	if !errors.Is(err, fs.ErrNotExist) && !bytes.HasPrefix(existing, []byte(confFirstLine)) {
		return err
	}
	return b.place.write(confName, b.types.configuration(), false)
}

func (t *bratTypes) configuration() []byte {
	lines := append([]string{"[entities]"}, slices.Sorted(maps.Keys(t.Entities))...)
	lines = append(lines, "", "[relations]", "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>")
	for _, kind := range slices.Sorted(maps.Keys(t.Relations)) {
		line := kind + "\tArg1:<ENTITY>, Arg2:<ENTITY>"
		if t.Relations[kind] {
			line += ", <REL-TYPE>:symmetric-transitive"
		}
		lines = append(lines, line)
	}
	lines = append(lines, "", "[events]", "", "[attributes]", "")
	return []byte(confFirstLine + strings.Join(lines, "\n"))
}
