package encoder

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"keymill/internal/support/retry"
)

// The Go client of the hub, gomlx/go-huggingface, neither retries nor resumes in
// the versions that build with Go 1.26. So this file speaks to the hub itself.

const (
	commitHeader = "X-Repo-Commit"
	// maxTries is how many requests in a row may fail without bringing a byte.
	maxTries = 5
	// maxPause is the length of the hub's window for rate limits.
	maxPause = 5 * time.Minute
)

// download gets a file whose ETag is tag. What has arrived is kept, so that
// another try or another run goes on from there.
func (r *repository) download(ctx context.Context, file, tag string) error {
	partial := filepath.Join(r.cache, "blobs", r.revision+"-"+file+".incomplete")
	if err := errors.Join(os.MkdirAll(filepath.Dir(partial), 0o777), os.MkdirAll(r.folder(), 0o777)); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(r.cache, "blobs", ".keymill.lock"), flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(ctx, time.Second); err != nil {
		return err
	}
	defer lock.Close()
	if r.has(file) { // another process was first
		return nil
	}
	f, err := os.OpenFile(partial, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer f.Close()
	size := func() int64 {
		end, _ := f.Seek(0, io.SeekEnd) // fails only if the write will
		return end
	}
	if err := r.request(ctx, http.MethodGet, file, size, func(response *http.Response) error { return r.receive(f, file, response) }); err != nil {
		return err
	}
	// The tag of a large file is its SHA-256.
	digest := sha256.New()
	_, err = io.Copy(digest, io.NewSectionReader(f, 0, size()))
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if digestPattern.MatchString(tag) && tag != fmt.Sprintf("%x", digest.Sum(nil)) {
		return errors.Join(fmt.Errorf("the download of %s arrived damaged", file), os.Remove(partial))
	}
	return os.Rename(partial, filepath.Join(r.folder(), file))
}

// receive adds the body of a response to a partial file.
func (r *repository) receive(f *os.File, file string, response *http.Response) error {
	if response.StatusCode == http.StatusRequestedRangeNotSatisfiable {
		return nil // all of it is here
	}
	if response.StatusCode != http.StatusPartialContent { // the server starts from the beginning
		if _, err := f.Seek(0, io.SeekStart); err != nil {
			return err
		}
		if err := f.Truncate(0); err != nil {
			return err
		}
	}
	body := response.Body
	if r.Progress != nil && !IsSet("HF_HUB_DISABLE_PROGRESS_BARS") {
		body = r.Progress(r.name+"/"+file, response.ContentLength, body)
		defer body.Close()
	}
	_, err := io.Copy(f, body)
	return err
}

// temporary is a failure that is worth another try. pause is how long the hub asks us to wait.
type temporary struct {
	error
	pause time.Duration
}

func (t temporary) Unwrap() error { return t.error }

// request asks for a file from the offset that have returns, and passes the
// response to use. It tries again while the hub is busy or the transfer breaks.
func (r *repository) request(ctx context.Context, method, file string, have func() int64, use func(*http.Response) error) error {
	for tries, most := 1, have(); ; tries++ {
		err := r.try(ctx, method, file, have(), use)
		if have() > most {
			tries, most = 1, have()
		}
		failure, again := errors.AsType[temporary](err)
		if !again || tries == maxTries || ctx.Err() != nil {
			return err
		}
		retry.Sleep(ctx, min(max(failure.pause, cmp.Or(r.firstPause, time.Second)<<(tries-1)), maxPause))
	}
}

func (r *repository) try(ctx context.Context, method, file string, offset int64, use func(*http.Response) error) error {
	seconds, _ := strconv.Atoi(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT"))
	timeout := time.Duration(cmp.Or(max(0, seconds), 10)) * time.Second
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(timeout, func() { cancel(fmt.Errorf("the hub sent nothing for %s", timeout)) })
	defer silence.Stop()

	endpoint := strings.TrimSuffix(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	request, err := http.NewRequestWithContext(ctx, method, endpoint+"/"+r.name+"/resolve/"+url.PathEscape(r.revision)+"/"+file, nil)
	if err != nil {
		return fmt.Errorf("HF_ENDPOINT: %w", err)
	}
	if token := hubToken(); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	response, err := hubClient.Do(request)
	if err != nil {
		err = fmt.Errorf("%w, and %s cannot be reached: %w", ErrMissing, request.URL.Host, errors.Unwrap(err))
		if method == http.MethodHead {
			return err // a machine with no network is told so at once
		}
		return temporary{error: err}
	}
	defer response.Body.Close()
	if err := refusal(response, file); err != nil {
		return err
	}
	response.Body = watchedBody{response.Body, func() { silence.Reset(timeout) }}
	return use(response)
}

// hubClient ends a HEAD at the hub's own answer, which names the commit. The
// token follows a redirect only to the same scheme, host and port.
var hubClient = &http.Client{CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= 10 || next.Method == http.MethodHead && next.Response.Header.Get(commitHeader) != "" {
		return http.ErrUseLastResponse
	}
	if hub := earlier[0].URL; next.URL.Scheme != hub.Scheme || next.URL.Host != hub.Host {
		next.Header.Del("Authorization")
	}
	return nil
}}

// secondsToReset finds the 55 in the hub's header `RateLimit: "resolvers";r=0;t=55`.
var secondsToReset = regexp.MustCompile(`;\s*t=(\d+)`)

// refusal returns nil for a response that has the file.
func refusal(response *http.Response, file string) error {
	switch status := response.StatusCode; {
	case status < http.StatusMultipleChoices, status == http.StatusRequestedRangeNotSatisfiable,
		status < http.StatusBadRequest && response.Request.Method == http.MethodHead:
		return nil
	case status == http.StatusNotFound:
		return errNotOnHub
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fmt.Errorf("no folder has that name, and the hub answers %s: check the name, or set HF_TOKEN for a private model", response.Status)
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		if reset := secondsToReset.FindStringSubmatch(response.Header.Get("RateLimit")); reset != nil && status == http.StatusTooManyRequests {
			seconds, _ = strconv.Atoi(reset[1])
		}
		return temporary{fmt.Errorf("the hub answers %s for %s", response.Status, file), time.Duration(seconds) * time.Second}
	}
	return fmt.Errorf("the hub answers %s for %s", response.Status, file)
}

// watchedBody calls arrived after each read, and marks a broken transfer as temporary.
type watchedBody struct {
	io.ReadCloser
	arrived func()
}

func (b watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.arrived()
	if err != nil && !errors.Is(err, io.EOF) {
		err = temporary{error: fmt.Errorf("the download broke off: %w", err)}
	}
	return n, err
}
