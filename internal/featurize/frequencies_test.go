package featurize

import (
	"bytes"
	"maps"
	"math"
	"math/rand/v2"
	"testing"
)

func randomDocuments(n int) []map[Term]Count {
	random := rand.New(rand.NewPCG(1, 2))
	docs := make([]map[Term]Count, n)
	for i := range docs {
		docs[i] = map[Term]Count{}
		for range 30 {
			docs[i][Term(Mix(uint64(random.ExpFloat64()*200)))] = Count{1, uint32(random.IntN(10) / 9)}
		}
	}
	return docs
}

func count(docs []map[Term]Count, minDocuments uint32, limit int) *Frequencies {
	c := NewCounter()
	for _, d := range docs {
		c.AddDocument(d)
	}
	return c.Table(minDocuments, limit)
}

func TestShardsAddUpToTheWhole(t *testing.T) {
	docs, sum := randomDocuments(40), NewCounter()
	for _, shard := range [][]map[Term]Count{docs[:7], nil, docs[7:]} {
		table, err := UnmarshalFrequencies(count(shard, 1, math.MaxInt).Marshal())
		if err != nil {
			t.Fatal(err)
		}
		sum.AddTable(table, math.MaxInt)
	}
	if !bytes.Equal(sum.Table(2, 100).Marshal(), count(docs, 2, 100).Marshal()) {
		t.Error("the tables differ")
	}
}

func TestLeavingOneOutEqualsCountingTheRest(t *testing.T) {
	docs := randomDocuments(40)
	all, rest := count(docs, 2, math.MaxInt), count(docs[1:], 2, math.MaxInt)
	seen := 0
	for _, d := range docs {
		for term := range maps.Keys(d) {
			got, want := all.Count(term, docs[0][term]), rest.Count(term, Count{})
			if seen += int(want.Documents); got != want {
				t.Errorf("got %v, want %v", got, want)
			}
		}
	}
	if seen == 0 {
		t.Error("the table is empty")
	}
}

func TestPruningKeepsTheStrongestWithinTheLimit(t *testing.T) {
	docs, common := randomDocuments(100), Term(7)
	sum := NewCounter()
	for _, d := range docs {
		d[common] = Count{1, 1}
		if sum.AddTable(count([]map[Term]Count{d}, 1, math.MaxInt), 100); len(sum.counts) > 100 {
			t.Fatalf("the counter holds %d terms", len(sum.counts))
		}
	}
	if table := sum.Table(2, 10); len(table.entries) > 10 || table.Count(common, Count{}) != (Count{100, 100}) {
		t.Errorf("%d terms, and the commonest counts %v", len(table.entries), table.Count(common, Count{}))
	}
}

func FuzzUnmarshalFrequencies(f *testing.F) {
	f.Add(count(randomDocuments(1), 1, 5).Marshal())
	f.Fuzz(func(_ *testing.T, data []byte) {
		if table, err := UnmarshalFrequencies(data); err == nil {
			table.Count(math.MaxUint32, Count{})
		}
	})
}
