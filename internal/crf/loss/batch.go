package loss

import (
	"cmp"
	"slices"

	"keymill/internal/crf/index"
	"keymill/internal/crf/kernel"
	"keymill/internal/parallel"
)

const (
	lanes = kernel.Lanes
	// window is how many sequences are sorted by length together. More would
	// waste fewer lanes, but scatter the rare rows that a document shares.
	window = 1024
	// chunkSteps is the work that a thread takes at a time.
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

func listSequences(shards []*index.Shard) []sequence {
	var all []sequence
	for _, s := range shards {
		token, use := 0, 0
		for _, length := range s.Lengths {
			all = append(all, sequence{s, token, int(length), use})
			for end := token + int(length); token < end; token++ {
				use += int(s.Unigrams[token]) + int(s.Bigrams[token])
			}
		}
	}
	return all
}

// pack fills in the Group's batches.
func (g *Group) pack(shards []*index.Shard, target int, offsets []uint32, threads int) {
	all := listSequences(shards)
	windows := slices.Collect(slices.Chunk(all, window))
	g.batches = make([]batch, (len(all)+lanes-1)/lanes)
	repeats := make([]int, len(windows)+1)
	parallel.For(threads, len(windows), func(_, w int) {
		slices.SortStableFunc(windows[w], func(a, b sequence) int { return cmp.Compare(b.length, a.length) })
		p := packer{layout: g.Layout, target: target, offsets: offsets}
		p.pack(g.batches[w*window/lanes:], windows[w])
		repeats[w] = mostRepeats(windows[w], g.whole.Rows[index.FrequentUnigrams]+g.whole.Rows[index.FrequentBigrams])
	})
	g.repeats = slices.Max(repeats)
	steps := chunkSteps
	for b := range g.batches {
		if steps >= chunkSteps {
			g.chunks, steps = append(g.chunks, b), 0
		}
		steps += len(g.batches[b].steps)
	}
	g.chunks = append(g.chunks, len(g.batches))
}

// mostRepeats returns the most times that one token uses one frequent row. It is
// above 1 only where rules share a name.
func mostRepeats(sequences []sequence, frequent int) int {
	// A mark is the token's serial number above the count, so none needs clearing.
	// All rare rows share the last mark, which spares a branch.
	const countBits = 16
	marks, serial, most := make([]int, frequent+1), 0, 1
	for _, s := range sequences {
		uses := s.shard.Uses[s.use:]
		for token := s.token; token < s.token+s.length; token++ {
			n := int(s.shard.Unigrams[token]) + int(s.shard.Bigrams[token])
			serial += 1 << countBits
			for _, row := range uses[:n] {
				mark := &marks[min(int(row), frequent)]
				*mark = max(*mark, serial) + 1
				most, marks[frequent] = max(most, *mark-serial), 0
			}
			uses = uses[n:]
		}
	}
	return most
}

// packer turns sequences into batches.
type packer struct {
	layout  *Layout
	target  int
	offsets []uint32
}

func (p *packer) pack(batches []batch, sequences []sequence) {
	unigramLines, bigramLines := 0, 0
	for i := 0; i*lanes < len(sequences); i++ {
		unigrams, bigrams := p.plan(&batches[i], sequences[i*lanes:min((i+1)*lanes, len(sequences))])
		unigramLines, bigramLines = unigramLines+unigrams, bigramLines+bigrams
	}
	// Each lane has a blank row of its own, so that adding to them forms no chain.
	var blank kernel.Offsets
	for lane := range blank {
		blank[lane] = uint32(lane * p.layout.sections[index.FrequentUnigrams].stride)
	}
	unigrams, bigrams := slices.Repeat([]kernel.Offsets{blank}, unigramLines), make([]kernel.Offsets, bigramLines)
	for i := 0; i*lanes < len(sequences); i++ {
		b := &batches[i]
		for lane, s := range sequences[i*lanes : min((i+1)*lanes, len(sequences))] {
			p.fill(b, lane, s, unigrams, bigrams)
		}
		last := &b.steps[len(b.steps)-1]
		b.unigrams, unigrams = kernel.NewRows(unigrams[:last.unigrams.to]), unigrams[last.unigrams.to:]
		b.bigrams, bigrams = kernel.NewRows(bigrams[:last.bigrams.to]), bigrams[last.bigrams.to:]
	}
}

// plan makes a batch's steps, and returns how many lines of offsets they need.
func (p *packer) plan(b *batch, sequences []sequence) (unigrams, bigrams int) {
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
	return unigrams, bigrams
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
