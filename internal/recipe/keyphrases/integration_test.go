//go:build integration

package keyphrases_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keymill/internal/doc"
	"keymill/internal/eval"
	"keymill/internal/format/keys"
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

func TestTwoMillionCharacters(t *testing.T) {
	extract := builtinModel(t)
	for _, sentence := range []string{"We study the growth of protein crystals in orbit. ", "protein crystals "} {
		got := texts(extract("long.txt", strings.Repeat(sentence, 2_000_000/len(sentence)), 15))
		if len(got) == 0 || !strings.Contains(got[0], "protein crystals") {
			t.Errorf("got %q", got)
		}
	}
}
