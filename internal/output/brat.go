package output

import (
	"archive/zip"
	"bytes"
	"maps"
	"slices"
	"strings"
	"time"

	"keymill/internal/doc"
	"keymill/internal/format/brat"
)

// The files of a brat folder.
const (
	TextExt, AnnExt = ".txt", ".ann"
	ConfName        = "annotation.conf"
	// ConfFirstLine marks a configuration that may be replaced.
	ConfFirstLine = "# Written by keymill. Remove this line to keep your changes.\n"
)

// BratTypes are the types that have been written. A relation's value is
// whether it is symmetric.
type BratTypes struct {
	Entities  map[string]bool `json:"entities"`
	Relations map[string]bool `json:"relations"`
}

// NewBratTypes returns an empty set of types.
func NewBratTypes() *BratTypes { return &BratTypes{map[string]bool{}, map[string]bool{}} }

// Merge adds other types, which may be nil.
func (t *BratTypes) Merge(other *BratTypes) {
	if other != nil {
		maps.Copy(t.Entities, other.Entities)
		maps.Copy(t.Relations, other.Relations)
	}
}

// Note adds the types of a record.
func (t *BratTypes) Note(r *doc.Record) {
	if r.Keyphrases != nil {
		t.Entities[doc.KeyphraseType] = true
	}
	for _, m := range r.Mentions {
		t.Entities[m.Type] = true
	}
	for _, rel := range r.Relations {
		t.Relations[rel.Type] = rel.Symmetric
	}
}

// Configuration returns an annotation.conf that declares the types.
func (t *BratTypes) Configuration() []byte {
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
	return []byte(ConfFirstLine + strings.Join(lines, "\n"))
}

func bratArchive(r *doc.Record) ([]byte, error) {
	types := NewBratTypes()
	types.Note(r)
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for _, file := range []struct {
		name string
		data []byte
	}{
		{BaseName(r.ID) + TextExt, []byte(r.Text)},
		{BaseName(r.ID) + AnnExt, brat.Marshal(*r)},
		{ConfName, types.Configuration()},
	} {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: file.name, Method: zip.Deflate, Modified: time.Now()})
		if err != nil {
			return nil, err
		}
		if _, err := w.Write(file.data); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return b.Bytes(), err
}
