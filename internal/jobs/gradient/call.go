package gradient

import (
	"context"
	"errors"
	"fmt"
	"time"

	"keymill/internal/store"

	"github.com/nats-io/nats.go"
)

// What a coordinator asks of a worker.
const (
	opLoad     = "load"
	opEvaluate = "evaluate"
	opDrop     = "drop"
)

// What a worker answers.
const (
	opBusy    = "busy" // a heartbeat
	opDone    = "done"
	opFailed  = "failed"
	opUnknown = "unknown" // it does not hold the group
	opLeaving = "leaving" // it was told to stop
)

// Every call has a subject of its own, made from the run's random token and
// a counter. Its messages use these subjects below it.
const (
	requestBody = ".request"
	replyBody   = ".reply"
	callEnded   = ".end"
)

// defaultTimeout is how long a peer may be silent before it is given up.
const defaultTimeout = 5 * time.Second

var (
	errLost = errors.New("no answer")
	// errAbsent means that the shards cannot have caused the loss of the worker.
	errAbsent   = fmt.Errorf("%w: the worker was gone before the call, or was told to stop", errLost)
	errUnloaded = errors.New("the worker no longer holds its shards")
)

// answer is a worker's reply, and how long the worker took to compute it.
type answer struct {
	body []byte
	took time.Duration
}

// call sends one request to a worker and waits for as long as the worker shows
// signs of life. Any trouble on the way is errLost.
func call(ctx context.Context, nc *nats.Conn, worker, subject string, h header, body []byte, timeout time.Duration) (answer, error) {
	replies := make(chan *nats.Msg, 64)
	sub, err := nc.ChanSubscribe(subject, replies)
	if err != nil {
		return answer{}, lost(err)
	}
	defer func() {
		_ = sub.Unsubscribe()
		_ = nc.Publish(subject+callEnded, nil) // without it, the worker times out
	}()
	message, withdraw, err := pack(nc, h, body, subject+requestBody)
	if err != nil {
		return answer{}, lost(err)
	}
	defer withdraw()
	if err := nc.PublishRequest(worker, subject, message); err != nil {
		return answer{}, lost(err)
	}

	h, inline, err := awaitReply(ctx, replies, timeout)
	switch {
	case errors.Is(err, nats.ErrNoResponders), h.Op == opLeaving:
		return answer{}, errAbsent
	case err != nil:
		return answer{}, lost(err)
	case h.Op == opUnknown:
		return answer{}, errUnloaded
	case h.Op == opFailed && h.Rebuild:
		return answer{}, fmt.Errorf("a shard is damaged or %w: %s", store.ErrNotFound, h.Error)
	case h.Op == opFailed:
		return answer{}, errors.New(h.Error)
	}
	reply, err := unpack(ctx, nc, h, inline, subject+replyBody, timeout)
	if err != nil {
		return answer{}, lost(err)
	}
	return answer{reply, h.Took}, nil
}

// awaitReply returns the first message that is not a heartbeat.
func awaitReply(ctx context.Context, replies <-chan *nats.Msg, timeout time.Duration) (header, []byte, error) {
	for {
		select {
		case <-ctx.Done():
			return header{}, nil, ctx.Err()
		case <-time.After(timeout):
			return header{}, nil, nats.ErrTimeout
		case m := <-replies:
			if m.Header.Get("Status") == "503" {
				return header{}, nil, nats.ErrNoResponders
			} else if len(m.Data) == 0 {
				return header{}, nil, errors.New("the call broke down")
			}
			if h, inline, err := parseFrame(m.Data); err != nil || h.Op != opBusy {
				return h, inline, err
			}
		}
	}
}

func lost(err error) error { return fmt.Errorf("%w: %w", errLost, err) }
