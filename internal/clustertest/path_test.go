//go:build integration && linux

package clustertest

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"keymill/internal/testenv"
)

func TestScienceIEOnTwoWorkers(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.worker()
	c.worker()
	train := []string{"train", "--recipe", "ntnu", "--model", "sci", testenv.Data(t, "scienceie/train")}
	folder := t.TempDir()
	embedded := startAlone(t, folder, train...)
	c.run(train...)
	if job := c.newestJob(); len(job.Children) != 5 || len(job.Status.Workers) != 2 {
		t.Errorf("%d fits, on the workers %v", len(job.Children), job.Status.Workers)
	}
	exits(t, embedded, 0)
	same(t, "the model", c.export("sci"), exportFrom(t, folder, "sci"))

	gold, pred := testenv.Data(t, "scienceie/test"), filepath.Join(t.TempDir(), "pred")
	c.run("extract", "--model", "sci", "--format", "brat", "--out", pred, gold)
	report := c.run("eval", "--gold", gold, "--pred", pred)
	found := regexp.MustCompile(`(?m)^all +\S+ +\S+ +(\S+)`).FindStringSubmatch(report)
	if found == nil {
		t.Fatalf("no overall F1 in:\n%s", report)
	}
	if f1, _ := strconv.ParseFloat(found[1], 64); f1 < 0.21 {
		t.Errorf("F1 is under .21:\n%s", report)
	}

	var annotated, indexed atomic.Bool
	c.watch(func(w write) {
		annotated.CompareAndSwap(false, kindOf(w.path) == "annotated" || strings.Contains(kindOf(w.path), "columns"))
		indexed.CompareAndSwap(false, kindOf(w.path) == "counts")
	})
	template := writeFile(t, filepath.Join(t.TempDir(), "new.template"), "U00:%x[0,0]\nB\n")
	contains(t, c.run(append(train, "--template", template, "--max-iter", "2")...), "reused the annotation", "sci@2")
	if annotated.Load() || !indexed.Load() {
		t.Errorf("a new template made annotation or columns again: %v; an index: %v", annotated.Load(), indexed.Load())
	}
}
