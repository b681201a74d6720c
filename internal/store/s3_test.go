package store

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"keymill/internal/testenv"
)

func wantMessage(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got error %v, want one with %q and no password", err, want)
	}
}

func TestBadLocationsAreExplainedWithoutSecrets(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(file, nil, 0o600))
	for location, want := range map[string]string{
		file: "is a file", "s3://": "no bucket", "s3://me:hunter2@bucket": "AWS_ACCESS_KEY_ID", "http://me:hunter2@127.0.0.1": "AWS_ENDPOINT_URL",
	} {
		_, err := Open(t.Context(), location)
		wantMessage(t, err, want)
	}
	t.Setenv("KEYMILL_CONNECT_TIMEOUT", "500ms")
	closed := testenv.FreeAddress(t)
	for endpoint, want := range map[string]string{"http://" + closed: closed, "http://me:hunter2@" + closed: "no path, user or password"} {
		_, err := OpenS3(t.Context(), "s3://bucket", fakeConfig(endpoint))
		wantMessage(t, err, want)
	}
}

func TestAnOutageIsRiddenOut(t *testing.T) {
	var outage atomic.Int32
	fake := fakeS3()
	s := openFake(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch left := outage.Add(-1); {
		case left < 0:
			fake.ServeHTTP(w, r)
		case left%2 == 0:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			panic(http.ErrAbortHandler)
		}
	}))
	outage.Store(3)
	check(t, s.Put(t.Context(), "a/b", []byte("x")))
	outage.Store(3)
	if got := keys(t, s, "a/"); len(got) != 1 {
		t.Errorf("listed %v", got)
	}
}

func TestAFullServerSaysSo(t *testing.T) {
	fake := fakeS3()
	s := openFake(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPut {
			fake.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(http.StatusInsufficientStorage)
		fmt.Fprint(w, "<Error><Code>XMinioStorageFull</Code></Error>")
	}))
	wantError(t, s.Put(t.Context(), "a", []byte("x")), ErrFull)
}

func TestAPrivateAuthority(t *testing.T) {
	server := httptest.NewUnstartedServer(fakeS3())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	config := fakeConfig(server.URL)
	_, err := OpenS3(t.Context(), "s3://bucket", config)
	wantMessage(t, err, "certificate")

	config.CABundle = filepath.Join(t.TempDir(), "ca.pem")
	check(t, os.WriteFile(config.CABundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	s, err := OpenS3(t.Context(), "s3://bucket", config)
	check(t, err)
	check(t, s.Put(t.Context(), "a", []byte("x")))
}

// stalling cuts off the next answer to a GET after its first bytes, and stays silent.
func stalling(next http.Handler, stall *atomic.Bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || !stall.Swap(false) {
			next.ServeHTTP(w, r)
			return
		}
		whole := httptest.NewRecorder()
		next.ServeHTTP(whole, r)
		maps.Copy(w.Header(), whole.Header())
		_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
}

func TestAReplyThatStallsIsAskedForAgain(t *testing.T) {
	var stall atomic.Bool
	server := httptest.NewServer(stalling(fakeS3(), &stall))
	defer server.Close()
	config := fakeConfig(server.URL)
	config.stallTimeout = 300 * time.Millisecond
	s, err := OpenS3(t.Context(), "s3://bucket", config)
	check(t, err)
	want := strings.Repeat("0123456789", 1000)
	check(t, s.Put(t.Context(), "a/b", []byte(want)))
	stall.Store(true)
	if got, err := s.Get(t.Context(), "a/b"); err != nil || string(got) != want {
		t.Errorf("read %d bytes: %v", len(got), err)
	}
	stall.Store(true)
	stream, err := s.(*s3Store).bucket.Open(t.Context(), "a/b")
	check(t, err)
	defer stream.Close()
	if got, err := io.ReadAll(stream); err != nil || string(got) != want {
		t.Errorf("streamed %d bytes: %v", len(got), err)
	}
	stall.Store(true)
	if got := keys(t, s, "a/"); len(got) != 1 || stall.Load() {
		t.Errorf("listed %v", got)
	}
}

func TestAListingGoesOnWhereItBroke(t *testing.T) {
	var requests atomic.Int32
	fake := fakeS3()
	s := openFake(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("list-type") && requests.Add(1)%2 == 0 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		fake.ServeHTTP(w, r)
	}))
	want := []string{"a", "b", "c", "d", "e"}
	for _, key := range want {
		check(t, s.Put(t.Context(), key, []byte("x")))
	}
	var got []string
	for object, err := range s.(*s3Store).bucket.List(t.Context(), minio.ListObjectsOptions{Recursive: true, MaxKeys: 2}) {
		check(t, err)
		got = append(got, path.Base(object.Key))
	}
	if !slices.Equal(got, want) {
		t.Errorf("listed %v", got)
	}
}

func TestAServerThatComesUpLateIsWaitedFor(t *testing.T) {
	t.Setenv("KEYMILL_CONNECT_TIMEOUT", "2m")
	address := testenv.FreeAddress(t)
	server := &http.Server{Addr: address, Handler: fakeS3(), ReadHeaderTimeout: time.Minute}
	defer server.Close()
	time.AfterFunc(1200*time.Millisecond, func() { _ = server.ListenAndServe() })
	_, err := OpenS3(t.Context(), "s3://bucket", fakeConfig("http://"+address))
	check(t, err)
	t.Setenv("KEYMILL_CONNECT_TIMEOUT", "soon")
	_, err = OpenS3(t.Context(), "s3://bucket", fakeConfig("http://"+address))
	wantMessage(t, err, "KEYMILL_CONNECT_TIMEOUT")
}

func TestAServerThatIgnoresIfNoneMatchGetsNoWrite(t *testing.T) {
	fake := fakeS3()
	s := openFake(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("If-None-Match")
		fake.ServeHTTP(w, r)
	}))
	wantError(t, s.Put(t.Context(), "models/m/bundles/0", []byte("x")), ErrNoConditionalWrites)
	wantError(t, s.Create(t.Context(), "models/m/1", []byte("x")), ErrNoConditionalWrites)
	if left := keys(t, s, ""); left != nil {
		t.Errorf("the store holds %v", left)
	}
}

func TestEachBucketIsFoundInItsOwnRegion(t *testing.T) {
	// Amazon answers in one of these ways, according to the address that was asked.
	for status, code := range map[int]string{http.StatusMovedPermanently: "PermanentRedirect", http.StatusBadRequest: "AuthorizationHeaderMalformed"} {
		var misdirected atomic.Int32
		fake := fakeS3()
		s := openFake(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/s3/") {
				fake.ServeHTTP(w, r)
				return
			}
			misdirected.Add(1)
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
			w.WriteHeader(status)
			fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
		}))
		putReplaceDelete(t, t.Context(), s)
		if misdirected.Load() != 1 {
			t.Errorf("%s: %d requests went to the wrong region", code, misdirected.Load())
		}
	}
}
