package encoder

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Hub gets models from Hugging Face, through the cache that its own clients use
// and by the same environment variables. The zero value reads only the cache.
type Hub struct {
	// Download allows the network, unless HF_HUB_OFFLINE is set.
	Download bool
	// Progress, if set, wraps the body of each file that is downloaded. A size of -1 is unknown.
	Progress func(file string, size int64, body io.Reader) io.ReadCloser
}

var (
	namePattern     = regexp.MustCompile(`^(\w[\w.-]*/)?\w[\w.-]*$`)
	revisionPattern = regexp.MustCompile(`^\w[\w.-]*$`)
	commitPattern   = regexp.MustCompile(`^[0-9a-f]{40}$`)

	errNotOnHub = errors.New("no folder has that name, and the hub has no such model or revision")
)

// IsSet reads an environment variable as Hugging Face's clients read a switch.
func IsSet(variable string) bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv(variable)))
}

func hubHome() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv("HF_HOME"), filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "huggingface"))
}

func hubToken() string {
	saved, _ := os.ReadFile(cmp.Or(os.Getenv("HF_TOKEN_PATH"), filepath.Join(hubHome(), "token")))
	if IsSet("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
		return ""
	}
	return strings.TrimSpace(cmp.Or(os.Getenv("HF_TOKEN"), string(saved)))
}

// repository is one model on the hub, and its place in the cache.
type repository struct {
	Hub
	name, cache string
	// revision is a branch or tag until its commit is known.
	revision string
}

func (r *repository) folder() string { return filepath.Join(r.cache, "snapshots", r.revision) }

func (r *repository) has(file string) bool {
	_, err := os.Stat(filepath.Join(r.folder(), file))
	return err == nil
}

// snapshot returns a folder that holds the model's files, and its commit. A
// branch that is in the cache is not looked up again. The large file comes last,
// after the small ones have shown that the model can be run.
func (h Hub) snapshot(ctx context.Context, name, revision string, layers int) (folder, commit string, err error) {
	if revision = cmp.Or(revision, "main"); !namePattern.MatchString(name) || !revisionPattern.MatchString(revision) {
		return "", "", errors.New("there is no such folder")
	}
	cache := cmp.Or(os.Getenv("HF_HUB_CACHE"), os.Getenv("HUGGINGFACE_HUB_CACHE"), filepath.Join(hubHome(), "hub"))
	r := &repository{h, name, filepath.Join(cache, "models--"+strings.ReplaceAll(name, "/", "--")), revision}
	if known, _ := os.ReadFile(filepath.Join(r.cache, "refs", revision)); commitPattern.Match(known) {
		r.revision = string(known)
	}
	if err := r.fetch(ctx, configFile); err != nil {
		return "", "", err
	}
	if _, _, err := readConfig(r.folder(), layers); err != nil {
		return "", "", err
	}
	if err := r.fetchTokenizer(ctx); err != nil {
		return "", "", err
	}
	if _, err := readTokenizer(r.folder()); err != nil {
		return "", "", err
	}
	if err = r.fetch(ctx, weightsFile); errors.Is(err, errNotOnHub) {
		err = lacks(weightsFile)
	}
	return r.folder(), r.revision, err
}

func (r *repository) fetchTokenizer(ctx context.Context) error {
	if r.has(vocabularyFile) && r.has(weightsFile) {
		return nil
	}
	if err := r.fetch(ctx, tokenizerFile); !errors.Is(err, errNotOnHub) {
		return err
	}
	for _, file := range []string{tokenizerConfigFile, vocabularyFile} {
		if err := r.fetch(ctx, file); err != nil && !errors.Is(err, errNotOnHub) {
			return err
		}
	}
	return nil
}

// fetch downloads a file unless it is in the cache.
func (r *repository) fetch(ctx context.Context, file string) error {
	switch {
	case r.has(file):
		return nil
	case IsSet("HF_HUB_OFFLINE"):
		return fmt.Errorf("%w, and HF_HUB_OFFLINE forbids a download", ErrMissing)
	case !r.Download:
		return fmt.Errorf("%w; running 'coordinator extract' once with the model fetches it", ErrMissing)
	}
	seconds, _ := strconv.Atoi(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT"))
	patience := time.Duration(cmp.Or(max(0, seconds), 10)) * time.Second
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(patience, func() { cancel(fmt.Errorf("the hub sent nothing for %s", patience)) })
	defer silence.Stop()

	// As Hugging Face's clients do, ask for the commit with HEAD. A mirror may not give it with the file.
	head, err := r.request(ctx, http.MethodHead, file)
	if err != nil {
		return err
	}
	head.Body.Close()
	if err := r.setCommit(head.Header.Get(commitHeader)); err != nil {
		return err
	}
	response, err := r.request(ctx, http.MethodGet, file)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body := response.Body
	if r.Progress != nil && !IsSet("HF_HUB_DISABLE_PROGRESS_BARS") {
		body = r.Progress(r.name+"/"+file, response.ContentLength, body)
		defer body.Close()
	}
	return writeWhole(filepath.Join(r.folder(), file), func(f *os.File) error {
		digest := sha256.New()
		if _, err := io.Copy(io.MultiWriter(f, digest, postponer{silence, patience}), body); err != nil {
			return fmt.Errorf("the download of %s failed: %w", file, cmp.Or(context.Cause(ctx), err))
		}
		// The tag of a large file is its SHA-256.
		tag := strings.Trim(cmp.Or(head.Header.Get("X-Linked-Etag"), head.Header.Get("Etag")), `"`)
		if digestPattern.MatchString(tag) && tag != hex.EncodeToString(digest.Sum(nil)) {
			return fmt.Errorf("the download of %s arrived damaged", file)
		}
		return nil
	})
}

const commitHeader = "X-Repo-Commit"

// hubClient follows redirects, but ends a HEAD at the hub's own answer, which names the commit.
var hubClient = &http.Client{CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= 10 || next.Method == http.MethodHead && next.Response.Header.Get(commitHeader) != "" {
		return http.ErrUseLastResponse
	}
	return nil
}}

func (r *repository) request(ctx context.Context, method, file string) (*http.Response, error) {
	endpoint := strings.TrimSuffix(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	request, err := http.NewRequestWithContext(ctx, method, endpoint+"/"+r.name+"/resolve/"+r.revision+"/"+file, nil)
	if err != nil {
		return nil, fmt.Errorf("HF_ENDPOINT: %w", err)
	}
	if token := hubToken(); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := hubClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("%w, and %s cannot be reached: %w", ErrMissing, request.URL.Host, failure.Err)
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK || method == http.MethodHead && response.StatusCode < http.StatusBadRequest {
		return response, nil
	}
	response.Body.Close()
	switch response.StatusCode {
	case http.StatusNotFound:
		return nil, errNotOnHub
	case http.StatusUnauthorized, http.StatusForbidden:
		return nil, fmt.Errorf("no folder has that name, and the hub answers %s: check the name, or set HF_TOKEN for a private model", response.Status)
	}
	return nil, fmt.Errorf("the hub answers %s for %s", response.Status, file)
}

// setCommit records which commit a branch stands for.
func (r *repository) setCommit(commit string) error {
	if commitPattern.MatchString(r.revision) {
		return nil
	} else if !commitPattern.MatchString(commit) {
		return errors.New("the server names no commit, so it is not a Hugging Face hub")
	}
	branch := filepath.Join(r.cache, "refs", r.revision)
	r.revision = commit
	return writeWhole(branch, func(f *os.File) error {
		_, err := f.WriteString(commit)
		return err
	})
}

// postponer restarts a timer whenever bytes arrive.
type postponer struct {
	timer *time.Timer
	after time.Duration
}

func (p postponer) Write(data []byte) (int, error) {
	p.timer.Reset(p.after)
	return len(data), nil
}
