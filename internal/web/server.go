// Package web serves the JSON API and the pages. It extracts in its own
// process, and reads models and jobs from the store.
package web

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"time"

	"keymill/internal/format"
	"keymill/internal/jobs/telemetry"
	"keymill/internal/lexicon"
	"keymill/internal/model"
	"keymill/internal/store"
	"keymill/internal/support/cache"
	"keymill/internal/web/page"
)

const (
	uploadTime = 2 * time.Minute
	// drainTime is less than the 30 seconds that Kubernetes gives a pod to stop.
	drainTime = 25 * time.Second
	storeTime = 20 * time.Second
)

// Options configure a Server.
type Options struct {
	Store store.Store
	// Token, if set, is asked of every client. Without one, the server must
	// listen on loopback.
	Token string
	// Threads is how many documents are extracted at once.
	Threads int
	// Encoding is that of uploaded text files which name none.
	Encoding string
	Log      *slog.Logger
	// Metrics count the requests.
	Metrics *telemetry.Metrics
	// Lexicons are given to every model, unless a request brings its own.
	Lexicons []lexicon.Lexicon
}

// Server answers HTTP requests. The caller must close it.
type Server struct {
	Options
	parser *format.Parser
	models *modelCache
	limits limits
	mux    *http.ServeMux
}

// New returns a server that is not listening yet.
func New(o Options) *Server {
	s := &Server{Options: o, parser: format.NewParser(), models: &modelCache{o.Store, o.Lexicons, cache.New[*model.Model](keptModels, keepModelsFor)}, limits: newLimits(o.Threads), mux: http.NewServeMux()}
	routes := s.apiRoutes()
	maps.Copy(routes, s.pageRoutes())
	for pattern, h := range routes {
		s.mux.Handle(pattern, s.Metrics.CountRequests(pattern, s.endpoint(h)))
	}
	s.mux.Handle("GET /metrics", s.endpoint(s.private(s.metrics)))
	s.mux.Handle("GET /static/{file}", page.Static())
	s.mux.Handle("/", s.endpoint(s.unrouted))
	return s
}

// apiRoutes are the routes that openapi.json describes.
func (s *Server) apiRoutes() map[string]handler {
	return map[string]handler{
		"POST /api/v1/extract":           s.private(s.apiExtract),
		"GET /api/v1/models":             s.lookup(asJSON(http.StatusOK, s.apiModels)),
		"GET /api/v1/jobs":               s.lookup(asJSON(http.StatusOK, s.apiJobs)),
		"GET /api/v1/jobs/{id}":          s.lookup(asJSON(http.StatusOK, s.apiJob)),
		"POST /api/v1/jobs/{id}/cancel":  s.lookup(asJSON(http.StatusAccepted, s.apiCancel)),
		"GET /api/v1/jobs/{id}/failures": s.lookup(asJSON(http.StatusOK, s.apiFailures)),
		"GET /api/v1/openapi.json":       s.public(apiDescription),
		"GET /healthz":                   healthy,
		"GET /readyz":                    s.ready,
	}
}

func (s *Server) pageRoutes() map[string]handler {
	return map[string]handler{
		"GET /{$}":                s.lookup(asPage(s, s.tryPage)),
		"POST /{$}":               s.private(s.tryExtract),
		"GET /jobs":               s.lookup(asPage(s, s.listJobs)),
		"GET /jobs/{id}":          s.lookup(asPage(s, s.jobPage)),
		"POST /jobs/{id}/cancel":  s.lookup(s.cancelJob),
		"GET /jobs/{id}/failures": s.lookup(asPage(s, s.listFailures)),
		"POST /sign-out":          s.public(s.signOut),
		"POST /sign-in":           s.public(s.signIn),
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	s.mux.ServeHTTP(w, r)
}

// Serve answers on l until ctx ends, and then finishes the requests that have begun.
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	server := &http.Server{
		Handler: s, ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: uploadTime, IdleTimeout: 2 * time.Minute,
		WriteTimeout: 2*uploadTime + s.limits.queueTime + s.limits.workTime,
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	if err := server.Shutdown(ctx); err != nil {
		return fmt.Errorf("requests were cut off after %v: %w", drainTime, err)
	}
	return nil
}

// Close ends the child processes that parse documents.
func (s *Server) Close() { s.parser.Close() }

func (s *Server) metrics(w http.ResponseWriter, r *http.Request) error {
	s.Metrics.ServeHTTP(w, r)
	return nil
}

func healthy(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
}

// ready says no more than yes or no, since anyone may ask.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	if _, err := s.Store.Stat(ctx, "models/ready"); err != nil && !errors.Is(err, store.ErrNotFound) {
		s.Log.Warn("the store does not answer", "error", err)
		return refuse(http.StatusServiceUnavailable, "the store does not answer")
	}
	return healthy(w, r)
}
