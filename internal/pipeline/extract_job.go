package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	jsonv2 "github.com/go-json-experiment/json"

	"keymill/internal/doc"
	"keymill/internal/jobs"
	"keymill/internal/model"
	"keymill/internal/results"
	"keymill/internal/store"
)

// extractJob runs an extraction on the workers.
type extractJob struct {
	*Extraction
	env *Env
	// prefix is where the model and the shards' results are kept until the
	// output is complete. The same command has the same prefix, and so resumes.
	prefix   string
	modelKey string
	// savingModel makes one of the tasks that miss the model put it back.
	savingModel sync.Mutex
	modelSaved  bool
}

// extractedShard is a shard's results, as JSON. They are resumed if an earlier run made them.
type extractedShard struct {
	results []byte
	resumed bool
}

// RunOnWorkers extracts shard by shard while the listing goes on, and writes
// the results in the order of the input.
func (x *Extraction) RunOnWorkers(env *Env, job *jobs.Job) error {
	x.job = job
	j := &extractJob{Extraction: x, env: env}
	j.prefix = key("cache", "extract", x.Output.Settings, x.Output.Inputs)
	j.modelKey = j.prefix + "/model-" + x.File.Digest()
	job.Stage("extract", "documents", 0)
	if err := eachShard(job.Context(), env, x.pending, j.run, j.collect); err != nil {
		return err
	}
	if err := x.commit(); err != nil {
		return err
	}
	if err := store.DeleteAll(job.Context(), env.Store, j.prefix+"/"); err != nil {
		job.Note("the output is complete; 'coordinator gc' will remove what could not be deleted: %v", err)
	}
	return nil
}

func (j *extractJob) run(ctx context.Context, items []doc.Item) (extractedShard, error) {
	task, err := j.task(items)
	if err != nil {
		return extractedShard{}, err
	}
	s, err := j.results(ctx, task)
	if errors.Is(err, jobs.ErrKillsWorkers) {
		if s.results, err = j.oneByOne(ctx, items); err == nil {
			err = store.Save(ctx, j.env.Store, task.Output, s.results) // so that a resumed job kills no more workers
		}
	}
	if err != nil {
		return s, fmt.Errorf("extracting: %w", err)
	}
	j.job.Advance(len(items))
	return s, nil
}

func (j *extractJob) task(items []doc.Item) (jobs.Task, error) {
	payload, err := shardPayload(extractTask{Model: j.modelKey, Options: j.Options}, items)
	return jobs.Task{Kind: extractKind, Output: store.Key(j.prefix, payload), Payload: payload}, err
}

// results has a worker run a task, unless an earlier run did, and fetches its
// output at once: if that is damaged or vanishes, the task can be run again.
func (j *extractJob) results(ctx context.Context, task jobs.Task) (s extractedShard, err error) {
	s.results, err = store.Load(ctx, j.env.Store, task.Output)
	s.resumed = err == nil
	for attempt := 0; store.IsLost(err) && attempt < maxAttempts; attempt++ {
		if err = j.saveModel(ctx, attempt > 0); err == nil {
			err = j.env.Queue.Do(ctx, j.job, task)
		}
		if err == nil {
			s.results, err = store.Load(ctx, j.env.Store, task.Output)
		}
	}
	return s, err
}

var errKillsWorkers = errors.New("every worker that took this document died or froze, most likely for lack of memory")

// oneByOne returns the results of a shard that kills workers. Each document
// gets a task of its own, so that only the one at fault fails.
func (j *extractJob) oneByOne(ctx context.Context, items []doc.Item) ([]byte, error) {
	j.job.Note("workers died on the documents from %s on, which are now extracted one at a time", items[0].Source)
	var all []results.Result
	for i, item := range items {
		task, err := j.task(items[i : i+1])
		if err != nil {
			return nil, err
		}
		task.Suspect = true
		var batch []results.Result
		s, err := j.results(ctx, task)
		if errors.Is(err, jobs.ErrKillsWorkers) {
			batch, err = []results.Result{results.Failed(item.ID, item.Source, errKillsWorkers)}, nil
		} else if err == nil {
			batch, err = s.decode()
		}
		if err != nil {
			return nil, err
		}
		all = append(all, batch...)
	}
	return json.Marshal(all)
}

// saveModel puts the model where the workers find it. It looks whether the model
// is there only once, unless it may have been lost.
func (j *extractJob) saveModel(ctx context.Context, mayBeLost bool) error {
	if host := j.env.host; host != nil { // so that the embedded worker does not open a second copy
		_, _ = host.models.Get(j.modelKey, func() (*model.Model, error) { return j.Model, nil })
	}
	j.savingModel.Lock()
	defer j.savingModel.Unlock()
	if j.modelSaved && !mayBeLost {
		return nil
	}
	found, err := store.Has(ctx, j.env.Store, j.modelKey)
	if err == nil && !found {
		err = store.Save(ctx, j.env.Store, j.modelKey, j.File.Bundle)
	}
	j.modelSaved = err == nil
	return err
}

func (s extractedShard) decode() (batch []results.Result, err error) {
	if err := jsonv2.Unmarshal(s.results, &batch); err != nil { // in half the time of encoding/json
		return nil, fmt.Errorf("a worker's results cannot be read: %w", err)
	}
	return batch, nil
}

func (j *extractJob) collect(s extractedShard) error {
	batch, err := s.decode()
	if err != nil {
		return err
	}
	if s.resumed {
		j.Summary.Resumed += len(batch)
	}
	return j.write(batch)
}
