package results

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"keymill/internal/doc"
	"keymill/internal/output"
	"keymill/internal/source"
)

// partBytes is the size of records and entries at which a part is closed.
const partBytes = 4 << 20

// folder adds parts to a folder that it holds the lock of. What the folder holds
// is what its parts and their indexes say, whether or not the run that wrote them
// ended. Only Commit removes records, and then describes the folder in the manifest.
type folder struct {
	Options
	ctx     context.Context
	storage storage
	unlock  func()
	brat    *bratFiles
	// inputs and pipes are the run's arguments that have a place, and those that have none.
	inputs, pipes places
	hasMarker     bool

	// parts are in order. The first earlierParts were there before this run.
	parts        []*part
	earlierParts int
	// obsolete parts are removed once the manifest no longer names them.
	obsolete []*part
	// records are those of the earlier parts, and from Commit on those of all.
	records []*record
	// papers is all that a first run keeps of its records. See needsRecords.
	papers []*paper

	// These belong to the goroutine that lists, until Commit.
	index     lookup // of the earlier records, by listingKeys
	deletions map[key]deletion
	unread    places // the files, archives and folders that could not be read to their end
	// arrivals holds an arrival by its ID, from Covers to Write.
	arrivals sync.Map
	// gone remembers the answers of hasLeft, by place.
	gone map[key]bool

	// open is the part that is being filled, with its file and entries so far.
	open      *part
	data      bytes.Buffer
	entries   []entry
	indexSize int

	// failures has a line for each, and failed their names and absolute sources.
	failures bytes.Buffer
	failed   map[key]bool
}

func openFolder(ctx context.Context, o Options) (Writer, error) {
	p, err := openStorage(ctx, o.Path)
	if err != nil {
		return nil, err
	}
	f := &folder{Options: o, ctx: ctx, inputs: places{}, pipes: places{}, failed: map[key]bool{}}
	for _, input := range o.Inputs {
		name, isPipe := f.absolute(input), source.IsPipe(input)
		f.inputs[name], f.pipes[name] = !isPipe, isPipe
	}
	if f.storage, f.unlock, err = p.lock(ctx); err != nil {
		p.close()
		return nil, err
	}
	if err = f.readFolder(); err == nil {
		err = f.rehearse()
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	f.data.Grow(partBytes + partBytes/8) // by doubling it would end twice as large
	return f, nil
}

// readFolder reads the indexes, and forgets what an earlier listing has shown.
func (f *folder) readFolder() error {
	m, err := readManifest(f.storage)
	if err != nil {
		return err
	}
	files, err := f.storage.list("", false)
	if err != nil {
		return err
	}
	indexes, err := f.storage.list(indexFolder, false)
	if err != nil {
		return err
	}
	if _, f.hasMarker = indexes[path.Base(markerName)]; !f.hasMarker && m.Version == 0 {
		sorted := slices.Sorted(maps.Keys(files))
		if i := slices.IndexFunc(sorted, f.looksLikeOurs); i >= 0 {
			return fmt.Errorf("it holds %s, which keymill did not write and will not overwrite: choose another folder", sorted[i])
		}
	}
	names, err := listParts(m, files, indexes)
	if err != nil {
		return err
	}
	f.parts, f.obsolete, f.records, f.unread = nil, nil, nil, places{}
	f.brat = &bratFiles{f.storage, output.FileNames{}, output.NewBratTypes()}
	f.brat.types.Merge(m.Types)
	// The manifest names the published parts. Those from firstNew on were written after it.
	published, firstNew := map[int]bool{}, 0
	for _, p := range m.Parts {
		name, _ := parsePartName(p.Name)
		published[name.number], firstNew = true, max(firstNew, name.number+1)
	}
	next := firstNew // the name of a part that a user has moved away is not used again
	for i, name := range slices.Backward(names) {
		_, packed := indexes[name.String()]
		p := &part{name: name, unpacked: name.format == output.Brat && !packed}
		next = max(next, name.number+1)
		// An interrupted Commit may have left a part that it had rewritten or emptied.
		if i+1 < len(names) && names[i+1].number == name.number || name.number < firstNew && !published[name.number] {
			f.obsolete = append(f.obsolete, p)
			continue
		}
		if err := f.readPart(p, files[name.String()], name.number >= firstNew); err != nil {
			return err
		}
		f.parts = append(f.parts, p)
	}
	slices.Reverse(f.parts)
	for _, p := range f.parts {
		f.records = append(f.records, p.records...)
	}
	f.index, f.earlierParts = newLookup(f.records, listingKeys), len(f.parts)
	f.startPart(next)
	return f.readDeletions()
}

// looksLikeOurs reports whether a user's file could be mistaken for one that a run writes.
func (f *folder) looksLikeOurs(name string) bool {
	return name == failuresName || partPattern.MatchString(name) || f.Format == output.Brat && strings.EqualFold(path.Ext(name), output.AnnExt)
}

// readPart reads the index of an earlier part, whose file has the given size.
func (f *folder) readPart(p *part, size int64, recent bool) error {
	header, entries, err := readIndex(f.storage, p.name)
	if err != nil {
		return err
	}
	p.indexHeader = header
	f.brat.types.Merge(p.Types)
	stale := p.Settings != f.Settings || p.name.format != f.Format || p.Version < folderVersion
	// Commit checks every part that it changes. These two checks only save
	// the user from a long run that would end in a refusal.
	if stale {
		header, records, err := p.load(f.storage, entries)
		if err != nil {
			return err
		} else if p.Version < folderVersion {
			upgrade(f.ctx, entries, joinPart(header, records))
		}
	} else if size != p.Bytes {
		return p.errEdited()
	}
	for i := range entries {
		r := p.addRecord(&entries[i], unlisted, recent)
		if p.name.format == output.Brat {
			if r.files, err = f.brat.recall(&entries[i], p.unpacked); err != nil {
				return err
			}
		}
		if r.files == bratTaken {
			r.drop()
		}
		// Corrected files are the user's, whatever made them.
		r.stale = stale && (r.files != bratEdited || f.Format != output.Brat)
	}
	return nil
}

func (f *folder) startPart(number int) {
	f.open = &part{name: partName{number: number, format: f.Format}, indexHeader: indexHeader{Settings: f.Settings}}
	f.entries, f.indexSize = f.entries[:0], 0
	f.data.Reset()
	f.data.Write(f.encoder().Header())
}

func (f *folder) closePart() error {
	if len(f.entries) == 0 {
		return nil
	}
	if f.Format == output.Brat {
		f.open.Types = f.brat.types
	}
	if err := f.open.save(f.storage, f.data.Bytes(), f.entries); err != nil {
		return err
	}
	f.parts = append(f.parts, f.open)
	f.startPart(f.open.name.number + 1)
	return nil
}

// mark writes the file that shows the folder to be keymill's.
func (f *folder) mark() error {
	if f.hasMarker {
		return nil
	}
	f.hasMarker = true
	return f.storage.write(markerName, []byte(markerText), false)
}

func (f *folder) Write(results []Result) error {
	if err := f.mark(); err != nil {
		return err
	}
	for i := range results {
		if err := f.write(&results[i]); err != nil {
			return err
		}
		if f.data.Len()+f.indexSize >= partBytes {
			if err := f.closePart(); err != nil {
				return err
			}
		}
	}
	return nil
}

// entryBytes is about the size of an entry without its names.
const entryBytes = 200

func (f *folder) write(r *Result) error {
	id := r.id()
	stored, _ := f.arrivals.LoadAndDelete(id)
	a, _ := stored.(arrival)
	if a.entry == nil {
		return fmt.Errorf("there is a result for %s, which was not listed", id)
	}
	if r.Record != nil {
		err := a.refusal
		if err == nil {
			err = f.add(r.Record, *a.entry)
		}
		if !errors.Is(err, errUsersFile) {
			return err
		}
		*r = Failed(id, r.Record.Source, err)
	}
	f.failed[keyOf(a.name())], f.failed[keyOf(f.absolute(r.Failure.Source))] = true, true
	return output.WriteJSONLine(&f.failures, r.Failure)
}

// add puts a record in the open part.
func (f *folder) add(r *doc.Record, e entry) (err error) {
	e.Record = *r
	e.Keyphrases, e.Mentions, e.Relations, e.Fields, e.Text, e.Skipped = nil, nil, nil, nil, "", ""
	start := f.data.Len()
	if f.Format == output.Brat {
		err = f.brat.encode(&f.data, r, &e)
	} else {
		err = f.encoder().Encode(&f.data, r)
	}
	if err != nil {
		return err
	}
	e.Size = f.data.Len() - start
	f.entries, f.indexSize = append(f.entries, e), f.indexSize+entryBytes+len(e.ID)+len(e.Origin)+len(e.Source)+len(e.Title)
	if !f.needsRecords() {
		f.papers = append(f.papers, new(paperOf(r)))
	}
	return nil
}

// needsRecords is false if Commit will have nothing to replace or unpack. The
// first run, which is the largest, then needs far less memory.
func (f *folder) needsRecords() bool { return f.earlierParts > 0 || f.Format == output.Brat }

func (f *folder) Close() {
	f.unlock()
	f.storage.close()
}
