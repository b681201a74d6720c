package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"keymill/internal/jobs"
	"keymill/internal/store"
	"keymill/internal/support/wording"
)

// Run is a command that has been given to a cluster.
type Run struct {
	*Cluster
	plan *plan
	// owner is the UID of the Kubernetes Job.
	owner string
}

// Name returns the name of the Kubernetes Job.
func (r *Run) Name() string { return r.plan.name }

// Start runs a command as a Job. If the same command on the same inputs is running, it attaches
// to that Job instead. If collect is set, it also takes the outcome of one that finished unwatched.
func (c *Cluster) Start(ctx context.Context, command Command, collect bool) (*Run, error) {
	p, err := newPlan(ctx, command)
	if err != nil {
		return nil, err
	}
	if p.Workers == 0 && c.workers.exists() && c.workers.Spec.Replicas == 0 {
		p.Workers = 1 // or the job would wait for ever
	}
	manifest, err := c.job(p, p.podArgs())
	if err != nil {
		return nil, err
	}
	s, err := c.Connect(ctx)
	if err != nil {
		return nil, err
	}
	found, errJob := c.get(ctx, "jobs,deployments", "--selector="+jobLabel+"="+p.name)
	req, errRequest := load[request](ctx, s, requestKey(p.name))
	rep, errReport := load[report](ctx, s, reportKey(p.name))
	if err := cmp.Or(errJob, errRequest, errReport); err != nil {
		return nil, err
	}
	job, uncollected := find(found, "Job", p.name), req.Dir != ""
	r := &Run{Cluster: c, plan: p, owner: job.Metadata.UID}
	switch {
	case uncollected && rep.Done && rep.finished() && collect:
		c.tell("the Job %s has run this command already, and this is its outcome", p.name)
		r.owner, p.Earlier = rep.Owner, req.Earlier
		return r, nil
	case uncollected && !rep.Done && job.running():
		c.tell("attaching to the Job %s", p.name)
		p.Earlier = req.Earlier
		if own := find(found, "Deployment", workersOf(p.name, r.owner)); own.exists() {
			p.Workers = cmp.Or(command.Workers, own.Spec.Replicas)
		} else if p.Workers > 0 {
			shortLived := fmt.Sprintf(`--patch={"spec": {"ttlSecondsAfterFinished": %d}}`, ttlWithWorkers)
			if _, err := c.run(ctx, nil, "patch", "job", p.name, shortLived); err != nil {
				return nil, err
			}
		}
	default:
		if err := r.create(ctx, manifest, job.exists()); err != nil {
			return nil, err
		}
	}
	return r, r.startWorkers(ctx)
}

// create uploads the files and makes the Job, in place of one that has ended.
func (r *Run) create(ctx context.Context, manifest tree, replace bool) error {
	if replace {
		if err := r.remove(ctx, "job", r.Name()); err != nil {
			return err
		}
	}
	if err := r.store.Delete(ctx, reportKey(r.Name())); err != nil {
		return err
	}
	if err := save(ctx, r.store, requestKey(r.Name()), r.plan.request); err != nil {
		return err
	}
	err := upload(ctx, r.store, r.plan.files(), func(n int) { r.tell("uploading %s", wording.Count(n, "file")) })
	if err != nil {
		return err
	}
	if r.owner, err = r.send(ctx, "create", manifest); err == nil {
		r.tell("started the Job %s in the namespace %s", r.Name(), r.namespace)
	}
	return err
}

// startWorkers makes the Job's own workers, or changes their number.
func (r *Run) startWorkers(ctx context.Context) error {
	if r.plan.Workers == 0 {
		return nil
	}
	workers, err := r.ownWorkers(r.plan, r.owner)
	if err == nil {
		_, err = r.send(ctx, "apply", workers)
	}
	return err
}

// send gives an object to kubectl's create or apply, and returns its UID.
func (r *Run) send(ctx context.Context, verb string, manifest tree) (string, error) {
	data, err := json.Marshal(manifest)
	if err != nil {
		return "", err
	}
	uid, err := r.run(ctx, data, verb, "--filename=-", "--validate=false", "--output=jsonpath={.metadata.uid}")
	return string(uid), err
}

// IsJobName reports whether id names a Kubernetes Job, and is not the ID of keymill's record of a job.
func IsJobName(id string) bool { return strings.HasPrefix(id, namePrefix) }

// errNotBegun is the error for a Kubernetes Job whose command has made no record.
var errNotBegun = errors.New("has not begun its work")

// JobID returns the ID of the record that a Kubernetes Job's latest pod made.
// What is not the name of such a Job is an ID already.
func JobID(ctx context.Context, s store.Store, name string) (string, error) {
	if !IsJobName(name) {
		return name, nil
	}
	rep, err := load[report](ctx, s, reportKey(name))
	if err == nil && rep.Job == "" {
		err = fmt.Errorf("the Job %s %w, or there is none: 'kubectl get jobs,pods' shows what the cluster has", name, errNotBegun)
	}
	return rep.Job, err
}

// Cancel stops a Kubernetes Job, at whatever point it is, and its own workers with it.
func (c *Cluster) Cancel(ctx context.Context, name string) error {
	s, err := c.Connect(ctx)
	if err != nil {
		return err
	}
	found, err := c.get(ctx, "job/"+name)
	if err != nil {
		return err
	} else if !find(found, "Job", name).running() {
		return fmt.Errorf("no Job named %s is running in the namespace %s", name, c.namespace)
	}
	id, err := JobID(ctx, s, name)
	if err == nil {
		var top jobs.Record
		if top, err = jobs.Cancel(ctx, s, id); top.State == jobs.Failed {
			err = nil // that pod has failed, and the next is still to be stopped
		}
	}
	if err != nil && !errors.Is(err, errNotBegun) && !errors.Is(err, jobs.ErrNoJob) {
		return err
	}
	return c.abandon(ctx, name)
}

// abandon deletes a Job, and leaves its uploads to gc.
func (c *Cluster) abandon(ctx context.Context, name string) error {
	if err := c.remove(ctx, "job", name); err != nil {
		return err
	}
	return c.store.Delete(ctx, requestKey(name))
}
