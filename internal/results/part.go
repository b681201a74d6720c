package results

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"keymill/internal/output"
)

// part is a file of records and its index. Neither is used without the other:
// the index says what the file must hold.
type part struct {
	name partName
	indexHeader
	// records has one for each entry of the index.
	records []*record
	// changed is set if one of them is dropped, or no longer as its entry says.
	changed bool
	// unpacked is set on a brat part whose records lie in their own files, and no longer in the part's.
	unpacked bool
}

// listParts returns the names of a folder's parts in order, given the names of
// its files and of its indexes. It fails if a part has no index.
func listParts(m manifest, files, indexes map[string]int64) (parts []partName, err error) {
	names := slices.Collect(maps.Keys(files))
	for _, p := range m.Parts {
		names = append(names, p.Name)
	}
	for file := range indexes {
		if name, isIndex := strings.CutSuffix(file, indexExt); isIndex {
			names = append(names, name)
		}
	}
	for _, file := range names {
		_, present := files[file] // a brat part has no file here
		if name, ok := parsePartName(file); ok && (present || name.format == output.Brat) {
			parts = append(parts, name)
		}
	}
	slices.SortFunc(parts, func(a, b partName) int {
		return cmp.Or(a.number-b.number, a.rewrites-b.rewrites, cmp.Compare(a.format, b.format))
	})
	for _, name := range parts {
		if _, indexed := indexes[name.String()+indexExt]; !indexed {
			return nil, errNoIndex(name)
		}
	}
	return slices.Compact(parts), nil
}

// addRecord adds the record of an entry. It is recent if it was written after the folder was last complete.
func (p *part) addRecord(e *entry, state recordState, recent bool) *record {
	r := recordOf(e)
	r.part, r.state, r.unsettled = p, state, recent || e.Unsettled
	p.records = append(p.records, r)
	return r
}

// save writes a part's index and file. A part exists once its file does, or for brat its index, so that comes last.
func (p *part) save(to storage, data []byte, entries []entry) (err error) {
	p.Version, p.Documents = cmp.Or(p.Version, folderVersion), len(entries)
	switch {
	case p.unpacked:
		err = to.remove(p.name.file()) // a killed run may have left one
	case p.name.format == output.Brat:
		err = to.write(p.name.file(), data, true)
	default:
		p.Bytes, p.Checksum = int64(len(data)), digest(data)
	}
	if err == nil {
		err = p.writeIndex(to, entries)
	}
	if err == nil && p.name.format != output.Brat {
		err = to.write(p.name.file(), data, true)
	}
	return err
}

// load returns the header and the records of a part's file, after checking that
// nobody has edited it. Those of an unpacked part are all nil.
func (p *part) load(from storage, entries []entry) (header []byte, records [][]byte, err error) {
	if records = make([][]byte, len(entries)); p.unpacked {
		return nil, records, nil
	}
	data, err := from.read(p.name.file())
	if err != nil {
		return nil, nil, err
	}
	rest, intact := bytes.NewBuffer(data), p.Checksum == "" || digest(data) == p.Checksum
	if p.name.format == output.CSV {
		header, _ = rest.ReadBytes('\n')
	}
	for i, e := range entries {
		records[i] = rest.Next(e.Size)
		intact = intact && len(records[i]) == e.Size
	}
	if !intact || rest.Len() > 0 {
		return nil, nil, p.errEdited()
	}
	return header, records, nil
}

func joinPart(header []byte, records [][]byte) []byte {
	return slices.Concat(header, bytes.Join(records, nil))
}

func (p *part) errEdited() error {
	return fmt.Errorf("%s has been changed since keymill wrote it, and would be replaced: move it out of the folder, or choose another folder", p.name)
}

func removeParts(from storage, parts []*part) error {
	for _, p := range parts {
		if err := from.remove(p.name.file()); err != nil {
			return err
		}
		if err := from.remove(p.name.index()); err != nil {
			return err
		}
	}
	return nil
}
