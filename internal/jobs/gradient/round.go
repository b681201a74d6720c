package gradient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"keymill/internal/jobs"
	"keymill/internal/support/retry"
)

const (
	// If maxLosses workers die in one evaluation while they hold the same
	// group, its shards are taken to be the cause.
	maxLosses = 5
	// A group is late after lateFactor times what an idle worker would need to
	// load and evaluate it. That worker then tries it too.
	lateFactor = 3
)

// round is one evaluation. Slot i stands for the shards of the exchange's
// group i. Several workers may be trying a slot, and the first complete reply
// is the one that counts.
type round struct {
	*Exchange
	slots    []slot
	outcomes chan outcome
}

type slot struct {
	trying  []*attempt
	counted bool
	// lost names the workers that fell silent while they held the slot's shards, and have not come back.
	lost []string
}

// attempt is a call in flight.
type attempt struct {
	slot    int
	group   *group
	started time.Time
	cancel  context.CancelFunc
}

type outcome struct {
	*attempt
	answer
	err error
}

func newRound(x *Exchange) *round {
	return &round{Exchange: x, slots: make([]slot, len(x.groups)), outcomes: make(chan outcome)}
}

func (r *round) run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for i, g := range r.groups {
		r.try(ctx, i, g)
	}
	ticker := time.NewTicker(r.timeout / 10)
	defer ticker.Stop()
	for slices.ContainsFunc(r.slots, func(s slot) bool { return !s.counted }) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticker.C:
			r.helpStragglers(ctx)
		case o := <-r.outcomes:
			if err := r.handle(ctx, o); err != nil {
				return err
			}
		}
	}
	return nil
}

// try asks g's worker to evaluate g, or first to load it.
func (r *round) try(ctx context.Context, slot int, g *group) {
	h := header{Op: opEvaluate, Group: g.id}
	var body []byte
	if g.part == nil {
		load := loadRequest{Spec: r.Spec}
		for _, i := range g.shards {
			load.Shards = append(load.Shards, r.Shards[i].Key)
		}
		h.Op = opLoad
		body, _ = json.Marshal(load) // it holds nothing that JSON rejects
	} else {
		start := time.Now()
		body = g.part.Weights()
		r.Usage.Serial += time.Since(start)
		r.Usage.Bytes += int64(len(body))
	}
	callCtx, cancel := context.WithCancel(ctx)
	a, subject := &attempt{slot, g, time.Now(), cancel}, r.subject()
	r.slots[slot].trying = append(r.slots[slot].trying, a)
	go func() {
		defer cancel()
		answer, err := call(callCtx, r.Conn, workerSubject(r.Prefix, g.worker.Name), subject, h, body, r.timeout)
		select {
		case r.outcomes <- outcome{a, answer, err}:
		case <-ctx.Done():
		}
	}()
}

// handle acts on the end of a call.
func (r *round) handle(ctx context.Context, o outcome) error {
	s, g := &r.slots[o.slot], o.group
	if s.counted {
		return nil
	}
	s.trying = slices.DeleteFunc(s.trying, func(a *attempt) bool { return a == o.attempt })
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(o.err, errLost), errors.Is(o.err, errUnloaded):
		return r.reassign(ctx, o)
	case o.err != nil:
		return retry.Later(fmt.Errorf("worker %s: %w", g.worker.Name, o.err))
	case g.part != nil:
		return r.count(o)
	}
	part, err := r.Part(o.body)
	if err != nil {
		return retry.Later(fmt.Errorf("worker %s: %w", g.worker.Name, err))
	}
	g.part, r.estimates.loading = part, time.Since(o.started)
	r.try(ctx, o.slot, g)
	return nil
}

// count adds a reply to the total, and calls off the slot's other attempts.
func (r *round) count(o outcome) error {
	s, g := &r.slots[o.slot], o.group
	start := time.Now()
	if err := g.part.Add(o.body); err != nil {
		return retry.Later(fmt.Errorf("worker %s: %w", g.worker.Name, err))
	}
	r.Usage.Serial += time.Since(start)
	r.Usage.Bytes += int64(len(o.body))
	r.Usage.Compute += o.took
	r.estimates.observe(g.worker, g.cost, o.took)

	for _, rival := range s.trying {
		rival.cancel()
		r.drop(rival.group)
		if rival.group == r.groups[o.slot] {
			r.estimates.observe(rival.group.worker, g.cost, time.Since(rival.started))
		}
	}
	s.counted, s.trying = true, nil
	if g != r.groups[o.slot] {
		r.groups[o.slot] = g
		r.announce()
	}
	return nil
}

// reassign finds another worker for shards that theirs did not evaluate.
func (r *round) reassign(ctx context.Context, o outcome) error {
	s, g := &r.slots[o.slot], o.group
	r.drop(g)
	if errors.Is(o.err, errLost) {
		r.lostAt[g.worker.Name] = time.Now()
	}
	if !errors.Is(o.err, errAbsent) && !slices.Contains(s.lost, g.worker.Name) {
		s.lost = append(s.lost, g.worker.Name)
	}
	for _, m := range r.present() { // it was only starved of time, or cut off
		s.lost = slices.DeleteFunc(s.lost, func(name string) bool { return name == m.Name })
	}
	if len(s.lost) >= maxLosses {
		return retry.Later(fmt.Errorf("%d workers were lost while they held the same %d shards, the last being %s (%w): see whether they ran out of memory",
			len(s.lost), len(g.shards), g.worker.Name, o.err))
	}
	if len(s.trying) > 0 {
		return nil
	}
	workers, err := r.awaitWorkers(ctx)
	if err != nil {
		return err
	}
	held := map[string]int64{}
	for _, other := range r.groups {
		if other != g {
			held[other.worker.Name] += other.cost
		}
	}
	finish := func(w candidate) float64 { return float64(held[w.Name]+g.cost) / w.speed }
	best := workers[0]
	for _, w := range workers {
		if finish(w) < finish(best) {
			best = w
		}
	}
	r.groups[o.slot] = r.newGroup(best.WorkerInfo, g.shards)
	r.announce()
	r.try(ctx, o.slot, r.groups[o.slot])
	return nil
}

// helpStragglers gives each late group to an idle worker as well.
func (r *round) helpStragglers(ctx context.Context) {
	if len(r.estimates.speeds) == 0 {
		return // nothing yet says what late is
	}
	idle := r.present()
	for _, s := range r.slots {
		for _, a := range s.trying {
			idle = slices.DeleteFunc(idle, func(m jobs.WorkerInfo) bool { return m.Name == a.group.worker.Name })
		}
	}
	for i, s := range r.slots {
		if len(s.trying) != 1 {
			continue
		}
		a := s.trying[0]
		w := slices.IndexFunc(idle, func(m jobs.WorkerInfo) bool {
			return time.Since(a.started) > max(r.timeout/2, lateFactor*(r.estimates.loading+r.estimates.expect(m, a.group.cost)))
		})
		if w >= 0 {
			r.try(ctx, i, r.newGroup(idle[w], a.group.shards))
			idle = slices.Delete(idle, w, w+1)
		}
	}
}
