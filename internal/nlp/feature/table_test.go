package feature_test

import (
	"math/rand/v2"
	"testing"

	"keymill/internal/nlp/feature"
	"keymill/tools/build-annotators/weights"
)

func TestTableAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, size := range []int{0, 1, 2, 1000} {
		rows := map[feature.Key][]int8{}
		for i := range size {
			key := feature.Key(random.Uint32())
			if i%2 == 0 { // crowd both ends of the hash table
				key = feature.Key(i - size/2)
			}
			rows[key] = []int8{int8(random.Int()), 0, int8(random.Int())}
		}
		table, err := feature.Decode(weights.Encode([]string{"a", "b", "c"}, rows))
		if err != nil {
			t.Fatal(err)
		}
		var scores feature.Scores
		for key, row := range rows {
			table.Score(&scores, []feature.Key{key, key, 1 << 31})
			if want := [3]int32{2 * int32(row[0]), 0, 2 * int32(row[2])}; [3]int32(scores[:]) != want {
				t.Fatalf("key %d scores %v, want %v", key, scores[:3], want)
			}
		}
	}
}

func TestDamagedTablesAreRefused(t *testing.T) {
	good := weights.Encode([]string{"a"}, map[feature.Key][]int8{7: {1}})
	for _, data := range [][]byte{nil, good[:len(good)-1], good[:len(good)-4], []byte("keymill weights 2\na\n"), []byte(feature.Header + "\n")} {
		if _, err := feature.Decode(data); err == nil {
			t.Errorf("%q was accepted", data)
		}
	}
}

func TestKeysFoldWhatTheyShould(t *testing.T) {
	if feature.Form("Éa53") != feature.Form("éA1") || feature.Form("a1b") == feature.Form("a1") {
		t.Error("Form must fold case and digits, and nothing else")
	}
	if feature.Shape("Smith") != feature.Shape("Lee") || feature.Shape("TiO2") == feature.Shape("Tio2") {
		t.Error("Shape must keep the pattern of capitals, and not the length")
	}
	if feature.Suffix("naïve", 3) != feature.Form("ïve") || feature.Prefix("naïve", 3) != feature.Form("naï") || feature.Suffix("a", 3) != feature.Prefix("a", 3) {
		t.Error("affixes must count characters")
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(weights.Encode([]string{"a", "b"}, map[feature.Key][]int8{7: {1, -1}, 9: {0, 3}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if table, err := feature.Decode(data); err == nil {
			table.Score(new(feature.Scores), []feature.Key{0, 7, 9, 1<<32 - 1})
		}
	})
}
