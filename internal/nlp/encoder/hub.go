package encoder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"keymill/internal/support/wholefile"
)

// Hub gets models from Hugging Face, through the cache that its own clients use
// and by the same environment variables. The zero value reads only the cache.
type Hub struct {
	// Download allows the network, unless HF_HUB_OFFLINE is set.
	Download bool
	// Progress, if set, wraps the body of each file that is downloaded. A size of -1 is unknown.
	Progress func(file string, size int64, body io.Reader) io.ReadCloser

	// firstPause (a second) is the wait before the second try of a request. It doubles with each try.
	firstPause time.Duration
}

var (
	namePattern     = regexp.MustCompile(`^(\w[\w.-]*/)?\w[\w.-]*$`)
	revisionPattern = regexp.MustCompile(`^\w[\w.-]*(/\w[\w.-]*)*$`) // such as refs/pr/3
	commitPattern   = regexp.MustCompile(`^[0-9a-f]{40}$`)

	errNotOnHub = errors.New("no folder has that name, and the hub has no such model or revision")
)

// IsSet reads an environment variable as Hugging Face's clients read a switch.
func IsSet(variable string) bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv(variable)))
}

// pathIn reads a path from an environment variable as Hugging Face's clients do, with ~ and $NAME expanded.
func pathIn(variable string) string {
	path := os.ExpandEnv(os.Getenv(variable))
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/")) {
		return home + path[1:]
	}
	return path
}

func hubHome() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(pathIn("HF_HOME"), filepath.Join(cmp.Or(pathIn("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "huggingface"))
}

func hubToken() string {
	saved, _ := os.ReadFile(cmp.Or(pathIn("HF_TOKEN_PATH"), filepath.Join(hubHome(), "token")))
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
	cache := cmp.Or(pathIn("HF_HUB_CACHE"), pathIn("HUGGINGFACE_HUB_CACHE"), filepath.Join(hubHome(), "hub"))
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
	// As Hugging Face's clients do, ask for the commit with HEAD. A mirror may not give it with the file.
	var head http.Header
	if err := r.request(ctx, http.MethodHead, file, func() int64 { return 0 }, func(response *http.Response) error {
		head = response.Header
		return nil
	}); err != nil {
		return err
	}
	if err := r.setCommit(head.Get(commitHeader)); err != nil {
		return err
	}
	return r.download(ctx, file, strings.Trim(cmp.Or(head.Get("X-Linked-Etag"), head.Get("Etag")), `"`))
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
	return wholefile.Write(branch, func(w io.Writer) error {
		_, err := io.WriteString(w, commit)
		return err
	})
}
