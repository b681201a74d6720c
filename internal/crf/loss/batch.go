package loss

import (
	"slices"

	"keymill/internal/crf/index"
	"keymill/internal/crf/kernel"
)

const (
	lanes = kernel.Lanes
	// window is how many sequences are sorted by length together. More would
	// waste fewer lanes, but scatter the rare rows that a document shares.
	window = 1024
	// chunkSteps is the least work that a thread takes at a time.
	chunkSteps = 128
)

// batch is up to eight sequences that advance together, the longest first. Step
// t holds token t of each.
type batch struct {
	lengths           [lanes]int
	steps             []step
	unigrams, bigrams kernel.Rows
}

type step struct {
	// The step's rows are these ranges of the batch's.
	unigrams, bigrams span
	gold              [lanes]uint16
	// active is the number of lanes whose sequence has not ended.
	active uint16
}

type span struct{ from, to int }

func (b *batch) unigramsAt(t int) kernel.Rows {
	return b.unigrams.Slice(b.steps[t].unigrams.from, b.steps[t].unigrams.to)
}

func (b *batch) bigramsAt(t int) kernel.Rows {
	return b.bigrams.Slice(b.steps[t].bigrams.from, b.steps[t].bigrams.to)
}

// sequence is one sequence of a compiled shard.
type sequence struct {
	shard              *index.Shard
	token, length, use int
}

func appendSequences(all []sequence, s *index.Shard) []sequence {
	token, use := 0, 0
	for _, length := range s.Lengths {
		all = append(all, sequence{s, token, int(length), use})
		for end := token + int(length); token < end; token++ {
			use += int(s.Unigrams[token]) + int(s.Bigrams[token])
		}
	}
	return all
}

// chunk is the batches that a thread takes at a time.
type chunk struct {
	batches []batch
	// lines holds each batch's unigram offsets and then its bigram offsets.
	lines []kernel.Offsets
	// If shelved is not zero, so many lines are at this place on disk instead.
	shelved int
	place   int64
}

// split takes the batch's lines from the front of its chunk's.
func (b *batch) split(lines []kernel.Offsets) (unigrams, bigrams, rest []kernel.Offsets) {
	last := &b.steps[len(b.steps)-1]
	return lines[:last.unigrams.to], lines[last.unigrams.to:][:last.bigrams.to], lines[last.unigrams.to+last.bigrams.to:]
}

// bind points a chunk's batches at its lines.
func bind(batches []batch, lines []kernel.Offsets) {
	for i := range batches {
		unigrams, bigrams, rest := batches[i].split(lines)
		batches[i].unigrams, batches[i].bigrams, lines = kernel.NewRows(unigrams), kernel.NewRows(bigrams), rest
	}
}

// packer turns sequences into batches.
type packer struct {
	layout  *Layout
	target  int
	offsets []uint32
}

// nextChunk packs the first of the sequences, and returns the rest.
func (p *packer) nextChunk(sequences []sequence) (c chunk, rest []sequence) {
	lines, rest := 0, sequences
	for steps := 0; steps < chunkSteps && len(rest) > 0; rest = rest[min(lanes, len(rest)):] {
		var b batch
		lines += p.plan(&b, rest[:min(lanes, len(rest))])
		c.batches, steps = append(c.batches, b), steps+len(b.steps)
	}
	// Each lane has a blank row of its own, so that adding to them forms no chain.
	var blank kernel.Offsets
	for lane := range blank {
		blank[lane] = uint32(lane * p.layout.sections[index.FrequentUnigrams].stride)
	}
	c.lines = slices.Repeat([]kernel.Offsets{blank}, lines)
	unfilled := c.lines
	for i := range c.batches {
		unigrams, bigrams, others := c.batches[i].split(unfilled)
		clear(bigrams) // the blank stretch has room for only one of these
		for lane, s := range sequences[i*lanes : min((i+1)*lanes, len(sequences))] {
			p.fill(&c.batches[i], lane, s, unigrams, bigrams)
		}
		unfilled = others
	}
	return c, rest
}

// plan makes a batch's steps, and returns how many lines of offsets they need.
func (p *packer) plan(b *batch, sequences []sequence) int {
	unigrams, bigrams := 0, 0
	b.steps = make([]step, sequences[0].length)
	for t := range b.steps {
		st, mostUnigrams, mostBigrams := &b.steps[t], 0, 0
		for lane, s := range sequences {
			if t < s.length {
				b.lengths[lane], st.gold[lane], st.active = s.length, s.shard.Gold[p.target][s.token+t], st.active+1
				mostUnigrams = max(mostUnigrams, int(s.shard.Unigrams[s.token+t]))
				mostBigrams = max(mostBigrams, int(s.shard.Bigrams[s.token+t]))
			}
		}
		st.unigrams, st.bigrams = span{unigrams, unigrams + mostUnigrams}, span{bigrams, bigrams + mostBigrams}
		unigrams, bigrams = st.unigrams.to, st.bigrams.to
	}
	return unigrams + bigrams
}

func (p *packer) fill(b *batch, lane int, s sequence, unigrams, bigrams []kernel.Offsets) {
	uses := s.shard.Uses[s.use:]
	take := func(lines []kernel.Offsets, n uint16) {
		for k, row := range uses[:n] {
			lines[k][lane] = p.offsets[row]
		}
		uses = uses[n:]
	}
	for t := range s.length {
		take(unigrams[b.steps[t].unigrams.from:], s.shard.Unigrams[s.token+t])
		take(bigrams[b.steps[t].bigrams.from:], s.shard.Bigrams[s.token+t])
	}
}
