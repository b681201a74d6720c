// Command build-words induces the scienceie recipe's word table from unlabelled papers.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path"
	"path/filepath"

	"keymill/internal/doc"
	"keymill/internal/format"
	"keymill/internal/learn/cluster"
	"keymill/internal/nlp"
	"keymill/internal/recipe/scienceie/words"
	"keymill/internal/source"
)

func main() {
	log.SetFlags(0)
	out := flag.String("out", "", "`file` to write")
	except := flag.String("except", "", "`folder` of test texts: a paper that has the name of one is left out")
	flag.Parse()
	if *out == "" || *except == "" || flag.NArg() == 0 {
		log.Fatal("usage: build-words -out FILE -except FOLDER INPUT...")
	}
	c, err := read(context.Background(), flag.Args(), *except)
	if err == nil {
		err = os.WriteFile(*out, words.Build(c), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func read(ctx context.Context, inputs []string, except string) (*cluster.Corpus, error) {
	if _, err := os.Stat(except); err != nil {
		return nil, err
	}
	parser := format.NewParser()
	defer parser.Close()
	var c cluster.Corpus
	leftOut := 0
	for item, err := range source.List(ctx, inputs, source.Options{}) {
		if err != nil {
			return nil, err
		}
		if _, err := os.Stat(filepath.Join(except, path.Base(item.ID)+".txt")); err == nil {
			leftOut++
			continue
		}
		d, err := parser.Parse(ctx, item, format.Options{})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", item.Source, err)
		}
		c.Add(keys(d))
	}
	log.Printf("read %d papers, and left out %d", c.Documents, leftOut)
	return &c, nil
}

// keys returns the sentences of a paper's prose.
func keys(d *doc.Document) [][]string {
	prose, from := "", 0
	for _, s := range d.Sections {
		if s.Kind == doc.References || s.Kind == doc.Front {
			prose, from = prose+d.Text[from:s.Start], s.End
		}
	}
	var sentences [][]string
	for _, s := range nlp.Tokenize(prose + d.Text[from:]) {
		sentence := make([]string, len(s))
		for i, t := range s {
			sentence[i] = words.Key(t.Word)
		}
		sentences = append(sentences, sentence)
	}
	return sentences
}
