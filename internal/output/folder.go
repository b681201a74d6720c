package output

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
)

// partBytes is the size of records and index at which a part is closed.
const partBytes = 4 << 20

// folder writes parts, their indexes, the failures and at last the manifest.
// The parts of the manifest before are never changed, only replaced, so that
// manifest stays true until the new one takes its place.
type folder struct {
	Options
	earlier
	place place
	brat  *bratFiles

	before  manifest
	claimed bool
	// added are the parts that this run has closed, and open the next.
	added    []part
	open     partBuffer
	next     int
	failures bytes.Buffer
	failed   int
}

type partBuffer struct {
	records, index bytes.Buffer
	documents      int
}

func (b *partBuffer) add(e entry) error {
	b.documents++
	return writeJSONLine(&b.index, e)
}

func openFolder(ctx context.Context, o Options) (Writer, error) {
	p, err := openPlace(ctx, o.Path)
	if err != nil {
		return nil, err
	}
	f := &folder{Options: o, place: p}
	f.open.records.Grow(partBytes + partBytes/8) // by doubling it would end twice as large
	if err := f.inspect(); err != nil {
		p.close()
		return nil, err
	}
	return f, nil
}

func (f *folder) inspect() (err error) {
	if f.before, err = readManifest(f.place); err != nil {
		return err
	}
	sizes, err := f.place.list("")
	if err != nil {
		return err
	}
	indexes, err := f.place.list(indexFolder)
	if err != nil {
		return err
	}
	if _, f.claimed = indexes[path.Base(claimName)]; !f.claimed && f.before.Version == 0 {
		if name := f.usersFile(sizes); name != "" {
			return fmt.Errorf("it holds %s, which keymill did not write and will not overwrite: choose another folder", name)
		}
	}
	for _, p := range f.before.Parts {
		number, _ := p.place()
		f.next = max(f.next, number+1)
	}
	f.brat = newBratFiles(f.place, f.before.Types)
	return f.recall(sizes)
}

// usersFile returns the first name that could be mistaken for one of ours.
func (f *folder) usersFile(names map[string]int64) (first string) {
	for name := range names {
		gold := f.Format == Brat && strings.EqualFold(path.Ext(name), annExt)
		if (gold || name == failuresName || partPattern.MatchString(name)) && (first == "" || name < first) {
			first = name
		}
	}
	return first
}

func (f *folder) claim() error {
	if f.claimed {
		return nil
	}
	f.claimed = true
	return f.place.write(claimName, []byte(claimText), false)
}

func (f *folder) Write(results []Result) error {
	if err := f.claim(); err != nil {
		return err
	}
	for i := range results {
		if err := f.write(&results[i]); err != nil {
			return err
		}
		if f.open.records.Len()+f.open.index.Len() >= partBytes {
			if err := f.closePart(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *folder) write(r *Result) error {
	if r.Record == nil {
		f.failed++
		return writeJSONLine(&f.failures, r.Failure)
	}
	e := entry{ID: r.Record.ID, Origin: f.absolute(r.Record.Source), Digest: r.Digest}
	start := f.open.records.Len()
	var err error
	if f.Format == Brat {
		err = f.brat.write(r.Record, &e)
	} else {
		err = f.encode(&f.open.records, r.Record)
	}
	if errors.Is(err, errUsersFile) {
		*r = Failed(r.Record.ID, r.Record.Source, err)
		return f.write(r)
	} else if err != nil {
		return err
	}
	e.Size = f.open.records.Len() - start
	return f.open.add(e)
}

func (f *folder) closePart() error {
	if f.open.documents == 0 {
		return nil
	}
	p, err := f.save(partName(f.next, 0, f.Format), &f.open)
	f.added, f.next = append(f.added, p), f.next+1
	return err
}

// save writes a part and its index, and empties the buffer.
func (f *folder) save(name string, b *partBuffer) (part, error) {
	p := part{Name: name, Documents: b.documents}
	if f.Format != Brat {
		data := b.records.Bytes()
		if header := f.header(); header != nil {
			data = append(header, data...)
		}
		p.Bytes = int64(len(data))
		if err := f.place.write(name, data, true); err != nil {
			return p, err
		}
	}
	err := f.place.write(p.index(), b.index.Bytes(), true)
	b.records.Reset()
	b.index.Reset()
	b.documents = 0
	return p, err
}

func (f *folder) Commit() ([]string, error) {
	if err := errors.Join(f.claim(), f.closePart()); err != nil {
		return nil, err
	}
	m := manifest{Version: manifestVersion, Format: f.Format, Model: f.Model, Settings: f.Settings, Failures: f.failed, Parts: []part{}}
	var fates [gone + 1]int
	for _, p := range f.before.Parts {
		rest, err := f.prune(p, &fates)
		if err != nil {
			return nil, err
		}
		if rest.Documents > 0 {
			m.Parts = append(m.Parts, rest)
		}
	}
	m.Parts = append(m.Parts, f.added...)
	for _, p := range m.Parts {
		m.Documents += p.Documents
	}
	if err := f.publish(m); err != nil {
		return nil, err
	}
	var notes []string
	if n := fates[kept]; n > 0 {
		notes = append(notes, fmt.Sprintf("earlier results kept for documents that this run did not read: %d", n))
	}
	if n := fates[gone]; n > 0 {
		notes = append(notes, fmt.Sprintf("earlier results removed for documents that are no longer in the input: %d", n))
	}
	return notes, f.sweep(m)
}

// prune returns an earlier part without the results that no longer stand.
func (f *folder) prune(p part, fates *[gone + 1]int) (part, error) {
	entries, err := readIndex(f.place, p)
	if err != nil {
		return p, err
	}
	stays, staying := make([]bool, len(entries)), 0
	for i, e := range entries {
		fate := f.fate(e)
		fates[fate]++
		if stays[i] = fate == covered || fate == kept; stays[i] {
			staying++
		} else if e.File != "" {
			if err := f.brat.retire(e); err != nil {
				return p, err
			}
		}
	}
	if staying == 0 || staying == p.Documents {
		p.Documents = staying
		return p, nil
	}
	return f.rewrite(p, entries, stays)
}

func (f *folder) rewrite(p part, entries []entry, stays []bool) (part, error) {
	var records []byte
	if f.Format != Brat {
		data, err := f.place.read(p.Name)
		if err != nil {
			return p, err
		}
		records = bytes.TrimPrefix(data, f.header())
	}
	var rest partBuffer
	for i, e := range entries {
		if e.Size > len(records) {
			return p, fmt.Errorf("%s in %s does not match its index: remove it and run again", p.Name, f.Path)
		}
		if stays[i] {
			rest.records.Write(records[:e.Size])
			if err := rest.add(e); err != nil {
				return p, err
			}
		}
		records = records[e.Size:]
	}
	number, revision := p.place()
	return f.save(partName(number, revision+1, f.Format), &rest)
}

func (f *folder) publish(m manifest) error {
	if f.Format == Brat {
		m.Types = f.brat.types
		if err := f.brat.writeConfiguration(); err != nil {
			return err
		}
	}
	if err := f.place.write(failuresName, f.failures.Bytes(), true); err != nil {
		return err
	}
	data, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return f.place.write(manifestName, append(data, '\n'), true)
}

// sweep removes the parts and indexes that the manifest does not name.
func (f *folder) sweep(m manifest) error {
	named := map[string]bool{}
	for _, p := range m.Parts {
		named[p.Name] = true
	}
	for _, where := range []struct{ folder, ext string }{{"", ""}, {indexFolder, indexExt}} {
		files, err := f.place.list(where.folder)
		if err != nil {
			return err
		}
		for file := range files {
			if name := strings.TrimSuffix(file, where.ext); partPattern.MatchString(name) && !named[name] {
				if err := f.place.remove(path.Join(where.folder, file)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (f *folder) Close() { f.place.close() }
