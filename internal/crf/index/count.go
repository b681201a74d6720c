package index

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"keymill/internal/support/wire"
)

var countsFormat = wire.Format{Name: "keymill attribute counts", Version: Version}

// tally is what is known of one attribute.
type tally struct {
	count int
	// signature sums a hash of each position where the attribute occurs.
	signature uint64
	// first is where it first occurs: shard, token and rule, packed as in spec.go.
	first uint64
}

func (t *tally) rule() int     { return int(t.first & maxRules) }
func (t *tally) token() uint64 { return t.first >> ruleBits }

// tallyBytes is what appendTally adds to a short name with a small count.
const tallyBytes = 19

func appendTally(dst, name []byte, t tally) []byte {
	dst = append(binary.AppendUvarint(dst, uint64(len(name))), name...)
	dst = binary.AppendUvarint(dst, uint64(t.count))
	if dst = binary.LittleEndian.AppendUint64(dst, t.first); t.count == 1 {
		return dst // most attributes occur once, and then the signature follows from the place
	}
	return binary.LittleEndian.AppendUint64(dst, t.signature)
}

// readTallies visits each attribute of a partition.
func readTallies(part []byte, visit func(name []byte, t tally)) error {
	r := countsFormat.Open(part)
	for r.More() {
		name := wire.Array[byte](r)
		t := tally{count: r.Int(1 << 48), first: r.Uint64()}
		if t.count == 1 {
			t.signature = splitMix(t.token())
		} else {
			t.signature = r.Uint64()
		}
		if r.Require(t.count > 0 && len(name) > 0 && (name[0] == 'U' || name[0] == 'B')) {
			visit(name, t)
		}
	}
	return r.Close()
}

// Count counts the attributes of one column file, spread over partitions. shard
// is the file's place in the corpus, from 0, and errors cite it by name.
func Count(spec Spec, name string, shard int, columns []byte, partitions int) (Summary, [][]byte, error) {
	if shard < 0 || shard >= maxShards || partitions < 1 {
		return Summary{}, nil, fmt.Errorf("%s: cannot count shard %d into %d partitions", name, shard, partitions)
	}
	s, err := readColumnShard(spec, name, columns)
	if err != nil {
		return Summary{}, nil, err
	}
	parts := make([][]byte, partitions)
	for p := range parts {
		parts[p] = countsFormat.Start(8 * len(s.all) * len(spec.Template.Rules) / partitions)
	}
	origin := uint64(shard) << tokenBits
	positions := make([]uint64, len(s.all))
	for token := range positions {
		positions[token] = splitMix(origin + uint64(token))
	}
	e, table := expansion{columnShard: s}, crc32.MakeTable(crc32.Castagnoli)
	var tallies []tally
	for r := range spec.Template.Rules {
		e.apply(&spec.Template.Rules[r])
		tallies = zeroed(tallies, len(e.firsts))
		for i, at := range e.sites {
			t := &tallies[e.attributes[i]]
			t.count++
			t.signature += positions[at.token]
		}
		spelled := e.spell(e.firsts)
		for a, at := range e.firsts {
			tallies[a].first = (origin+uint64(at.token))<<ruleBits | uint64(r)
			attribute := spelled.at(a)
			p := uint64(crc32.Checksum(attribute, table)) * uint64(partitions) >> 32
			parts[p] = appendTally(grown(parts[p], len(attribute)+tallyBytes), attribute, tallies[a])
		}
	}
	return s.summary(spec.Literal), parts, nil
}

// splitMix is the SplitMix64 generator's output for a counter.
func splitMix(x uint64) uint64 {
	x = (x + 1) * 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func (s *columnShard) summary(literal bool) Summary {
	summary := Summary{Start: s.start, Columns: s.width, Sequences: len(s.lengths), Tokens: len(s.all)}
	for _, length := range s.lengths {
		summary.Longest = max(summary.Longest, int(length))
	}
	for _, c := range s.labels {
		var labels [][]byte
		for _, word := range c.words {
			names, _ := labelsOf(word, literal)
			for _, name := range names {
				labels = append(labels, []byte(name))
			}
		}
		summary.Labels = append(summary.Labels, sortedSet(labels))
	}
	return summary
}
