package source

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"
	"slices"

	"keymill/internal/doc"
	"keymill/internal/format/split"
)

// PubMed's update files repeat records that were revised, and name those that
// were withdrawn. An item cannot be taken back once it is listed, so the first
// such record makes the listing look ahead: it reads all inputs once for their
// IDs and dates alone. A pipe cannot be read twice, so with one among the inputs
// these records wait in a temporary file, and are listed last.

// version is one mention of a versioned ID: a record, or a withdrawal.
type version struct {
	Item    doc.Item
	Deleted bool
	// Origin and Line are those of the item's name.
	Origin string
	Line   int
}

// revisions knows which of an ID's mentions stands.
type revisions map[Digest]history

type history struct {
	// count is the number of mentions, and latest the one that stands, from 1.
	count, latest int32
	revised       int32
}

// note counts a mention. The later one stands, unless it is a record with an earlier date.
func (r revisions) note(v version) {
	key := Sum(v.Item.ID)
	h := r[key]
	h.count++
	if revised := int32(v.Item.Revised); v.Deleted || revised == 0 || revised >= h.revised {
		h.latest, h.revised = h.count, max(revised, h.revised)
	}
	if v.Deleted {
		h.revised++ // another copy of the withdrawn record does not bring it back
	}
	r[key] = h
}

// repeated keeps the few IDs that have several mentions, ready to be counted again.
func (r revisions) repeated() revisions {
	kept := revisions{}
	for key, h := range r {
		if h.count > 1 {
			kept[key] = history{latest: h.latest, revised: h.revised}
		}
	}
	return kept
}

// isLatest counts a mention again, and reports whether it is the one to list.
func (r revisions) isLatest(id string) bool {
	key := Sum(id)
	h, repeated := r[key]
	if repeated {
		h.count++
		r[key] = h
	}
	return h.count == h.latest
}

// versioned takes a record whose ID is the same in every input.
func (l *lister) versioned(item doc.Item, n name, r split.Record) error {
	item.ID, item.Versioned, item.Revised = r.ID, true, r.Revised
	v := version{Item: item, Deleted: r.Deleted, Origin: n.origin, Line: n.line}
	if l.revisions == nil {
		if err := l.lookAhead(); err != nil {
			return fatal{err}
		}
	}
	if !l.lookingAhead && l.spooler == nil {
		return l.emitVersion(v)
	}
	l.revisions.note(v)
	err := l.ctx.Err()
	if l.spooler != nil && err == nil {
		err = l.spooler.Encode(v)
	}
	if err != nil {
		return fatal{err}
	}
	return nil
}

func (l *lister) lookAhead() error {
	if slices.ContainsFunc(l.inputs, input.isPipe) {
		l.revisions = revisions{}
		l.spoolBuffer = bufio.NewWriterSize(&l.spool, 64<<10)
		l.spooler = gob.NewEncoder(l.spoolBuffer)
		return nil
	}
	ahead := &lister{Options: l.Options, ctx: l.ctx, fetcher: l.fetcher, revisions: revisions{}, lookingAhead: true}
	ahead.Skipped, ahead.Notice = nil, nil
	for _, in := range l.inputs {
		if err := ahead.input(in); err != nil {
			return unwrapFatal(err)
		}
	}
	l.revisions = ahead.revisions.repeated()
	return nil
}

func (in input) isPipe() bool {
	return in.name == Stdin || in.info != nil && !in.info.IsDir() && !in.info.Mode().IsRegular()
}

func (l *lister) emitVersion(v version) error {
	switch {
	case !l.revisions.isLatest(v.Item.ID):
		if !v.Deleted {
			l.skip(v.Item.Source, Replaced)
		}
	case !v.Deleted:
		return l.emit(v.Item, name{stem: v.Item.ID, origin: v.Origin, line: v.Line})
	case l.Deleted != nil:
		l.Deleted(v.Item.ID, max(v.Item.Revised, int(l.revisions[Sum(v.Item.ID)].revised)-1))
	}
	return nil
}

// emitSpooled lists the records that waited.
func (l *lister) emitSpooled() error {
	if l.spooler == nil {
		return nil
	}
	l.revisions = l.revisions.repeated()
	err := l.spoolBuffer.Flush()
	for decoder := gob.NewDecoder(l.spool.Contents()); err == nil; {
		var v version
		if err = decoder.Decode(&v); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = l.emitVersion(v)
		}
	}
	return err
}
