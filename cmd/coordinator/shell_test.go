package main

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"testing"
)

func TestOnlyAClosedStandardOutputEndsACommandQuietly(t *testing.T) {
	for path, want := range map[string]bool{os.Stdout.Name(): true, "results.jsonl": false} {
		err := fmt.Errorf("results: %w", &fs.PathError{Op: "write", Path: path, Err: syscall.Errno(232)})
		if isClosedOutput(err) != want {
			t.Errorf("%v: want %v", err, want)
		}
	}
}
