package results

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"keymill/internal/source"
)

// rule is one way in which a new record can be of the same document as an
// earlier one that this run has not met. Records that no rule joins both stay.
type rule struct {
	// The two must have one of their keys in common, and holds must be true of them.
	keys  func(*record) []key
	holds func(f *folder, r, old *record) bool
	// keepsID gives the new record the ID of the old, even under another name.
	keepsID bool
}

// rules are tried in order, each on all the records.
var rules = []rule{
	// The same content, and the same name or public ID: made again, as with other options.
	{keys: func(r *record) []key { return pairs(r.contents(), r.name.and(r.place)) }, holds: noConflict, keepsID: true},
	{keys: func(r *record) []key { return pairs(r.contents(), r.name) }, holds: noConflict, keepsID: true},
	{keys: func(r *record) []key { return pairs(r.contents(), r.ids[:]...) }, holds: noConflict, keepsID: true},
	// The same content, and the old name is gone: renamed, or moved to another line.
	{keys: func(r *record) []key { return pairs(r.contents(), r.place) }, holds: noConflict},
	{keys: (*record).contents, holds: hasMoved},
	// The same place, and the same public ID, name or title: edited.
	{keys: func(r *record) []key { return pairs(r.ids[:], r.place) }, holds: isSameEntry},
	{keys: func(r *record) []key { return []key{r.place.and(r.nameInPlace())} }, holds: keepsItsTitle},
	{keys: func(r *record) []key { return []key{r.place.and(r.title)} }, holds: isNamelessRow},
}

func hasMoved(f *folder, r, old *record) bool { return noConflict(f, r, old) && f.hasLeft(old) }

func isSameEntry(_ *folder, r, old *record) bool {
	return !differ(r.ids[pmidKind], old.ids[pmidKind]) && !r.isOtherEntry(&old.paper)
}

func keepsItsTitle(f *folder, r, old *record) bool {
	return noConflict(f, r, old) && !differ(r.title, old.title)
}

// isNamelessRow also holds for any row of an older index, since a row that had no name then may have one now.
func isNamelessRow(f *folder, r, old *record) bool {
	return noConflict(f, r, old) && old.row && (r.nameless || old.legacy())
}

// noConflict passes over the IDs of a file that has not changed, since an earlier release may have misread them.
func noConflict(_ *folder, r, old *record) bool {
	return !r.row && r.Raw == old.Raw || !r.ids.conflict(old.ids)
}

// pairs returns the key of each first with each second.
func pairs(firsts []key, seconds ...key) (keys []key) {
	for _, first := range firsts {
		for _, second := range seconds {
			keys = append(keys, first.and(second))
		}
	}
	return keys
}

// contents returns the keys of a record's content, as listed and as parsed. A
// listed record adds the one by which older indexes know it.
func (r *record) contents() []key {
	if r.state == listed {
		return []key{r.Content, r.digest, r.Raw}
	}
	return []key{r.Content, r.digest}
}

// nameInPlace returns the name of a row. Every whole file gets 1, since its place is its name. A line number is no name.
func (r *record) nameInPlace() key {
	switch {
	case r.nameless:
		return 0
	case r.row:
		return r.name
	}
	return 1
}

// settle drops the records that have been replaced, deleted or pruned, and counts the others that this run has not met.
func (f *folder) settle() (report Report) {
	f.settlePubMed(&report)
	f.replaceEarlier(&report)
	prune := f.Prune && !f.pipeFailed()
	for _, r := range f.records {
		switch {
		case r.state != unlisted:
		case r.files == bratRemoved:
			r.drop()
		case prune && !f.mayBeInInputs(r):
			r.drop()
			report.Pruned++
		case f.inputs.hold(r.origin):
			report.Gone++
		default:
			report.Others++
		}
	}
	return report
}

// mayBeInInputs reports whether a record's document may have been missed because its file could not be read.
func (f *folder) mayBeInInputs(r *record) bool {
	if f.unread.hold(r.origin) || !r.stale && (f.failed[r.name] || f.failed[keyOf(r.origin)]) {
		return true
	}
	// A file that was cut to no bytes is not listed unless its name tells its format.
	info, err := os.Stat(r.origin)
	return err == nil && info.Mode().IsRegular() && info.Size() == 0
}

// pipeFailed reports whether a pipe was empty, cut short or unreadable. It might have held any document.
func (f *folder) pipeFailed() bool {
	return slices.ContainsFunc(f.Inputs, func(input string) bool { return source.IsPipe(input) && f.failed[keyOf(f.absolute(input))] })
}

// replaceEarlier applies the rules. Two documents of this run never replace each other.
func (f *folder) replaceEarlier(report *Report) {
	var present, absent []*record
	for _, r := range f.records {
		// An older index cannot say which of its records are PubMed's first versions.
		if r.state == unlisted && (r.pubMed == 0 || r.legacy()) && !f.isCorrected(r) && !f.unread.hold(r.origin) {
			absent = append(absent, r)
		} else if r.state == listed {
			present = append(present, r)
		}
	}
	if len(absent) == 0 {
		return
	}
	f.findPlaces()
	if !slices.ContainsFunc(absent, func(r *record) bool { return r.unsettled }) {
		present = slices.DeleteFunc(present, func(r *record) bool { return !r.unsettled })
	}
	for _, rule := range rules {
		if len(present) > 0 {
			report.Renamed += f.apply(rule, present, absent)
		}
	}
}

// apply returns how many records it has replaced under another ID.
func (f *folder) apply(rule rule, present, absent []*record) (renamed int) {
	index, used := newLookup(absent, rule.keys), map[key]int{}
	for _, r := range present {
		for _, k := range rule.keys(r) {
			candidates := index.find(k)[used[k]:]
			for len(candidates) > 0 && absent[candidates[0].at].state == dropped {
				candidates = candidates[1:]
				used[k]++
			}
			for _, c := range candidates[:min(len(candidates), maxCandidates)] {
				if old := absent[c.at]; r.mayReplace(old) && rule.holds(f, r, old) {
					if r.replace(old, rule.keepsID || r.name == old.name); r.id != old.id && !old.unsettled {
						renamed++
					}
				}
			}
		}
	}
	return renamed
}

// mayReplace lets a new record replace one earlier record. In addition, any record,
// even an older one, may replace those that an interrupted run has left.
func (r *record) mayReplace(old *record) bool {
	switch {
	case old.state != unlisted, r.pubMed != 0 && !old.legacy():
		return false
	case old.unsettled:
		return r.part != old.part
	}
	return r.unsettled && !r.hasReplaced
}

func (r *record) replace(old *record, keepID bool) {
	old.drop()
	if old.files == bratRemoved {
		old.files = bratReplaced
	}
	if !old.unsettled {
		r.hasReplaced = true
		if keepID && r.id != old.id {
			r.id, r.part.changed = old.id, true
		}
		r.inherited = keepID
	}
}

// findPlaces fills in each record's place.
func (f *folder) findPlaces() {
	f.gone = map[key]bool{}
	var folder, target string
	for _, r := range f.records {
		dir, name := path.Split(r.origin)
		if dir != folder {
			folder, target = dir, path.Clean(filepath.ToSlash(resolved(dir)))
		}
		if r.origin != noPlace {
			r.place = keyOf(target, name)
		}
	}
}

// hasLeft reports whether a document that this run has not met is known to be gone from its place.
func (f *folder) hasLeft(r *record) bool {
	gone, known := f.gone[r.place]
	if !known && r.place != 0 {
		_, err := os.Stat(r.origin) // within an archive that exists, the error is not ErrNotExist
		switch {
		case f.inputs.hold(r.origin):
			gone = r.row || err != nil // a file that is still there was left out by a pattern
		case source.IsS3(r.origin):
			gone = objectIsGone(f.ctx, r.origin)
		default:
			gone = errors.Is(err, fs.ErrNotExist)
		}
		f.gone[r.place] = gone
	}
	return gone
}
