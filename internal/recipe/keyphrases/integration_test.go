//go:build integration

package keyphrases_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keymill/internal/doc"
	"keymill/internal/eval"
	"keymill/internal/format/keys"
	"keymill/internal/model"
	"keymill/internal/model/builtin"
	"keymill/internal/nlp/encoder"
	"keymill/internal/testenv"
)

func extractFile(t *testing.T, extract extractFunc, path string) doc.Record {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return extract(filepath.Base(path), string(data), 15)
}

func TestBuiltinModelOnSemEval(t *testing.T) {
	gold, err := keys.Read(testenv.Data(t, "semeval2010/keys/test.combined.stem.json"), "", keys.Form{})
	if err != nil {
		t.Fatal(err)
	}
	extract := builtinModel(t)
	var records []doc.Record
	for _, e := range gold.Entries {
		records = append(records, extractFile(t, extract, testenv.Data(t, "semeval2010/test/"+e.ID+".txt")))
	}
	if total := eval.Keyphrases(gold, records).Overall().Total(); total.F1() < 0.295 {
		t.Errorf("F at 15 is %.4f (%+v)", total.F1(), total)
	}
}

func TestTheLargeModelOnShortAndLongTexts(t *testing.T) {
	data, _ := builtin.Model("keyphrases-large")
	m, err := model.OpenWith(data, func(ref encoder.Ref) (*encoder.Model, error) {
		file, err := encoder.Find(t.Context(), ref, encoder.Hub{Download: true})
		if err != nil {
			return nil, err
		}
		return encoder.Open(file)
	})
	if err != nil {
		t.Fatal(err)
	}
	extract := extractorOf(t, m)
	got := texts(extract("a.txt", "We print graphene sensors that measure soil moisture, and use them to schedule drip irrigation.", 15))
	if slices.Sort(got); !slices.Equal(got, []string{"drip irrigation", "graphene sensors", "soil moisture"}) {
		t.Errorf("got %q", got)
	}
	// The encoder reads only the opening, and the later phrases still count.
	long := strings.Repeat("The weather was logged each day. ", 200) + strings.Repeat("We study the growth of protein crystals in orbit. ", 20_000)
	if got := texts(extract("long.txt", long, 5)); len(got) == 0 || !strings.Contains(got[0], "protein crystals") {
		t.Errorf("got %q", got)
	}
}

func TestTwoMillionCharacters(t *testing.T) {
	extract := builtinModel(t)
	for _, sentence := range []string{"We study the growth of protein crystals in orbit. ", "protein crystals "} {
		got := texts(extract("long.txt", strings.Repeat(sentence, 2_000_000/len(sentence)), 15))
		if len(got) == 0 || !strings.Contains(got[0], "protein crystals") {
			t.Errorf("got %q", got)
		}
	}
}
