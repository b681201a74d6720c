package page

import (
	"cmp"
	"slices"
	"strings"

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
	Store string
}

func (Jobs) templateName() string { return "jobs.html" }
func (Job) templateName() string  { return "job.html" }

// Part is a descendant of a job, or a job that has a curve of its own.
type Part struct {
	jobs.Record
	// Title names the part after the parts that hold it, as in "fold mine 2/5: fit spans".
	Title string
	Chart *Chart
}

// Parts returns what is drawn as a card.
func (j Job) Parts() (parts []Part) {
	var titles []string // from the top job down
	for depth, r := range j.All() {
		titles = append(titles[:depth], progress.Title(r))
		if chart := newChart(r.Status.Curve); depth > 0 || chart != nil {
			parts = append(parts, Part{r, strings.Join(titles[min(depth, 1):], ": "), chart})
		}
	}
	return parts
}

// Worker is one worker's share of a job and its descendants.
type Worker struct {
	Name  string
	Tasks int
	// Gone says how the worker went, if it has.
	Gone string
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
			workers[i].Gone = cmp.Or(workers[i].Gone, string(w.Gone))
			if w.Shards > 0 {
				workers[i].Shards = append(workers[i].Shards, Share{cmp.Or(r.Name, progress.Title(r)), w.Shards})
			}
		}
	}
	return workers
}

// Failures is one page of a job's failed documents.
type Failures struct {
	Job    jobs.Record
	Listed []jobs.Failure
	// Skipped counts those on earlier pages, which hold PerPage each.
	Skipped, PerPage int
}

func (Failures) templateName() string { return "failures.html" }

// First and Last number the page's failures, from 1.
func (f Failures) First() int { return f.Skipped + 1 }
func (f Failures) Last() int  { return f.Skipped + len(f.Listed) }

// Previous is how many failures the page before this one skips.
func (f Failures) Previous() int { return max(0, f.Skipped-f.PerPage) }

// Notes gathers what the job and its descendants have told the user.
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
