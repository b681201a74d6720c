package web

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"keymill/internal/jobs"
	"keymill/internal/jobs/telemetry"
	"keymill/internal/model/builtin"
	"keymill/internal/store"
	"keymill/internal/store/registry"
	"keymill/internal/testenv"
)

const (
	abstract = "We grow thin films of zinc oxide by atomic layer deposition (ALD). Atomic layer deposition gives thin films of even depth."
	token    = "a-token-for-the-tests"
	extract  = "/api/v1/extract"
)

// fixture is a server on a store of its own.
type fixture struct {
	*Server
	t   testing.TB
	dir string
}

func newFixture(t testing.TB, token string) *fixture {
	t.Helper()
	dir := t.TempDir()
	s, err := store.Open(t.Context(), dir)
	check(t, err)
	server := New(Options{Store: s, Token: token, Threads: 2, Metrics: telemetry.NewMetrics(), Log: slog.New(slog.DiscardHandler)})
	t.Cleanup(server.Close)
	return &fixture{server, t, dir}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newCall makes a request as a program on this machine does. Headers are "Name: value".
func newCall(method, path string, body io.Reader, headers ...string) *http.Request {
	r := httptest.NewRequest(method, "http://127.0.0.1:8080"+path, body)
	for _, header := range headers {
		if name, value, _ := strings.Cut(header, ": "); name == "Host" {
			r.Host = value
		} else {
			r.Header.Set(name, value)
		}
	}
	return r
}

func get(path string, headers ...string) *http.Request {
	return newCall(http.MethodGet, path, nil, headers...)
}

func post(path, mediaType, body string, headers ...string) *http.Request {
	return newCall(http.MethodPost, path, strings.NewReader(body), append(headers, "Content-Type: "+mediaType)...)
}

func postJSON(fields map[string]any) *http.Request {
	body, _ := json.Marshal(fields)
	return post(extract, "application/json", string(body))
}

// postForm takes names and values in turn. The name "@x.txt" is a file.
func postForm(path string, fields ...string) *http.Request {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for i := 0; i < len(fields); i += 2 {
		if name, isFile := strings.CutPrefix(fields[i], "@"); isFile {
			w, _ := form.CreateFormFile("file", name)
			_, _ = io.WriteString(w, fields[i+1])
		} else {
			_ = form.WriteField(name, fields[i+1])
		}
	}
	_ = form.Close()
	return post(path, form.FormDataContentType(), body.String())
}

// do answers a request, and holds every answer of the API to openapi.json.
func (f *fixture) do(r *http.Request) *httptest.ResponseRecorder {
	f.t.Helper()
	w := httptest.NewRecorder()
	_, pattern := f.mux.Handler(r)
	f.ServeHTTP(w, r)
	if f.apiRoutes()[pattern] != nil {
		if err := checkAnswer(pattern, w); err != nil {
			f.t.Errorf("%s departs from openapi.json: %v", pattern, err)
		}
	}
	return w
}

// expect checks an answer's status, and that its body holds some phrases.
func (f *fixture) expect(r *http.Request, status int, phrases ...string) *httptest.ResponseRecorder {
	f.t.Helper()
	w := f.do(r)
	if w.Code != status {
		f.t.Errorf("%s %s: status %d, want %d: %.300s", r.Method, r.URL, w.Code, status, w.Body)
	}
	for _, phrase := range phrases {
		if !strings.Contains(w.Body.String(), phrase) {
			f.t.Errorf("%s %s: no %q in %.3000s", r.Method, r.URL, phrase, w.Body)
		}
	}
	return w
}

func decode[T any](t testing.TB, w *httptest.ResponseRecorder) (value T) {
	t.Helper()
	check(t, json.Unmarshal(w.Body.Bytes(), &value))
	return value
}

// publish adds a version of a name: the given bundle, or else the built-in ranked model.
func (f *fixture) publish(name string, bundle []byte) {
	f.t.Helper()
	if bundle == nil {
		bundle, _ = builtin.Model(defaultModel)
	}
	publisher, err := registry.Prepare(f.t.Context(), f.Store, name)
	check(f.t, err)
	_, err = publisher.Publish(f.t.Context(), bundle, "")
	check(f.t, err)
}

func (f *fixture) startJob(name string) *jobs.Job {
	f.t.Helper()
	job, err := jobs.Start(f.t.Context(), f.Store, jobs.Request{Kind: "train", Name: name, Args: []string{"train", name}})
	check(f.t, err)
	f.t.Cleanup(func() { _ = job.Finish(nil) })
	return job
}

// coordinator runs the real program on the fixture's store, in the examples' folder.
func (f *fixture) coordinator(program string, args ...string) string {
	f.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = filepath.Join(testenv.Root(f.t), "examples"), testenv.Environ("KEYMILL_STORE="+f.dir), &stderr
	out, err := cmd.Output()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return string(out)
}

func example(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testenv.Root(t), "examples", name))
	check(t, err)
	return string(data)
}
