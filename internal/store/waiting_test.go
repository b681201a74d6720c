package store

import (
	"bytes"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

type roundTripper func() (*http.Response, error)

func (f roundTripper) RoundTrip(*http.Request) (*http.Response, error) { return f() }

func TestAServerThatIsWaitedForIsNamedWithinSeconds(t *testing.T) {
	answer := func(status int, after time.Duration) roundTripper {
		return func() (*http.Response, error) {
			time.Sleep(after)
			return &http.Response{StatusCode: status, Status: http.StatusText(status), Body: http.NoBody}, nil
		}
	}
	for cause, server := range map[string]roundTripper{
		"connection refused": func() (*http.Response, error) { return nil, errors.New("connection refused") },
		"Unavailable":        answer(http.StatusServiceUnavailable, 0),
		"does not answer":    answer(http.StatusOK, 4*time.Second),
		"":                   answer(http.StatusNotFound, time.Second),
	} {
		synctest.Test(t, func(t *testing.T) {
			var log bytes.Buffer
			transport := &watchedTransport{next: server, log: slog.New(slog.NewTextHandler(&log, nil))}
			for range 5 {
				if response, err := transport.RoundTrip(httptest.NewRequest(http.MethodGet, "http://127.0.0.1:9000/", nil)); err == nil {
					response.Body.Close()
				}
				time.Sleep(time.Second)
			}
			if lines := strings.Count(log.String(), "127.0.0.1:9000"); lines != min(len(cause), 1) || !strings.Contains(log.String(), cause) {
				t.Errorf("want one line with %q, or none without a cause, and got: %s", cause, &log)
			}
		})
	}
}
