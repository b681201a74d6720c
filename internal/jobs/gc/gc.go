// Package gc removes from a store the rebuildable objects that no running job
// needs. It never touches models, job records or results.
package gc

import (
	"context"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"keymill/internal/jobs"
	"keymill/internal/store"
)

const (
	// clockSkew is how far a coordinator's clock may be ahead of the store's.
	clockSkew = time.Minute
	// partialAge is how long a partial file may be in the making.
	partialAge = 10 * time.Minute
	// refreshEvery is how often a sweep looks again at what jobs need.
	refreshEvery = 2 * time.Second
)

// ours matches only keys that keymill makes. Someone who gives their home
// folder as the store keeps what else they have in cache and tmp.
var ours = regexp.MustCompile(`^(cache/(.*/)?[0-9a-f]{64}([./-].*)?|tmp/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/.*|` +
	store.PartialPrefix + `[A-Z2-7]{26})$`)

// Tally counts objects.
type Tally struct {
	Objects int   `json:"objects"`
	Bytes   int64 `json:"bytes"`
}

// Add counts one object.
func (t *Tally) Add(info store.Info) {
	t.Objects++
	t.Bytes += info.Size
}

// Report says what a sweep removed, and what it kept for running jobs.
type Report struct {
	Removed Tally `json:"removed"`
	Kept    Tally `json:"kept"`
}

// Sweep removes what is not needed, or in a dry run only counts it. If a job
// turns out to need an object that has just been removed, it makes it again.
func Sweep(ctx context.Context, s store.Store, dryRun bool) (Report, error) {
	var report Report
	deletes, ctx := errgroup.WithContext(ctx)
	deletes.SetLimit(8)
	need := needs{since: time.Now()}
	visit := func() error {
		for _, prefix := range []string{"cache/", "tmp/"} {
			for info, err := range s.List(ctx, prefix) {
				if err == nil {
					err = need.refresh(ctx, s)
				}
				switch {
				case err != nil:
					return err
				case !ours.MatchString(info.Key):
				case need.covers(info):
					report.Kept.Add(info)
				default:
					report.Removed.Add(info)
					if !dryRun {
						deletes.Go(func() error { return s.Delete(ctx, info.Key) })
					}
				}
			}
		}
		return nil
	}
	deletes.Go(visit)
	err := deletes.Wait()
	return report, err
}

// needs is what the jobs that ran during a sweep may use.
type needs struct {
	// since is when the sweep or the oldest of those jobs began.
	since     time.Time
	running   map[string]bool
	pinned    map[string]bool
	refreshed time.Time
}

func (n *needs) refresh(ctx context.Context, s store.Store) error {
	if time.Since(n.refreshed) < refreshEvery {
		return nil
	}
	records, err := jobs.List(ctx, s, 0)
	if err != nil {
		return err
	}
	n.running, n.pinned = map[string]bool{}, map[string]bool{}
	for _, r := range records {
		if r.State != jobs.Running {
			continue
		}
		n.running[r.ID] = true
		if began := r.Started.Add(-clockSkew); began.Before(n.since) {
			n.since = began
		}
		pins, err := jobs.Pinned(ctx, s, r)
		if err != nil {
			return err
		}
		for _, key := range pins {
			n.pinned[key] = true
		}
	}
	n.refreshed = time.Now()
	return nil
}

func (n *needs) covers(info store.Info) bool {
	if strings.HasPrefix(info.Key, store.PartialPrefix) {
		return time.Since(info.Modified) < partialAge
	}
	job, _, _ := strings.Cut(strings.TrimPrefix(info.Key, "tmp/"), "/")
	return n.running[job] || n.pinned[info.Key] || info.Modified.After(n.since)
}
