package words

import (
	"slices"
	"strings"
	"testing"

	"keymill/internal/learn/cluster"
	"keymill/internal/learn/vector"
)

func smallTable() []byte {
	var c cluster.Corpus
	for range 4 {
		c.Add([][]string{strings.Fields("we heat tio0"), strings.Fields("we cool iron and we weigh iron")})
	}
	c.Add([][]string{{"rare"}})
	return Build(&c)
}

func TestTableHoldsWhatWasCounted(t *testing.T) {
	table, err := Open(smallTable())
	if err != nil {
		t.Fatal(err)
	}
	once, twice := table.Find(Key("TiO2")), table.Find("iron")
	if once.Spread() != 3 || once.Burstiness() != 1 || twice.Burstiness() != 3 {
		t.Errorf("spread %d, burstiness %d and %d", once.Spread(), once.Burstiness(), twice.Burstiness())
	}
	unknown := table.Find("rare")
	if unknown != nil || table.Cells(unknown)[0] != "?" {
		t.Error("a word seen once is listed")
	}
	v := AppendMean(nil, []Word{once}, 2)
	if squared := vector.Dot(v, v); squared < 3.8 || squared > 4.2 {
		t.Errorf("the squared length is %v, want 4", squared)
	}
	if !slices.Equal(v, AppendMean(nil, []Word{unknown, once, once}, 2)) {
		t.Error("an unknown or repeated word moves the mean")
	}
}

func TestUnknownWordTakesItsEndingsVector(t *testing.T) {
	var c cluster.Corpus
	for _, metal := range []string{"sodium", "barium", "cerium", "osmium"} {
		for _, verb := range []string{"heating", "cooling", "etching", "rolling"} {
			c.Add([][]string{{"we", "keep", verb, "the", "pure", metal, "foil"}})
		}
	}
	table, err := Open(Build(&c))
	if err != nil {
		t.Fatal(err)
	}
	cosine := func(a, b string) float32 {
		return vector.Dot(AppendMean(nil, []Word{table.Find(a)}, 1), AppendMean(nil, []Word{table.Find(b)}, 1))
	}
	if like, unlike := cosine("yttrium", "sodium"), cosine("yttrium", "heating"); like < unlike+0.3 {
		t.Errorf("yttrium's cosine is %v with sodium and %v with heating", like, unlike)
	}
	if spread := table.Find("yttrium").Spread(); spread != 0 {
		t.Errorf("a word in no paper has the spread %d", spread)
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(smallTable())
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, data []byte) {
		if table, err := Open(data); err == nil && slices.Contains(cells(table, "iron"), "") {
			t.Error("an empty cell")
		}
	})
}

func cells(t *Table, key string) []string {
	c := t.Cells(t.Find(key))
	return c[:]
}
