package page

import (
	"strings"
	"testing"

	"keymill/internal/jobs"
)

func TestAJobsPageMarksLostWorkersAndReusedFitsAndNamesTheStore(t *testing.T) {
	html, err := Render(Job{Store: "s3://keymill", Record: jobs.Record{
		ID: "01a2d016-8b0a-7f0e-9c06-8e04c473ce3b", State: jobs.Interrupted,
		Status:   jobs.Status{Workers: []jobs.WorkerStatus{{Name: "pod-1", Gone: jobs.Lost}, {Name: "pod-2"}}},
		Children: []jobs.Record{{State: jobs.Done, Status: jobs.Status{Stage: string(jobs.Reused)}}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`pod-1 <span class="state lost">`, "<td>pod-2</td>", "reused from an earlier job", "--store s3://keymill"} {
		if !strings.Contains(string(html), want) {
			t.Errorf("no %q in\n%s", want, html)
		}
	}
}
