package loss

import (
	"unsafe"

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
	lengths [lanes]int
	steps   []step
	// partial is nil if every token of the batch has one label. Otherwise every
	// sequence has a token that may have several.
	partial *partialLabels
	// dense is the number of elements that matrix has for each step.
	dense int
	// bind sets these from the batch's parts.
	unigrams, bigrams, valued kernel.Rows
	values, matrix            []vec
	singles                   []kernel.Single
}

// parts is what a batch holds for each use of an attribute. They are all slices of
// its chunk's 32-byte lines, so that they can go to disk and back in one piece.
type parts struct {
	unigramLines, bigramLines, valuedLines []kernel.Offsets
	values, matrix                         []vec
	singles                                []kernel.Single
}

type step struct {
	// The step has these ranges of the batch's parts.
	unigrams, bigrams, valued, singles span
	gold                               [lanes]uint16
	// active is the number of lanes whose sequence has not ended.
	active uint16
}

type span struct{ from, to uint32 }

// next returns the span of n elements that follows s.
func (s span) next(n int) span { return span{s.to, s.to + uint32(n)} }

func (s span) of(rows kernel.Rows) kernel.Rows { return rows.Slice(int(s.from), int(s.to)) }

func (b *batch) unigramsAt(t int) kernel.Rows { return b.steps[t].unigrams.of(b.unigrams) }

func (b *batch) bigramsAt(t int) kernel.Rows { return b.steps[t].bigrams.of(b.bigrams) }

func (b *batch) hasValues() bool { return len(b.values)+len(b.matrix)+len(b.singles) > 0 }

func (b *batch) valuedAt(t int) (kernel.Rows, []vec) {
	s := b.steps[t].valued
	return s.of(b.valued), b.values[s.from:s.to]
}

func (b *batch) singlesAt(t int) []kernel.Single {
	return b.singles[b.steps[t].singles.from:b.steps[t].singles.to]
}

// sequence is one sequence of a compiled shard.
type sequence struct {
	shard              *index.Shard
	token, length, use int
}

// appendSequences appends a shard's sequences, cut into pieces where they have more than longest tokens.
func appendSequences(all []sequence, s *index.Shard, longest int) []sequence {
	token, use := 0, 0
	for _, length := range s.Lengths {
		for end := token + int(length); token < end; {
			piece := sequence{s, token, min(end-token, longest), use}
			for all = append(all, piece); token < piece.token+piece.length; token++ {
				use += int(s.Unigrams[token]) + int(s.Bigrams[token])
			}
		}
	}
	return all
}

// chunk is the batches that a thread takes at a time.
type chunk struct {
	batches []batch
	// lines holds the parts of each batch in turn.
	lines []kernel.Offsets
	// If onDisk is not zero, that number of lines lie at place on disk instead.
	onDisk int
	place  int64
}

// linesOf returns how many lines n elements take.
func linesOf[T any](n uint32) int {
	const lineSize = int(unsafe.Sizeof(kernel.Offsets{}))
	return (int(n)*int(unsafe.Sizeof(*new(T))) + lineSize - 1) / lineSize
}

// take cuts n elements from the front of lines.
func take[T any](lines *[]kernel.Offsets, n uint32) []T {
	if n == 0 {
		return nil
	}
	part := (*lines)[:linesOf[T](n)]
	*lines = (*lines)[len(part):]
	return unsafe.Slice((*T)(unsafe.Pointer(&part[0])), n)
}

// lineCount returns how many lines takeParts takes.
func (b *batch) lineCount() int {
	last := &b.steps[len(b.steps)-1]
	return int(last.unigrams.to+last.bigrams.to+2*last.valued.to) + b.dense*len(b.steps) + linesOf[kernel.Single](last.singles.to)
}

// takeParts cuts the batch's parts from the front of its chunk's lines.
func (b *batch) takeParts(lines *[]kernel.Offsets) parts {
	last := &b.steps[len(b.steps)-1]
	return parts{
		take[kernel.Offsets](lines, last.unigrams.to), take[kernel.Offsets](lines, last.bigrams.to), take[kernel.Offsets](lines, last.valued.to),
		take[vec](lines, last.valued.to), take[vec](lines, uint32(b.dense*len(b.steps))), take[kernel.Single](lines, last.singles.to),
	}
}

// bind points a chunk's batches at its lines.
func bind(batches []batch, lines []kernel.Offsets) {
	for i := range batches {
		b := &batches[i]
		p := b.takeParts(&lines)
		b.values, b.matrix, b.singles = p.values, p.matrix, p.singles
		b.unigrams, b.bigrams, b.valued = kernel.NewRows(p.unigramLines), kernel.NewRows(p.bigramLines), kernel.NewRows(p.valuedLines)
	}
}
