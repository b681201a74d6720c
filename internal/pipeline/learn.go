package pipeline

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"

	"keymill/internal/crf"
	"keymill/internal/crf/fit"
	"keymill/internal/crf/index"
	"keymill/internal/jobs"
	"keymill/internal/jobs/gradient"
	"keymill/internal/jobs/telemetry"
	"keymill/internal/store"
	"keymill/internal/support/parallel"
	"keymill/internal/support/wording"
)

const (
	learnShardBytes = 1 << 20
	// Training takes up to memoryPerByte times a column file's size. A file
	// that leaves room for that never goes through the store.
	memoryPerByte = 40
	// Up to localIndexBytes of columns for each of its threads, the coordinator builds
	// the index sooner than any number of workers could through the store.
	localIndexBytes = 4 << 20
)

// ErrItemFile says that a column file was expected, and the file holds CRFsuite's items.
var ErrItemFile = errors.New("this looks like one of CRFsuite's item files, whose lines start with the label, and not like a column file")

// Learning is a request to train one CRF on a user's own file.
type Learning struct {
	// File is a column file or, if the Learner is one for items, an item file. Name is
	// what errors call it.
	Name string
	File io.Reader
	// Template and MinCount are for a column file.
	Template *crf.Template
	MinCount int
	Learner
	From *crf.Model
	// Holdout, if not nil, is a file of the same kind that is scored as training goes.
	Holdout     []byte
	HoldoutName string
	// StopOnHoldout makes Wapiti's stopping rule watch the errors on Holdout.
	StopOnHoldout bool
	// Log takes the lines that crf_learn would print. Started is called before the first.
	Log     io.Writer
	Started func(sequences, weights int)
	// Checkpoints keeps the checkpoint. If it is nil, the store does.
	Checkpoints Checkpoints
}

// NeedsStore reports whether Learn needs an Env with a store: for the checkpoint, or
// for a column file that is too large for memory. It reads a pipe until it knows.
func (l *Learning) NeedsStore(ctx context.Context) (bool, error) {
	if l.Checkpoints == nil || l.ForItems() {
		return l.Checkpoints == nil, nil
	}
	room := telemetry.UsableMemory() / memoryPerByte
	if file, ok := l.File.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return info.Size() >= room, nil
		}
	}
	head, err := io.ReadAll(io.LimitReader(cancellableReader{ctx, l.File}, room))
	if int64(len(head)) < room { // a terminal must not be read again after its end
		l.File = bytes.NewReader(head)
		return false, err
	}
	l.File = io.MultiReader(bytes.NewReader(head), l.File)
	return true, err
}

// learning is a Learning in progress.
type learning struct {
	Learning
	// digest takes in the file as it is read.
	digest hash.Hash
	env    *Env
	job    *jobs.Job
}

// Learn trains the CRF. What it puts in the store is deleted when its job ends, except
// for the checkpoint of a training that did not finish.
func (e *Env) Learn(job *jobs.Job, request Learning) (*crf.Model, error) {
	ctx, l := job.Context(), &learning{request, sha256.New(), e, job}
	file := bufio.NewReaderSize(io.TeeReader(cancellableReader{ctx, l.File}, l.digest), 64<<10)
	if l.ForItems() {
		return l.learnItems(ctx, file)
	}
	if start, _ := file.Peek(file.Size()); crf.LooksLikeItems(start) && !l.Template.IsWapiti() { // the next read repeats any error
		return nil, fmt.Errorf("%s: %w", l.Name, ErrItemFile)
	}
	return l.learnColumns(ctx, file)
}

type cancellableReader struct {
	ctx context.Context
	io.Reader
}

func (r cancellableReader) Read(p []byte) (int, error) {
	if err := context.Cause(r.ctx); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

func (l *learning) learnItems(ctx context.Context, file io.Reader) (*crf.Model, error) {
	if err := l.checkItemHoldout(); err != nil {
		return nil, err
	}
	dataset := index.NewDataset()
	defer dataset.Close()
	if err := dataset.AddFile(l.Name, file); err != nil {
		return nil, err
	}
	x, err := dataset.Index(l.Items.Selection, l.Online())
	if err != nil {
		return nil, err
	}
	return l.trainOnIndex(ctx, x, fit.ItemData(x), -1)
}

func (l *learning) learnColumns(ctx context.Context, file io.Reader) (*crf.Model, error) {
	label, held, keys, err := l.split(file)
	if err != nil {
		return nil, err
	}
	if err := l.checkColumnHoldout(label + 1); err != nil {
		return nil, err
	}
	if keys == nil {
		x, data, err := fit.Prepare(ctx, held, index.Spec{Template: l.Template, Features: label, Labels: []int{label}, Unshared: l.Online(), Literal: true}, l.options())
		if err != nil {
			return nil, err
		}
		return l.trainOnIndex(ctx, x, data, label)
	}
	spec := indexSpec{Template: []byte(l.Template.String()), Features: label, Labels: []int{label}, Unshared: l.Online(), Literal: true, Wapiti: l.Template.IsWapiti()}
	r := fitRequest{indexRequest{Columns: keys, Spec: spec, MinCount: max(l.MinCount, 1)}, 0, l.Learner}
	return l.throughStore(func(ctx context.Context, a *attempt) (*crf.Model, error) {
		return a.fit(ctx, l.job, r, l.From, l.watcher(label))
	})
}

// split cuts a column file into shards. It holds them in memory, or if they do not fit
// there or the workers would index them sooner, it returns their keys in the store.
func (l *learning) split(file io.Reader) (label int, held [][]byte, keys []string, err error) {
	moveToStore := func() error {
		a := attempt{Env: l.env, prefix: l.job.Temp()}
		for ; len(held) > 0; held = held[1:] {
			key, err := a.put(l.job.Context(), "columns", held[0])
			if err != nil {
				return err
			}
			keys, held[0] = append(keys, key), nil
		}
		return nil
	}
	size := int64(0)
	label, err = crf.Split(l.Name, file, l.Template, learnShardBytes, func(shard []byte) error {
		held, size = append(held, shard), size+int64(len(shard))
		if size < l.env.memory/memoryPerByte || l.env.Store == nil {
			return nil
		}
		return moveToStore()
	})
	if err == nil && l.env.Store != nil && size >= localIndexBytes*int64(l.env.Threads) && l.workersHaveMoreThreads() {
		err = moveToStore()
	}
	return label, held, keys, err
}

// workersHaveMoreThreads is also true if there is no worker yet, since they may be starting.
func (l *learning) workersHaveMoreThreads() bool {
	threads := l.env.Queue.Threads()
	return threads == 0 || threads > l.env.Threads
}

// trainOnIndex trains on an index that this process built. label is the holdout's label column.
func (l *learning) trainOnIndex(ctx context.Context, x *index.Index, data fit.Data, label int) (*crf.Model, error) {
	if l.env.Store == nil {
		return l.watcher(label).train(ctx, x, 0, data, l.options())
	}
	return l.throughStore(func(ctx context.Context, a *attempt) (*crf.Model, error) {
		if l.Online() {
			return l.watcher(label).train(ctx, x, 0, data, l.options())
		}
		shards := make([]gradient.Shard, data.Shards)
		err := parallel.Try(l.env.Threads+1, len(shards), func(i int) error { // one more, to compute while another waits
			compiled, err := data.Load(i)
			if err == nil {
				shards[i] = gradient.Shard{Key: key(a.prefix, "compiled", compiled), Cost: int64(len(compiled))}
				err = a.Store.Put(ctx, shards[i].Key, store.WrapQuickly(compiled))
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		data.Open = a.storedShards(ctx, l.job, shards, 0).Open // the head start still reads this process's own shards
		return l.watcher(label).train(ctx, x, 0, data, l.options())
	})
}

func (l *learning) throughStore(train func(context.Context, *attempt) (*crf.Model, error)) (model *crf.Model, err error) {
	err = l.env.rebuilding(l.job, l.job.Temp(), true, func(a *attempt) (err error) {
		model, err = train(l.job.Context(), a)
		return err
	})
	if err != nil || l.Checkpoints != nil {
		return model, err
	}
	return model, l.env.Store.Delete(l.job.Context(), l.checkpointKey())
}

func (l *learning) options() fit.Options {
	return fit.Options{Settings: l.Learner, MinCount: l.MinCount, Threads: l.env.Threads, MaxMemory: l.env.memory, From: l.From}
}

// checkpointKey is made from all that determines the model. The whole file must have been read.
func (l *learning) checkpointKey() string {
	start := sha256.New()
	if l.From != nil {
		l.From.Digest(start)
	}
	if l.Template != nil {
		fmt.Fprint(start, l.Template.IsWapiti(), l.Template)
	}
	if l.StopOnHoldout {
		start.Write(l.Holdout)
	}
	return key("cache", "checkpoint", fit.Version, l.digest.Sum(nil), l.MinCount, fmt.Sprint(l.Learner), start.Sum(nil))
}

func (l *learning) watcher(label int) *watcher {
	w := &watcher{job: l.job, log: l.Log, started: l.Started, checkpoint: &checkpointer{store: l.Checkpoints, key: l.checkpointKey(), every: l.env.CheckpointEvery}}
	if l.Checkpoints == nil {
		w.checkpoint.store = l.env.Store
	}
	if l.Holdout != nil {
		w.stopOnScore = l.StopOnHoldout
		w.score = func(m *crf.Model) (score crf.Score, err error) {
			err = score.AddFile(m, l.HoldoutName, bytes.NewReader(l.Holdout), label)
			return score, err
		}
	}
	return w
}

// checkHoldout reads the holdout before training, to find what would end the training
// later or make its scores wrong. next reads one sequence.
func (l *learning) checkHoldout(next func() error) error {
	for n := 0; l.Holdout != nil; n++ {
		switch err := next(); {
		case errors.Is(err, io.EOF) && n == 0:
			return fmt.Errorf("%s has no rows to hold out", l.HoldoutName)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
	return nil
}

func (l *learning) checkColumnHoldout(columns int) error {
	r := l.Template.NewReader(l.HoldoutName, bytes.NewReader(l.Holdout), true)
	return l.checkHoldout(func() error {
		sequence, err := r.Read()
		if err == nil && len(sequence.Columns) != columns {
			return fmt.Errorf("%s:%d: the row has %s, but those of %s have %d, with the label", l.HoldoutName, sequence.Line, wording.Count(len(sequence.Columns), "column"), l.Name, columns)
		}
		return err
	})
}

func (l *learning) checkItemHoldout() error {
	r := crf.NewItemReader(l.HoldoutName, bytes.NewReader(l.Holdout), func(string) uint32 { return crf.Unknown })
	return l.checkHoldout(func() error {
		_, err := r.Read()
		return err
	})
}
