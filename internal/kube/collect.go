package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"keymill/internal/store"
)

// errChanged is the error for a local output that fetching would overwrite.
var errChanged = errors.New("changed on this machine while the job ran, so nothing was fetched: run the command again, which reuses the work")

// collect fetches a run's outcome. Until that has succeeded, the same command tries again.
func (r *Run) collect(ctx context.Context, rep report, stdout io.Writer) error {
	if rep.finished() {
		err := r.plan.fetch(ctx, r.store, rep.Outputs)
		if err == nil {
			err = rep.Stdout.copyTo(ctx, r.store, stdout)
		}
		if errors.Is(err, errChanged) || store.IsLost(err) {
			return errors.Join(err, r.release(ctx))
		} else if err != nil {
			return err
		}
	}
	if err := r.release(ctx); err != nil || rep.Status == 0 {
		return err
	}
	return Failure{rep.Status, rep.Error}
}

// release deletes the request. Then the same command starts a new Job, and gc removes this one's files.
func (r *Run) release(ctx context.Context) error {
	if r.plan.Workers > 0 {
		_ = r.remove(ctx, "deployment", workersOf(r.Name(), r.owner)) // or they go with the Job, a little later
	}
	return r.store.Delete(ctx, requestKey(r.Name()))
}

// fetch repeats on the local outputs the changes that the job made to the pod's copy of them.
func (p *plan) fetch(ctx context.Context, s store.Store, after files) error {
	now, err := scan(ctx, p.localOutputs, nil)
	if err != nil {
		return err
	}
	contents, manifests := map[string]file{}, map[string]file{}
	var gone []string
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(after)), maps.Keys(p.Earlier)) {
		if same(p.Earlier, after, name) || same(now, after, name) {
			continue
		}
		local, ours := p.localName(name)
		f, exists := after[name]
		switch {
		case !ours:
			return fmt.Errorf("the job's report names %s, which is not among the command's outputs", name)
		case !same(now, p.Earlier, name):
			return fmt.Errorf("%s %w", local, errChanged)
		case !exists:
			gone = append(gone, local)
		case path.Base(name) == "manifest.json": // it tells readers that a result folder is complete
			manifests[local] = f
		default:
			contents[local] = f
		}
	}
	for _, batch := range []map[string]file{contents, manifests} {
		if err := download(ctx, s, batch); err != nil {
			return err
		}
	}
	for _, name := range gone {
		if err := os.Remove(name); err != nil {
			return err
		}
	}
	return nil
}

// localName returns this machine's name for a path in the pod, if that lies in an output.
func (p *plan) localName(name string) (string, bool) {
	for i, output := range p.Outputs {
		if name == output {
			return p.localOutputs[i], true
		}
		// No hidden file is ever sent, so scan would not see one that was about to be overwritten.
		below, within := strings.CutPrefix(name, output+"/")
		if within && filepath.IsLocal(below) && !slices.ContainsFunc(strings.Split(below, "/"), isHidden) {
			return filepath.Join(p.localOutputs[i], below), true
		}
	}
	return "", false
}
