package web

import (
	"encoding/base64"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"keymill/internal/jobs"
)

const markup = `"></textarea><img src=x onerror=alert(1)>`

func TestUsersTextIsNeverMarkup(t *testing.T) {
	f := newFixture(t, "")
	job := f.startJob(markup)
	job.Note("%s", markup)
	job.DocumentFailed(markup, markup)
	job.Update(func(s *jobs.Status) { s.Stage, s.Worker(markup).Shards = markup, 2 })
	_ = job.Child(markup, markup).Finish(errors.New("in " + markup))
	_ = job.Finish(errors.New(markup))
	for _, r := range []*http.Request{
		postForm("/", "text", markup+abstract), postForm("/", "@<img src=x>.txt", abstract), postForm("/", "text", "a", "model", markup),
		get("/jobs"), get("/jobs/" + job.ID()), get("/jobs/%3Cimg%20src=x%3E"),
	} {
		w := f.do(r)
		if page := w.Body.String(); strings.Contains(page, "<img src=x") || !strings.Contains(page, "&lt;img src=x") {
			t.Errorf("%s %s:\n%s", r.Method, r.URL, page)
		}
		if !strings.HasPrefix(w.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: no policy", r.URL)
		}
	}
}

func TestTheFormKeepsItsTextAfterAProblem(t *testing.T) {
	f := newFixture(t, "")
	f.expect(postForm("/", "text", abstract, "model", "absent"), http.StatusNotFound, abstract+"</textarea>", `role="alert"`)
}

func TestTheDownloadIsTheAPIsRecord(t *testing.T) {
	f := newFixture(t, "")
	page := f.expect(postForm("/", "text", "Films\r\n\r\n"+abstract), http.StatusOK).Body.String()
	link := regexp.MustCompile(`download="document.json" href="data:application/json;base64,(.*?)"`).FindStringSubmatch(page)
	if link == nil {
		t.Fatalf("no download in %s", page)
	}
	got, err := base64.StdEncoding.DecodeString(link[1])
	check(t, err)
	if want := f.do(postJSON(object{"text": "Films\n\n" + abstract, "with_text": true})).Body.String(); string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheFormOffersEveryModel(t *testing.T) {
	f := newFixture(t, "")
	f.publish("mine", nil)
	f.publish("mine", []byte("another"))
	f.expect(get("/?model=mine"), http.StatusOK, "<option>keyphrases<", "<option selected>mine<", "<option>mine@1<")
}
