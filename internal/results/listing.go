package results

import (
	"fmt"

	"keymill/internal/doc"
)

// This file decides, while the inputs are listed, which documents need no new
// record. What the new records replace is decided at the end, in settle.go.

// arrival is a document that has been listed, and whose result has not been written yet.
type arrival struct {
	*entry
	// refusal is set if its record would replace corrected brat files.
	refusal error
}

func (f *folder) Covers(item doc.Item) bool {
	a := arrival{entry: f.entryOf(item)}
	if item.Unread {
		f.unread[a.Origin] = true
	} else if item.Problem != "" {
		f.unread[f.absolute(item.Source)] = true
	}
	if len(f.records) > 0 || len(f.deletions) > 0 {
		r, find := recordOf(a.entry), f.findUnchanged
		if item.Versioned {
			find = f.findRevision
		}
		old, covered := find(r)
		if covered {
			return true
		} else if old != nil {
			old.state, a.refusal = listed, fmt.Errorf("the .txt or .ann file of %s %w", old.id, errUsersFile)
		}
	}
	f.arrivals.Store(item.ID, a)
	return false
}

// listingKeys are those under which a document looks for its earlier record.
func listingKeys(r *record) []key {
	if r.pubMed != 0 {
		return []key{r.pubMed}
	}
	keys := []key{r.Content.and(r.name)}
	// A file's public IDs are not known until it is parsed, but the same bytes have the same ones.
	if r.ids != (publicIDs{}) || r.part == nil && !r.row {
		keys = append(keys, r.Content)
	}
	if r.files == bratEdited || r.part == nil && !r.nameless {
		keys = append(keys, keyOf(r.origin).and(r.name))
	}
	return keys
}

// findUnchanged looks for a record with the document's content, and its name or
// a public ID. Failing that, it returns any corrected record that is in the way.
func (f *folder) findUnchanged(r *record) (corrected *record, covered bool) {
	var best *record
	for _, k := range listingKeys(r) {
		candidates := f.index.find(k)
		for _, c := range candidates[:min(len(candidates), maxCandidates)] {
			old := f.records[c.at]
			same := old.Content == r.Content && !old.ids.conflict(r.ids) && (old.name == r.name || !r.row || old.ids.share(r.ids))
			switch {
			case f.isCorrected(old) && (same || old.origin == r.origin && old.name == r.name && !r.nameless):
				corrected = old
			case !same || !old.usableFor(r):
			case best == nil || old.closeness(r) > best.closeness(r):
				best = old
			}
		}
	}
	if best == nil {
		return corrected, false
	}
	best.confirm(r)
	return nil, true
}

func (f *folder) isCorrected(r *record) bool { return r.files == bratEdited && !r.stale }

// usableFor reports whether a record of the same content needs no update.
func (r *record) usableFor(document *record) bool {
	samePlace := r.origin == document.origin
	return !r.stale && r.files == bratIntact && r.Kept == document.Kept &&
		(r.Raw == document.Raw || !samePlace) && // otherwise its IDs or keywords were edited
		(r.state == unlisted || !r.unsettled) // otherwise a resumed run would end with fewer records than an uninterrupted one
}

// closeness ranks the records that have a document's content, so that each of two copies finds its own.
func (r *record) closeness(document *record) (rank int) {
	for _, holds := range []bool{r.origin == document.origin, r.name == document.name, r.state == unlisted} {
		if rank *= 2; holds {
			rank++
		}
	}
	return rank
}

// confirm keeps the record as a document's result. Its place becomes the first in which this run sees the document.
func (r *record) confirm(document *record) {
	if r.state == unlisted && document.origin != r.origin && document.origin != noPlace {
		r.origin, r.Raw, r.part.changed = document.origin, document.Raw, true
	}
	r.state = listed
}
