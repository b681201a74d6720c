package jobs

import (
	"cmp"
	"fmt"
	"slices"
)

// maxRefusals is how many unfit workers a job names.
const maxRefusals = 5

// NeedWorkers says that a job depends on workers until done is called. Meanwhile
// its status says what it waits for, if anything. Do calls this by itself.
func (q *Queue) NeedWorkers(job *Job) (done func()) {
	add := func(n int) {
		q.mu.Lock()
		defer q.mu.Unlock()
		if q.needs[job] += n; q.needs[job] == max(n, 0) { // the first has begun, or the last has ended
			q.updateJobs()
		}
	}
	add(1)
	return func() { add(-1) }
}

// updateJobs puts in each job's status what it waits for, which workers
// have gone, and which are refused. The caller holds the mutex.
func (q *Queue) updateJobs() {
	obstacle, refusals := q.obstacle(), q.refusals()
	for job, needs := range q.needs {
		for _, refusal := range refusals {
			job.top.Note("%s", refusal)
		}
		job.Update(func(s *Status) {
			if s.Waiting = ""; needs > 0 {
				s.Waiting = obstacle
			}
			for i, w := range s.Workers {
				if p := q.workers[w.Name]; p != nil {
					s.Workers[i].Gone = p.departure()
				}
			}
		})
	}
}

// obstacle says why work cannot reach any worker, or returns "" if it can.
func (q *Queue) obstacle() string {
	switch workers, queueProblem := q.usable(), q.conn.queueProblem.String(); {
	case q.conn.Embedded():
	case q.natsIsSilent:
		return "waiting for NATS at " + q.conn.address
	case len(workers) == 0:
		return "waiting for a worker on " + q.conn.address
	case q.out.inside == 0: // gradients need no queue
	case queueProblem != "":
		return "waiting for NATS to take tasks: " + queueProblem
	case !slices.ContainsFunc(workers, func(w WorkerInfo) bool { return w.Problem == "" }):
		first := slices.MinFunc(workers, func(a, b WorkerInfo) int { return cmp.Compare(a.Name, b.Name) })
		return fmt.Sprintf("waiting for a worker that can take tasks; %s cannot: %s", first.Name, first.Problem)
	}
	return ""
}

// refusals returns a sentence for each of the first few workers that do not fit.
func (q *Queue) refusals() (refusals []string) {
	for name, p := range q.workers {
		if why := q.conn.mismatch(*p); why != "" && p.departure() == "" {
			refusals = append(refusals, fmt.Sprintf("refused worker %s: %s", name, why))
		}
	}
	slices.Sort(refusals)
	return refusals[:min(len(refusals), maxRefusals)]
}
