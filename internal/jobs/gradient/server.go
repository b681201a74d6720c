package gradient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"keymill/internal/store"
	"keymill/internal/support/parallel"
	"keymill/internal/support/retry"
)

// Group is a set of shards that a worker holds ready. Its methods are called
// one at a time.
type Group interface {
	// Rows tells the coordinator which part of the vector the shards touch.
	Rows() []byte
	// Evaluate returns one sum over all the shards.
	Evaluate(ctx context.Context, weights []byte) ([]byte, error)
	Close() error
}

// Server evaluates shards for any number of coordinators.
type Server struct {
	Conn *nats.Conn
	// Prefix is the subject under which this store's and version's processes meet.
	Prefix string
	// Name is the one that the process's jobs.Worker announces.
	Name string
	// Load readies shards of the objective that spec describes. If store.IsLost
	// is true of its error, it is so on the coordinator too.
	Load func(ctx context.Context, spec []byte, shards []string) (Group, error)

	// held maps the ID of each loaded group to its *heldGroup.
	held sync.Map
}

// loadRequest is the body of opLoad.
type loadRequest struct {
	Spec   []byte   `json:"spec"`
	Shards []string `json:"shards"`
}

// workerSubject is where a worker takes calls.
func workerSubject(prefix, name string) string { return prefix + ".gradient.worker." + name }

// Run serves until ctx ends. A call that is cut short then moves to another
// worker, as it would after a crash, only sooner.
func (s *Server) Run(ctx context.Context) error {
	requests := make(chan *nats.Msg, 1024)
	calls, err := s.Conn.ChanSubscribe(workerSubject(s.Prefix, s.Name), requests)
	if err != nil {
		return fmt.Errorf("serve gradients: %w", err)
	}
	for running := new(sync.WaitGroup); ; {
		select {
		case m := <-requests:
			running.Go(func() { s.serve(ctx, m) })
		case <-ctx.Done():
			_ = calls.Unsubscribe()
			running.Wait()
			for id := range s.held.Range {
				s.drop(id.(string))
			}
			return nil
		}
	}
}

// serve answers one call. If the answer cannot be sent, the caller counts this worker as lost.
func (s *Server) serve(serving context.Context, m *nats.Msg) {
	h, inline, err := parseFrame(m.Data)
	if err != nil {
		return
	}
	if h.Op == opDrop {
		s.drop(h.Group)
		return
	}
	ctx, cancel := context.WithCancel(serving)
	defer cancel()
	ended, err := s.Conn.Subscribe(m.Reply+callEnded, func(*nats.Msg) { cancel() })
	if err != nil {
		return
	}
	defer func() { _ = ended.Unsubscribe() }()

	// Heartbeats show the caller that this worker is alive.
	stopBeating := parallel.Every(defaultTimeout/10, func() { _ = m.Respond(header{Op: opBusy}.frame(nil)) })
	reply, body, err := s.answer(ctx, h, inline, m.Reply)
	stopBeating()
	if serving.Err() != nil {
		_ = m.Respond(header{Op: opLeaving}.frame(nil))
		return
	} else if err != nil {
		_ = m.Respond(nil) // try elsewhere
		return
	}
	message, withdraw, err := pack(s.Conn, reply, body, m.Reply+replyBody)
	if err != nil {
		return
	}
	defer withdraw()
	if m.Respond(message) == nil && len(message) < len(body) {
		retry.Sleep(ctx, idleLimit) // until the caller has pulled the body
	}
}

// answer does the work of a call. It returns an error only if the call itself
// broke down; a failure of the work is a reply.
func (s *Server) answer(ctx context.Context, h header, inline []byte, subject string) (header, []byte, error) {
	request, err := unpack(ctx, s.Conn, h, inline, subject+requestBody, defaultTimeout)
	if err != nil {
		return header{}, nil, err
	}
	start := time.Now()
	body, err := s.work(ctx, h, request)
	switch {
	case ctx.Err() != nil:
		return header{}, nil, ctx.Err()
	case errors.Is(err, errUnloaded):
		return header{Op: opUnknown}, nil, nil
	case err != nil:
		return header{Op: opFailed, Error: fmt.Sprintf("%.2000s", err), Rebuild: store.IsLost(err)}, nil, nil
	}
	return header{Op: opDone, Took: time.Since(start)}, body, nil
}

func (s *Server) work(ctx context.Context, h header, request []byte) ([]byte, error) {
	if h.Op == opEvaluate {
		return s.evaluate(ctx, h.Group, request)
	}
	var load loadRequest
	if err := json.Unmarshal(request, &load); err != nil {
		return nil, err
	}
	group, err := s.Load(ctx, load.Spec, load.Shards)
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, errors.Join(err, group.Close())
	}
	rows := group.Rows()
	s.hold(h.Group, group)
	return rows, nil
}
