package pipeline

import (
	"context"
	"encoding/json"
	"sync"

	"keymill/internal/jobs"
	"keymill/internal/store"
	"keymill/internal/support/parallel"
)

const (
	// maxAttempts bounds how often a job starts over for lost objects.
	maxAttempts = 4
	// tasksAtOnce bounds the tasks of one stage that wait for a worker.
	tasksAtOnce = 1024
)

// attempt is one pass of a job through its stages.
type attempt struct {
	*Env
	// prefix is where outputs go: "cache", or a job's temporary folder.
	prefix string
	// afterLoss is set once an object has been lost. Then a task counts as done only
	// if the objects beside its output exist too.
	afterLoss bool

	mu   sync.Mutex
	done map[string]func() (any, error)
}

// rebuilding runs a job's stages, and runs them again if an object was damaged
// or vanished meanwhile. All that is still there is skipped.
func (e *Env) rebuilding(job *jobs.Job, prefix string, repeatable bool, stages func(*attempt) error) error {
	for n := 1; ; n++ {
		err := stages(&attempt{Env: e, prefix: prefix, afterLoss: n > 1, done: map[string]func() (any, error){}})
		if !store.IsLost(err) || !repeatable || n == maxAttempts || job.Context().Err() != nil {
			return err
		}
		job.Note("rebuilding what was lost: %v", err)
	}
}

// once runs work the first time that a name is asked for, and gives every
// caller that result. So concurrent fits over the same columns share their work.
func once[T any](a *attempt, name string, work func() (T, error)) (T, error) {
	a.mu.Lock()
	if a.done[name] == nil {
		a.done[name] = sync.OnceValues(func() (any, error) { return work() })
	}
	wait := a.done[name]
	a.mu.Unlock()
	result, err := wait()
	return result.(T), err
}

// task is a jobs.Task whose handler may first save other objects beside its output.
type task struct {
	kind, output string
	beside       []string
	// payload is sent as it is if it is bytes, and otherwise as JSON.
	payload any
}

// do has a worker run a task, unless its output exists already.
func (a *attempt) do(ctx context.Context, job *jobs.Job, t task) (reused bool, err error) {
	job.Pin(t.beside...)
	if reused, err = a.has(ctx, t); err != nil || reused {
		job.Pin(t.output)
		return reused, err
	}
	payload, isBytes := t.payload.([]byte)
	if !isBytes {
		if payload, err = json.Marshal(t.payload); err != nil {
			return false, err
		}
	}
	return false, a.Queue.Do(ctx, job, jobs.Task{Kind: t.kind, Output: t.output, Payload: payload})
}

func (a *attempt) has(ctx context.Context, t task) (bool, error) {
	if found, err := store.Has(ctx, a.Store, t.output); !found || !a.afterLoss {
		return found, err
	}
	for _, key := range t.beside {
		if found, err := store.Has(ctx, a.Store, key); err != nil {
			return false, err
		} else if !found {
			return false, a.Store.Delete(ctx, t.output)
		}
	}
	return true, nil
}

// stage runs tasks as one stage of a job, and returns their outputs' keys and
// how many were there already.
func (a *attempt) stage(ctx context.Context, job *jobs.Job, name string, tasks []task) (outputs []string, reused int, err error) {
	done, end := job.Tasks(name, len(tasks))
	defer end()
	existed, err := parallel.Map(ctx, tasksAtOnce, tasks, func(ctx context.Context, t task) (bool, error) {
		existed, err := once(a, t.output, func() (bool, error) { return a.do(ctx, job, t) })
		if err == nil {
			done()
		}
		return existed, err
	})
	for i, t := range tasks {
		outputs = append(outputs, t.output)
		if existed[i] {
			reused++
		}
	}
	return outputs, reused, err
}
