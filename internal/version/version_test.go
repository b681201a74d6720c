package version

import (
	"io/fs"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"

	"keymill"
)

func TestOnlyAChangeOfCodeChangesTheDigest(t *testing.T) {
	of := func(name, code, test string) string {
		return digest(fstest.MapFS{name: {Data: []byte(code)}, "a/a_test.go": {Data: []byte(test)}})
	}
	base := of("a/a.go", "1", "1")
	if base == of("a/a.go", "2", "1") || base == of("a/b.go", "1", "1") {
		t.Error("other code has the same digest")
	}
	if base != of("a/a.go", "1", "2") {
		t.Error("a test changes the digest")
	}
}

func TestTheTokenCoversAllThatAWorkerIsBuiltFrom(t *testing.T) {
	const files = `{{$p := .ImportPath}}{{range .GoFiles}}{{$p}}/{{.}} {{end}}{{range .SFiles}}{{$p}}/{{.}} {{end}}{{range .EmbedFiles}}{{$p}}/{{.}} {{end}}`
	out, err := exec.Command("go", "list", "-deps", "-f", `{{if ne .ImportPath "keymill"}}`+files+`{{end}}`, "keymill/cmd/worker").Output()
	if err != nil || !strings.Contains(string(out), "keymill/internal/version/version.go") {
		t.Fatalf("go list: %v", err)
	}
	for file := range strings.FieldsSeq(string(out)) {
		if !strings.HasPrefix(file, "keymill/internal/") || strings.HasPrefix(file, "keymill/internal/builtin/") {
			continue
		}
		if _, err := fs.Stat(keymill.Source, strings.TrimPrefix(file, "keymill/")); err != nil {
			t.Errorf("no pattern in source.go matches %s", file)
		}
	}
}
