package output_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keymill/internal/doc"
	"keymill/internal/output"
	"keymill/internal/testenv"
)

// run stands in for an extraction whose one keyphrase is the model's name.
type run struct {
	format, out, model, input string
	interrupted               bool
}

// over takes documents as "ID=text", where the text "!" cannot be read. It
// returns the IDs that had to be extracted, each with "!" if it failed.
func (r run) over(t *testing.T, documents ...string) (string, error) {
	o := output.Options{Destination: must(output.Choose(r.format, r.out, false)), Inputs: []string{r.input}, Ranked: true, Settings: r.model}
	w, err := output.Open(t.Context(), o)
	if err != nil {
		return "", err
	}
	defer w.Close()
	var extracted []string
	for _, d := range documents {
		id, text, _ := strings.Cut(d, "=")
		item := doc.Item{ID: id, Source: r.input + "/" + strings.ReplaceAll(id, "..", "up"), Data: []byte(text)}
		if text == "!" {
			item.Problem = "cut short"
		}
		if w.Reserved(item) {
			item.ID = r.input + "/" + id
		}
		if w.Covers(item) {
			continue
		}
		results := []output.Result{{Digest: output.Fingerprint(item), Record: &doc.Record{ID: item.ID, Source: item.Source, Text: text,
			Keyphrases: []doc.Keyphrase{{Text: r.model, Spans: [][2]int{{0, len(r.model)}}}}}}}
		if item.Problem != "" {
			results[0] = output.Failed(item.ID, item.Source, errors.New(item.Problem))
		}
		if must(0, w.Write(results)); results[0].Failure != nil {
			item.ID += "!"
		}
		extracted = append(extracted, item.ID)
	}
	if !r.interrupted {
		_, err = w.Commit()
	}
	return strings.Join(extracted, " "), err
}

func (r run) expect(t *testing.T, documents, extracted string) {
	t.Helper()
	if got, err := r.over(t, strings.Fields(documents)...); got != extracted || err != nil {
		t.Fatalf("over %s: extracted %q, want %q (%v)", documents, got, extracted, err)
	}
}

func (r run) refused(t *testing.T, cause string) {
	t.Helper()
	if _, err := r.over(t, "a=11"); !strings.Contains(fmt.Sprint(err), cause) {
		t.Errorf("got %v, want %q", err, cause)
	}
}

// holds reads every part in the folder, and checks that the manifest agrees.
func holds(t *testing.T, want string) {
	t.Helper()
	var got []string
	for _, name := range must(filepath.Glob("out/part-*")) {
		for line := range strings.Lines(string(must(os.ReadFile(name)))) {
			var r doc.Record
			must(0, json.Unmarshal([]byte(line), &r))
			got = append(got, r.ID+"="+r.Text)
		}
	}
	var manifest struct{ Documents int }
	must(0, json.Unmarshal(must(os.ReadFile("out/manifest.json")), &manifest))
	if strings.Join(got, " ") != want || manifest.Documents != len(got) {
		t.Fatalf("the folder holds %q and claims %d, want %q", got, manifest.Documents, want)
	}
}

func tree(dir string) map[string]string {
	files := map[string]string{}
	must(0, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() {
			files[name] = string(must(os.ReadFile(filepath.Join(dir, name))))
		}
		return err
	}))
	return files
}

func TestARerunDoesOnlyWhatChanged(t *testing.T) {
	t.Chdir(t.TempDir())
	r := run{out: "out", model: "m", input: "in"}
	r.expect(t, "a=1 c=3 d=4 e=!", "a c d e!")
	if got := tree("out")["failures.jsonl"]; got != `{"id":"e","source":"in/e","cause":"cut short"}`+"\n" {
		t.Errorf("failures: %s", got)
	}
	r.expect(t, "a=1 b=2 c=3 d=4 e=5", "b e")
	holds(t, "a=1 c=3 d=4 b=2 e=5")
	r.expect(t, "a=1 b=2 c=changed d=4", "c")
	holds(t, "a=1 d=4 b=2 c=changed")
	must(0, os.Remove("out/part-000002.jsonl"))
	r.expect(t, "a=1 b=2 c=changed d=4", "c")
	r.model = "n"
	r.expect(t, "a=1 b=2", "a b")
	holds(t, "a=1 b=2")
}

func TestResultsOutliveAnArchiveThatCannotBeRead(t *testing.T) {
	t.Chdir(t.TempDir())
	r := run{out: "out", model: "m", input: "in"}
	r.expect(t, "tar/a=1 tar/b=2 tarn=3", "tar/a tar/b tarn")
	r.expect(t, "tar=!", "tar!")
	holds(t, "tar/a=1 tar/b=2")
}

func TestResultsOfOtherInputsAreKept(t *testing.T) {
	t.Chdir(t.TempDir())
	run{out: "out", model: "m", input: "monday"}.expect(t, "a=1 b=2", "a b")
	tuesday := run{out: "out", model: "m", input: "tuesday"}
	tuesday.expect(t, "a=other b=2", "tuesday/a")
	tuesday.expect(t, "a=other b=2", "")
	holds(t, "a=1 b=2 tuesday/a=other")
	tuesday.model = "n"
	tuesday.refused(t, "monday/a, made with another model")
}

func TestAnInterruptedRunLeavesNoTraceInTheNext(t *testing.T) {
	big := strings.Repeat("x", 2<<20)
	documents := []string{"a=" + big, "b=" + big, "c=" + big}
	t.Chdir(t.TempDir())
	for _, format := range []string{"jsonl", "brat"} {
		must(run{format: format, out: format + "-calm", model: "m", input: "in"}.over(t, documents...))
		must(run{format: format, out: format, model: "m", input: "in", interrupted: true}.over(t, documents...))
		if files := tree(format); len(files) < 3 || files["manifest.json"] != "" {
			t.Errorf("%s: an interrupted run left %v", format, slices.Collect(maps.Keys(files)))
		}
		must(run{format: format, out: format, model: "m", input: "in"}.over(t, documents...))
		if !maps.Equal(tree(format), tree(format+"-calm")) {
			t.Errorf("%s differs from a calm run", format)
		}
	}
}

func TestEveryCSVPartHasOneHeader(t *testing.T) {
	t.Chdir(t.TempDir())
	r := run{format: "csv", out: "out", model: "m", input: "in"}
	r.expect(t, "a=1 b=2", "a b")
	r.expect(t, "b=2", "")
	if got := tree("out")["part-000000-r1.csv"]; got != "\uFEFFid,keywords,scores,title,source,doi,pmcid\r\nb,m,0.000,,in/b,,\r\n" {
		t.Errorf("got %q", got)
	}
}

func TestACorrectedPartIsNotReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	r := run{format: "csv", out: "out", model: "m", input: "in"}
	r.expect(t, "a=11", "a")
	must(0, os.WriteFile("out/part-000000.csv", []byte("id,keywords\na,mine\n"), 0o666))
	r.refused(t, "part-000000.csv has been changed")
	must(0, os.Rename("out/part-000000.csv", "corrected.csv"))
	r.expect(t, "a=11", "a")
}

func TestUsersFilesAreNotOverwritten(t *testing.T) {
	for name, c := range map[string]struct{ content, cause string }{
		"gold.ann":       {"T1", "holds gold.ann"},
		"failures.jsonl": {"mine", "holds failures.jsonl"},
		"manifest.json":  {`{"name": "mine"}`, "not keymill's"},
	} {
		t.Chdir(t.TempDir())
		must(0, os.WriteFile(name, []byte(c.content), 0o666))
		run{format: "brat", out: ".", model: "m", input: "in"}.refused(t, c.cause)
	}
	must(0, os.WriteFile("manifest.json", []byte(`{"keymill_manifest": 2, "parts": 7}`), 0o666))
	run{out: ".", input: "in"}.refused(t, "newer keymill")
}

func TestAPaperThatTheShellGaveToOutIsNotOverwritten(t *testing.T) {
	t.Chdir(t.TempDir())
	must(0, os.WriteFile("a.txt", []byte("A paper"), 0o666))
	run{out: "a.txt", model: "m", input: "b.txt"}.refused(t, "it lies among the inputs")
	for range 2 {
		run{out: "results.txt", model: "m", input: "b.txt"}.expect(t, "b=1", "b")
	}
}

func TestBratKeepsCorrections(t *testing.T) {
	t.Chdir(t.TempDir())
	r := run{format: "brat", out: "out", model: "m", input: "in"}
	r.expect(t, "a=11 b=22 c=33 d=44", "a b c d")
	r.expect(t, "a=11 b=22 c=33 d=44", "")
	for _, name := range []string{"out/a.ann", "out/d.ann", "out/e.txt"} {
		must(0, os.WriteFile(name, []byte("mine"), 0o666))
	}
	r.model = "mm"
	r.expect(t, "a=11 b=22 e=55", "a! b e!")
	files := tree("out")
	for name, want := range map[string]string{
		"a.ann": "mine", "d.ann": "mine", "d.txt": "44", "e.txt": "mine", "e.ann": "", "b.ann": "T1\tKeyphrase 0 2\t22\n", "b.txt": "22", "c.ann": "", "c.txt": "",
	} {
		if files[name] != want {
			t.Errorf("%s holds %q, want %q", name, files[name], want)
		}
	}
	if !strings.Contains(files["annotation.conf"], "[entities]\nKeyphrase\n") {
		t.Errorf("annotation.conf:\n%s", files["annotation.conf"])
	}
}

func TestAnyIDIsAFileOfItsOwnInsideTheFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	long := strings.Repeat("é", 400)
	ids := []string{"../x", "/x", `..\x`, "..", "x", "X", "x~2", "x.txt/y", "manifest.json/y", ".keymill/README", "a//b", "CON", "a:b", "a?b", "\x00", long, long + "2"}
	var documents []string
	for i, id := range ids {
		documents = append(documents, fmt.Sprintf("%s=text %d", id, i))
	}
	if got := must(run{format: "brat", out: "out", model: "m", input: "in"}.over(t, documents...)); strings.Contains(got, "!") {
		t.Errorf("some failed: %s", got)
	}
	texts := map[string]bool{}
	for name := range tree(".") {
		if !strings.HasPrefix(name, "out/") {
			t.Errorf("%s is outside the folder", name)
		} else if strings.HasSuffix(name, ".txt") {
			texts[strings.ToLower(name)] = true
		}
	}
	if len(texts) != len(ids) {
		t.Errorf("%d IDs gave %v", len(ids), texts)
	}
}

func TestBucket(t *testing.T) {
	backend := testenv.FakeS3(t, "results")
	get := func(key string) string {
		return string(must(io.ReadAll(must(backend.GetObject("results", key, nil)).Contents)))
	}
	r := run{out: "s3://results/run", model: "m", input: "in"}
	r.expect(t, "a=1 b=2", "a b")
	r.expect(t, "b=2 c=3", "c")
	r.out = "s3://results/all.jsonl"
	r.expect(t, "b=2 c=3", "b c")
	if parts := get("run/part-000000-r1.jsonl") + get("run/part-000001.jsonl"); parts != get("all.jsonl") || strings.Count(parts, "\n") != 2 {
		t.Errorf("the parts hold\n%sand the file\n%s", parts, get("all.jsonl"))
	}
	r.input, r.out = "s3://results", "s3://results/run/manifest.json"
	r.refused(t, "it lies among the inputs")
	r.out = "s3://new-bucket/run"
	r.expect(t, "a=1", "a")
}

func FuzzOpenDamagedFolder(f *testing.F) {
	f.Add(`{"keymill_manifest":1,"format":"jsonl","settings":"m","parts":[{"name":"part-000000.jsonl","documents":2,"bytes":2}]}`,
		`{"id":"a","size":1}`+"\n"+`{"id":"b","origin":"/","size":9,"file":"../x"}`)
	f.Fuzz(func(t *testing.T, manifest, index string) {
		out := t.TempDir()
		must(0, os.Mkdir(out+"/.keymill", 0o777))
		for name, content := range map[string]string{"manifest.json": manifest, "part-000000.jsonl": "\n\n", ".keymill/part-000000.jsonl.index": index} {
			must(0, os.WriteFile(filepath.Join(out, name), []byte(content), 0o666))
		}
		if got, err := (run{out: out, model: "m", input: "in"}).over(t, "z=1"); err == nil && !strings.HasSuffix(got, "z") {
			t.Errorf("extracted %q", got)
		}
	})
}
