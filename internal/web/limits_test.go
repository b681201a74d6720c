package web

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"golang.org/x/sync/semaphore"

	"keymill/internal/store"
	"keymill/internal/testenv"
)

// blank is a body without end.
type blank struct{}

func (blank) Read(p []byte) (int, error) { return len(p), nil }

func TestLargeAndSlowBodiesAreRefused(t *testing.T) {
	f := newFixture(t, "")
	upload := func(body io.Reader) *http.Request {
		return newCall(http.MethodPost, extract, body, "Content-Type: text/plain")
	}
	announced := upload(iotest.ErrReader(errors.New("it was read")))
	announced.ContentLength = maxBody + 1
	f.expect(announced, http.StatusRequestEntityTooLarge, "64 MiB")
	f.expect(upload(blank{}), http.StatusRequestEntityTooLarge, "64 MiB")
	f.expect(upload(iotest.ErrReader(os.ErrDeadlineExceeded)), http.StatusRequestTimeout)
	long := strings.Repeat("a", maxText+1)
	f.expect(postForm(extract, "text", long), http.StatusRequestEntityTooLarge, "4 MiB")
	f.expect(upload(strings.NewReader(long)), http.StatusRequestEntityTooLarge, "4 MiB")
	if !f.limits.bytes.TryAcquire(4 * maxBody) {
		t.Error("a refused body kept some of the budget")
	}
}

func TestAFullServerSays429AndThenRecovers(t *testing.T) {
	for name, limit := range map[string]func(*limits) **semaphore.Weighted{
		"documents": func(l *limits) **semaphore.Weighted { return &l.documents },
		"bytes":     func(l *limits) **semaphore.Weighted { return &l.bytes },
		"threads":   func(l *limits) **semaphore.Weighted { return &l.threads },
	} {
		f := newFixture(t, "")
		full := semaphore.NewWeighted(1000)
		full.TryAcquire(1000)
		patient := f.limits.queueTime
		*limit(&f.limits), f.limits.queueTime = full, 1
		if w := f.expect(postJSON(object{"text": abstract}), http.StatusTooManyRequests); w.Header().Get("Retry-After") == "" {
			t.Errorf("%s: no Retry-After", name)
		}
		f.expect(postForm("/", "text", abstract), http.StatusTooManyRequests, "busy")
		f.expect(get("/api/v1/jobs"), http.StatusOK)
		full.Release(1000)
		f.limits.queueTime = patient
		f.expect(postJSON(object{"text": abstract}), http.StatusOK)
		if !full.TryAcquire(1000) {
			t.Errorf("%s: not all was given back", name)
		}
	}
	f := newFixture(t, "")
	f.limits.lookups = semaphore.NewWeighted(0)
	f.expect(get("/api/v1/jobs"), http.StatusTooManyRequests)
	f.expect(get("/healthz"), http.StatusOK)
}

// listen serves on loopback. stop returns what Serve does.
func (f *fixture) listen() (address string, stop func() error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(f.t, err)
	ctx, cancel := context.WithCancel(f.t.Context())
	ended := make(chan error, 1)
	go func() { ended <- f.Serve(ctx, listener) }()
	stop = sync.OnceValue(func() error {
		cancel()
		return <-ended
	})
	f.t.Cleanup(func() { _ = stop() })
	return "http://" + listener.Addr().String(), stop
}

// send posts a text over the network. The status is 0 if no answer came.
func send(address string, text io.Reader, statuses chan<- int) {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Post(address+extract, "text/plain", text)
	if err != nil {
		statuses <- 0
		return
	}
	defer response.Body.Close()
	statuses <- response.StatusCode
}

func TestEachOf200ClientsGetsAnAnswerOrA429(t *testing.T) {
	const clients, places = 200, 64 + 2
	f := newFixture(t, "")
	address, _ := f.listen()
	f.limits.threads.TryAcquire(2)
	statuses := make(chan int, clients)
	for range clients {
		go send(address, strings.NewReader(abstract), statuses)
	}
	for i := range clients {
		want := http.StatusTooManyRequests
		if i == clients-places {
			f.limits.threads.Release(2)
		}
		if i >= clients-places {
			want = http.StatusOK
		}
		if got := <-statuses; got != want {
			t.Fatalf("answer %d has status %d, want %d", i, got, want)
		}
	}
}

func TestStoppingFinishesTheRequestsInHand(t *testing.T) {
	f := newFixture(t, "")
	inHand, finish := make(chan struct{}), make(chan struct{})
	f.mux.HandleFunc("POST /slow"+extract, func(http.ResponseWriter, *http.Request) {
		close(inHand)
		<-finish
	})
	address, stop := f.listen()
	status := make(chan int, 1)
	go send(address+"/slow", nil, status)
	<-inHand
	go func() { _ = stop() }()
	testenv.Eventually(t, "the port is closed", func() bool {
		refused := make(chan int, 1)
		send(address, nil, refused)
		return <-refused == 0
	})
	close(finish)
	if got := <-status; got != http.StatusOK {
		t.Errorf("status %d", got)
	}
	check(t, stop())
}

func TestWorkThatOverrunsKeepsItsThread(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, end := newLimits(1), make(chan int)
		status := func(f func() int) int {
			got, err := work(t.Context(), l, func(context.Context) (int, error) { return f(), nil })
			if err != nil {
				return statusOf(err)
			}
			return got
		}
		quick := func() int { return http.StatusOK }
		got := [4]int{status(func() int { return <-end }), status(quick)}
		close(end)
		got[2], got[3] = status(func() int { panic("a fault") }), status(quick)
		if want := [4]int{504, 429, 500, 200}; got != want {
			t.Errorf("statuses %v, want %v", got, want)
		}
	})
}

type unreachable struct{ store.Store }

func (unreachable) Stat(context.Context, string) (store.Info, error) {
	return store.Info{}, errors.New("no route to the bucket")
}

func TestReadinessFollowsTheStore(t *testing.T) {
	f := newFixture(t, token)
	f.Store = unreachable{f.Store}
	if w := f.expect(get("/readyz"), http.StatusServiceUnavailable); strings.Contains(w.Body.String(), "bucket") {
		t.Errorf("anyone is told %s", w.Body)
	}
	f.expect(get("/healthz"), http.StatusOK)
}
