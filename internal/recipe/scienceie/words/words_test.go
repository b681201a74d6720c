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
