package pipeline

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"

	"keymill/internal/source"
)

func TestOnlyAFileTooLargeForMemoryNeedsAStore(t *testing.T) {
	const memory = 200 << 20
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(memory))
	for size, want := range map[int]bool{memory/memoryPerByte - 1: false, memory/memoryPerByte + 9: true} {
		data, path := bytes.Repeat([]byte("x"), size), filepath.Join(t.TempDir(), "columns")
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		file, _, err := source.OpenInput(path)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		for kind, input := range map[string]io.Reader{"file": file, "pipe": bytes.NewReader(data)} {
			l := Learning{File: input, Checkpoints: CheckpointFile{}}
			got, err := l.NeedsStore(t.Context())
			if rest, _ := io.ReadAll(l.File); err != nil || got != want || !bytes.Equal(rest, data) {
				t.Errorf("a %s of %d bytes: got %t, %v, and %d bytes are left to read", kind, size, got, err, len(rest))
			}
		}
	}
}
