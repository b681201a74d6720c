package results

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"

	"keymill/internal/output"
	"keymill/internal/support/wholefile"
)

// Commit may be killed after any write: a record is never removed before the one that replaces it is saved.
func (f *folder) Commit() (report Report, err error) {
	defer f.nameIn(&err)
	if err := errors.Join(f.mark(), f.closePart(), f.readNewParts()); err != nil {
		return Report{}, err
	}
	report = f.settle()
	ids := f.claimIDs()
	if err := cmp.Or(f.refuseStale(), f.refuseEdited()); err != nil {
		return Report{}, errors.Join(err, removeParts(f.storage, f.parts[f.earlierParts:]))
	}
	if err := errors.Join(f.writeDeletions(), f.removeBratFiles()); err != nil {
		return Report{}, err
	}
	m := manifest{Version: folderVersion, Format: f.Format, Model: f.Model, Extraction: f.Extraction, Settings: f.Settings,
		Failures: bytes.Count(f.failures.Bytes(), []byte("\n")), Parts: []partInfo{}}
	for _, p := range f.parts {
		if err := f.rewrite(p, ids, &report); err != nil {
			return Report{}, err
		}
		if p.Documents > 0 {
			m.Parts = append(m.Parts, partInfo{p.name.String(), p.Documents, p.Bytes})
			m.Documents += p.Documents
		}
	}
	if err := f.publish(m); err != nil {
		return Report{}, err
	}
	report.Repeated = f.countRepeated()
	if err := removeParts(f.storage, f.obsolete); err != nil {
		return Report{}, err
	}
	return report, errors.Join(f.markSettled(), f.removeLeftovers(m))
}

// withIndexes reads the index of each part that has a record for which wanted holds. If that is nil, it reads all.
func (f *folder) withIndexes(parts []*part, wanted func(*record) bool, do func(*part, []entry) error) error {
	for _, p := range parts {
		if wanted != nil && !slices.ContainsFunc(p.records, wanted) {
			continue
		}
		_, entries, err := readIndex(f.storage, p.name)
		if err == nil {
			err = do(p, entries)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readNewParts adds this run's records, which were not kept in memory while the documents were extracted.
func (f *folder) readNewParts() error {
	if f.index = nil; !f.needsRecords() {
		return nil
	}
	return f.withIndexes(f.parts[f.earlierParts:], nil, func(p *part, entries []entry) error {
		for i := range entries {
			f.records = append(f.records, p.addRecord(&entries[i], listed, true))
		}
		return nil
	})
}

// refuseEdited checks the earlier parts whose files are to change, before any of them does.
func (f *folder) refuseEdited() error {
	changes := func(r *record) bool { return r.state == dropped || r.id == "" || r.inherited }
	return f.withIndexes(f.parts[:f.earlierParts], changes, func(p *part, entries []entry) error {
		_, _, err := p.load(f.storage, entries)
		return err
	})
}

// removeBratFiles frees the names of the dropped records' files.
func (f *folder) removeBratFiles() error {
	leaves := func(r *record) bool { return r.state == dropped && r.part.name.format == output.Brat }
	return f.withIndexes(f.parts, leaves, func(p *part, entries []entry) (err error) {
		for i, r := range p.records {
			if err == nil && leaves(r) {
				err = f.brat.remove(&entries[i], r.files)
			}
		}
		return err
	})
}

// markSettled clears Unsettled in the entries whose documents this run has listed.
func (f *folder) markSettled() error {
	settled := func(r *record) bool { return r.marked && r.state == listed }
	return f.withIndexes(f.parts, settled, func(p *part, entries []entry) error {
		for i, r := range p.records {
			entries[i].Unsettled = entries[i].Unsettled && !settled(r)
		}
		return p.writeIndex(f.storage, entries)
	})
}

// countRepeated returns the number of records beyond one for each paper.
func (f *folder) countRepeated() (repeated int) {
	papers := f.papers
	for _, r := range f.records {
		if r.state != dropped {
			papers = append(papers, &r.paper)
		}
	}
	for _, first := range firstOfEachPaper(papers) {
		if !first {
			repeated++
		}
	}
	return repeated
}

func (f *folder) publish(m manifest) error {
	if f.Format == output.Brat {
		m.Types = f.brat.types
		if err := f.brat.writeConfiguration(); err != nil {
			return err
		}
	}
	if err := f.storage.write(failuresName, f.failures.Bytes(), true); err != nil {
		return err
	}
	data, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return f.storage.write(manifestName, append(data, '\n'), true)
}

// removeLeftovers removes the half-written files of killed runs, indexes without a part, and brat parts that are unpacked.
func (f *folder) removeLeftovers(m manifest) error {
	files, err := f.storage.list(indexFolder, false)
	if err != nil {
		return err
	}
	for _, p := range m.Parts {
		delete(files, p.Name+indexExt)
	}
	for file := range files {
		if partPattern.MatchString(strings.TrimSuffix(file, indexExt)) || strings.HasPrefix(file, wholefile.PartialMark) {
			if err := f.storage.remove(path.Join(indexFolder, file)); err != nil {
				return err
			}
		}
	}
	return nil
}
