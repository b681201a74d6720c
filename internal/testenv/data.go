// Package testenv gives tests what lies outside the package under test: the
// public data, real servers, and the built programs.
package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// Root returns the folder that holds go.mod.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("no go.mod above the test's folder")
	return ""
}

// Data returns the path of a file of the public data, and fails the test if it
// is absent. Only tests under the integration build tag may call it.
func Data(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("KEYMILL_DATA")
	if dir == "" {
		dir = filepath.Join("..", "shared", "data")
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(Root(t), dir)
	}
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("the public data is missing (set KEYMILL_DATA): %v", err)
	}
	return path
}
