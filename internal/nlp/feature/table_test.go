package feature

import (
	"math/rand/v2"
	"testing"
)

func TestTableAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, size := range []int{0, 1, 2, 1000} {
		rows := map[Key][]int8{}
		for i := range size {
			key := Key(random.Uint32())
			if i%2 == 0 { // crowd both ends of the hash table
				key = Key(i - size/2)
			}
			rows[key] = []int8{int8(random.Int()), 0, int8(random.Int())}
		}
		table, err := Decode(Encode([]string{"a", "b", "c"}, rows))
		if err != nil {
			t.Fatal(err)
		}
		var scores Scores
		for key, row := range rows {
			table.Score(&scores, []Key{key, key, 1 << 31})
			if want := [3]int32{2 * int32(row[0]), 0, 2 * int32(row[2])}; [3]int32(scores[:]) != want {
				t.Fatalf("key %d scores %v, want %v", key, scores[:3], want)
			}
		}
	}
}

func TestDamagedTablesAreRefused(t *testing.T) {
	good := Encode([]string{"a"}, map[Key][]int8{7: {1}})
	for _, data := range [][]byte{nil, good[:len(good)-1], good[:len(good)-4], []byte("keymill weights 2\na\n"), []byte(header + "\n")} {
		if _, err := Decode(data); err == nil {
			t.Errorf("%q was accepted", data)
		}
	}
}

func TestKeysFoldWhatTheyShould(t *testing.T) {
	if Form("Éa53") != Form("éA1") || Form("a1b") == Form("a1") {
		t.Error("Form must fold case and digits, and nothing else")
	}
	if Shape("Smith") != Shape("Lee") || Shape("TiO2") == Shape("Tio2") {
		t.Error("Shape must keep the pattern of capitals, and not the length")
	}
	if Suffix("naïve", 3) != Form("ïve") || Prefix("naïve", 3) != Form("naï") || Suffix("a", 3) != Prefix("a", 3) {
		t.Error("affixes must count characters")
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(Encode([]string{"a", "b"}, map[Key][]int8{7: {1, -1}, 9: {0, 3}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if table, err := Decode(data); err == nil {
			table.Score(new(Scores), []Key{0, 7, 9, 1<<32 - 1})
		}
	})
}
