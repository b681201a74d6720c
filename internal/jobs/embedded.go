package jobs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// embed starts a server that only this process can reach, and connects to it.
func (c *Conn) embed(ctx context.Context) error {
	// JetStream wants a folder to start, but keeps a memory stream without one.
	// Removing it now leaves nothing behind even after kill -9.
	dir, err := os.MkdirTemp("", "keymill-nats-")
	if err != nil {
		return fmt.Errorf("cannot start the embedded NATS server: %w", err)
	}
	defer os.RemoveAll(dir)
	srv, err := server.NewServer(&server.Options{
		DontListen: true, NoSigs: true, NoLog: true,
		JetStream: true, StoreDir: dir, JetStreamMaxMemory: 256 << 20, JetStreamMaxStore: 1 << 20,
	})
	if err != nil {
		return err
	}
	srv.Start()
	c.shutdown = srv.Shutdown
	if !srv.ReadyForConnections(time.Minute) {
		err = errors.New("it is not ready after a minute")
	} else if err = c.dial("", nats.InProcessServer(srv)); err == nil {
		if _, err = c.ensureStream(ctx); err == nil {
			return nil
		}
		c.nc.Close()
	}
	srv.Shutdown()
	return fmt.Errorf("cannot start the embedded NATS server: %w", err)
}
