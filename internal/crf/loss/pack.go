package loss

import (
	"cmp"
	"slices"

	"keymill/internal/crf/index"
	"keymill/internal/crf/kernel"
)

// packSequences turns sequences into chunks of batches. Those that are partly labelled get
// batches of their own, so that they do not slow the others.
func (l *loader) packSequences(sequences []sequence) (chunks []chunk, err error) {
	for _, partial := range []bool{false, true} {
		rest := slices.DeleteFunc(slices.Clone(sequences), func(s sequence) bool { return s.isPartial(l.Target) != partial })
		for some := range slices.Chunk(rest, window) {
			slices.SortStableFunc(some, func(a, b sequence) int { return cmp.Compare(b.length, a.length) })
		}
		for len(rest) > 0 {
			var c chunk
			c, rest = l.nextChunk(rest)
			if err := l.group.store.add(&c); err != nil {
				return nil, err
			}
			chunks = append(chunks, c)
		}
	}
	return chunks, nil
}

// nextChunk packs the first of the sequences, and returns the rest.
func (l *loader) nextChunk(sequences []sequence) (c chunk, rest []sequence) {
	lines, rest := 0, sequences
	for steps := 0; steps < chunkSteps && len(rest) > 0; rest = rest[min(lanes, len(rest)):] {
		b := l.plan(rest[:min(lanes, len(rest))])
		c.batches, steps, lines = append(c.batches, b), steps+len(b.steps), lines+b.lineCount()
	}
	c.lines = make([]kernel.Offsets, lines)
	unfilled := c.lines
	for i := range c.batches {
		l.fill(c.batches[i].steps, c.batches[i].takeParts(&unfilled), sequences[i*lanes:min((i+1)*lanes, len(sequences))])
	}
	return c, rest
}

// plan makes a batch's steps.
func (l *loader) plan(sequences []sequence) batch {
	b := batch{steps: make([]step, sequences[0].length), dense: l.group.Layout.Dense}
	before := &step{}
	for t := range b.steps {
		st, unigrams, bigrams, valued, singles := &b.steps[t], 0, 0, 0, 0
		for lane, s := range sequences {
			if t >= s.length {
				continue
			}
			b.lengths[lane], st.gold[lane], st.active = s.length, s.shard.Gold[l.Target][s.token+t], st.active+1
			unigrams, bigrams = max(unigrams, int(s.shard.Unigrams[s.token+t])), max(bigrams, int(s.shard.Bigrams[s.token+t]))
			from, to := s.shard.Valued.Range(s.token + t)
			valued = max(valued, to-from)
			from, to = s.shard.Singles.Range(s.token + t)
			singles += to - from
		}
		st.unigrams, st.bigrams = before.unigrams.next(unigrams), before.bigrams.next(bigrams)
		st.valued, st.singles, before = before.valued.next(valued), before.singles.next(singles), st
	}
	if sequences[0].isPartial(l.Target) {
		b.partial = newPartialLabels(&b, sequences, l.Target)
	}
	return b
}

func (l *loader) fill(steps []step, dst parts, sequences []sequence) {
	// A lane with no row to add uses a blank one. Each has its own blank unigram row, so that
	// no addition waits for another lane's. There is room for only one bigram row, at offset 0.
	var blank kernel.Offsets
	for lane := range blank {
		blank[lane] = uint32(lane * l.group.Layout.sections[index.FrequentUnigrams].stride)
	}
	for _, lines := range [][]kernel.Offsets{dst.unigramLines, dst.valuedLines} {
		for k := range lines {
			lines[k] = blank
		}
	}
	var uses [lanes]int
	singles, dense := dst.singles[:0], l.group.Layout.Dense
	for t := range steps {
		st := &steps[t]
		for lane, s := range sequences[:st.active] {
			shard, token := s.shard, s.token+t
			unigrams := shard.Uses[s.use+uses[lane]:][:shard.Unigrams[token]]
			bigrams := shard.Uses[s.use+uses[lane]+len(unigrams):][:shard.Bigrams[token]]
			uses[lane] += len(unigrams) + len(bigrams)
			l.setLane(dst.unigramLines[st.unigrams.from:], lane, unigrams)
			l.setLane(dst.bigramLines[st.bigrams.from:], lane, bigrams)

			from, to := shard.Valued.Range(token)
			l.setLane(dst.valuedLines[st.valued.from:], lane, shard.Valued.Rows[from:to])
			setValues(dst.values[st.valued.from:], lane, shard.Valued.Values[from:to])
			setValues(dst.matrix[t*dense:], lane, shard.Matrix[token*dense:][:dense])
			for from, to = shard.Singles.Range(token); from < to; from++ {
				singles = append(singles, kernel.Single{
					Offset: l.offsets[shard.Singles.Rows[from]], Label: shard.SingleLabels[from], Lane: uint16(lane), Value: shard.Singles.Values[from],
				})
			}
		}
	}
}

func (l *loader) setLane(lines []kernel.Offsets, lane int, rows []uint32) {
	for k, row := range rows {
		lines[k][lane] = l.offsets[row]
	}
}

func setValues(lines []vec, lane int, values []float32) {
	for k, value := range values {
		lines[k][lane] = value
	}
}
