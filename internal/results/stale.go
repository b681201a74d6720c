package results

import (
	"fmt"
	"slices"

	"keymill/internal/doc"
	"keymill/internal/format/structure"
	"keymill/internal/source"
)

// rehearse refuses, before any work, a run that would leave stale records beside
// its own. It goes through the run with a listing alone, and assumes that each
// file will be read. Commit checks again, as a document may yet fail.
func (f *folder) rehearse() error {
	if f.Prune || f.Preview == nil || !slices.ContainsFunc(f.records, func(r *record) bool { return r.stale }) {
		return nil
	}
	files := map[key]bool{}
	for item, err := range f.Preview(f.ctx, source.Options{Deleted: f.Withdraw}) {
		if err != nil {
			return err
		}
		if !f.Covers(item) {
			a, _ := f.arrivals.LoadAndDelete(item.ID)
			if e := a.(arrival).entry; item.Problem == "" {
				if item.Row != nil {
					e.Title = structure.WithoutTags(item.Row.Title) // as its record will have it
				}
				f.records = append(f.records, f.open.addRecord(e, listed, true))
				files[keyOf(e.name())] = item.Row == nil
			}
		}
	}
	f.settle()
	// A file of the same name may turn out to have the same text, in another format.
	f.records = slices.DeleteFunc(f.records, func(r *record) bool { return files[r.name] })
	if err := f.refuseStale(); err != nil {
		return err
	}
	return f.readFolder()
}

func (f *folder) refuseStale() error {
	count, first := 0, ""
	for _, r := range f.records {
		if r.stale && r.state != dropped {
			if count++; count == 1 || r.origin < first {
				first = r.origin
			}
		}
	}
	if count == 0 {
		return nil
	}
	err := fmt.Errorf("its records were made with another model, format, options or version of keymill, "+
		"and this run cannot redo %d of them, the first being from %s", count, first)
	if f.Prune {
		return fmt.Errorf("%w: an input that may hold it is empty or could not be read", err)
	}
	return doc.Advise(err, doc.SettingPrune)
}
