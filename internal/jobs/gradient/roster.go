package gradient

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"keymill/internal/support/retry"
)

const rollCallEvery = 500 * time.Millisecond

func rollCallSubject(prefix string) string { return prefix + ".gradient.roll" }

// member is a worker's answer to a roll call.
type member struct {
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Threads int    `json:"threads"`
	// Groups is how many groups it holds, for all jobs.
	Groups int `json:"groups"`

	heard time.Time
}

// roster knows which workers are there.
type roster struct {
	timeout time.Duration
	// changed receives when a worker has joined.
	changed chan struct{}

	mu      sync.Mutex
	members map[string]member
}

// callRoll keeps a roster up to date until ctx ends.
func callRoll(ctx context.Context, nc *nats.Conn, prefix string, timeout time.Duration) (*roster, error) {
	r := &roster{timeout: timeout, changed: make(chan struct{}, 1), members: map[string]member{}}
	inbox := nc.NewInbox()
	sub, err := nc.Subscribe(inbox, func(m *nats.Msg) {
		var here member
		if json.Unmarshal(m.Data, &here) == nil && here.Threads > 0 {
			r.hear(here)
		}
	})
	if err != nil {
		return nil, err
	}
	go func() {
		defer func() { _ = sub.Unsubscribe() }()
		for ctx.Err() == nil {
			_ = nc.PublishRequest(rollCallSubject(prefix), inbox, nil) // while NATS is down, no one is there
			retry.Sleep(ctx, rollCallEvery)
		}
	}()
	return r, nil
}

func (r *roster) hear(m member) {
	r.mu.Lock()
	defer r.mu.Unlock()
	m.heard = time.Now()
	if m.heard.Sub(r.members[m.Subject].heard) > r.timeout {
		select {
		case r.changed <- struct{}{}:
		default:
		}
	}
	r.members[m.Subject] = m
}

// forget leaves a worker out until it answers another roll call.
func (r *roster) forget(subject string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.members, subject)
}

func (r *roster) present() []member {
	r.mu.Lock()
	defer r.mu.Unlock()
	var present []member
	for subject, m := range r.members {
		if time.Since(m.heard) > r.timeout {
			delete(r.members, subject)
			continue
		}
		present = append(present, m)
	}
	return present
}
