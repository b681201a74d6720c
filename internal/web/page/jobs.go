package page

import (
	"cmp"
	"slices"

	"keymill/internal/jobs"
	"keymill/internal/jobs/progress"
)

// Jobs lists the top jobs of a store. More is set if there may be older ones.
type Jobs struct {
	Records []jobs.Record
	Store   string
	More    bool
}

// Job shows a top job with all its descendants.
type Job struct {
	jobs.Record
	// Cancelling is set once the user has asked, and the job may not have noticed.
	Cancelling bool
}

func (Jobs) templateName() string { return "jobs.html" }
func (Job) templateName() string  { return "job.html" }

// Part is a descendant of a job, or a job that has a curve of its own.
type Part struct {
	jobs.Record
	Chart *Chart
}

// Parts returns what is drawn as a card.
func (j Job) Parts() (parts []Part) {
	for depth, r := range j.All() {
		if chart := newChart(r.Status.Curve); depth > 0 || chart != nil {
			parts = append(parts, Part{r, chart})
		}
	}
	return parts
}

// Worker is one worker's share of the whole family.
type Worker struct {
	Name  string
	Tasks int
	// Shards says how many it holds for each job.
	Shards []Share
}

// Share is the number of shards that a worker holds for one job.
type Share struct {
	Job    string
	Shards int
}

// Workers returns the workers by name.
func (j Job) Workers() (workers []Worker) {
	for _, r := range j.All() {
		for _, w := range r.Status.Workers {
			i, found := slices.BinarySearchFunc(workers, w.Name, func(w Worker, name string) int { return cmp.Compare(w.Name, name) })
			if !found {
				workers = slices.Insert(workers, i, Worker{Name: w.Name})
			}
			workers[i].Tasks += w.Tasks
			if w.Shards > 0 {
				workers[i].Shards = append(workers[i].Shards, Share{cmp.Or(r.Name, progress.Title(r)), w.Shards})
			}
		}
	}
	return workers
}

// Failures are a family's failed documents. The records list only the first of them.
type Failures struct {
	Listed []jobs.Failure
	Total  int
}

// Failures gathers the failed documents.
func (j Job) Failures() (f Failures) {
	for _, r := range j.All() {
		f.Listed, f.Total = append(f.Listed, r.Status.Failures...), f.Total+r.Status.Failed
	}
	return f
}

// Notes gathers what the family has told the user.
func (j Job) Notes() (notes []string) {
	for depth, r := range j.All() {
		for _, note := range r.Status.Notes {
			if depth > 0 {
				note = progress.Title(r) + ": " + note
			}
			notes = append(notes, note)
		}
	}
	return notes
}
