package source

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"keymill/internal/format"
	"keymill/internal/format/archive"
)

// The limits on the files that wait in one container. Past them, the oldest is listed.
const (
	maxPostponed      = 1000
	maxPostponedBytes = 64 << 20
)

// group takes the files of one container in the order they come. It joins each
// text to its sidecar, and postpones the files that must not take an ID first.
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
	// postponedBytes counts those of the postponed files that are in memory.
	postponed      []postponed
	postponedBytes int64
}

// waiter is a text or a sidecar that waits for the other.
type waiter struct {
	file
	order int
	held  int64
}

// postponed is a file that waits until the PDF or text of its name has taken the plain ID.
type postponed struct {
	file
	held int64
	// prefix starts the paths of the files to wait for. It is empty in a
	// tarball, which has no order, and for records, which may name any file.
	prefix string
}

func (l *lister) newGroup(sorted bool) *group {
	return &group{lister: l, sorted: sorted, waiting: map[string]waiter{}, paired: map[string]bool{}}
}

// add takes a container's next file. One such as x.html or library.bib is
// postponed, so that x.pdf is named x whatever lies beside it.
func (g *group) add(f file) {
	g.resume(func(w postponed) bool {
		return !strings.HasPrefix(f.path, w.prefix) || len(g.postponed) > maxPostponed || g.postponedBytes > maxPostponedBytes
	})
	kind := format.Of(archive.TrimCompression(f.path))
	if kind == nil || !kind.GivesWay || g.lookingAhead || !g.wanted(f.source) || f.streamed && f.size > maxPostponedBytes {
		g.pair(f)
		return
	}
	w := postponed{file: f}
	if name := archive.TrimCompression(f.path); g.sorted && kind.Split == nil {
		w.prefix = name[:strings.LastIndexByte(name, '.')+1]
	}
	if f.streamed {
		w.file, w.held = f.loaded(), f.size
	}
	g.postponed, g.postponedBytes = append(g.postponed, w), g.postponedBytes+w.held
}

// resume lists the postponed files that are due, oldest first.
func (g *group) resume(isDue func(postponed) bool) {
	for i := 0; i < len(g.postponed); i++ {
		if w := g.postponed[i]; isDue(w) {
			g.postponed, g.postponedBytes = slices.Delete(g.postponed, i, i+1), g.postponedBytes-w.held
			i--
			g.visit(w.file)
		}
	}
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
