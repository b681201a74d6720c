//go:build integration

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"keymill/internal/doc"
	"keymill/internal/testenv"
)

// extractRun runs the built coordinator, checks its exit status, and returns what it printed.
func extractRun(t *testing.T, env []string, status int, args ...string) (stdout, stderr string) {
	t.Helper()
	coordinator, _ := testenv.Programs(t)
	cmd := exec.CommandContext(t.Context(), coordinator, args...)
	var log strings.Builder
	cmd.Env, cmd.Stderr = testenv.Environ(append([]string{"KEYMILL_STORE=" + t.TempDir()}, env...)...), &log
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%v: %v, want status %d\n%s", args, err, status, &log)
	}
	return string(out), log.String()
}

func extractedRecords(t *testing.T, jsonLines string) map[string]doc.Record {
	t.Helper()
	records := map[string]doc.Record{}
	for line := range strings.Lines(jsonLines) {
		var r doc.Record
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		if _, twice := records[r.ID]; twice {
			t.Errorf("%s has two records", r.ID)
		}
		records[r.ID] = r
	}
	return records
}

func TestExtractEveryXMLPaper(t *testing.T) {
	out, log := extractRun(t, nil, 0, "extract", testenv.Data(t, "papers/elsevier-xml.tar.gz"), testenv.Data(t, "papers/pmc-jats.tar.gz"))
	records := extractedRecords(t, out)
	if len(records) != 343 || !strings.Contains(log, "skipped 2 (repeated)") {
		t.Errorf("%d records\n%s", len(records), log)
	}
	for id, r := range records {
		if r.Title == "" || len(r.Keyphrases) < 5 {
			t.Errorf("%s: title %q and %d keyphrases", id, r.Title, len(r.Keyphrases))
		}
	}
}

func TestExtractPDFsAgreeWithTheirXMLTwins(t *testing.T) {
	out, _ := extractRun(t, nil, 0, "extract", "--top", "15", testenv.Data(t, "papers/pdf"))
	records := extractedRecords(t, out)
	for pdf, xml := range map[string]string{"PMC4417228": "PMC4417228.xml", "PMC4521097": "PMC4521097.xml", "stimulation": "stimulation.tei"} {
		a, b := records[pdf], records[xml]
		if a.Title == "" || !strings.EqualFold(a.Title, b.Title) {
			t.Errorf("%s: title %q, and in XML %q", pdf, a.Title, b.Title)
		}
		shared := 0
		for _, k := range a.Keyphrases {
			if slices.ContainsFunc(b.Keyphrases, func(other doc.Keyphrase) bool { return strings.EqualFold(k.Text, other.Text) }) {
				shared++
			}
		}
		if t.Logf("%s: %d of 15 keyphrases agree", pdf, shared); shared < 9 {
			t.Fail()
		}
	}
}

func TestExtractFromBucketToBucketOnWorkers(t *testing.T) {
	s3, nats := testenv.MinIO(t), testenv.NATS(t)
	s3.Setenv()
	client, err := minio.New(strings.TrimPrefix(os.Getenv("AWS_ENDPOINT_URL"), "http://"), &minio.Options{Creds: credentials.NewEnvAWS()})
	if err == nil {
		err = client.MakeBucket(t.Context(), "papers", minio.MakeBucketOptions{})
	}
	if err != nil {
		t.Fatal(err)
	}
	local := t.TempDir()
	put := func(name string, data []byte) {
		_, err := client.PutObject(t.Context(), "papers", "in/"+name, bytes.NewReader(data), int64(len(data)), minio.PutObjectOptions{})
		if err == nil {
			err = os.WriteFile(filepath.Join(local, name), data, 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	get := func(key string) string {
		object, _ := client.GetObject(t.Context(), "papers", key, minio.GetObjectOptions{}) // an error comes with the first read
		data, err := io.ReadAll(object)
		if err != nil {
			t.Fatal(key, err)
		}
		return string(data)
	}
	texts, _ := filepath.Glob(filepath.Join(testenv.Data(t, "scienceie/train"), "*.txt"))
	for i, name := range texts[:200] {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		put(fmt.Sprintf("é+%03d %%.txt", i), data)
	}
	put("bad.xml", []byte("<article>"))

	env := slices.Concat(s3.Env, nats.Env, []string{"KEYMILL_STORE=s3://store/x"})
	_, worker := testenv.Programs(t)
	for range 2 {
		testenv.Start(t, env, worker, "--threads", "1")
	}
	command := []string{"extract", "--out", "s3://papers/in/results", "s3://papers/in"}
	_, log := extractRun(t, env, exitFailures, command...)
	want, _ := extractRun(t, nil, exitFailures, "extract", local)
	if got := get("in/results/part-000000.jsonl"); got != strings.ReplaceAll(want, local, "s3://papers/in") || len(extractedRecords(t, got)) != 200 {
		t.Errorf("the workers' records differ from the local ones:\n%.500s", got)
	}
	_, id, _ := strings.Cut(log, ": job ")
	shown, _ := extractRun(t, env, 0, "jobs", "show", id[:36])
	if !strings.Contains(shown, "s3://papers/in/bad.xml") || !strings.Contains(get("in/results/failures.jsonl"), `"id":"bad"`) {
		t.Errorf("the failure is not listed:\n%s", shown)
	}
	for object := range client.ListObjectsIter(t.Context(), "store", minio.ListObjectsOptions{Prefix: "x/cache/", Recursive: true}) {
		t.Errorf("left in the store: %s (%v)", object.Key, object.Err)
	}

	extractRun(t, env, 0, "gc")
	put("bad.xml", []byte("<article><body><p>Repaired steel.</p></body></article>"))
	put("new.txt", []byte("Conditional random fields."))
	if _, log = extractRun(t, env, 0, command...); !strings.Contains(log, "2 extracted, 200 skipped") {
		t.Errorf("the rerun said:\n%s", log)
	}
}
