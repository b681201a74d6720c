package results

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"keymill/internal/output"
	"keymill/internal/source"
)

// takenIDs maps each ID in use to the last number that was added to it, as in "x~2", or to 1.
type takenIDs map[string]int

// claimIDs lets each record keep its ID, the earlier ones first. One that finds its ID taken is left with none.
func (f *folder) claimIDs() takenIDs {
	taken := takenIDs{}
	for _, early := range []bool{true, false} {
		for _, r := range f.records {
			switch {
			case r.state == dropped || early != (!r.unsettled || r.marked || r.inherited):
			case taken[r.id] > 0:
				r.id, r.part.changed = "", true
			default:
				taken[r.id] = 1
			}
		}
	}
	return taken
}

// longer takes an ID for a record whose own is taken.
func (taken takenIDs) longer(e *entry) string {
	id := source.LongerID(e.name(), withoutLine(e.Source), e.Row)
	for taken[id] > 0 {
		taken[e.name()] = max(taken[e.name()], 1) + 1
		id = e.name() + "~" + strconv.Itoa(taken[e.name()])
	}
	taken[id] = 1
	return id
}

// rewrite brings a part into line with its records. A part that loses a record, or
// in which one gets another ID, is saved under a new name.
func (f *folder) rewrite(p *part, ids takenIDs, report *Report) error {
	waiting := func(r *record) bool { return r.state == unlisted && r.unsettled && !r.marked }
	packed := p.name.format == output.Brat && !p.unpacked
	if !p.changed && !packed && !slices.ContainsFunc(p.records, waiting) {
		return nil
	}
	_, entries, err := readIndex(f.storage, p.name)
	if err != nil {
		return err
	}
	before, replaced := slices.Clone(entries), false
	for i, r := range p.records {
		e := &entries[i]
		if r.state != dropped {
			r.update(e, ids)
			e.Unsettled = e.Unsettled || waiting(r)
		}
		replaced = replaced || r.state == dropped || e.ID != before[i].ID
	}
	if !replaced && !packed {
		return p.writeIndex(f.storage, entries)
	}
	header, encoded, err := p.load(f.storage, before)
	if err != nil {
		return err
	}
	if p.Version == 1 && p.name.format == output.CSV { // without a checksum, a correction may be hiding in it
		backup := path.Join(indexFolder, "replaced", p.name.String())
		if err := f.storage.write(backup, joinPart(header, encoded), true); err != nil {
			return err
		}
		report.Backups = strings.TrimSuffix(f.Path, "/") + "/" + path.Dir(backup)
	}
	var kept []entry
	var records [][]byte
	for i, e := range entries {
		if p.records[i].state == dropped {
			continue
		}
		record := output.WithID(p.name.format, encoded[i], before[i].ID, e.ID)
		if e.Size += len(record) - len(encoded[i]); packed && e.File == "" {
			if err := f.brat.name(&e); err != nil {
				return err
			}
		}
		kept, records = append(kept, e), append(records, record)
	}
	if replaced {
		f.obsolete = append(f.obsolete, &part{name: p.name})
		p.records = slices.DeleteFunc(p.records, func(r *record) bool { return r.state == dropped })
		p.name.rewrites++
	}
	if p.Documents = len(kept); p.Documents == 0 {
		return nil
	}
	err = p.save(f.storage, joinPart(header, records), kept)
	for i := 0; packed && i < len(kept) && err == nil; i++ {
		err = f.brat.unpack(&kept[i], records[i])
	}
	return err
}

// update puts in an entry what this run has learnt.
func (r *record) update(e *entry, ids takenIDs) {
	if r.id == "" {
		r.id = ids.longer(e)
	}
	if r.id != e.ID {
		e.Name, e.ID = e.name(), r.id
	}
	e.Origin, e.Raw, e.Revision, e.Update = r.origin, r.Raw, r.revision.Date, r.revision.Update
}
