package source_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"keymill/internal/doc"
	"keymill/internal/source"
	"keymill/internal/testenv"
)

func fakeS3(t *testing.T, wrappers ...func(http.Handler) http.Handler) (put func(key, content string)) {
	backend := testenv.FakeS3(t, "papers", wrappers...)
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

// refusing answers with the status that refuse returns for a request, unless that is 0.
func refusing(refuse func(*http.Request) int) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if status := refuse(r); status != 0 {
				w.WriteHeader(status)
			} else {
				next.ServeHTTP(w, r)
			}
		})
	}
}

func firstItem(t *testing.T, o source.Options, input string) (item doc.Item, err error) {
	for item, err = range source.List(t.Context(), []string{input}, o) {
		break
	}
	return item, err
}

func TestAnEmptyObjectHidesNoPrefix(t *testing.T) {
	put := fakeS3(t)
	put("in", "")
	put("in/a.txt", "1")
	put("empty.txt", "")
	expect(t, source.Options{}, "s3://papers/in", "a=1")
	expect(t, source.Options{}, "s3://papers/empty.txt", "empty=")
}

func TestAFailedHEADIsNoMissingObject(t *testing.T) {
	var heads atomic.Int32
	put := fakeS3(t, refusing(func(r *http.Request) int {
		switch {
		case r.Method != http.MethodHead:
		case strings.Contains(r.URL.Path, "secret"), strings.HasSuffix(r.URL.Path, "/b.ann"):
			return http.StatusForbidden
		case heads.Add(1)%2 == 1:
			return http.StatusServiceUnavailable
		}
		return 0
	}))
	for _, key := range []string{"a.txt", "a.ann", "b.txt", "b.ann", "secret.txt", "secrets/c.txt"} {
		put(key, "1")
	}
	expect(t, source.Options{Sidecars: true}, "s3://papers/a.txt", "a=1+1")
	expect(t, source.Options{}, "s3://papers/secrets", "c=1")
	if _, err := firstItem(t, source.Options{}, "s3://papers/secret.txt"); !strings.Contains(fmt.Sprint(err), "unsigned") {
		t.Errorf("a forbidden object gives %v", err)
	}
	if item, err := firstItem(t, source.Options{Sidecars: true}, "s3://papers/b.txt"); !strings.Contains(fmt.Sprint(item.Problem, err), "Access Denied") {
		t.Errorf("a text whose labels are forbidden gives %+v, %v", item, err)
	}
}

func TestRequesterPays(t *testing.T) {
	put := fakeS3(t, refusing(func(r *http.Request) int {
		if r.Header.Get("X-Amz-Request-Payer") != "requester" || !strings.Contains(r.Header.Get("Authorization"), "x-amz-request-payer") {
			return http.StatusForbidden
		}
		return 0
	}))
	t.Setenv("AWS_ACCESS_KEY_ID", "id")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	put("pdf/a.txt", "1")
	put("pdf/t.tar", tarOf("x.txt", "2"))
	if _, err := firstItem(t, source.Options{}, "s3://papers/pdf"); doc.SettingOf(err) != doc.SettingRequesterPays {
		t.Errorf("without paying: %v", err)
	}
	expect(t, source.Options{RequesterPays: true}, "s3://papers/pdf", "a=1", "t/x=2")
	expect(t, source.Options{RequesterPays: true}, "s3://papers/pdf/a.txt", "a=1")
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

func TestLooseExportsAreSplit(t *testing.T) {
	put := fakeS3(t)
	put("a.txt", "TY  - A\nID  - 1\nTI  - A\nER  -\nTY  - A\nID  - 2\nTI  - B\nER  -\n")
	put("b.xml", pubMedSet(citation("3", "2020", "old"), citation("4", "2020", strings.Repeat("D", 100_000))))
	put("c.xml", pubMedSet(citation("3", "2021", "C")))
	put("d.parquet", parquetFile())
	put("e.jpg", "?")
	put("f.txt", "F")
	expect(t, source.Options{}, "s3://papers", "1=A|||", "2=B|||", "-s3://papers/b.xml:1", "4=DDD…", "3=C|||", "11=Salt…", "12=Wing…", "-s3://papers/e.jpg", "f=F")
}
