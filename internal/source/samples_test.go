//go:build integration

package source_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"keymill/internal/doc"
	"keymill/internal/format"
	"keymill/internal/format/structure"
	"keymill/internal/source"
	"keymill/internal/testenv"
)

// letters lets two texts differ in their spacing and punctuation.
func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, text)
}

func TestEverySampleExportGivesItsRecordsWhole(t *testing.T) {
	folder, scratch := testenv.Data(t, "exports"), t.TempDir()
	oracle := exec.CommandContext(t.Context(), "python3", "testdata/exports_oracle.py", folder, scratch)
	oracle.Stderr = os.Stderr
	var texts map[string][][]string
	must(0, json.Unmarshal(must(oracle.Output()), &texts))
	parser := format.NewParser()
	defer parser.Close()

	for name, want := range map[string]struct {
		records int
		firstID string
		dated   bool
	}{
		"pubmed-baseline.xml.gz": {604, "17942999", true}, "pubmed-efetch.xml": {1, "29768149", true}, "pubmed-medline.txt": {50, "17352852", true},
		"web-of-science.txt": {20, "WOS:", true}, "web-of-science-tabs.txt": {50, "WOS:", true},
		"scopus.bib": {20, "Yang2024", true}, "scopus.ris": {6, "10.1016/j.psyneuen.2019.104501", true}, "embase.ris": {6, "10.4103/2303-9027.138783", true},
		"openalex.json": {50, "https://openalex.org/W3032935427", true}, "crossref.json": {20, "10.7717/", true},
		"arxiv-metadata.json": {200, "0704.0001", true}, "arxiv.xlsx": {200, "0704.0001", true}, "arxiv.parquet": {200, "0704.0001", true},
		"s2orc-2020.json": {1, "18980380", false}, "s2orc-2021.json": {1, "f2235cd28c", true},
		"springer.csv": {len(texts["springer.csv"]), "10.1007/978-3-030-92127-9_33", true},
		"bioc.xml":     {50, "26094", false}, "prodigy.jsonl": {149, "prodigy-1", false},
	} {
		path := filepath.Join(scratch, name)
		if _, err := os.Stat(path); err != nil {
			path = filepath.Join(folder, name)
		}
		var docs []*doc.Document
		o := source.Options{Notice: func(_ string, notice error) { t.Errorf("%s: %v", name, notice) }}
		for item, err := range source.List(t.Context(), []string{path}, o) {
			must(0, err)
			docs = append(docs, must(parser.Parse(t.Context(), item, format.Options{})))
		}
		if len(docs) != want.records || len(texts[name]) != want.records || !strings.HasPrefix(docs[0].ID, want.firstID) {
			t.Errorf("%s: %d records from %s on, and Python finds %d; want %+v", name, len(docs), docs[0].ID, len(texts[name]), want)
			continue
		}
		for i, d := range docs {
			if want.dated && d.Year == 0 || len(texts[name][i]) == 0 {
				t.Errorf("%s has the year %d, and Python finds %d texts", d.Source, d.Year, len(texts[name][i]))
			}
			for _, text := range texts[name][i] {
				if got := letters(d.Text); !strings.Contains(got, letters(text)) && !strings.Contains(got, letters(structure.WithoutTags(text))) {
					t.Errorf("%s lacks %.200q", d.Source, text)
				}
			}
		}
	}
}
