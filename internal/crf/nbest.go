package crf

import (
	"iter"
	"slices"
	"sort"
)

// detour is a labelling not yet yielded. It follows an earlier one from the end
// back to token, takes another label there, and goes on the best way to the start.
type detour struct {
	from         []int
	token, label int
	// loss is how far its score is below the best labelling's.
	loss float64
}

// detours keeps the best few, by ascending loss.
type detours struct {
	queue []detour
	room  int
}

func (d *detours) offer(next detour) {
	if d.room == 0 || len(d.queue) == d.room && next.loss >= d.queue[d.room-1].loss {
		return
	}
	at := sort.Search(len(d.queue), func(i int) bool { return d.queue[i].loss > next.loss })
	d.queue = slices.Insert(d.queue[:min(len(d.queue), d.room-1)], at, next)
}

// NBest yields the n most probable labellings with their probabilities, best
// first, or all of them if there are fewer. Callers may keep the slices, but not
// change them.
func (t *Tagger) NBest(n int) iter.Seq2[[]int, float64] {
	return func(yield func([]int, float64) bool) {
		if t.tokens == 0 || n <= 0 {
			return
		}
		best, end := t.Viterbi(), t.tokens-1
		pending := detours{queue: []detour{{token: end, label: best[end]}}, room: n}
		last := t.row(t.best, end)[:t.labels]
		for label, score := range last {
			if label != best[end] {
				pending.offer(detour{token: end, label: label, loss: float64(last[best[end]] - score)})
			}
		}
		for len(pending.queue) > 0 {
			next := pending.queue[0]
			pending.queue, pending.room = pending.queue[1:], pending.room-1
			path := t.follow(next, &pending)
			if !yield(path, t.SpanProbability(0, path)) {
				return
			}
		}
	}
}

// follow returns a detour's labelling, and offers every way to leave it earlier
// in the sequence. So each labelling is offered once.
func (t *Tagger) follow(d detour, pending *detours) []int {
	path := make([]int, t.tokens)
	copy(path, d.from)
	path[d.token] = d.label
	for token := d.token; token > 0; token-- {
		column := t.transitionsInto(token)[path[token]:]
		previous := t.row(t.best, token-1)[:t.labels]
		best := t.bestBefore(token, column)
		path[token-1] = best
		top := previous[best] + column[best*t.stride]
		for label, score := range previous {
			if label != best {
				pending.offer(detour{path, token - 1, label, d.loss + float64(top-(score+column[label*t.stride]))})
			}
		}
	}
	return path
}
