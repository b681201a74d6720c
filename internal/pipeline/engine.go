package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"keymill/internal/jobs"
	"keymill/internal/nlp/encoder"
	"keymill/internal/recipe"
	"keymill/internal/recipe/catalog"
	"keymill/internal/store"
	"keymill/internal/support/wording"
)

const stepKind = "step"

// engine is the recipe.Engine that runs on the workers.
type engine struct {
	*attempt
	job *jobs.Job
	// These are the user's choices that apply to every CRF of the recipe.
	maxWeights int64
	from       *recipe.Bundle
	holdout    *holdout
}

// stepTask is one run of a recipe's step.
type stepTask struct {
	Step    string
	Version int
	Params  json.RawMessage
	Shared  []string
	Encoder *encoder.Ref `json:",omitempty"`
	// Shards holds, for each shard, its key in each dataset.
	Shards [][]string
}

func newStepTask(c recipe.Call) (stepTask, error) {
	params, err := json.Marshal(c.Params)
	t := stepTask{Step: c.Step.Name, Version: c.Step.Version, Params: params, Shared: c.Shared, Encoder: c.Encoder}
	for d, dataset := range c.Over {
		if d == 0 {
			t.Shards = make([][]string, len(dataset))
		} else if len(dataset) != len(t.Shards) {
			return t, fmt.Errorf("step %s: its datasets differ in length", c.Step.Name)
		}
		for i, ref := range dataset {
			t.Shards[i] = append(t.Shards[i], ref)
		}
	}
	return t, err
}

func (e *engine) task(t stepTask) task {
	return task{kind: stepKind, output: key(e.prefix, t.Step, t), payload: t}
}

func (e *engine) Map(ctx context.Context, c recipe.Call) (recipe.Dataset, error) {
	whole, err := newStepTask(c)
	if err != nil {
		return nil, err
	}
	tasks := make([]task, len(whole.Shards))
	for i := range tasks {
		one := whole
		one.Shards = whole.Shards[i : i+1]
		tasks[i] = e.task(one)
	}
	outputs, reused, err := e.stage(ctx, e.job, c.Step.Name, tasks)
	if err != nil {
		return nil, err
	}
	if reused > 0 {
		e.job.Note("reused %s for %d of %s", c.Step.Name, reused, wording.Count(len(tasks), "shard"))
	}
	return outputs, nil
}

func (e *engine) Gather(ctx context.Context, c recipe.Call) (recipe.Ref, error) {
	whole, err := newStepTask(c)
	if err != nil {
		return "", err
	}
	outputs, _, err := e.stage(ctx, e.job, c.Step.Name, []task{e.task(whole)})
	return outputs[0], err
}

func (e *engine) Get(ctx context.Context, r recipe.Ref) ([]byte, error) {
	return store.Load(ctx, e.Store, r)
}

func (e *engine) Put(ctx context.Context, data []byte) (recipe.Ref, error) {
	return e.put(ctx, "shared", data)
}

func (e *engine) Note(message string) { e.job.Note("%s", message) }

// put saves data under a key made from its content.
func (a *attempt) put(ctx context.Context, stage string, data []byte) (string, error) {
	name := key(a.prefix, stage, data)
	return name, store.Save(ctx, a.Store, name, data)
}

func (h *Host) runStep(ctx context.Context, t stepTask) ([]byte, error) {
	step, in, err := h.prepareStep(ctx, t)
	if err != nil {
		return nil, err
	}
	var readErr error
	in.Shards = func(yield func([][]byte) bool) {
		for _, keys := range t.Shards {
			objects, err := loadAll(ctx, h.Store, keys)
			if readErr = cmp.Or(readErr, err); err != nil || !yield(objects) {
				return
			}
		}
	}
	output, err := step.Run(ctx, in)
	return output, cmp.Or(readErr, err)
}

func allSteps() []recipe.Step {
	steps := []recipe.Step{trainingPartStep(), predictFoldStep(), taughtIDsStep()}
	for _, r := range catalog.All() {
		steps = append(steps, r.Steps...)
	}
	return steps
}

// prepareStep finds a task's step, and loads all of its input but the shards.
func (h *Host) prepareStep(ctx context.Context, t stepTask) (step recipe.Step, in recipe.Input, err error) {
	steps := allSteps()
	i := slices.IndexFunc(steps, func(s recipe.Step) bool { return s.Name == t.Step && s.Version == t.Version })
	if i < 0 {
		return step, in, fmt.Errorf("this worker has no version %d of the step %q: run the same build everywhere", t.Version, t.Step)
	}
	in.Params = t.Params
	if in.Shared, err = loadAll(ctx, h.Store, t.Shared); err == nil {
		in.Encoder, err = h.encoder(ctx, t.Encoder)
	}
	return steps[i], in, err
}
