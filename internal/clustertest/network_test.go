//go:build integration && linux

package clustertest

import (
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// network carries one program's connections to its servers, so that a test can
// break them while both ends live. Connections made later are sound.
type network struct {
	t *testing.T

	mu    sync.Mutex
	links []*link
}

// link is one connection.
type link struct {
	client, server net.Conn
	// Once stalling is set, only budget more bytes pass, in both directions together.
	stalling atomic.Bool
	budget   atomic.Int64
}

// route returns the URL at which the program reaches a server.
func (n *network) route(url string) string {
	scheme, address, _ := strings.Cut(url, "://")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(n.t, err)
	n.t.Cleanup(func() {
		listener.Close()
		n.cut()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go n.connect(client, address)
		}
	}()
	return scheme + "://" + listener.Addr().String()
}

func (n *network) connect(client net.Conn, address string) {
	server, err := net.Dial("tcp", address)
	if err != nil {
		client.Close()
		return
	}
	l := &link{client: client, server: server}
	n.mu.Lock()
	n.links = append(n.links, l)
	n.mu.Unlock()
	go l.forward(server, client)
	l.forward(client, server)
}

func (l *link) forward(to io.Writer, from io.Reader) {
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if l.stalling.Load() {
			if left := l.budget.Add(-int64(n)); left <= 0 {
				_, _ = to.Write(buffer[:max(0, int64(n)+left)])
				return // and neither end is told
			}
		}
		if _, writeErr := to.Write(buffer[:n]); err != nil || writeErr != nil {
			l.close()
			return
		}
	}
}

func (l *link) close() {
	l.client.Close()
	l.server.Close()
}

// cut closes every connection.
func (n *network) cut() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, l := range n.links {
		l.close()
	}
	n.links = nil
}

// stall lets each connection carry so many more bytes, and then nothing for ever.
func (n *network) stall(bytes int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, l := range n.links {
		if !l.stalling.Load() {
			l.budget.Store(int64(bytes))
			l.stalling.Store(true)
		}
	}
}
