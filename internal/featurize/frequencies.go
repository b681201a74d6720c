package featurize

import (
	"hash/fnv"
	"maps"
	"math"
	"math/bits"
	"slices"

	"keymill/internal/support/wire"
)

// Term is the hash of a word or a phrase.
type Term uint32

// Hash maps a string to 64 well-mixed bits, the same in every run.
func Hash(s string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(s))
	return Mix(h.Sum64())
}

// Mix spreads the bits of a weak hash. It is SplitMix64's last step.
func Mix(h uint64) uint64 {
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

// Count says in how many documents a term is in the text, and among the keys.
type Count struct{ Documents, Keys uint32 }

// strength decides which terms a table keeps. A key counts double, since keys are rarer and say more.
func (c Count) strength() uint32 { return c.Documents + 2*c.Keys }

// Counter adds up the counts of documents or of shards.
type Counter struct {
	documents int
	counts    map[Term]Count
}

// NewCounter returns a counter of no documents.
func NewCounter() *Counter { return &Counter{counts: map[Term]Count{}} }

// AddDocument adds one document, whose counts are each 0 or 1.
func (c *Counter) AddDocument(counts map[Term]Count) {
	c.documents++
	for term, count := range counts {
		c.add(term, count)
	}
}

// AddTable adds a shard's table. To bound its memory, the counter forgets its
// weakest terms whenever it holds more than limit, so rare terms count low.
func (c *Counter) AddTable(f *Frequencies, limit int) {
	c.documents += f.Documents
	for _, e := range f.entries {
		c.add(e.term, e.Count)
	}
	if len(c.counts) > limit {
		c.prune(1, limit/2)
	}
}

func (c *Counter) add(term Term, count Count) {
	sum := c.counts[term]
	c.counts[term] = Count{sum.Documents + count.Documents, sum.Keys + count.Keys}
}

// prune raises floor until at most limit terms are that strong, and drops the rest.
func (c *Counter) prune(floor uint32, limit int) uint32 {
	if len(c.counts) > limit {
		strengths := make([]uint32, 0, len(c.counts))
		for _, count := range c.counts {
			strengths = append(strengths, count.strength())
		}
		slices.Sort(strengths)
		floor = max(floor, strengths[len(strengths)-limit-1]+1)
	}
	maps.DeleteFunc(c.counts, func(_ Term, count Count) bool { return count.strength() < floor })
	return floor
}

// Table ends the counting. It keeps the keys, and the terms of at least
// minDocuments (1 or 2) documents; if those are more than limit, the strongest.
func (c *Counter) Table(minDocuments uint32, limit int) *Frequencies {
	f := &Frequencies{Documents: c.documents, floor: c.prune(minDocuments, limit)}
	for _, term := range slices.Sorted(maps.Keys(c.counts)) {
		f.entries = append(f.entries, entry{term, c.counts[term]})
	}
	f.index()
	return f
}

// Frequencies is a table of counts over a corpus. It is safe for concurrent use.
type Frequencies struct {
	// Documents is the size of the corpus.
	Documents int

	floor   uint32  // weaker terms were dropped
	entries []entry // in the order of their terms
	// starts[t>>shift] is the position of the first term with those top bits.
	starts []uint32
	shift  int
}

type entry struct {
	term Term
	Count
}

func (f *Frequencies) index() {
	f.shift = 32 - bits.Len(uint(len(f.entries)/2))
	f.starts = make([]uint32, 1<<(32-f.shift)+1)
	for _, e := range f.entries {
		f.starts[e.term>>f.shift+1]++
	}
	for i := range f.starts[1:] {
		f.starts[i+1] += f.starts[i]
	}
}

// Count returns a term's count less own, which is what the current document added
// to it. So a training document is seen as a new one would be. For a new one, own is zero.
func (f *Frequencies) Count(term Term, own Count) Count {
	bucket := term >> f.shift
	for _, e := range f.entries[f.starts[bucket]:f.starts[bucket+1]] {
		if e.term == term {
			c := Count{e.Documents - min(e.Documents, own.Documents), e.Keys - min(e.Keys, own.Keys)}
			if c.strength() >= f.floor {
				return c
			}
		}
	}
	return Count{}
}

// IDF is the inverse document frequency of a count. It is above zero.
func (f *Frequencies) IDF(c Count) float32 {
	return float32(math.Log(float64(f.Documents+2) / float64(c.Documents+1)))
}

var frequenciesFormat = wire.Format{Name: "table of frequencies", Version: 1}

// Marshal serialises the table, as varints: a header, and then for each term
// its distance from the last and its two counts.
func (f *Frequencies) Marshal() []byte {
	data := wire.AppendInts(nil, frequenciesFormat.Version, f.Documents, int(f.floor), len(f.entries))
	var last Term
	for _, e := range f.entries {
		data = wire.AppendInts(data, int(e.term-last), int(e.Documents), int(e.Keys))
		last = e.term
	}
	return data
}

// UnmarshalFrequencies reads what Marshal wrote.
func UnmarshalFrequencies(data []byte) (*Frequencies, error) {
	r := frequenciesFormat.OpenUnmarked(data)
	f := &Frequencies{Documents: r.Int(math.MaxUint32), floor: uint32(r.Int(math.MaxUint32))}
	f.entries = make([]entry, r.Int(r.Left()/3)) // a term takes three bytes or more
	var term Term
	var numbers [3 * 256]uint32
	for entries := range slices.Chunk(f.entries, len(numbers)/3) {
		r.Uint32s(numbers[:3*len(entries)])
		for i := range entries {
			term += Term(numbers[3*i])
			entries[i] = entry{term, Count{numbers[3*i+1], numbers[3*i+2]}}
		}
	}
	if err := r.Close(); err != nil {
		return nil, err
	}
	f.index()
	return f, nil
}
