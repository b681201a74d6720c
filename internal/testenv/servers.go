package testenv

import (
	"cmp"
	"crypto/rand"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Server is a real server on a loopback port, with its data in a temporary folder.
type Server struct {
	*Process
	URL string
	// Env holds the variables with which keymill reaches the server.
	Env []string

	t     testing.TB
	data  string
	start func() *Process
	ready func() bool
}

// Restart kills the server if it is running, and starts it on the same port and data.
func (s *Server) Restart() {
	s.t.Helper()
	if s.Process != nil {
		s.Kill()
	}
	s.Process = s.start()
	Eventually(s.t, s.URL+" is ready", func() bool {
		select {
		case <-s.Exited():
			s.t.Fatalf("the server at %s exited", s.URL)
		default:
		}
		return s.ready()
	})
}

// Wipe restarts the server without its data.
func (s *Server) Wipe() {
	s.t.Helper()
	s.Kill()
	if err := os.RemoveAll(s.data); err != nil {
		s.t.Fatal(err)
	}
	s.Restart()
}

// Setenv puts Env in the test's own environment.
func (s *Server) Setenv() { setenv(s.t, s.Env) }

var natsServer struct {
	sync.Once
	path string
}

// NATS starts nats-server with JetStream, and any further arguments.
func NATS(t testing.TB, args ...string) *Server {
	t.Helper()
	natsServer.Do(func() { natsServer.path = strings.TrimSpace(goCommand(t, "tool", "-n", "nats-server")) })
	address := FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	s := &Server{t: t, URL: "nats://" + address, data: t.TempDir()}
	s.Env = []string{"KEYMILL_NATS=" + s.URL}
	s.start = func() *Process {
		return Start(t, nil, natsServer.path, append([]string{"-js", "-sd", s.data, "-a", host, "-p", port}, args...)...)
	}
	s.ready = func() bool { return strings.Contains(s.Output(), "Server is ready") }
	s.Restart()
	return s
}

// NATSCluster starts three nodes, named 0, 1 and 2, and waits until JetStream has
// a leader. They do not tell clients each other's addresses.
func NATSCluster(t testing.TB) []*Server {
	t.Helper()
	routes := []string{"nats://" + FreeAddress(t), "nats://" + FreeAddress(t), "nats://" + FreeAddress(t)}
	var nodes []*Server
	for i, route := range routes {
		nodes = append(nodes, NATS(t, "--name", strconv.Itoa(i), "--cluster_name", "test", "--cluster", route,
			"--routes", strings.Join(routes, ","), "--no_advertise"))
	}
	Eventually(t, "every node knows the leader", func() bool {
		return !slices.ContainsFunc(nodes, func(s *Server) bool { return !strings.Contains(s.Output(), "metadata leader") })
	})
	return nodes
}

// MinIO starts MinIO with no buckets and a new password. Only tests under the
// integration build tag may call it.
func MinIO(t testing.TB) *Server {
	t.Helper()
	program, address, password := ServerProgram(t, "minio"), FreeAddress(t), rand.Text()
	s := &Server{t: t, URL: "http://" + address, data: t.TempDir()}
	s.Env = []string{"AWS_ENDPOINT_URL=" + s.URL, "AWS_ACCESS_KEY_ID=keymill", "AWS_SECRET_ACCESS_KEY=" + password}
	certs := t.TempDir()
	s.start = func() *Process {
		env := []string{"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_ROOT_USER=keymill", "MINIO_ROOT_PASSWORD=" + password}
		return Start(t, env, program, "server", "--quiet", "--address", address, "--certs-dir", certs, s.data)
	}
	s.ready = func() bool {
		response, err := (&http.Client{Timeout: 5 * time.Second}).Get(s.URL + "/minio/health/cluster")
		if err != nil {
			return false
		}
		response.Body.Close()
		return response.StatusCode == http.StatusOK
	}
	s.Restart()
	return s
}

// ServerProgram finds a program where the project's scripts install servers, or
// else on the PATH, and fails the test if it is absent.
func ServerProgram(t testing.TB, name string) string {
	t.Helper()
	home, _ := os.UserHomeDir()
	installed := filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "keymill", "servers", "bin", name)
	for _, candidate := range []string{installed, name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	t.Fatalf("%s is neither at %s nor on the PATH", name, installed)
	return ""
}
