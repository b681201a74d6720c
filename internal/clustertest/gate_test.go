//go:build integration && linux

package clustertest

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// gate lies between each program and MinIO, and shows a test every write. Each
// stage writes objects of its own kind, so a test can act within a stage that
// lasts milliseconds, on a machine of any speed.
type gate struct {
	watcher atomic.Pointer[func(write)]
}

// write is seen twice: before MinIO gets it, and before its writer is told that
// it is stored. The writer waits for the watcher both times.
type write struct {
	by *member
	// path is the bucket and the key.
	path   string
	stored bool
}

func (g *gate) watch(watcher func(write)) { g.watcher.Store(&watcher) }

func (g *gate) show(w write) {
	if watcher := g.watcher.Load(); watcher != nil {
		(*watcher)(w)
	}
}

// open returns the S3 endpoint for one program.
func (g *gate) open(t *testing.T, minio string, program func() *member) string {
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { // the Host header is signed, and stays
			r.Out.URL.Scheme, r.Out.URL.Host = "http", strings.TrimPrefix(minio, "http://")
		},
		ModifyResponse: func(r *http.Response) error {
			if r.Request.Method == http.MethodPut && r.StatusCode == http.StatusOK {
				g.show(write{program(), r.Request.URL.Path[1:], true})
			}
			return nil
		},
		// While MinIO is down, the program's connection breaks, as it would with no gate.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut {
			body, err := io.ReadAll(r.Body)
			if err != nil {
				panic(http.ErrAbortHandler)
			}
			r.Body = io.NopCloser(bytes.NewReader(body))
			g.show(write{program(), r.URL.Path[1:], false})
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(func() { _ = server.Config.Close() }) // the server's own Close waits for held writes
	return server.URL
}

// pause holds the first write below a prefix of the store, before or after it is
// stored, and sends its writer. Other writes pass.
func (c *cluster) pause(prefix string, stored bool) (writer <-chan *member, release func()) {
	held, release := context.WithCancel(c.t.Context())
	caught := make(chan *member, 1)
	var first sync.Once
	c.watch(func(w write) {
		if w.stored != stored || !strings.HasPrefix(w.path, "keymill/"+prefix) {
			return
		}
		mine := false
		if first.Do(func() { mine = true }); mine {
			caught <- w.by
			<-held.Done()
		}
	})
	return caught, release
}
