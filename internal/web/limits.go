package web

import (
	"context"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"keymill/internal/support/parallel"
)

// The limits on one document. docs/reference/api.md states them.
const (
	maxBody = 64 << 20
	maxText = 4 << 20
)

// limits bound what all requests together may hold, so that memory stays level
// whatever the number of clients.
type limits struct {
	// documents counts the extractions from their upload to their answer, bytes
	// what they have uploaded, and threads those that are being worked on.
	documents, bytes, threads *semaphore.Weighted
	// lookups have a limit of their own, so that jobs can be watched and cancelled under load.
	lookups             *semaphore.Weighted
	queueTime, workTime time.Duration
}

func newLimits(threads int) limits {
	return limits{
		documents: semaphore.NewWeighted(int64(64 + threads)),
		bytes:     semaphore.NewWeighted(4 * maxBody),
		threads:   semaphore.NewWeighted(int64(threads)),
		lookups:   semaphore.NewWeighted(64),
		queueTime: 30 * time.Second, workTime: 2 * time.Minute,
	}
}

var (
	errBusy         = refuse(http.StatusTooManyRequests, "the server is busy: try again in a moment")
	errBodyTooLarge = refuse(http.StatusRequestEntityTooLarge, "the upload is over the limit of %d MiB; 'coordinator extract' takes larger files", maxBody>>20)
	errTextTooLong  = refuse(http.StatusRequestEntityTooLarge, "the text is over the limit of %d MiB; 'coordinator extract' takes longer ones", maxText>>20)
)

// lookup is private for a request that only asks the store, with the limits of such requests.
func (s *Server) lookup(next handler) handler {
	return s.private(func(w http.ResponseWriter, r *http.Request) error {
		if !s.limits.lookups.TryAcquire(1) {
			return errBusy
		}
		defer s.limits.lookups.Release(1)
		ctx, cancel := context.WithTimeout(r.Context(), storeTime)
		defer cancel()
		return next(w, r.WithContext(ctx))
	})
}

// admit counts an extraction against the limits until leave is called, and its body as it is read.
func (l limits) admit(w http.ResponseWriter, r *http.Request) (body io.Reader, leave func(), err error) {
	if r.ContentLength > maxBody {
		return nil, nil, errBodyTooLarge
	}
	metered := &meteredBody{source: http.MaxBytesReader(w, r.Body, maxBody), budget: l.bytes}
	if !l.documents.TryAcquire(1) {
		return nil, nil, metered.rejectAsBusy()
	}
	return metered, func() {
		l.bytes.Release(metered.held)
		l.documents.Release(1)
	}, nil
}

// meteredBody takes bytes from the budget as they arrive, so that a slow upload, or
// one of unknown length, is charged only for the memory that it uses.
type meteredBody struct {
	source io.Reader
	budget *semaphore.Weighted
	held   int64
}

func (b *meteredBody) Read(p []byte) (int, error) {
	n, err := b.source.Read(p)
	if !b.budget.TryAcquire(int64(n)) {
		return 0, b.rejectAsBusy()
	}
	b.held += int64(n)
	return n, err
}

// rejectAsBusy reads the body to its end first: most clients would see a broken
// connection, and no 429, if it came while they were still sending.
func (b *meteredBody) rejectAsBusy() error {
	_, _ = io.Copy(io.Discard, b.source)
	return errBusy
}

// work runs f when a thread is free. If f overruns, or the client leaves, work
// returns at once, but the thread stays taken until f has really ended.
func work[T any](ctx context.Context, l limits, f func(context.Context) (T, error)) (none T, _ error) {
	queued, cancel := context.WithTimeout(ctx, l.queueTime)
	defer cancel()
	if l.threads.Acquire(queued, 1) != nil {
		return none, errBusy
	}
	ctx, cancel = context.WithTimeoutCause(ctx, l.workTime,
		refuse(http.StatusGatewayTimeout, "the document took longer than the limit of %v", l.workTime))
	defer cancel()
	return parallel.Await(ctx, func() (_ T, err error) {
		defer l.threads.Release(1)
		defer func() {
			if cause := recover(); cause != nil {
				err = refuse(http.StatusInternalServerError, "the request crashed: %v", cause)
			}
		}()
		return f(ctx)
	})
}
