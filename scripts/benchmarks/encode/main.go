// Command encode times the encoder on the lines of a file, each a text whose
// tokens lie between spaces. It prints the seconds and the last text's first vector as JSON.
//
// Usage: encode ENCODER LAYERS FILE
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"strconv"
	"strings"
	"time"

	"keymill/internal/doc"
	"keymill/internal/nlp/encoder"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: encode ENCODER LAYERS FILE")
	}
	if err := run(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func run(name, layerCount, path string) error {
	layers, layersErr := strconv.Atoi(layerCount)
	texts, readErr := os.ReadFile(path)
	if err := errors.Join(layersErr, readErr); err != nil {
		return err
	}
	ref, file, err := encoder.Import(context.Background(), name, layers, encoder.Hub{Download: true})
	if err != nil {
		return err
	}
	model, err := encoder.Open(file)
	if err != nil {
		return err
	}
	var vector []float32
	start := time.Now()
	for line := range strings.Lines(string(texts)) {
		var s doc.Sentence
		for i, word := range strings.Fields(line) {
			s = append(s, doc.Token{Span: doc.Span{Start: 2 * i, End: 2*i + 1}, Word: word})
		}
		vector = model.Encode([]doc.Sentence{s}).Row(0)
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]any{"seconds": time.Since(start).Seconds(), "vector": vector, "revision": ref.Revision})
}
