package fit

import (
	"errors"
	"math"

	"keymill/internal/crf"
	"keymill/internal/crf/index"
	"keymill/internal/doc"
)

// corpus is the data of an online algorithm. Each attribute is given by the
// offset of its first weight, and the weights are in the model's own order.
type corpus struct {
	// offsets holds the offset of each attribute of the index, and size is the number of weights.
	offsets   []uint32
	size      int
	sequences []sequence
}

type sequence struct {
	gold []int
	// The unigram attributes of token t are offsets[bounds[2t]:bounds[2t+1]], and
	// its bigram attributes go on from there to bounds[2t+2].
	offsets []uint32
	bounds  []int
}

func (s *sequence) unigrams(token int) []uint32 {
	return s.offsets[s.bounds[2*token]:s.bounds[2*token+1]]
}

func (s *sequence) bigrams(token int) []uint32 {
	return s.offsets[s.bounds[2*token+1]:s.bounds[2*token+2]]
}

func readCorpus(p *problem, data Data) (*corpus, error) {
	x, c := p.index, &corpus{}
	if x.Total() != len(x.Row) {
		return nil, errors.New("an online algorithm needs an index in which no attributes share a row")
	}
	// fixed holds the bigram attribute that applies between all neighbours, if there is one.
	byRow, fixed := make([]uint32, x.Total()), []uint32(nil)
	for a, name := range x.Attributes() {
		c.offsets, byRow[x.Row[a]] = append(c.offsets, uint32(c.size)), uint32(c.size)
		if name[0] == 'B' && !x.Varying {
			fixed = append(fixed, uint32(c.size))
		}
		c.size += crf.Width(name, len(p.labels))
	}
	if c.size > math.MaxInt32 {
		return nil, doc.Advise(errors.New("the model would have more than 2147483647 weights"), doc.SettingCutoff)
	}
	for i := range data.Shards {
		compiled, err := data.Load(i)
		if err != nil {
			return nil, err
		}
		shard, err := index.OpenShard(compiled)
		if err != nil {
			return nil, err
		}
		c.addShard(shard, p.target, byRow, fixed)
	}
	return c, nil
}

func (c *corpus) addShard(shard *index.Shard, target int, byRow, fixed []uint32) {
	token, uses := 0, shard.Uses
	for _, length := range shard.Lengths {
		s := sequence{bounds: []int{0}}
		for t := range length {
			unigrams, all := int(shard.Unigrams[token]), int(shard.Unigrams[token]+shard.Bigrams[token])
			s.gold, s.bounds = append(s.gold, int(shard.Gold[target][token])), append(s.bounds, len(s.offsets)+unigrams)
			for _, row := range uses[:all] {
				s.offsets = append(s.offsets, byRow[row])
			}
			if t > 0 {
				s.offsets = append(s.offsets, fixed...)
			}
			s.bounds, token, uses = append(s.bounds, len(s.offsets)), token+1, uses[all:]
		}
		c.sequences = append(c.sequences, s)
	}
}
