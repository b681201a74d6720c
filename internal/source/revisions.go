package source

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"

	"keymill/internal/doc"
	"keymill/internal/support/spool"
)

// PubMed's update files repeat records that were revised, and name those that
// were withdrawn. An item cannot be taken back once it is listed, so the first
// such record makes the listing look ahead: it reads all inputs once for their
// IDs and dates alone. A pipe cannot be read twice, so with one among the inputs
// these records wait in a temporary file, and are listed last.

// version is one of PubMed's records, or the deletion of one.
type version struct {
	Item    doc.Item
	Deleted bool
	// Origin is the source of the file that holds it.
	Origin string
}

// Revision places one of PubMed's records or deletions among the others of its PMID.
type Revision struct {
	// Date is when a record was last revised, as yyyymmdd. For a deletion it is the latest date above it in its file.
	Date int32 `json:"date"`
	// Update is the number in the file's name, as 251275 for pubmed25n1275.xml.gz, or 0.
	Update  int32 `json:"update,omitempty"`
	Deleted bool  `json:"-"`
}

// Undated is the Date of a Revision that gives none.
const Undated = 1

var updateName = regexp.MustCompile(`(?i)(?:pubmed|medline)(\d\d)n(\d{4})`)

// RevisionOf returns the revision of a versioned item.
func RevisionOf(item doc.Item) Revision {
	r := Revision{Date: int32(max(item.Revised, Undated))}
	if m := updateName.FindStringSubmatch(path.Base(item.Source)); m != nil {
		update, _ := strconv.Atoi(m[1] + m[2])
		r.Update = int32(update)
	}
	return r
}

// Compare is positive if r is the later, and 0 if the order is unknown. Two dated records go
// by their dates. A deletion has no true date, so its file's number counts first.
func (r Revision) Compare(other Revision) int {
	byDate, byUpdate, numbered := cmp.Compare(r.Date, other.Date), 0, r.Update > 0 && other.Update > 0
	if numbered {
		byUpdate = cmp.Compare(r.Update, other.Update)
	}
	if numbered && (r.Deleted || other.Deleted || min(r.Date, other.Date) == Undated) {
		byDate = 0
	}
	switch order := cmp.Or(byDate, byUpdate); {
	case order != 0 || r.Deleted == other.Deleted:
		return order
	case r.Deleted: // another copy of the deleted record does not bring it back
		return 1
	}
	return -1
}

func (v version) key() Digest { return Sum(v.Item.ID, strconv.Itoa(v.Item.PMIDVersion)) }

// revisions has the history of each PMID and version. A mention of one is a record or a deletion.
type revisions map[Digest]history

type history struct {
	// count is the number of mentions, and latest that of the newest one, from 1.
	count, latest int32
	Revision
}

// note counts a mention. If the order of two is unknown, the later in the inputs is the newer.
func (r revisions) note(v version) {
	h, revision := r[v.key()], RevisionOf(v.Item)
	if revision.Deleted = v.Deleted; v.Deleted && revision.Date == Undated {
		revision.Date = max(h.Date, Undated)
	}
	if h.count++; revision.Compare(h.Revision) >= 0 {
		h.latest, h.Revision = h.count, revision
	}
	r[v.key()] = h
}

// repeated keeps the few PMIDs that have several mentions, ready to be counted again.
func (r revisions) repeated() revisions {
	kept := revisions{}
	for key, h := range r {
		if h.count > 1 {
			kept[key] = history{latest: h.latest, Revision: h.Revision}
		}
	}
	return kept
}

// recount counts a mention again. It returns the newest revision, or zero
// if there is no other mention, and whether this mention is the newest.
func (r revisions) recount(v version) (newest Revision, isNewest bool) {
	h, repeated := r[v.key()]
	if repeated {
		h.count++
		r[v.key()] = h
	}
	return h.Revision, h.count == h.latest
}

// versioned takes a record whose ID is the same in every input.
func (l *lister) versioned(v version) {
	if l.revisions == nil {
		l.lookAhead()
	}
	switch {
	case l.stopped():
	case l.waiting != nil:
		l.revisions.note(v)
		l.stop(l.waiting.encoder.Encode(v))
	case l.lookingAhead:
		l.revisions.note(v)
	default:
		l.emitVersion(v)
	}
}

// versionFile is a temporary file of versions.
type versionFile struct {
	spool.File
	buffer  *bufio.Writer
	encoder *gob.Encoder
}

// lookAhead fills in the revisions of all inputs or, if one is a pipe, prepares for the records to wait.
func (l *lister) lookAhead() {
	if slices.ContainsFunc(l.inputs, func(in input) bool { return IsPipe(in.name) }) {
		l.revisions, l.waiting = revisions{}, &versionFile{}
		l.waiting.buffer = bufio.NewWriterSize(l.waiting, 64<<10)
		l.waiting.encoder = gob.NewEncoder(l.waiting.buffer)
		return
	}
	ahead := &lister{Options: l.Options, ctx: l.ctx, fetcher: l.fetcher, inputs: l.inputs, revisions: revisions{}, lookingAhead: true}
	ahead.Skipped, ahead.Notice = nil, nil
	ahead.readInputs()
	l.revisions = ahead.revisions.repeated()
	l.stop(ahead.err)
}

// IsPipe reports whether an input can be read only once.
func IsPipe(input string) bool {
	if input == Stdin || input == "/dev/stdin" || slices.Contains([]string{"/dev/fd", "/proc/self/fd"}, path.Dir(input)) {
		return true
	}
	info, err := os.Stat(input)
	return err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

// emitVersion lists a record if no later one replaces it, and passes a deletion on to Options.Deleted.
func (l *lister) emitVersion(v version) {
	switch newest, isNewest := l.revisions.recount(v); {
	case !v.Deleted && isNewest:
		l.emit(v.Item, name{stem: v.Item.ID, origin: v.Origin, isRow: true})
		return
	case !v.Deleted:
		l.skip(v.Item.Source, Replaced)
		return
	case v.Item.Revised > 0: // it has a date of its own
	case newest.Deleted:
		v.Item.Revised = int(newest.Date)
	case newest.Date > Undated: // the record was restored
		v.Item.Revised = int(newest.Date) - 1
	case !isNewest:
		return
	}
	if v.Item.OwnID = v.Item.ID; l.Deleted != nil {
		l.Deleted(v.Item)
	}
}

// emitWaiting lists the records that have waited, and removes their file.
func (l *lister) emitWaiting() {
	if l.waiting == nil {
		return
	}
	defer l.waiting.Close()
	l.revisions = l.revisions.repeated()
	l.stop(l.waiting.buffer.Flush())
	for decoder := gob.NewDecoder(l.waiting.Contents()); !l.stopped(); {
		var v version
		if err := decoder.Decode(&v); errors.Is(err, io.EOF) {
			return
		} else if l.stop(err); err == nil {
			l.emitVersion(v)
		}
	}
}
