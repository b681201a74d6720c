//go:build integration

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"keymill/internal/testenv"
)

// TestTheTutorialRuns runs the page's sh blocks in one shell. Its text blocks
// must be among what that prints.
func TestTheTutorialRuns(t *testing.T) {
	t.Parallel()
	root, folder := testenv.Root(t), t.TempDir()
	page, err := os.ReadFile(filepath.Join(root, "docs", "tutorial.md"))
	if err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(filepath.Join(folder, "examples"), os.DirFS(filepath.Join(root, "examples"))); err != nil {
		t.Fatal(err)
	}
	blocks := map[string][]string{}
	for _, block := range regexp.MustCompile("(?s)```(\\w*)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		blocks[block[1]] = append(blocks[block[1]], block[2])
	}
	if len(blocks) != 2 {
		t.Fatal("every block must be sh or text")
	}
	program, _ := testenv.Programs(t)
	path := "PATH=" + filepath.Dir(program) + ":" + os.Getenv("PATH")
	printed := runIn(t, folder, testenv.Environ(path), "sh", "-euc", strings.Join(blocks["sh"], ""))
	for _, shown := range blocks["text"] {
		if !strings.Contains(printed, shown) {
			t.Errorf("the page shows %q, and the commands print:\n%s", shown, printed)
		}
	}
	for name, want := range map[string]string{
		"errors.html": "<mark", "results/part-000000.jsonl": `"type":"Process"`, "mentions.csv": "corpus/welding",
	} {
		if got, err := os.ReadFile(filepath.Join(folder, "tutorial", name)); !strings.Contains(string(got), want) {
			t.Errorf("%s lacks %s: %v", name, want, err)
		}
	}
}
