package gradient

import (
	"context"
	"sync"
	"time"
)

// idleLimit is how long a worker keeps what no coordinator asks for. A live
// coordinator drops its groups itself, so this only cleans up after dead ones.
const idleLimit = 2 * time.Minute

// heldGroup is a group that a worker has loaded. It is locked while it is in use.
type heldGroup struct {
	sync.Mutex
	Group // nil once dropped
	idle  *time.Timer
}

// Groups returns how many groups the server holds.
func (s *Server) Groups() (n int) {
	for range s.held.Range {
		n++
	}
	return n
}

func (s *Server) hold(id string, g Group) {
	s.held.Store(id, &heldGroup{Group: g, idle: time.AfterFunc(idleLimit, func() { s.drop(id) })})
}

func (s *Server) evaluate(ctx context.Context, id string, weights []byte) ([]byte, error) {
	found, ok := s.held.Load(id)
	if !ok {
		return nil, errUnloaded
	}
	g := found.(*heldGroup)
	g.Lock()
	defer g.Unlock()
	if g.Group == nil {
		return nil, errUnloaded
	}
	g.idle.Stop()
	defer g.idle.Reset(idleLimit)
	return g.Evaluate(ctx, weights)
}

func (s *Server) drop(id string) {
	if found, ok := s.held.LoadAndDelete(id); ok {
		g := found.(*heldGroup)
		g.Lock()
		defer g.Unlock()
		g.idle.Stop()
		_ = g.Close() // all that it can fail to free is a cache
		g.Group = nil
	}
}
