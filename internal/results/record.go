package results

import (
	"cmp"
	"fmt"
	"strconv"
	"unique"

	"keymill/internal/doc"
	"keymill/internal/source"
)

// record is what a run keeps in memory of an entry, and what the run has decided about it.
type record struct {
	paper
	fingerprint
	id, origin string
	name       key
	// place is the key of the origin with its links resolved. It is zero for a pipe.
	place key
	// pubMed is the key of the PMID and version. It is zero unless the record is PubMed's own.
	pubMed   key
	revision source.Revision
	part     *part
	state    recordState

	row, nameless bool
	// unsettled is set on a new record until a run that lists its document has ended. Until then it
	// may replace an earlier record. marked is set if the entry in the index says that it is unsettled.
	unsettled, marked bool
	// hasReplaced is set once it has replaced an earlier record, and inherited if it took over that one's ID.
	hasReplaced, inherited bool
	// stale is set if it was made with other settings, or by a keymill that extracts differently.
	stale bool
	files bratState
}

type recordState uint8

const (
	unlisted recordState = iota // this run has not met its document
	listed                      // its document is among the inputs of this run
	dropped                     // it leaves the folder
)

func (r *record) drop() { r.state, r.part.changed = dropped, true }

// legacy reports whether the record's index is older than version 3.
func (r *record) legacy() bool { return r.part != nil && r.part.Version < 3 }

func recordOf(e *entry) *record {
	r := &record{
		paper: paperOf(&e.Record), fingerprint: e.fingerprint, id: e.ID, name: keyOf(e.name()),
		origin: unique.Make(e.Origin).Value(), // the rows of a file share one string
		row:    e.Row, nameless: e.Nameless, marked: e.Unsettled,
		revision: source.Revision{Date: e.Revision, Update: e.Update},
	}
	if e.Revision > 0 {
		r.pubMed = keyOf(pubMedName(e.name(), e.PMIDVersion))
	}
	return r
}

// fingerprint identifies a document before it is fetched or parsed.
type fingerprint struct {
	// Raw is the key of a file's bytes and labels, or of all that was read of a row.
	Raw key `json:"raw,omitempty"`
	// Content is like Raw. For a row it leaves out the IDs and keywords, in which exports differ.
	Content key `json:"content,omitempty"`
	// Kept is the key of the kept fields.
	Kept key `json:"kept,omitempty"`
}

func fingerprintOf(item doc.Item) (f fingerprint) {
	year := strconv.Itoa(item.Year)
	if len(item.Fields) > 0 {
		f.Kept = keyOf(fmt.Sprintf("%q", item.Fields))
	}
	raw := source.Content(item)
	f.Raw = keyOf(string(raw[:]), string(item.Ann))
	f.Content = f.Raw.and(keyOf(year))
	if row := item.Row; row != nil {
		f.Content = keyOf(row.Title, row.Abstract, row.Text, year, string(item.Data))
	}
	return f
}

// entryOf returns what the listing knows of a document. Parsing will tell the rest.
func (f *folder) entryOf(item doc.Item) *entry {
	e := &entry{Origin: f.origin(item.Source), Row: withoutLine(item.Source) != item.Source, Nameless: item.Nameless, fingerprint: fingerprintOf(item)}
	e.ID, e.PMIDVersion = item.ID, item.PMIDVersion
	if item.OwnID != item.ID {
		e.Name = item.OwnID
	}
	if row := item.Row; row != nil {
		e.DOI, e.PMCID, e.PMID, e.ArXiv, e.Accession = row.DOI, row.PMCID, row.PMID, row.ArXiv, row.Accession
	}
	if item.Versioned {
		revision := source.RevisionOf(item)
		e.Revision, e.Update = revision.Date, revision.Update
	}
	return e
}

func (e *entry) name() string { return cmp.Or(e.Name, e.ID) }
