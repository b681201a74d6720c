package source

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format"
)

const sidecarExt = ".ann"

// takesSidecar reports whether a file is one whose offsets a .ann file can count.
func takesSidecar(f file) bool {
	kind := format.Of(f.path)
	return kind != nil && kind.TakesAnn
}

// annotated lists a text with its sidecar.
func (l *lister) annotated(text, ann file) {
	if !l.wanted(text.source) || l.lookingAhead || l.stopped() {
		l.skip(text.source, Filtered)
		return
	}
	item := doc.Item{Source: text.source, Name: path.Base(text.path), Object: text.object, HasAnn: true}
	var err error
	if text.size == 0 && l.FailEmpty {
		err = format.ErrEmpty
	} else if text.object == nil || text.size > MaxDocument {
		item.Data, err = text.read()
	}
	if err != nil {
		l.listFailure(text, err, false)
		return
	}
	if text.budget == nil {
		l.meter.passed += text.size
	}
	if item.Ann, err = ann.read(); err != nil {
		item.Problem = ann.source + ": " + explain(err)
	}
	l.emit(item, text.name())
}

// emptyText stands in for the text of a sidecar that has none.
func emptyText(ann file) file {
	ann.open, ann.size, ann.object = opened(strings.NewReader("")), 0, nil
	return ann
}

// group takes the files of one container in the order they come, and joins
// each text to its sidecar.
type group struct {
	*lister
	// sorted is set if files come by name, so that x.ann precedes x.txt.
	sorted bool
	// waiting holds texts and sidecars that lack their partner, by stem.
	waiting map[string]waiter
	// paired has the stems that have been listed with a sidecar.
	paired map[string]bool
	// arrived counts the files that have had to wait, and held the bytes of those in memory.
	arrived int
	held    int64
	// postponed has the files that give way to later ones, and postponedBytes those of them that are in memory.
	postponed      []postponed
	postponedBytes int64
}

// waiter is a text or a sidecar that waits for the other.
type waiter struct {
	file
	order int
	held  int64
}

func (l *lister) newGroup(sorted bool) *group {
	return &group{lister: l, sorted: sorted, waiting: map[string]waiter{}, paired: map[string]bool{}}
}

// pair lists a file, unless it must wait for its text or its sidecar.
func (g *group) pair(f file) {
	isSidecar := f.ext() == sidecarExt
	switch partner, found := g.waiting[f.stem()]; {
	case isSidecar && !g.Sidecars:
	case !isSidecar && (!g.Sidecars || !takesSidecar(f)):
		g.visit(f)
	case found && isSidecar != (partner.ext() == sidecarExt):
		delete(g.waiting, f.stem())
		g.held -= partner.held
		if g.paired[f.stem()] = true; isSidecar {
			g.annotated(partner.file, f)
		} else {
			g.annotated(f, partner.file)
		}
	case found && isSidecar:
		g.skip(f.source, Repeated)
	case found && f.path != partner.path, !found && !isSidecar && g.sorted && path.Ext(f.path) > sidecarExt:
		g.visit(f)
	case found: // a repeated entry: the later one may yet get the sidecar
		g.held -= partner.held
		if g.hold(f); sameContent(partner.file, g.waiting[f.stem()].file) {
			g.skip(f.source, Repeated)
		} else {
			g.visit(partner.file)
		}
	default:
		g.hold(f)
	}
}

func sameContent(a, b file) bool {
	x, errX := a.read()
	y, errY := b.read()
	return errX == nil && errY == nil && slices.Equal(x, y)
}

func (g *group) hold(f file) {
	g.arrived++
	w := waiter{file: f, order: g.arrived}
	if f.streamed {
		w.file = f.loaded()
		w.held = w.size
	}
	g.waiting[f.stem()] = w
	if g.held += w.held; g.held > maxHeld {
		g.stop(fmt.Errorf("%s: over %d MiB of texts and .ann files lie apart from their partners; pack them with tar --sort=name, or as a zip file",
			f.source, maxHeld>>20))
	}
}

// flush lists the texts whose sidecar never came, and then the files that were postponed.
func (g *group) flush() {
	for _, w := range slices.SortedFunc(maps.Values(g.waiting), func(a, b waiter) int { return cmp.Compare(a.order, b.order) }) {
		switch {
		case w.ext() != sidecarExt:
			g.visit(w.file)
		case !g.paired[w.stem()] && g.LoneAnn:
			g.annotated(emptyText(w.file), w.file)
		case !g.paired[w.stem()]:
			g.skip(w.source, Orphan)
		}
	}
	g.resume(func(postponed) bool { return true })
}
