package source

import (
	"keymill/internal/format"
	"keymill/internal/format/archive"
)

// headsAhead is how many objects' first bytes are fetched at once.
const headsAhead = 64

// headFetcher fetches the first bytes of a bucket's objects ahead of their
// listing. Only they tell a paper, which a worker fetches, from an export with
// the same extension, and one request after another would starve the workers.
type headFetcher struct {
	*lister
	files   *group
	waiting []chan file
}

func (h *headFetcher) add(f file) error {
	ready := make(chan file, 1)
	if h.needsHead(f) {
		go func() {
			// After an error the listing reads the object itself, and reports it.
			f.head, _ = h.fetcher.read(h.ctx, f.object, 0, min(f.size, format.HeadBytes))
			ready <- f
		}()
	} else {
		ready <- f
	}
	h.waiting = append(h.waiting, ready)
	return h.passOn(headsAhead)
}

func (h *headFetcher) needsHead(f file) bool {
	return h.wanted(f.source) && f.ext() != sidecarExt && archive.Of(f.path) == nil && !format.NameDecides(f.path)
}

// passOn lists files in order until only so many wait.
func (h *headFetcher) passOn(keep int) error {
	for ; len(h.waiting) > keep; h.waiting = h.waiting[1:] {
		if err := h.files.add(<-h.waiting[0]); err != nil {
			return err
		}
	}
	return nil
}

func (h *headFetcher) flush() error {
	if err := h.passOn(0); err != nil {
		return err
	}
	return h.files.flush()
}
