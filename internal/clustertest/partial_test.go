//go:build integration && linux

package clustertest

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keymill/internal/jobs"
)

// partlyLabelled writes documents that name a drug and an illness, and label only one of the two.
func partlyLabelled(t *testing.T, labelled string) string {
	random := rand.New(rand.NewPCG(1, uint64(len(labelled))))
	var rows strings.Builder
	for i := range 1500 {
		drug, illness := fmt.Sprintf("drug%03d", random.IntN(200)), fmt.Sprintf("pain%03d", random.IntN(200))
		text := fmt.Sprintf("In trial %d, adults with %s received %s for a week.", i, illness, drug)
		start := strings.Index(text, map[string]string{"Drug": drug, "Illness": illness}[labelled])
		fmt.Fprintf(&rows, `{"text": %q, "label": [[%d, %d, %q]]}`+"\n", text, start, start+len(drug), labelled)
	}
	return writeFile(t, filepath.Join(t.TempDir(), labelled+".jsonl"), rows.String())
}

func TestUnknownLabelsGiveTheSameModelOnTwoWorkersAsOnThreads(t *testing.T) {
	t.Parallel()
	args := []string{"train", "--recipe", "ntnu", "--model", "both", "--max-iter", "20", partlyLabelled(t, "Drug"), partlyLabelled(t, "Illness")}
	c := newCluster(t)
	c.worker()
	c.worker()
	contains(t, c.run(args...), "Drug.jsonl labels no Illness", "Illness.jsonl labels no Drug")
	if fits := c.newestJob().Children; !slices.ContainsFunc(fits, func(r jobs.Record) bool { return len(r.Status.Workers) == 2 }) {
		t.Errorf("no CRF's gradient came from both workers: %+v", fits)
	}

	folder, file := t.TempDir(), filepath.Join(t.TempDir(), "model")
	alone(t, folder, append(args, "--threads", "2")...)
	alone(t, folder, "models", "export", "both", file)
	same(t, "the model", c.export("both"), readFile(t, file))
}
