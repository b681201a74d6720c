package jobs

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"keymill/internal/store"
	"keymill/internal/support/retry"
)

// timing holds the intervals of both ends of the queue. Tests shorten it.
type timing struct {
	// tick is how often workers give a sign of life, and coordinators look for it.
	tick time.Duration
	// request is how long one end waits for the other's answer.
	request time.Duration
}

// These count ticks, not time, so that a process that was itself frozen does not think that others have died.
const (
	// lostTicks of silence mean that a worker is dead or frozen.
	lostTicks = 8
	// orphanTicks of silence from a coordinator make a worker drop its task.
	orphanTicks = 30
)

// Conn is a connection to NATS, on behalf of one store.
type Conn struct {
	nc    *nats.Conn
	js    jetstream.JetStream
	store store.Store
	log   *slog.Logger
	// address has no password, and is empty for an embedded server.
	address string
	pool    pool
	timing  timing
	// shutdown stops the embedded server.
	shutdown func()

	health streamHealth
	// repairing is set while a publisher runs ensureStream.
	repairing atomic.Bool
	// queueProblem is why the last ticket could not be queued.
	queueProblem problem
}

// pool is what a coordinator and a worker must agree on to work together.
type pool struct {
	Version string `json:"version"`
	StoreID string `json:"store_id"`
}

func (p pool) name() string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(p.Version+" "+p.StoreID)))
}

// Connect reaches the NATS servers in a comma-separated list, with the
// credentials in the KEYMILL_NATS_* variables. It waits for retry.ConnectTimeout
// and, once connected, reconnects for ever. With no servers it embeds a private
// one, which opens no port. Only processes with the same version and store work together.
func Connect(ctx context.Context, servers string, s store.Store, version string, log *slog.Logger) (*Conn, error) {
	c := &Conn{
		store: s, log: log, address: RedactURL(servers), shutdown: func() {},
		pool: pool{Version: version}, timing: timing{time.Second, 5 * time.Second},
	}
	if err := c.open(ctx, servers); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Conn) open(ctx context.Context, servers string) (err error) {
	if servers == "" {
		return c.embed(ctx)
	}
	if err := checkServers(servers); err != nil {
		return err
	}
	dial := func(context.Context) error { return c.dial(servers, credentials(os.Getenv)...) }
	if err := retry.Connect(ctx, unreachable, dial); err != nil {
		return fmt.Errorf("cannot connect to NATS at %s: %w", c.address, err)
	}
	if c.pool.StoreID, err = store.Identity(ctx, c.store); err == nil {
		if _, err = c.ensureStream(ctx); unavailable(err) {
			err = nil // whoever needs the queue waits for it, and says so
		}
	}
	if err != nil {
		c.Close()
	}
	return err
}

// unreachable reports whether a server or a network that is not up yet explains an error.
func unreachable(err error) bool {
	_, network := errors.AsType[*net.OpError](err)
	_, lookup := errors.AsType[*net.DNSError](err)
	return network || lookup || errors.Is(err, nats.ErrNoServers) || errors.Is(err, io.EOF)
}

// checkServers refuses what the client would refuse with the password in its error.
func checkServers(servers string) error {
	for server := range strings.SplitSeq(servers, ",") {
		if server = strings.TrimSpace(server); !strings.Contains(server, "://") {
			server = "nats://" + server
		}
		u, err := url.Parse(server)
		if err != nil || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return fmt.Errorf("the NATS address %s is not of the form nats://HOST:PORT (a password with punctuation goes in KEYMILL_NATS_PASSWORD)", RedactURL(servers))
		}
	}
	return nil
}

func credentials(getenv func(string) string) []nats.Option {
	// A secret made from a file often ends in a line break.
	get := func(name string) string { return strings.TrimRight(getenv("KEYMILL_NATS_"+name), "\r\n") }
	options := []nats.Option{nats.UserInfo(get("USER"), get("PASSWORD")), nats.Token(get("TOKEN"))}
	if file := get("CREDS"); file != "" {
		options = append(options, nats.UserCredentials(file))
	}
	if file := get("CA"); file != "" {
		options = append(options, nats.RootCAs(file))
	}
	if file := get("CERT"); file != "" {
		options = append(options, nats.ClientCert(file, get("KEY")))
	}
	return options
}

func (c *Conn) dial(servers string, options ...nats.Option) (err error) {
	c.nc, err = nats.Connect(servers, append(options,
		nats.Name("keymill"), nats.Timeout(c.timing.request), nats.PingInterval(5*time.Second), nats.MaxPingsOutstanding(4),
		nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.ReconnectWait(c.timing.tick/4),
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			c.log.Warn("lost the connection to NATS", "address", c.address, "error", err)
		}),
		nats.ReconnectHandler(func(*nats.Conn) { c.log.Info("connected to NATS again", "address", c.address) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			c.log.Warn("NATS reported an error", "error", err)
		}),
	)...)
	if errors.Is(err, nats.ErrAuthorization) {
		return fmt.Errorf("%w (set KEYMILL_NATS_USER and KEYMILL_NATS_PASSWORD, KEYMILL_NATS_TOKEN or KEYMILL_NATS_CREDS)", err)
	}
	if err == nil {
		c.js, err = jetstream.New(c.nc, jetstream.WithDefaultTimeout(c.timing.request))
	}
	return err
}

// NATS returns the connection itself.
func (c *Conn) NATS() *nats.Conn { return c.nc }

// Prefix is the start, without a final dot, of the subjects that only processes of this
// version and store use. The queue's are PREFIX.task, PREFIX.job and PREFIX.drop.
func (c *Conn) Prefix() string { return "keymill." + c.pool.name() }

// Embedded reports whether the server is inside this process.
func (c *Conn) Embedded() bool { return c.address == "" }

// publish sends a message that is repeated, or made up for, if it is lost.
func (c *Conn) publish(subject string, message any) {
	if data, err := json.Marshal(message); err == nil {
		_ = c.nc.Publish(subject, data)
	}
}

// Close sends what is buffered, disconnects, and stops an embedded server.
func (c *Conn) Close() {
	if c.nc.IsConnected() {
		_ = c.nc.FlushTimeout(c.timing.tick)
	}
	c.nc.Close()
	c.shutdown()
}
