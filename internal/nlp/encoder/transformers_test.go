//go:build integration

package encoder

import (
	"bytes"
	"encoding/json"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const paragraph = `Cisplatin-induced nephrotoxicity was attenuated by N-acetylcysteine ( 150 mg/kg ) in Sprague-Dawley rats .
We train a conditional random field on TiO2 nanotube abstracts , and the α-helix of Müller's protein unfolds at 37°C .`

const oddWords = `naïve Schrödinger İstanbul ǅ straße ΣΊΣΥΦΟΣ µm Å Ω ½ x² H₂O ≤0.05 ±3 → ∑ 蛋白质 タンパク 단백질 белок 🙂 don't O'Neil's 's
3,4-methylenedioxy 1e-10 a_b $5 <b> ^ | ~ … “quoted” — ﬁbre e.g. http://a.org/b?c=d pneumonoultramicroscopicsilicovolcanoconiosis`

func TestVectorsAndPiecesAreThoseOfTransformers(t *testing.T) {
	for name, layers := range map[string]int{
		"FacebookAI/roberta-base": 4, "sentence-transformers/all-MiniLM-L6-v2": 6, "distilbert/distilbert-base-uncased": 1,
	} {
		t.Run(name, func(t *testing.T) {
			hub := Hub{Download: true}
			_, file, err := Import(t.Context(), name, layers, hub)
			if err != nil {
				t.Fatal(err)
			}
			m, err := Open(file)
			if err != nil {
				t.Fatal(err)
			}
			folder, _, _ := hub.snapshot(t.Context(), name, "", layers)
			spelled := strings.Fields(paragraph + " " + oddWords)
			request, _ := json.Marshal(map[string]any{"folder": folder, "layers": layers, "words": strings.Fields(paragraph), "spelled": spelled})
			python := exec.Command("python3", "testdata/states.py")
			var messages bytes.Buffer
			python.Stdin, python.Stderr = bytes.NewReader(request), &messages
			output, err := python.Output()
			var want struct {
				Vectors [][]float64
				Pieces  [][]int
			}
			if err != nil || json.Unmarshal(output, &want) != nil {
				t.Fatalf("%v\n%s", err, &messages)
			}

			for i, word := range spelled {
				if got := m.tokenizer.split(word, true); !slices.Equal(got, want.Pieces[i]) {
					t.Errorf("%q is split into %v, want %v", word, got, want.Pieces[i])
				}
			}
			got, worst := m.Encode(sentences(paragraph)), 0.0
			for i, row := range want.Vectors {
				worst = math.Max(worst, relativeError(got.Row(i), row))
			}
			if t.Logf("the largest relative error is %.4f", worst); got.Rows != len(want.Vectors) || !(worst < 0.06) {
				t.Error("the vectors differ")
			}
		})
	}
}
