package crf

import (
	"iter"
	"slices"
	"sort"
)

// candidate is a labelling not yet yielded. After token it equals from, an earlier
// labelling. At token it has another label, and before token the best ones for that label.
type candidate struct {
	from         []int
	token, label int
	// loss is how far its score is below the best labelling's.
	loss float64
}

// candidates keeps the best few, by ascending loss.
type candidates struct {
	queue []candidate
	room  int
}

func (c *candidates) offer(next candidate) {
	if c.room == 0 || len(c.queue) == c.room && next.loss >= c.queue[c.room-1].loss {
		return
	}
	at := sort.Search(len(c.queue), func(i int) bool { return c.queue[i].loss > next.loss })
	c.queue = slices.Insert(c.queue[:min(len(c.queue), c.room-1)], at, next)
}

// NBest yields the n most probable labellings with their probabilities, best
// first, or all of them if there are fewer. Callers may keep the slices, but not
// change them.
func (l *Lattice) NBest(n int) iter.Seq2[[]int, float64] {
	return func(yield func([]int, float64) bool) {
		if l.tokens == 0 || n <= 0 {
			return
		}
		best, end := l.Viterbi(), l.tokens-1
		pending := candidates{queue: []candidate{{token: end, label: best[end]}}, room: n}
		last := l.row(l.best, end)[:l.labels]
		for label, score := range last {
			if label != best[end] {
				pending.offer(candidate{token: end, label: label, loss: float64(last[best[end]] - score)})
			}
		}
		for len(pending.queue) > 0 {
			next := pending.queue[0]
			pending.queue, pending.room = pending.queue[1:], pending.room-1
			path := l.follow(next, &pending)
			if !yield(path, l.SpanProbability(0, path)) {
				return
			}
		}
	}
}

// follow returns a candidate's labelling, and offers the candidates that differ from it
// at an earlier token than its own. So each labelling is offered once.
func (l *Lattice) follow(d candidate, pending *candidates) []int {
	path := make([]int, l.tokens)
	copy(path, d.from)
	path[d.token] = d.label
	for token := d.token; token > 0; token-- {
		column := l.transitionsInto(token)[path[token]:]
		previous := l.row(l.best, token-1)[:l.labels]
		best := l.bestBefore(token, column)
		path[token-1] = best
		top := previous[best] + column[best*l.stride]
		for label, score := range previous {
			if label != best {
				pending.offer(candidate{path, token - 1, label, d.loss + float64(top-(score+column[label*l.stride]))})
			}
		}
	}
	return path
}
