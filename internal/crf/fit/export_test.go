package fit

import (
	"context"

	"keymill/internal/crf"
	"keymill/internal/crf/index"
)

// Run is Options and the columns to train on: the first Features are the input, and Label is the output.
type Run struct {
	Settings
	Features, Label   int
	MinCount, Threads int
	MaxMemory         int64
	From              *crf.Model
	Start             func(*Trainer) error
	Progress          func(*Trainer, Iteration) error
}

func (r Run) Options() Options {
	return Options{Settings: r.Settings, MinCount: r.MinCount, Threads: r.Threads, MaxMemory: r.MaxMemory, From: r.From, Start: r.Start, Progress: r.Progress}
}

// Local trains a model on column files.
func Local(ctx context.Context, files [][]byte, template *crf.Template, r Run) (*crf.Model, error) {
	x, data, err := Prepare(ctx, files, index.Spec{Template: template, Features: r.Features, Labels: []int{r.Label}, Unshared: r.Online()}, r.Options())
	if err != nil {
		return nil, err
	}
	return Train(ctx, x, 0, data, r.Options())
}
