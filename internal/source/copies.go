package source

import (
	"cmp"
	"errors"

	"keymill/internal/doc"
	"keymill/internal/format/split"
)

// Annotation tools write a text once for each annotator, with that annotator's
// labels alone. Read as they stand, most copies would be texts in which there is
// nothing to find. So such records wait for the end of the listing, and each text is listed once.

// copies holds the best copy of each text so far.
type copies struct {
	order  []*bestCopy
	byText map[Digest]*bestCopy
	bytes  int
	// texts has a checksum of the set of texts in each file.
	texts map[string]Digest
}

type bestCopy struct {
	split.Copy
	item doc.Item
	name name
	// files are those that hold a copy.
	files []string
}

var errAnnotators = errors.New("several annotators have labelled this text, and only the labels of one are read")

// holdCopy takes a record of which other annotators may have a copy.
func (l *lister) holdCopy(item doc.Item, n name, c split.Copy) {
	if l.copies.byText == nil {
		l.copies.byText, l.copies.texts = map[Digest]*bestCopy{}, map[string]Digest{}
	}
	key := Sum(n.stem, item.Row.Title, item.Row.Abstract, item.Row.Text, c.Text)
	checksum := l.copies.texts[n.origin]
	for i := range checksum {
		checksum[i] += key[i]
	}
	l.copies.texts[n.origin] = checksum

	best := l.copies.byText[key]
	switch {
	case best == nil:
		best = &bestCopy{Copy: c, item: item, name: n}
		l.copies.order, l.copies.byText[key] = append(l.copies.order, best), best
		l.copies.bytes += 2 * len(item.Data) // its row holds the text again
	case c.Rank > 0 && best.Rank > 0:
		l.notice(item.Source, errAnnotators)
	}
	if best.files = append(best.files, n.origin); c.Rank > best.Rank {
		best.Copy, best.item, best.name = c, item, n
	}
	if l.copies.bytes > maxCopyBytes {
		l.emitCopies()
	}
}

// emitCopies lists the texts that have waited.
func (l *lister) emitCopies() {
	held := l.copies
	l.copies = copies{}
	for _, best := range held.order {
		if best.Rank == 0 && held.inEveryFile(best) {
			best.item.Format, best.item.Data = "", nil // a plain row, with no labels
			best.item.Row.Text = cmp.Or(best.item.Row.Text, best.Text)
		}
		l.emit(best.item, best.name)
	}
}

// inEveryFile reports whether a text is in several files that all have the same texts. Such an export
// has every text, even those that nobody has looked at. Files that differ have only what each member confirmed.
func (c copies) inEveryFile(best *bestCopy) bool {
	several := false
	for _, file := range best.files {
		if c.texts[file] != c.texts[best.files[0]] {
			return false
		}
		several = several || file != best.files[0]
	}
	return several
}
