package source

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
)

const sidecarExt = ".ann"

// takesSidecar reports whether a file is one whose offsets a .ann file can count.
func (l *lister) takesSidecar(f file) bool {
	return slices.Contains([]string{".txt", ".text", ".md", ".markdown", ".conllu"}, f.ext()) && l.Known(path.Base(f.path))
}

// group takes the files of one container in the order they come, and joins
// each text to its sidecar.
type group struct {
	*lister
	// sorted is set if files come by name, so that x.ann precedes x.txt.
	sorted bool
	// waiting holds texts and sidecars that lack their partner, by stem.
	waiting map[string]waiter
	paired  map[string]bool
	arrived int
	held    int64
}

type waiter struct {
	file
	order int
	held  int64
}

func (l *lister) newGroup(sorted bool) *group {
	return &group{lister: l, sorted: sorted, waiting: map[string]waiter{}, paired: map[string]bool{}}
}

func (g *group) add(f file) error {
	isSidecar := f.ext() == sidecarExt
	if isSidecar && !g.Sidecars {
		return nil
	}
	if !isSidecar && (!g.Sidecars || !g.takesSidecar(f)) {
		return g.visit(f)
	}
	partner, found := g.waiting[f.stem()]
	switch {
	case found && isSidecar != (partner.ext() == sidecarExt):
		delete(g.waiting, f.stem())
		g.held -= partner.held
		g.paired[f.stem()] = true
		if isSidecar {
			return g.document(partner.file, &f)
		}
		return g.document(f, &partner.file)
	case found && isSidecar:
		g.skip(f.source, Repeated)
		return nil
	case found && f.path != partner.path, !found && !isSidecar && g.sorted && path.Ext(f.path) > sidecarExt:
		return g.document(f, nil)
	case found: // a repeated entry: whichever is the later may yet get the sidecar
		return g.replace(partner, f)
	}
	return g.hold(f)
}

func (g *group) replace(earlier waiter, later file) error {
	g.held -= earlier.held
	if err := g.hold(later); err != nil {
		return err
	}
	if sameContent(earlier.file, g.waiting[later.stem()].file) {
		g.skip(later.source, Repeated)
		return nil
	}
	return g.document(earlier.file, nil)
}

func sameContent(a, b file) bool {
	x, errX := a.read()
	y, errY := b.read()
	return errX == nil && errY == nil && slices.Equal(x, y)
}

func (g *group) hold(f file) error {
	g.arrived++
	w := waiter{file: f, order: g.arrived}
	if f.fleeting {
		w.file = f.loaded()
		w.held = w.size
	}
	g.waiting[f.stem()] = w
	if g.held += w.held; g.held > maxHeld {
		return fatal{fmt.Errorf("%s: over %d MiB of texts and .ann files lie apart from their partners; pack them with tar --sort=name, or as a zip file",
			f.source, maxHeld>>20)}
	}
	return nil
}

// flush lists the texts whose sidecar never came.
func (g *group) flush() error {
	for _, w := range slices.SortedFunc(maps.Values(g.waiting), func(a, b waiter) int { return cmp.Compare(a.order, b.order) }) {
		switch {
		case w.ext() != sidecarExt:
			if err := g.document(w.file, nil); err != nil {
				return err
			}
		case !g.paired[w.stem()]:
			g.skip(w.source, Orphan)
		}
	}
	return nil
}
