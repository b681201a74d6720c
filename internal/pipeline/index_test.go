package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"testing"

	"keymill/internal/crf/fit"
	"keymill/internal/jobs"
)

func TestManyColumnFilesAreCountedInFewObjects(t *testing.T) {
	ctx, s := t.Context(), newStore(t)
	env, err := Connect(ctx, s, "", 2, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer env.Close()
	a := &attempt{Env: env, prefix: "cache", done: map[string]func() (any, error){}}
	r := indexRequest{Spec: indexSpec{Template: []byte("U0:%x[0,0]\nU1:%x[1,0]\nB\n"), Features: 1, Labels: []int{1}}, MinCount: 2}
	var files [][]byte
	for i := range 4 * minCountTasks {
		files = append(files, fmt.Appendf(nil, "a%02d B\nb%03d O\nc%03d O\n\n", i%17, i%200, i))
		key, err := a.put(ctx, "columns", files[i])
		if err != nil {
			t.Fatal(err)
		}
		r.Columns = append(r.Columns, key)
	}
	job, jobErr := jobs.Start(ctx, nil, jobs.Request{})
	spec, specErr := r.Spec.parse()
	got, indexErr := a.index(ctx, job, r)
	want, _, err := fit.Prepare(ctx, files, spec, fit.Options{MinCount: r.MinCount, Threads: 1})
	if err := errors.Join(jobErr, specErr, indexErr, err); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(got.Marshal(), want.Marshal()) || len(got.shards) != len(files) {
		t.Error("the index differs from the one that is built in memory")
	}
	if n := len(keysBelow(t, s, "cache/counts/")); n < minCountTasks || n > len(files)/2 {
		t.Errorf("%d files were counted into %d objects", len(files), n)
	}
}
