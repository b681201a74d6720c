package pipeline

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"keymill/internal/doc"
	"keymill/internal/jobs"
	"keymill/internal/output"
	"keymill/internal/recipe/model"
	"keymill/internal/shard"
	"keymill/internal/store"
)

// maxFinished is how many shards' results may wait in memory behind a slow
// shard, or for a slow reader of the output.
const maxFinished = 256

// extractJob runs an extraction on the workers.
type extractJob struct {
	*Extraction
	env *Env
	job *jobs.Job
	// prefix is where the model and the shards' results are kept until the
	// output is complete. The same command has the same prefix, and so resumes.
	prefix   string
	modelKey string
	// savingModel makes one of the tasks that miss the model put it back.
	savingModel sync.Mutex
}

// extractedShard is a shard's results, once done is closed.
type extractedShard struct {
	done    chan struct{}
	results []byte
	resumed bool
}

// RunOnWorkers extracts shard by shard while the listing goes on, and writes
// the results in the order of the input.
func (x *Extraction) RunOnWorkers(env *Env, job *jobs.Job) error {
	j := &extractJob{Extraction: x, env: env, job: job}
	j.prefix = key("cache", "extract", ExtractionVersion(), x.Output.Settings, x.Output.Inputs)
	j.modelKey = j.prefix + "/model-" + x.File.Digest()
	job.Stage("extract", "documents", 0)
	g, ctx := errgroup.WithContext(job.Context())
	inOrder := make(chan *extractedShard, maxFinished)
	g.Go(func() error { return j.dispatch(ctx, g, inOrder) })
	g.Go(func() error { return j.collect(ctx, inOrder) })
	if err := g.Wait(); err != nil {
		return err
	}
	if err := x.commit(job); err != nil {
		return err
	}
	if err := store.DeleteAll(job.Context(), env.Store, j.prefix+"/"); err != nil {
		job.Note("the output is complete; 'coordinator gc' will remove what could not be deleted: %v", err)
	}
	return nil
}

func (j *extractJob) dispatch(ctx context.Context, g *errgroup.Group, inOrder chan<- *extractedShard) error {
	defer close(inOrder)
	window := newWindow(j.env.Queue)
	for items, err := range shard.Cut(j.pending(ctx, j.job)) {
		if err == nil {
			err = window.enter(ctx)
		}
		if err != nil {
			return err
		}
		s := &extractedShard{done: make(chan struct{})}
		g.Go(func() error {
			defer window.leave()
			return j.run(ctx, items, s)
		})
		select {
		case inOrder <- s:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// run has a worker extract a shard, and fetches the results at once: if they
// are damaged or vanish, the shard is still at hand to be done again.
func (j *extractJob) run(ctx context.Context, items []doc.Item, s *extractedShard) error {
	documents := len(items)
	line, err := json.Marshal(extractTask{Model: j.modelKey, Options: j.Options})
	if err != nil {
		return err
	}
	payload := append(append(line, '\n'), shard.Encode(items)...)
	task := jobs.Task{Kind: extractKind, Output: store.Key(j.prefix, payload), Payload: payload}
	s.results, err = store.Load(ctx, j.env.Store, task.Output)
	s.resumed = err == nil
	for attempt := 0; lost(err) && attempt < maxAttempts; attempt++ {
		if err = j.saveModel(ctx); err == nil {
			err = j.env.Queue.Do(ctx, j.job, task)
		}
		if err == nil {
			s.results, err = store.Load(ctx, j.env.Store, task.Output)
		}
	}
	if err != nil {
		return fmt.Errorf("extracting: %w", err)
	}
	j.job.Advance(documents)
	close(s.done)
	return nil
}

// saveModel puts the model where the workers find it.
func (j *extractJob) saveModel(ctx context.Context) error {
	if host := j.env.host; host != nil { // spare the embedded worker a second copy
		_, _ = host.models.Get(j.modelKey, func() (*model.Model, error) { return j.Model, nil })
	}
	j.savingModel.Lock()
	defer j.savingModel.Unlock()
	if saved, err := store.Has(ctx, j.env.Store, j.modelKey); saved || err != nil {
		return err
	}
	return store.Save(ctx, j.env.Store, j.modelKey, j.File.Bundle)
}

func (j *extractJob) collect(ctx context.Context, inOrder <-chan *extractedShard) error {
	for s := range inOrder {
		select {
		case <-s.done:
		case <-ctx.Done():
			return ctx.Err()
		}
		var results []output.Result
		if err := json.Unmarshal(s.results, &results); err != nil {
			return fmt.Errorf("a worker's results cannot be read: %w", err)
		}
		if s.resumed {
			j.Summary.Resumed += len(results)
		}
		if err := j.write(j.job, results); err != nil {
			return err
		}
	}
	return nil
}
