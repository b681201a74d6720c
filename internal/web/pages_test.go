package web

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"keymill/internal/jobs"
	"keymill/internal/testenv"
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

func TestAJobsPageSaysWhatIsGoingOn(t *testing.T) {
	f := newFixture(t, "")
	job := f.startJob("slow")
	page := "/jobs/" + job.ID()
	job.Update(func(s *jobs.Status) { s.Waiting = "waiting for a worker" })
	testenv.Eventually(t, "the page says that the job waits", func() bool {
		return strings.Contains(f.do(get(page)).Body.String(), `"state waiting"`)
	})
	// The address that a cancel once led to says nothing of the job's present run.
	f.expect(get(page+"?cancelling"), http.StatusOK, "waiting for a worker", "Cancel this job")
}

func TestEveryFailedDocumentCanBeFound(t *testing.T) {
	f := newFixture(t, "")
	job := f.startJob("many")
	for i := range 2300 {
		job.DocumentFailed(fmt.Sprintf("scan-%d.pdf", i+1), "it has no text")
	}
	check(t, job.Finish(nil))
	page := "/jobs/" + job.ID()
	f.expect(get(page), http.StatusOK, "done-with-failures", "2300 failed documents", `href="`+page+`/failures"`)
	f.expect(get(page+"/failures"), http.StatusOK, "1 to 1000 of 2300", "scan-201.pdf", `href="?skip=1000"`)
	f.expect(get(page+"/failures?skip=2000"), http.StatusOK, "2001 to 2300 of 2300", "scan-2300.pdf", `href="?skip=1000"`)
	last := decode[[]jobs.Failure](t, f.expect(get("/api/v1"+page+"/failures?skip=2299"), http.StatusOK))
	if len(last) != 1 || last[0].Document != "scan-2300.pdf" {
		t.Errorf("the last failure: %v", last)
	}
	f.expect(get("/api/v1"+page+"/failures?skip=-1"), http.StatusBadRequest, "skip")
}

func TestAnUploadsProblemNamesItsCauseAndWhatThePageOffers(t *testing.T) {
	f := newFixture(t, "")
	for _, name := range []string{"@a.pdf", "@a.txt", "@a.xml"} {
		f.expect(postForm("/", name, ""), http.StatusUnprocessableEntity, "the file is empty")
	}
	latin := "Caf\xe9 grounds as a soil additive\n\n" + abstract
	if w := f.expect(postForm("/", "@a.txt", latin), http.StatusUnprocessableEntity, "encoding above", "<option>windows-1252"); strings.Contains(w.Body.String(), "--encoding") {
		t.Error("the page names a flag")
	}
	f.expect(postForm("/", "@a.txt", latin, "encoding", "windows-1252"), http.StatusOK, "Café", "<option selected>windows-1252")
	f.expect(postForm(extract, "@a.txt", latin), http.StatusUnprocessableEntity, "the field encoding")
}
