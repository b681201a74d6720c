package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"time"

	"keymill/internal/jobs/gc"
	"keymill/internal/store"
	"keymill/internal/support/parallel"
)

const (
	// runsPrefix holds a request and a report below the name of each Kubernetes Job.
	runsPrefix = "kube/runs/"
	// recordFormat is the version of both.
	recordFormat = 1
	// keepUncollected is how long gc leaves an outcome that no laptop has come back for.
	keepUncollected = 30 * 24 * time.Hour
)

// request is what the laptop gives the pod besides the command line. It is deleted
// when the laptop has collected the outcome.
type request struct {
	// Version is the laptop's keymill.
	Version string `json:"version"`
	// Dir is the working folder. Folders are to exist, even if they are empty.
	Dir     string   `json:"dir"`
	Folders []string `json:"folders"`
	Inputs  files    `json:"inputs"`
	// Outputs are the paths to send back, and Earlier what was there at the start.
	Outputs    []string `json:"outputs"`
	Earlier    files    `json:"earlier"`
	Transcript bool     `json:"transcript"`
}

// report is what a pod has to say so far. Each pod of a Job starts it anew.
type report struct {
	// Owner is the UID of the Kubernetes Job, and Pod the name of its pod.
	Owner string `json:"owner"`
	Pod   string `json:"pod"`
	// Job is the ID of keymill's own record, once the command has made one.
	Job   string `json:"job"`
	Lines []line `json:"lines"`
	// Done is set when no other pod will follow, and all that the report names is stored.
	Done bool `json:"done"`
	// PodStatus is the pod's exit status, and Status the one that it would be on a laptop.
	PodStatus int    `json:"pod_status"`
	Status    int    `json:"status"`
	Error     string `json:"error"`
	Outputs   files  `json:"outputs"`
	Stdout    file   `json:"stdout"`
}

// line is a line of standard error or, in a transcript, of standard output.
type line struct {
	Text   string `json:"text"`
	Stdout bool   `json:"stdout,omitempty"`
}

// statusFailures is the exit status of a command that finished, with too many failed documents.
const statusFailures = 3

// finished reports whether the command came to its end, and so has outputs.
func (r report) finished() bool { return r.Status == 0 || r.Status == statusFailures }

func requestKey(name string) string { return runsPrefix + name + "/request.json" }
func reportKey(name string) string  { return runsPrefix + name + "/report.json" }

type versioned[T any] struct {
	Format int `json:"format"`
	Record T   `json:"record"`
}

func save[T any](ctx context.Context, s store.Store, key string, record T) error {
	data, err := json.Marshal(versioned[T]{recordFormat, record})
	if err != nil {
		return err
	}
	return s.Put(ctx, key, data)
}

// load returns the zero value for a record that is not there.
func load[T any](ctx context.Context, s store.Store, key string) (T, error) {
	var stored versioned[T]
	data, err := s.Get(ctx, key)
	if errors.Is(err, store.ErrNotFound) {
		return stored.Record, nil
	} else if err != nil {
		return stored.Record, err
	}
	if err = json.Unmarshal(data, &stored); stored.Format > recordFormat {
		err = errors.New("a newer keymill wrote it: use the same version on this machine and in the cluster")
	}
	if err != nil {
		err = fmt.Errorf("%s in %s: %w", key, s, err)
	}
	return stored.Record, err
}

func (r request) files() []file {
	return slices.AppendSeq(slices.Collect(maps.Values(r.Inputs)), maps.Values(r.Earlier))
}

func (r report) files() []file { return append(slices.Collect(maps.Values(r.Outputs)), r.Stdout) }

// Sweep removes the uploads and outcomes of Kubernetes Jobs that have been collected, or
// in a dry run only counts them. It adds them to a report.
func Sweep(ctx context.Context, s store.Store, dryRun bool, to *gc.Report) error {
	// A record is saved before its chunks, and chunks are listed first. So a listed chunk's record is seen too.
	var all []store.Info
	pending := map[string]bool{}
	for info, err := range s.List(ctx, "kube/") {
		if err != nil {
			return err
		}
		all = append(all, info)
		if name := path.Base(path.Dir(info.Key)); info.Key == requestKey(name) && time.Since(info.Modified) < keepUncollected {
			pending[name] = true
		}
	}
	needed := map[string]bool{}
	for name := range pending {
		req, errRequest := load[request](ctx, s, requestKey(name))
		rep, errReport := load[report](ctx, s, reportKey(name))
		if err := errors.Join(errRequest, errReport); err != nil {
			return err
		}
		needed[requestKey(name)], needed[reportKey(name)] = true, true
		for _, f := range append(req.files(), rep.files()...) {
			for _, chunk := range f.Chunks {
				needed[chunksPrefix+chunk] = true
			}
		}
	}
	var unneeded []string
	for _, info := range all {
		if needed[info.Key] {
			to.Kept.Add(info)
		} else if ours.MatchString(info.Key) {
			to.Removed.Add(info)
			unneeded = append(unneeded, info.Key)
		}
	}
	if dryRun {
		return nil
	}
	return parallel.Try(transfers, len(unneeded), func(i int) error { return s.Delete(ctx, unneeded[i]) })
}

// ours matches only keys that keymill makes: a store may be a folder with other things in it.
var ours = regexp.MustCompile(`^(` + chunksPrefix + `[0-9a-f]{64}|` + runsPrefix + `keymill-[^/]+/(request|report)\.json)$`)
