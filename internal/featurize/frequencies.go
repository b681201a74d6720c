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

// strength decides which terms a table keeps. Being a key is rarer, and tells more.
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
	for i, term := range f.terms {
		c.add(term, f.counts[i])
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
	f.terms = slices.Sorted(maps.Keys(c.counts))
	for _, term := range f.terms {
		f.counts = append(f.counts, c.counts[term])
	}
	f.index()
	return f
}

// Frequencies is a table of counts over a corpus. It is safe for concurrent use.
type Frequencies struct {
	// Documents is the size of the corpus.
	Documents int

	floor  uint32 // weaker terms were dropped
	terms  []Term // in order
	counts []Count
	// starts[t>>shift] is the position of the first term with those top bits.
	starts []uint32
	shift  int
}

func (f *Frequencies) index() {
	f.shift = 32 - bits.Len(uint(len(f.terms)/2))
	f.starts = make([]uint32, 1<<(32-f.shift)+1)
	for _, term := range f.terms {
		f.starts[term>>f.shift+1]++
	}
	for i := range f.starts[1:] {
		f.starts[i+1] += f.starts[i]
	}
}

// Count returns a term's count, as if one document, which added own, had not
// been counted. A training document is thus seen as a new one would be; for a
// new one, own is zero.
func (f *Frequencies) Count(term Term, own Count) Count {
	bucket := term >> f.shift
	for i := f.starts[bucket]; i < f.starts[bucket+1]; i++ {
		if f.terms[i] == term {
			c := f.counts[i]
			c = Count{c.Documents - min(c.Documents, own.Documents), c.Keys - min(c.Keys, own.Keys)}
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
	data := wire.AppendInts(nil, frequenciesFormat.Version, f.Documents, int(f.floor), len(f.terms))
	var last Term
	for i, term := range f.terms {
		data = wire.AppendInts(data, int(term-last), int(f.counts[i].Documents), int(f.counts[i].Keys))
		last = term
	}
	return data
}

// UnmarshalFrequencies reads what Marshal wrote.
func UnmarshalFrequencies(data []byte) (*Frequencies, error) {
	r := frequenciesFormat.OpenUnmarked(data)
	next := func() uint32 { return uint32(r.Int(math.MaxUint32)) }
	f := &Frequencies{Documents: int(next()), floor: next()}
	size := r.Int(r.Left() / 3) // a term takes three bytes or more
	f.terms, f.counts = make([]Term, size), make([]Count, size)
	var term Term
	for i := range size {
		term += Term(next())
		f.terms[i], f.counts[i] = term, Count{next(), next()}
	}
	if err := r.Close(); err != nil {
		return nil, err
	}
	f.index()
	return f, nil
}
