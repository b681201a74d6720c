package eval

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/brat"
	"keymill/internal/format/textfile"
)

// ReadBrat returns a record for each .ann file at or below root, and none if
// there is no such file. Like the official scorer it reads no text, and takes
// only the first two members of a "*" line.
func ReadBrat(root, encoding string) ([]doc.Record, error) {
	var records []doc.Record
	err := eachFile(root, ".ann", func(path, id string) error {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		f, err := brat.Read(path, data, encoding)
		if err != nil {
			return err
		}
		r := doc.Record{ID: id, Source: path, Mentions: []doc.Mention{}}
		for _, e := range f.Entities {
			start, end := e.Bounds()
			r.Mentions = append(r.Mentions, doc.Mention{ID: e.ID, Type: e.Type, Start: start, End: end, Text: e.Surface})
		}
		for _, rel := range f.Relations {
			r.Relations = append(r.Relations, doc.Relation{Type: rel.Type, From: rel.Members[0], To: rel.Members[1], Symmetric: rel.Symmetric})
		}
		records = append(records, r)
		return nil
	})
	return records, err
}

// ReadRecords reads a JSON Lines file, or the parts in a folder that extract wrote.
func ReadRecords(root string) ([]doc.Record, error) {
	var records []doc.Record
	read := func(path, id string) error {
		if id == "failures" {
			return nil
		}
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		more, err := DecodeRecords(path, f)
		records = append(records, more...)
		return err
	}
	var err error
	if info, statErr := os.Stat(root); statErr == nil && info.IsDir() {
		err = eachFile(root, ".jsonl", read)
	} else {
		err = read(root, "")
	}
	return records, err
}

// DecodeRecords reads JSON Lines. Errors give name:line.
func DecodeRecords(name string, r io.Reader) ([]doc.Record, error) {
	decoded, err := textfile.NewReader(r, "")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	lines := bufio.NewScanner(decoded)
	lines.Buffer(nil, 1<<30)
	var records []doc.Record
	for n := 1; lines.Scan(); n++ {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			record, err := decodeRecord(line)
			if err != nil {
				return nil, fmt.Errorf("%s:%d: %w", name, n, err)
			}
			records = append(records, record)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return records, nil
}

func decodeRecord(line []byte) (doc.Record, error) {
	var r doc.Record
	if err := json.Unmarshal(line, &r); err != nil {
		return r, fmt.Errorf("not a record of 'extract --format jsonl': %w", err)
	}
	if r.ID == "" {
		return r, errors.New(`the record has no "id"`)
	}
	defined := make(map[string]bool, len(r.Mentions))
	for _, m := range r.Mentions {
		defined[m.ID] = true
	}
	for _, rel := range r.Relations {
		if !defined[rel.From] || !defined[rel.To] {
			return r, fmt.Errorf("a relation joins %.40q and %.40q, which are not both mentions of the record", rel.From, rel.To)
		}
	}
	return r, nil
}

// eachFile visits the files with an extension, in name order, and passes over
// hidden ones. A file's ID is its path below root without the extension.
func eachFile(root, extension string, visit func(path, id string) error) error {
	info, err := os.Stat(root)
	if err != nil {
		return err
	}
	match := func(path, name string) error {
		if ext := filepath.Ext(name); strings.EqualFold(ext, extension) {
			return visit(path, strings.TrimSuffix(name, ext))
		}
		return nil
	}
	if !info.IsDir() {
		return match(root, info.Name())
	}
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", root, err)
		}
		hidden := name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__MACOSX")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
			return nil
		}
		return match(filepath.Join(root, name), name)
	})
}
