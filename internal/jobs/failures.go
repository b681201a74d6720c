package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"

	"keymill/internal/store"
)

const (
	// MaxFailures is how many failed documents a record lists itself. The rest
	// are stored beside it, failuresPerPage in each object.
	MaxFailures     = 200
	failuresPerPage = 1000
	maxCause        = 1000
)

// Failure is a document that could not be processed.
type Failure struct {
	Document string `json:"document"`
	Cause    string `json:"cause"`
}

// failurePage is the stored form of the failures that a record has no room for.
type failurePage struct {
	Format   int       `json:"format"`
	Failures []Failure `json:"failures"`
}

func (r run) failuresKey(page int) string {
	return fmt.Sprintf("jobs/%s/%d.failures/%d.json", r.id, r.number, page)
}

// DocumentFailed counts and lists a failed document on the top job.
func (j *Job) DocumentFailed(document, cause string) {
	if len(cause) > maxCause {
		cause = strings.ToValidUTF8(cause[:maxCause], "") + "…"
	}
	j.top.Update(func(s *Status) {
		if s.Failed++; s.Failed <= MaxFailures {
			s.Failures = append(s.Failures, Failure{document, cause})
		} else if s.Failed > MaxFailures+len(j.moreFailures) { // a stage that is run again reports the same ones
			j.moreFailures = append(j.moreFailures, Failure{document, cause})
		}
	})
}

// saveFailures writes the pages that have grown since they were last written.
func (f *family) saveFailures(ctx context.Context) error {
	f.mu.Lock()
	all, saved := f.moreFailures, f.savedFailures
	f.mu.Unlock()
	for page := saved / failuresPerPage; saved < len(all); page++ {
		saved = min((page+1)*failuresPerPage, len(all))
		data, _ := json.Marshal(failurePage{recordFormat, all[page*failuresPerPage : saved]}) // plain values
		if err := f.store.Put(ctx, f.run.failuresKey(page), data); err != nil {
			return err
		}
		f.mu.Lock()
		f.savedFailures = saved
		f.mu.Unlock()
	}
	return nil
}

// Failures yields a top job's failed documents in order, after the first skip.
// It may yield fewer than Status.Failed: a running job stores them once a
// second, and the first release kept only MaxFailures.
func Failures(ctx context.Context, s store.Store, top Record, skip int) iter.Seq2[Failure, error] {
	return func(yield func(Failure, error) bool) {
		for n := max(skip, 0); n < top.Status.Failed; {
			failures, err := failuresFrom(ctx, s, top, n)
			if err != nil {
				yield(Failure{}, err)
			}
			if len(failures) == 0 {
				return
			}
			for _, f := range failures[:min(len(failures), top.Status.Failed-n)] {
				if !yield(f, nil) {
					return
				}
			}
			n += len(failures)
		}
	}
}

// failuresFrom returns failure n, counted from 0, and those that follow it in the same object.
func failuresFrom(ctx context.Context, s store.Store, top Record, n int) ([]Failure, error) {
	page := failurePage{Failures: top.Status.Failures}
	if n >= MaxFailures {
		key := top.run().failuresKey((n - MaxFailures) / failuresPerPage)
		data, err := s.Get(ctx, key)
		if errors.Is(err, store.ErrNotFound) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		page, n = failurePage{}, (n-MaxFailures)%failuresPerPage
		if err := json.Unmarshal(data, &page); err != nil {
			return nil, fmt.Errorf("%s in %s is %w: %w", key, s, store.ErrCorrupt, err)
		}
	}
	return page.Failures[min(n, len(page.Failures)):], nil
}
