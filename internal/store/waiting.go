package store

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"
)

const (
	// A server that has not answered for quietWait is reported, and again after each remindEvery.
	quietWait   = 3 * time.Second
	remindEvery = 30 * time.Second
	// largeUpload is the size from which a request may take quietWait with nothing wrong.
	largeUpload = 1 << 20
)

type loggerKey struct{}

// WithLogger returns a context whose stores and buckets say in log that they wait for a server.
func WithLogger(ctx context.Context, log *slog.Logger) context.Context {
	return context.WithValue(ctx, loggerKey{}, log)
}

// watchedTransport logs that a server is being waited for. Requests are
// repeated for minutes, and a command would otherwise seem to hang.
type watchedTransport struct {
	next http.RoundTripper
	log  *slog.Logger

	mu sync.Mutex
	// failingSince is zero while the server answers.
	failingSince, reported time.Time
}

func (t *watchedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	start, host, wait := time.Now(), request.URL.Host, quietWait
	if request.Context().Value(connectingKey{}) != nil {
		wait *= 2 // so that a wrong address, which fails sooner, gives one message
	}
	if request.ContentLength < largeUpload {
		defer time.AfterFunc(wait, func() { t.failing(host, start, wait, "it does not answer") }).Stop()
	}
	response, err := t.next.RoundTrip(request)
	switch {
	case request.Context().Err() != nil:
	case err != nil:
		t.failing(host, start, wait, err.Error())
	case response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests:
		t.failing(host, start, wait, response.Status)
	default:
		t.mu.Lock()
		t.failingSince = time.Time{}
		t.mu.Unlock()
	}
	return response, err
}

func (t *watchedTransport) failing(host string, since time.Time, wait time.Duration, cause string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.failingSince.IsZero() {
		t.failingSince = since
	}
	if time.Since(t.failingSince) >= wait && time.Since(t.reported) >= remindEvery {
		t.reported = time.Now()
		t.log.Warn("waiting for S3", "server", host, "cause", cause)
	}
}
