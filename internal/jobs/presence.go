package jobs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
)

// These subjects and the fields of presence are the same in every version, so
// that a worker that does not fit can be named.
const (
	presenceSubject = "keymill.workers"
	rollCallSubject = "keymill.rollcall"
)

// WorkerInfo describes a worker that is ready for this store's tasks.
type WorkerInfo struct {
	Name    string `json:"name"`
	Threads int    `json:"threads"`
	// Problem is why the worker cannot get tasks from NATS just now, if it cannot.
	Problem string `json:"problem,omitempty"`
}

// presence is what a worker announces at each tick, and when the roll is called.
type presence struct {
	WorkerInfo
	pool
	Store   string `json:"store"`
	Leaving bool   `json:"leaving,omitempty"`

	silent int // ticks since the coordinator heard it
}

// mismatch says why this process and another cannot work together, or is empty.
func (c *Conn) mismatch(other presence) string {
	switch {
	case other.Version != c.pool.Version:
		return fmt.Sprintf("it is version %s, not %s", other.Version, c.pool.Version)
	case other.StoreID != c.pool.StoreID:
		return fmt.Sprintf("it uses the store %s (%s), not %s (%s)", other.Store, other.StoreID, c.store, c.pool.StoreID)
	}
	return ""
}

func (c *Conn) presence(w WorkerInfo) presence {
	return presence{WorkerInfo: w, pool: c.pool, Store: c.store.String()}
}

// publish sends a message that is repeated, or made up for, if it is lost.
func (c *Conn) publish(subject string, message any) {
	if data, err := json.Marshal(message); err == nil {
		_ = c.nc.Publish(subject, data)
	}
}

// roster is what a coordinator knows of the workers.
type roster struct {
	// present has the workers that it has heard from lately, and gone the others.
	present map[string]*presence
	gone    map[string]Departure
}

// hear records an announcement, and reports whether a worker has joined or left.
func (r roster) hear(p presence) bool {
	_, known := r.present[p.Name]
	if p.Leaving {
		delete(r.present, p.Name)
		r.gone[p.Name] = Left
		return known
	}
	r.present[p.Name] = &p
	delete(r.gone, p.Name)
	return !known
}

// age counts a tick, and gives up on the workers that have been silent too long.
func (r roster) age() {
	for name, p := range r.present {
		if p.silent++; p.silent >= lostTicks {
			delete(r.present, name)
			r.gone[name] = Lost
		}
	}
}

// split returns, by name, the workers that fit, and a sentence for each of the rest.
func (r roster) split(c *Conn) (fit []WorkerInfo, refused []string) {
	for _, p := range r.present {
		if why := c.mismatch(*p); why != "" {
			refused = append(refused, fmt.Sprintf("refused worker %s: %s", p.Name, why))
		} else {
			fit = append(fit, p.WorkerInfo)
		}
	}
	slices.SortFunc(fit, func(a, b WorkerInfo) int { return cmp.Compare(a.Name, b.Name) })
	slices.Sort(refused)
	return fit, refused
}
