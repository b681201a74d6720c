package jobs

import (
	"crypto/tls"
	"encoding/pem"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"keymill/internal/testenv"
)

func (c *cluster) try(servers string) error {
	conn, err := Connect(c.t.Context(), servers, c.store, "1", slog.New(slog.DiscardHandler))
	if err == nil {
		conn.Close()
	}
	return err
}

func TestConnectionErrorsNameTheAddressAndNoSecret(t *testing.T) {
	c := newServer(t, server.Options{})
	t.Setenv("KEYMILL_CONNECT_TIMEOUT", "50ms")
	closed := testenv.FreeAddress(t)
	for _, userinfo := range []string{"", "nats://me:hunter2@", "hunter2@", "nats://me:hunter2%@", "nats://me:hunter2/x@", "nats://me:1#hunter2@"} {
		wantMessage(t, c.try(userinfo+closed), closed)
	}
	t.Setenv("KEYMILL_CONNECT_TIMEOUT", "")
	wantMessage(t, c.try(c.server.ClientURL()), "no JetStream", c.server.Addr().String())
}

func TestAServerThatComesUpLateIsWaitedFor(t *testing.T) {
	t.Setenv("KEYMILL_CONNECT_TIMEOUT", "2m")
	c := newServer(t, server.Options{JetStream: true})
	url := c.server.ClientURL()
	c.server.Shutdown()
	c.server.WaitForShutdown()
	result := make(chan error)
	go func() { result <- c.try(url) }()
	time.Sleep(300 * time.Millisecond) // for some tries to fail
	c.start()
	check(t, <-result)
}

func TestPassword(t *testing.T) {
	c := newServer(t, server.Options{JetStream: true, Username: "me", Password: "right"})
	address := c.server.Addr().String()
	wantMessage(t, c.try("nats://me:hunter2@"+address), address, "KEYMILL_NATS_PASSWORD")
	check(t, c.try("nats://me:right@"+address))
	t.Setenv("KEYMILL_NATS_USER", "me")
	t.Setenv("KEYMILL_NATS_PASSWORD", "right\n")
	check(t, c.try(address))
}

func TestTokenOverTLS(t *testing.T) {
	// The test server of net/http comes with a certificate for 127.0.0.1.
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	check(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o600))
	c := newServer(t, server.Options{
		JetStream: true, Authorization: "token", TLSTimeout: 30, TLSConfig: &tls.Config{Certificates: donor.TLS.Certificates},
	})
	t.Setenv("KEYMILL_NATS_TOKEN", "token")
	wantMessage(t, c.try(c.server.ClientURL()), "certificate")
	t.Setenv("KEYMILL_NATS_CA", ca)
	check(t, c.try(c.server.ClientURL()))
	t.Setenv("KEYMILL_NATS_CREDS", ca+".absent")
	wantMessage(t, c.try(c.server.ClientURL()), ca+".absent")
}

func TestCredsFile(t *testing.T) {
	identity := func(create func() (nkeys.KeyPair, error)) (nkeys.KeyPair, string) {
		pair, err := create()
		check(t, err)
		public, err := pair.PublicKey()
		check(t, err)
		return pair, public
	}
	sign := func(claims jwt.Claims, signer nkeys.KeyPair) string {
		token, err := claims.Encode(signer)
		check(t, err)
		return token
	}
	operator, operatorID := identity(nkeys.CreateOperator)
	_, systemID := identity(nkeys.CreateAccount)
	account, accountID := identity(nkeys.CreateAccount)
	user, userID := identity(nkeys.CreateUser)
	claims := jwt.NewAccountClaims(accountID)
	claims.Limits.DiskStorage = jwt.NoLimit
	accounts := &server.MemAccResolver{}
	check(t, accounts.Store(systemID, sign(jwt.NewAccountClaims(systemID), operator)))
	check(t, accounts.Store(accountID, sign(claims, operator)))
	c := newServer(t, server.Options{JetStream: true, TrustedKeys: []string{operatorID}, AccountResolver: accounts, SystemAccount: systemID})
	wantMessage(t, c.try(c.server.ClientURL()), "KEYMILL_NATS_CREDS")

	seed, err := user.Seed()
	check(t, err)
	creds, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(userID), account), seed)
	check(t, err)
	file := filepath.Join(t.TempDir(), "user.creds")
	check(t, os.WriteFile(file, creds, 0o600))
	t.Setenv("KEYMILL_NATS_CREDS", file)
	check(t, c.try(c.server.ClientURL()))
}
