package output

import (
	"fmt"

	"keymill/internal/doc"
	"keymill/internal/source"
)

// earlier knows the results that a folder held when the run began, and learns
// from the listing which of them still stand.
type earlier struct {
	// results is keyed by the digest of an ID. It takes some 70 bytes a document.
	results map[source.Digest]earlierResult
	// unreadable holds the archives and tables whose listing broke off.
	unreadable places
}

type earlierResult struct {
	digest source.Digest
	// foreign is set if the document came from an input that this run does not name.
	foreign bool
	// usable is set if the files are as written, and by the same settings.
	usable bool
	// listed is set once this run has met the ID, and covered if the result stands for it.
	listed, covered bool
}

func (f *folder) Reserved(item doc.Item) bool {
	if len(f.results) == 0 {
		return false
	}
	r := f.results[source.Sum(item.ID)]
	return r.foreign && r.digest != source.Sum(Fingerprint(item))
}

func (f *folder) Covers(item doc.Item) bool {
	if len(f.results) == 0 {
		return false
	}
	if item.Problem != "" {
		f.unreadable[f.absolute(item.Source)] = true
	}
	key := source.Sum(item.ID)
	r, ok := f.results[key]
	if !ok {
		return false
	}
	r.listed, r.covered = true, r.usable && r.digest == source.Sum(Fingerprint(item))
	f.results[key] = r
	return r.covered
}

// fate is what becomes of an earlier result.
type fate int

const (
	covered  fate = iota
	kept          // its document was not read this time, and may well exist
	replaced      // its document was extracted again
	gone          // its document is no longer in its input
)

func (e *earlier) fate(of entry) fate {
	switch r := e.results[source.Sum(of.ID)]; {
	case r.covered:
		return covered
	case r.listed:
		return replaced
	case r.usable && (r.foreign || e.unreadable.hold(of.Origin)):
		return kept
	}
	return gone
}

// recall reads the indexes of the folder's manifest.
func (f *folder) recall(sizes map[string]int64) error {
	same := f.before.Settings == f.Settings && f.before.Format == f.Format
	inputs := places{}
	for _, input := range f.Inputs {
		// Standard input is another input every time, unless all is being redone.
		inputs[f.absolute(input)] = input != source.Stdin || !same
	}
	f.earlier = earlier{results: map[source.Digest]earlierResult{}, unreadable: places{}}
	for _, p := range f.before.Parts {
		if size, there := sizes[p.Name]; there && size != p.Bytes {
			return fmt.Errorf("%s has been changed since keymill wrote it, and would be replaced: move it out of the folder, or choose another folder", p.Name)
		}
		entries, err := readIndex(f.place, p)
		if err != nil {
			return err
		}
		for _, e := range entries {
			r := earlierResult{digest: source.Sum(e.Digest), foreign: !inputs.hold(e.Origin), usable: same && sizes[p.Name] == p.Bytes}
			if r.foreign && !same {
				return fmt.Errorf("it holds results for %s, made with another model, format or options, and this run would not redo them: name that input too, or choose another folder", e.Origin)
			}
			if e.File != "" {
				intact, err := f.brat.recall(e)
				if err != nil {
					return err
				}
				r.usable = same && intact
			}
			f.results[source.Sum(e.ID)] = r
		}
	}
	return nil
}
