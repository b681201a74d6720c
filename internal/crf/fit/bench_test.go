package fit_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"keymill/internal/crf"
	"keymill/internal/crf/fit"
)

// BenchmarkTinyTraining has the labels and rules of a chunker, but so few tokens that
// scripts/bench can count its instructions under an emulator.
func BenchmarkTinyTraining(b *testing.B) {
	const labels, rules, sequences, length = 22, 19, 8, 8
	r, template := rand.New(rand.NewPCG(1, 1)), "B\n"
	for rule := range rules {
		template += fmt.Sprintf("U%02d:%%x[%d,%d]\n", rule, rule%9-4, rule%2)
	}
	var file []byte
	for s := range sequences {
		columns := make([][]string, 3)
		for t := range length {
			for c, cell := range []int{r.IntN(12), r.IntN(4), (s*length + t) % labels} {
				columns[c] = append(columns[c], fmt.Sprint(cell))
			}
		}
		file = crf.AppendRows(file, columns)
	}
	for b.Loop() {
		must(fit.Local(b.Context(), [][]byte{file}, parse(template), fit.Run{Features: 2, Label: 2, Threads: 1, Settings: fit.Settings{MaxIterations: 8}}))
	}
}
