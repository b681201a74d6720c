package source

import (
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

type postponed struct {
	file
	held int64
	// prefix starts the paths of the files to wait for. It is empty in a
	// tarball, which has no order, and for records, which may name any file.
	prefix string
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
