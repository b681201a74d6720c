//go:build integration

package format

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"keymill/internal/doc"
	"keymill/internal/testenv"
)

func parseFile(t *testing.T, p *Parser, path string) *doc.Document {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	ann, err := os.ReadFile(strings.TrimSuffix(path, ".txt") + ".ann")
	d, err := p.Parse(t.Context(), doc.Item{Source: path, Name: filepath.Base(path), Data: data, Ann: ann, HasAnn: err == nil}, Options{Gold: true})
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return d
}

func has(d *doc.Document, kind doc.SectionKind) bool {
	return slices.ContainsFunc(d.Sections, func(s doc.Section) bool { return s.Kind == kind })
}

func TestSampleTexts(t *testing.T) {
	p := NewParser()
	defer p.Close()
	paragraphs, _ := filepath.Glob(filepath.Join(testenv.Data(t, "scienceie/train"), "*.txt"))
	for _, path := range paragraphs {
		if d := parseFile(t, p, path); len(d.Mentions) == 0 || d.Warnings != nil || d.Title != "" {
			t.Errorf("%s: %d mentions, title %q, %q", path, len(d.Mentions), d.Title, d.Warnings)
		}
	}
	papers, _ := filepath.Glob(filepath.Join(testenv.Data(t, "semeval2010/train"), "*.txt"))
	for _, path := range papers {
		if d := parseFile(t, p, path); !has(d, doc.Title) || !has(d, doc.Abstract) || !has(d, doc.References) {
			t.Errorf("%s: sections %v", path, d.Sections)
		}
	}
	if len(paragraphs) != 350 || len(papers) != 144 {
		t.Errorf("read %d paragraphs and %d papers", len(paragraphs), len(papers))
	}
}

func TestSampleXML(t *testing.T) {
	p := NewParser()
	defer p.Close()
	read := map[string]bool{}
	for _, name := range []string{"papers/elsevier-xml.tar.gz", "papers/pmc-jats.tar.gz"} {
		for _, item := range untar(t, testenv.Data(t, name)) {
			read[item.Name] = true
			if d, err := p.Parse(t.Context(), item, Options{}); err != nil {
				t.Errorf("%s: %v", item.Name, err)
			} else if !has(d, doc.Title) || !has(d, doc.Abstract) || len(d.Text) < 3000 {
				t.Errorf("%s: %d bytes in %v", item.Name, len(d.Text), d.Sections)
			}
		}
	}
	if len(read) != 343 {
		t.Errorf("read %d papers", len(read))
	}
}

func untar(t *testing.T, path string) []doc.Item {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	var items []doc.Item
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return items
		} else if err != nil {
			t.Fatal(err)
		}
		if data, err := io.ReadAll(archive); err != nil {
			t.Fatal(err)
		} else if len(data) > 0 {
			items = append(items, doc.Item{Name: header.Name, Data: data})
		}
	}
}

func TestSamplePDFsReadLikeTheirTwins(t *testing.T) {
	p := NewParser()
	defer p.Close()
	for _, pair := range [][2]string{{"PMC4417228.pdf", "PMC4417228.xml"}, {"PMC4521097.pdf", "PMC4521097.xml"}, {"stimulation.pdf", "stimulation.tei.xml"}} {
		pdf, xml := parseFile(t, p, testenv.Data(t, "papers/pdf/"+pair[0])), parseFile(t, p, testenv.Data(t, "papers/pdf/"+pair[1]))
		if pdf.Title != xml.Title || !slices.Equal(pdf.Keywords, xml.Keywords) {
			t.Errorf("%s: title %q, keywords %q", pair[0], pdf.Title, pdf.Keywords)
		}
		a, b := runsOfWords(pdf), runsOfWords(xml)
		shared := 0
		for run := range a {
			if b[run] {
				shared++
			}
		}
		t.Logf("%s: %d runs shared, of %d and %d", pair[0], shared, len(a), len(b))
		if shared*10 < 9*max(len(a), len(b)) {
			t.Errorf("%s: fewer than nine in ten are shared", pair[0])
		}
	}
}

// runsOfWords returns every five words in a row outside the clutter.
func runsOfWords(d *doc.Document) map[string]bool {
	text := []byte(d.Text)
	for _, c := range d.Clutter {
		clear(text[c.Start:c.End])
	}
	words := strings.FieldsFunc(strings.ToLower(string(text)), func(r rune) bool { return !unicode.IsLetter(r) })
	runs := map[string]bool{}
	for i := 5; i <= len(words); i++ {
		runs[strings.Join(words[i-5:i], " ")] = true
	}
	return runs
}
