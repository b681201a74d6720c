package results

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"keymill/internal/doc"
	"keymill/internal/source"
)

// Of all that PubMed has said of one PMID and version, the latest holds,
// whichever file and run it came from. Records from other databases take no
// part in this, even if they give the PMID.

func pubMedName(pmid string, version int) string { return fmt.Sprintf("%s.%d", pmid, max(version, 1)) }

// deletion is remembered so that a later run over an older file does not bring its record back.
type deletion struct {
	source.Revision
	// Name is the PMID and version, and File the base name of the file that deletes it.
	Name string `json:"name"`
	File string `json:"file,omitempty"`
}

func (f *folder) isDeleted(r *record) bool {
	d, found := f.deletions[r.pubMed]
	return found && d.Compare(r.revision) > 0
}

// latest returns the folder's newest record of a PMID and version, or nil.
func (f *folder) latest(pubMed key) (latest *record) {
	for _, c := range f.index.find(pubMed) {
		if r := f.records[c.at]; r.state != dropped && !f.isDeleted(r) && (latest == nil || r.revision.Compare(latest.revision) >= 0) {
			latest = r
		}
	}
	return latest
}

// findRevision is findUnchanged for PubMed's own records.
func (f *folder) findRevision(r *record) (corrected *record, covered bool) {
	old := f.latest(r.pubMed)
	if old == nil {
		return nil, f.isDeleted(r)
	}
	order := r.revision.Compare(old.revision)
	switch {
	case order < 0 && (old.files == bratRemoved || old.stale && f.Prune): // the newer record will go
		return nil, false
	case order < 0 && old.stale: // the run will be refused, as it cannot redo the newer record
		return nil, true
	case order < 0:
		old.state = listed
		return nil, true
	case f.isCorrected(old):
		return old, false
	case old.Raw != r.Raw || old.Content != r.Content || !old.usableFor(r):
		return nil, false
	case order > 0:
		old.revision, old.part.changed = r.revision, true
	}
	old.confirm(r)
	return nil, true
}

func (f *folder) Withdraw(item doc.Item) {
	d := deletion{source.RevisionOf(item), pubMedName(item.OwnID, item.PMIDVersion), path.Base(f.origin(item.Source))}
	d.Deleted = true
	k := keyOf(d.Name)
	before, known := f.deletions[k]
	if d.Date == source.Undated {
		if known && before.File == d.File {
			return // it is read again, and the record may have been restored since
		}
		if old := f.latest(k); old != nil && (d.Update == 0 || d.Update >= old.revision.Update) {
			d.Date = old.revision.Date
		}
	}
	if !known || d.Compare(before.Revision) >= 0 {
		f.deletions[k] = d
	}
}

// settlePubMed leaves at most one record of each PMID and version, which keeps the ID of the first.
func (f *folder) settlePubMed(report *Report) {
	standing := map[key]*record{}
	for _, r := range f.records {
		if r.pubMed == 0 || r.state == dropped {
			continue
		}
		old := standing[r.pubMed]
		switch {
		case f.isDeleted(r):
			r.drop()
			report.Withdrawn++
		case old == nil:
			standing[r.pubMed] = r
		case r.state == listed && old.state == unlisted, r.state == old.state && r.revision.Compare(old.revision) >= 0:
			r.replace(old, true)
			standing[r.pubMed] = r
		default:
			r.drop()
		}
	}
}

const deletionsName = indexFolder + "/withdrawn.json"

type deletionsFile struct {
	Version   int        `json:"keymill_withdrawn"`
	Deletions []deletion `json:"deletions"`
	// Dates is all that version 2 had, by PMID.
	Dates map[string]int32 `json:"revisions,omitempty"`
}

// readDeletions leaves them out if the run is to prune, after which only its own inputs count.
func (f *folder) readDeletions() error {
	f.deletions = map[key]deletion{}
	data, err := f.storage.read(deletionsName)
	if f.Prune || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var file deletionsFile
	if err == nil && (json.Unmarshal(data, &file) != nil || file.Version < 2 || file.Version > folderVersion) {
		return fmt.Errorf("its %s is damaged or from a newer keymill: remove it, or choose another folder", deletionsName)
	}
	for pmid, date := range file.Dates {
		file.Deletions = append(file.Deletions, deletion{Revision: source.Revision{Date: date}, Name: pubMedName(pmid, 1)})
	}
	for _, d := range file.Deletions {
		d.Deleted = true
		f.deletions[keyOf(d.Name)] = d
	}
	return err
}

func (f *folder) writeDeletions() error {
	if len(f.deletions) == 0 {
		return f.storage.remove(deletionsName)
	}
	byName := func(a, b deletion) int { return cmp.Compare(a.Name, b.Name) }
	data, err := json.Marshal(deletionsFile{Version: folderVersion, Deletions: slices.SortedFunc(maps.Values(f.deletions), byName)})
	if err != nil {
		return err
	}
	return f.storage.write(deletionsName, data, true)
}
