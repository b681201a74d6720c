package source_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"keymill/internal/source"
	"keymill/internal/testenv"
)

func fakeS3(t *testing.T) (put func(key, content string)) {
	backend := testenv.FakeS3(t, "papers")
	return func(key, content string) {
		meta := map[string]string{"Last-Modified": "Mon, 02 Jan 2006 15:04:05 GMT"}
		must(backend.PutObject("papers", key, meta, strings.NewReader(content), int64(len(content)), nil))
	}
}

func TestBucket(t *testing.T) {
	noise := make([]byte, 300<<10) // spans several ranges
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	put := fakeS3(t)
	put("in/a.txt", "1")
	put("in/a.ann", "A")
	put("in/b c+d.txt", "")
	put("in/out/a.txt", "1")
	put("in/t.tgz", gzipOf(tarOf("noise.bin", string(noise), "x.txt", "2")))
	put("in/z.zip", zipOf("y.txt", "3", "noise.pdf", string(noise)))
	put("in-old/a.txt", "?")
	expect(t, source.Options{Sidecars: true, Exclude: "s3://papers/in/out"}, "s3://papers/in",
		"a=1+A", "b c+d=", "-s3://papers/in/t.tgz/noise.bin", "t/x=2", "z/noise="+string(noise), "z/y=3")
	expect(t, source.Options{Sidecars: true}, "s3://papers/in/a.txt", "a=1+A")

	for _, missing := range []string{"s3://papers/nothing", "s3://no-bucket"} {
		var last error
		for _, last = range source.List(t.Context(), []string{missing}, source.Options{}) {
		}
		if !strings.HasPrefix(fmt.Sprint(last), "input "+missing+" at http://127.0.0.1") {
			t.Errorf("%s: %v", missing, last)
		}
	}
}

func TestLooseObjectsAreLeftForWorkers(t *testing.T) {
	fakeS3(t)("a.txt", "1")
	for item, err := range source.List(t.Context(), []string{"s3://papers"}, source.Options{}) {
		if err != nil || item.Data != nil || item.Object == nil {
			t.Fatalf("got %+v, %v", item, err)
		}
		item.Object.Key = "deleted.txt"
		if item, err = source.NewFetcher().Fetch(t.Context(), item); err != nil || !strings.HasPrefix(item.Problem, "cannot read the object") {
			t.Errorf("a deleted object gave %+v, %v", item, err)
		}
		return
	}
	t.Error("nothing was listed")
}
