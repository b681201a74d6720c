package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	streamName = "KEYMILL"
	// maxStreamBytes is room for tens of thousands of tickets. Some accounts
	// refuse a stream that states no limit.
	maxStreamBytes = 16 << 20
	// A stream is lost once this many checks, over lostTicks at least, find it silent.
	maxSilentChecks = 3
)

// JetStream's error codes that its client has no names for.
const (
	codeUnavailable   jetstream.ErrorCode = 10008
	codeStreamOffline jetstream.ErrorCode = 10118
	codeSequenceInUse jetstream.ErrorCode = 10164 // a cluster is still storing an earlier message
)

func errorCode(err error) jetstream.ErrorCode {
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		return refusal.ErrorCode
	}
	return 0
}

// unavailable reports whether JetStream gave no answer, as when it elects a
// leader. Any other error is a refusal.
func unavailable(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrTimeout) || errors.Is(err, jetstream.ErrNoStreamResponse) ||
		errorCode(err) == codeUnavailable || errorCode(err) == codeStreamOffline
}

// problem holds the latest error of something that is tried again and again.
type problem struct{ text atomic.Value }

// set reports whether the problem has changed. A nil error clears it.
func (p *problem) set(err error) (changed bool) {
	text := ""
	if err != nil {
		text = err.Error()
	}
	old, _ := p.text.Swap(text).(string)
	return old != text
}

func (p *problem) String() string {
	text, _ := p.text.Load().(string)
	return text
}

// streamHealth counts the checks in a row at which JetStream answered, and the stream did not.
type streamHealth struct {
	sync.Mutex
	silentChecks int
	silentSince  time.Time
}

// request makes one call to JetStream. If no answer comes, the error is nats.ErrTimeout.
func request[T any](ctx context.Context, c *Conn, call func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timing.request)
	defer cancel()
	result, err := call(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		// NATS drops a request that the user may not make, and reports that to the connection.
		if last := c.nc.LastError(); errors.Is(last, nats.ErrPermissionViolation) {
			return result, fmt.Errorf("%w, after %w", nats.ErrTimeout, last)
		}
		return result, nats.ErrTimeout
	}
	return result, err
}

// ensureStream returns the work queue, with whatever settings it has. It creates
// one that NATS lacks, and replaces one that was lost with its servers. That
// loses nothing, since coordinators offer their tickets again.
func (c *Conn) ensureStream(ctx context.Context) (jetstream.Stream, error) {
	c.health.Lock()
	defer c.health.Unlock()
	stream, err := request(ctx, c, func(ctx context.Context) (jetstream.Stream, error) { return c.js.Stream(ctx, streamName) })
	if c.streamIsLost(ctx, err) {
		c.log.Warn("replacing the work queue, whose servers do not answer", "address", c.address)
		// The answer may have to come from the lost server, so its absence means nothing.
		_, _ = request(ctx, c, func(ctx context.Context) (any, error) { return nil, c.js.DeleteStream(ctx, streamName) })
		err = jetstream.ErrStreamNotFound
	}
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = c.createStream(ctx)
	}
	switch {
	case err == nil:
		return stream, nil
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, jetstream.ErrJetStreamNotEnabled):
		return nil, fmt.Errorf("NATS at %s has no JetStream: start it with -js", c.address)
	}
	return nil, fmt.Errorf("cannot open the work queue on NATS at %s: %w", c.address, err)
}

// streamIsLost is given the error of each check of the stream, and reports whether to replace it.
func (c *Conn) streamIsLost(ctx context.Context, checkErr error) bool {
	h, silent := &c.health, unavailable(checkErr)
	if silent {
		_, err := request(ctx, c, c.js.AccountInfo)
		silent = err == nil // or else all of JetStream is away
	}
	if !silent {
		h.silentChecks = 0
		return false
	}
	if h.silentChecks++; h.silentChecks == 1 {
		h.silentSince = time.Now()
	}
	if h.silentChecks < maxSilentChecks || time.Since(h.silentSince) < lostTicks*c.timing.tick {
		return false
	}
	h.silentChecks = 0
	return true
}

// createStream asks for three replicas on disk. It settles for memory, and then for
// one replica, if the server is alone or the account's limits allow no more.
func (c *Conn) createStream(ctx context.Context) (stream jetstream.Stream, err error) {
	config := jetstream.StreamConfig{
		Name: streamName, Subjects: []string{"keymill.*.task.>"}, Retention: jetstream.WorkQueuePolicy,
		Discard: jetstream.DiscardNew, MaxAge: time.Hour, MaxBytes: maxStreamBytes,
	}
	create := func(ctx context.Context) (jetstream.Stream, error) {
		stream, err := c.js.CreateStream(ctx, config)
		if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) { // another process was first
			return c.js.Stream(ctx, streamName)
		}
		return stream, err
	}
	storages := []jetstream.StorageType{jetstream.FileStorage, jetstream.MemoryStorage}
	if c.Embedded() {
		storages = storages[1:]
	}
	for _, config.Replicas = range []int{3, 1} {
		for _, config.Storage = range storages {
			if stream, err = request(ctx, c, create); err == nil || unavailable(err) {
				return stream, err
			}
		}
	}
	return nil, err
}

// publishTicket queues a ticket, unless one is queued or held under its subject already.
func (c *Conn) publishTicket(ctx context.Context, subject string, ticket []byte) error {
	publish := func(ctx context.Context) (*jetstream.PubAck, error) {
		ack, err := c.js.Publish(ctx, subject, ticket, jetstream.WithExpectLastSequencePerSubject(0), jetstream.WithRetryAttempts(0))
		if code := errorCode(err); code == jetstream.JSErrCodeStreamWrongLastSequence || code == codeSequenceInUse {
			return nil, nil // it is there
		}
		return ack, err
	}
	_, err := request(ctx, c, publish)
	// One caller repairs the stream, and the others try again at their next tick.
	if unavailable(err) && c.repairing.CompareAndSwap(false, true) {
		defer c.repairing.Store(false)
		if _, err = c.ensureStream(ctx); err == nil {
			_, err = request(ctx, c, publish)
		}
	}
	if ctx.Err() == nil {
		c.queueProblem.set(err)
	}
	return err
}

// consumer returns what the workers of this version and store pull their tickets from.
func (c *Conn) consumer(ctx context.Context) (jetstream.Consumer, error) {
	if !c.nc.IsConnected() {
		return nil, nats.ErrDisconnected
	}
	consumer, err := request(ctx, c, func(ctx context.Context) (jetstream.Consumer, error) {
		return c.js.Consumer(ctx, streamName, c.pool.name())
	})
	if err == nil {
		return consumer, nil
	}
	stream, err := c.ensureStream(ctx)
	if err != nil {
		return nil, err
	}
	limits := stream.CachedInfo().Config.ConsumerLimits
	return request(ctx, c, func(ctx context.Context) (jetstream.Consumer, error) {
		return stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
			Durable: c.pool.name(), FilterSubject: c.Prefix() + ".task.>",
			// The coordinator counts attempts. Past a MaxDeliver, a ticket would stay unseen.
			AckPolicy: jetstream.AckExplicitPolicy, AckWait: lostTicks * c.timing.tick, MaxDeliver: -1, MaxWaiting: 1 << 16,
			MaxAckPending: cmp.Or(limits.MaxAckPending, -1), InactiveThreshold: cmp.Or(limits.InactiveThreshold, 24*time.Hour),
		})
	})
}
