//go:build integration

package main

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"keymill/internal/testenv"
)

// manualPage is a page of the manual whose sh blocks have been run.
type manualPage struct {
	folder string
	// blocks holds the page's code blocks by their language.
	blocks map[string][]string
}

// runManualPage runs a page's sh blocks in one shell, beside a copy of the
// examples. Its text blocks must be among what that prints.
func runManualPage(t *testing.T, name string, languages ...string) manualPage {
	root, p := testenv.Root(t), manualPage{t.TempDir(), map[string][]string{}}
	text, err := os.ReadFile(filepath.Join(root, "docs", "guides", name))
	if err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(filepath.Join(p.folder, "examples"), os.DirFS(filepath.Join(root, "examples"))); err != nil {
		t.Fatal(err)
	}
	for _, block := range regexp.MustCompile("(?s)```(\\w*)\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		p.blocks[block[1]] = append(p.blocks[block[1]], block[2])
	}
	if found := slices.Sorted(maps.Keys(p.blocks)); !slices.Equal(found, languages) {
		t.Fatalf("the blocks are in %q, and only %q are run", found, languages)
	}
	printed := p.shell(t, strings.Join(p.blocks["sh"], ""))
	for _, shown := range p.blocks["text"] {
		if !strings.Contains(printed, shown) {
			t.Errorf("the page shows\n%s\nand the commands print:\n%s", shown, printed)
		}
	}
	return p
}

func (p manualPage) shell(t *testing.T, script string) string {
	program, _ := testenv.Programs(t)
	env := testenv.Environ("PATH="+filepath.Dir(program)+":"+os.Getenv("PATH"), "KEYMILL_STORE="+filepath.Join(p.folder, "store"))
	return runIn(t, p.folder, env, "sh", "-euc", script)
}

func TestTheTutorialRuns(t *testing.T) {
	t.Parallel()
	p := runManualPage(t, "tutorial.md", "sh", "text")
	for name, want := range map[string]string{
		"terms.html": "cardiovascular disease", "errors.html": "<mark", "results/part-000000.jsonl": `"type":"Process"`, "mentions.csv": "corpus/welding",
	} {
		if got, err := os.ReadFile(filepath.Join(p.folder, "tutorial", name)); !strings.Contains(string(got), want) {
			t.Errorf("%s lacks %s: %v", name, want, err)
		}
	}
	checkCorrections(t, filepath.Join(p.folder, "tutorial"))
}

// checkCorrections holds the tutorial to what it says of a model's two mistakes.
func checkCorrections(t *testing.T, folder string) {
	before, errBefore := os.ReadFile(filepath.Join(folder, "linked.csv"))
	after, errAfter := os.ReadFile(filepath.Join(folder, "corrected.csv"))
	if errBefore != nil || errAfter != nil {
		t.Fatal(errBefore, errAfter)
	}
	count := func(table []byte, pattern string) int { return len(regexp.MustCompile(pattern).FindAll(table, -1)) }
	const falseAlarm, unlisted = "Disease: [Bb]lood pressure", "Disease: kidney disease"
	if count(before, unlisted) == 0 || count(before, "EX:08") > 0 || count(after, "EX:08") == 0 || count(before, falseAlarm) == 0 || count(after, falseAlarm) > 0 ||
		count(after, "Disease: High blood pressure") == 0 {
		t.Errorf("the page is wrong about the tables before and after:\n%s\n%s", before, after)
	}
}

func TestDuckDBAndPandasCountAsTermsDoes(t *testing.T) {
	t.Parallel()
	p := runManualPage(t, "terms.md", "python", "sh", "text")
	p.shell(t, "coordinator terms --top 0 --by year results/ > counts.jsonl")
	const compare = `
import json
ours = {(c["term"], int(year), n) for c in map(json.loads, open("counts.jsonl")) for year, n in c["by"].items()}
theirs = set(by_year.itertuples(index=False, name=None))
assert len(ours) > 20 and ours == theirs, ours ^ theirs
`
	for _, example := range p.blocks["python"] {
		runIn(t, p.folder, os.Environ(), "python3", "-c", example+compare)
	}
}
