package encoder

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const tinyCommit = "0123456789abcdef0123456789abcdef01234567"

var online = Hub{Download: true, firstPause: time.Millisecond}

// fakeHub serves a folder as lab/tiny. Like the real hub, it redirects to each file.
// Like some mirrors, it names the commit and the digest only in its answer to HEAD.
type fakeHub struct {
	*httptest.Server
	folder string
	// send writes a file's bytes.
	send  func(w http.ResponseWriter, r *http.Request, data []byte)
	token string
}

func newFakeHub(t *testing.T) *fakeHub {
	isolate(t)
	h, mux := &fakeHub{folder: tinyFolder(t, 1)}, http.NewServeMux()
	mux.HandleFunc("/lab/tiny/resolve/{revision}/{file}", func(w http.ResponseWriter, r *http.Request) {
		data, err := os.ReadFile(filepath.Join(h.folder, r.PathValue("file")))
		if h.token = r.Header.Get("Authorization"); err != nil || !slices.Contains([]string{"main", "refs/pr/3", tinyCommit}, r.PathValue("revision")) {
			http.NotFound(w, r)
			return
		}
		if r.Method == http.MethodHead {
			w.Header().Set("X-Repo-Commit", tinyCommit)
			w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256(data)))
		}
		http.Redirect(w, r, "/files/"+r.PathValue("file"), http.StatusFound)
	})
	mux.HandleFunc("/files/{file}", func(w http.ResponseWriter, r *http.Request) {
		data, _ := os.ReadFile(filepath.Join(h.folder, r.PathValue("file")))
		w.Header().Set("Content-Length", fmt.Sprint(len(data)))
		if h.send != nil && r.PathValue("file") == weightsFile {
			h.send(w, r, data)
		} else {
			_, _ = w.Write(data)
		}
	})
	h.Server = httptest.NewServer(mux)
	t.Cleanup(h.Close)
	t.Setenv("HF_ENDPOINT", h.URL)
	return h
}

func TestAModelIsDownloadedOnceAndThenWorksOffline(t *testing.T) {
	h := newFakeHub(t)
	t.Setenv("HF_TOKEN", "invented")
	var shown []string
	ref, file, err := Import(t.Context(), "lab/tiny", DefaultLayers, Hub{Download: true, Progress: func(file string, _ int64, body io.Reader) io.ReadCloser {
		shown = append(shown, file)
		return io.NopCloser(body)
	}})
	if err != nil {
		t.Fatal(err)
	}
	fromFolder, sameFile, _ := convert(h.folder, DefaultLayers, "")
	if want := (Ref{"lab/tiny", tinyCommit, fromFolder.Digest, 2, 40}); ref != want || !bytes.Equal(file, sameFile) {
		t.Errorf("got %+v, want %+v and the folder's file", ref, want)
	}
	if !slices.Contains(shown, "lab/tiny/model.safetensors") || h.token != "Bearer invented" {
		t.Errorf("progress was shown for %v, and the token was %q", shown, h.token)
	}
	if _, err := os.Stat(filepath.Join(os.Getenv("HF_HOME"), "hub/models--lab--tiny/snapshots", tinyCommit, weightsFile)); err != nil {
		t.Error(err)
	}

	h.Close()
	if again, _, err := Import(t.Context(), "lab/tiny", DefaultLayers, online); again != ref {
		t.Errorf("offline, Import gave %+v, %v", again, err)
	}
	path, _ := cachePath(ref)
	if err := os.Truncate(path, 100); err != nil {
		t.Fatal(err)
	}
	if found, err := Find(t.Context(), ref, Hub{}); !bytes.Equal(found, file) {
		t.Errorf("offline, Find gave another file: %v", err)
	}
}

func TestAFailedDownloadIsExplainedAndLeavesNothingBehind(t *testing.T) {
	for want, spoil := range map[string]func(*testing.T, *fakeHub){
		"cannot be reached": func(_ *testing.T, h *fakeHub) { h.Close() },
		"HF_HUB_OFFLINE":    func(t *testing.T, _ *fakeHub) { t.Setenv("HF_HUB_OFFLINE", "1") },
		"no such model":     func(t *testing.T, h *fakeHub) { h.folder = t.TempDir() },
		"save_pretrained":   func(_ *testing.T, h *fakeHub) { os.Remove(filepath.Join(h.folder, weightsFile)) },
		"unexpected EOF": func(_ *testing.T, h *fakeHub) {
			h.send = func(w http.ResponseWriter, _ *http.Request, data []byte) { _, _ = w.Write(data[:100]) }
		},
		"arrived damaged": func(_ *testing.T, h *fakeHub) {
			h.send = func(w http.ResponseWriter, _ *http.Request, data []byte) { _, _ = w.Write(append(data[1:], 0)) }
		},
		"sent nothing for 1s": func(t *testing.T, h *fakeHub) {
			t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1")
			h.send = func(_ http.ResponseWriter, r *http.Request, _ []byte) { <-r.Context().Done() }
		},
	} {
		t.Run(want, func(t *testing.T) {
			spoil(t, newFakeHub(t))
			if _, _, err := Import(t.Context(), "lab/tiny", 1, online); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
			for _, pattern := range []string{weightsFile, ".incomplete-*"} {
				if left, _ := filepath.Glob(filepath.Join(os.Getenv("HF_HOME"), "hub/*/snapshots/*", pattern)); left != nil {
					t.Errorf("the cache holds %v", left)
				}
			}
		})
	}
}

func TestABusyHubIsAskedAgainAndACutDownloadGoesOn(t *testing.T) {
	h := newFakeHub(t)
	var ranges []string
	answers := []int{http.StatusTooManyRequests, http.StatusOK, http.StatusBadGateway, http.StatusGone, http.StatusPartialContent}
	h.send = func(w http.ResponseWriter, r *http.Request, data []byte) {
		status := answers[len(ranges)]
		ranges = append(ranges, r.Header.Get("Range"))
		if status == http.StatusPartialContent {
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
			return
		}
		w.WriteHeader(status)
		_, _ = w.Write(data[:100])
	}
	if _, _, err := Import(t.Context(), "lab/tiny@refs/pr/3", 1, online); err == nil || !strings.Contains(err.Error(), "410") {
		t.Errorf("the first run gave %v", err)
	}
	ref, _, err := Import(t.Context(), "lab/tiny@refs/pr/3", 1, online)
	if want := []string{"", "", "bytes=100-", "bytes=100-", "bytes=100-"}; err != nil || ref.Revision != tinyCommit || !slices.Equal(ranges, want) {
		t.Errorf("the second run gave %v, %v after the ranges %q", ref, err, ranges)
	}
}

func TestTheTokenStaysWithTheHubAndTheCacheMayBeBelowHome(t *testing.T) {
	h, token := newFakeHub(t), "not asked"
	t.Setenv("HF_TOKEN", "invented")
	t.Setenv("HF_HOME", "~/models")
	otherPort := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token = r.Header.Get("Authorization")
		http.ServeFile(w, r, filepath.Join(h.folder, weightsFile))
	}))
	defer otherPort.Close()
	h.send = func(w http.ResponseWriter, r *http.Request, _ []byte) {
		w.Header().Del("Content-Length")
		http.Redirect(w, r, otherPort.URL, http.StatusFound)
	}
	if _, _, err := Import(t.Context(), "lab/tiny", 1, online); err != nil || token != "" {
		t.Errorf("the other port got the token %q: %v", token, err)
	}
	if _, err := os.Stat(filepath.Join(os.Getenv("HOME"), "models/hub/models--lab--tiny")); err != nil {
		t.Error(err)
	}
}

func TestACasedVocabularyKeepsItsCaseAndOlderModelsKeepTheirEncoder(t *testing.T) {
	isolate(t)
	folder := tinyFolder(t, 1)
	spec, err := readTokenizer(folder)
	if err != nil {
		t.Fatal(err)
	}
	os.Remove(filepath.Join(folder, tokenizerFile))
	os.Remove(filepath.Join(folder, tokenizerConfigFile))
	for _, last := range []string{"uncased", "Cased"} {
		spec.Pieces[len(spec.Pieces)-1] = last
		if err := os.WriteFile(filepath.Join(folder, vocabularyFile), []byte(strings.Join(spec.Pieces, "\n")), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := readTokenizer(folder); err != nil || got.Lowercase != (last == "uncased") {
			t.Errorf("with the piece %q, Lowercase is %v: %v", last, got.Lowercase, err)
		}
	}
	settings := filepath.Join(folder, tokenizerConfigFile)
	if err := os.WriteFile(settings, []byte(`{"do_lower_case": true}`), 0o600); err != nil {
		t.Fatal(err)
	}
	older, file, _ := convert(folder, 1, "")
	os.Remove(settings)
	t.Setenv(FolderVariable, folder)
	if found, err := Find(t.Context(), older, Hub{}); err != nil || !bytes.Equal(found, file) {
		t.Errorf("the lower-cased encoder of an older model: %v", err)
	}
}

func TestFindGivesOnlyTheEncoderThatWasNamedAndDownloadsOnlyIfAllowed(t *testing.T) {
	h := newFakeHub(t)
	ref, file, _ := convert(h.folder, 1, "")
	ref.Name = "lab/tiny"
	if _, err := Find(t.Context(), ref, online); !errors.Is(err, ErrMissing) || !strings.Contains(err.Error(), FolderVariable) {
		t.Errorf("an encoder from a folder that is gone: %v", err)
	}
	t.Setenv(FolderVariable, tinyFolder(t, 2))
	if _, err := Find(t.Context(), ref, Hub{}); err == nil || !strings.Contains(err.Error(), "the model was trained with") {
		t.Errorf("a folder with other weights: %v", err)
	}
	path, _ := cachePath(ref)
	if converted, _ := os.ReadDir(filepath.Dir(path)); len(converted) > 0 {
		t.Errorf("the wrong encoder was converted and kept: %v", converted)
	}
	ref.Revision = tinyCommit
	if _, err := Find(t.Context(), ref, Hub{}); !errors.Is(err, ErrMissing) {
		t.Errorf("with no leave to download: %v", err)
	}
	if found, err := Find(t.Context(), ref, online); !bytes.Equal(found, file) {
		t.Errorf("from the hub: %v", err)
	}
	isolate(t)
	t.Setenv(FolderVariable, h.folder)
	if found, err := Find(t.Context(), ref, Hub{}); !bytes.Equal(found, file) {
		t.Errorf("from its folder: %v", err)
	}
}
