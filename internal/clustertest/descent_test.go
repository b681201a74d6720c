//go:build integration && linux

package clustertest

import (
	"os"
	"path/filepath"
	"testing"

	"keymill/internal/testenv"
)

func TestANetworkHasTheSameBytesAfterItsCoordinatorAndAWorkerDie(t *testing.T) {
	t.Parallel()
	args := []string{
		"train", "--recipe", "keyphrases", "--from-scratch", "--template", "none", "--max-iter", "60", "--checkpoint-every", "1ms",
		"--model", "ranked", testenv.Data(t, "keyphrases/dev/kp20k.jsonl.gz"),
	}
	c := newCluster(t)
	first, _ := c.worker(), c.worker()
	writer, release := c.pause("cache/checkpoint/", true)
	c.coordinator(args...)
	receive(t, "a checkpoint is stored", writer).Signal(os.Kill)
	first.Signal(os.Kill)
	release()
	c.worker()
	contains(t, c.run(args...), "resumed from a checkpoint")

	folder, file := t.TempDir(), filepath.Join(t.TempDir(), "model")
	alone(t, folder, args...)
	alone(t, folder, "models", "export", "ranked", file)
	same(t, "the model", c.export("ranked"), readFile(t, file))
}
