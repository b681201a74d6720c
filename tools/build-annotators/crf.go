package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"
	"strconv"
	"strings"

	"keymill/internal/crf"
	"keymill/internal/crf/fit"
	"keymill/internal/crf/index"
	"keymill/internal/doc"
	"keymill/internal/nlp/feature"
	"keymill/internal/nlp/sequence"
	"keymill/tools/build-annotators/weights"
)

// settings are a CRF's regularisation and frequency cutoff.
type settings struct {
	c      float64
	cutoff int
}

const (
	iterations       = 60
	sentencesPerFile = 2000
	keyBase          = 36
	// smallestWeight is the least that is stored, in steps of 1/sequence.Unit.
	smallestWeight = 2
)

// trainCRF fits a CRF to the sentences that have labels. Each feature is a
// column that holds its key, so that the model's attributes give the keys back.
func trainCRF(ctx context.Context, sentences []doc.Sentence, features func(doc.Sentence) [][]feature.Key,
	label func(*doc.Token) *string, s settings) ([]byte, error) {
	sentences = slices.DeleteFunc(slices.Clone(sentences), func(s doc.Sentence) bool { return *label(&s[0]) == "" })
	var files [][]byte
	for part := range slices.Chunk(sentences, sentencesPerFile) {
		var file []byte
		for _, sentence := range part {
			for i, keys := range features(sentence) {
				for _, key := range keys {
					file = append(strconv.AppendUint(file, uint64(key), keyBase), ' ')
				}
				file = append(append(file, *label(&sentence[i])...), '\n')
			}
			file = append(file, '\n')
		}
		files = append(files, file)
	}
	columns := len(features(sentences[0])[0])
	source := []byte("B\n")
	for column := range columns {
		source = fmt.Appendf(source, "U%d:%%x[0,%[1]d]\n", column)
	}
	template, err := crf.ParseTemplate("features", source)
	if err != nil {
		return nil, err
	}
	o := fit.Options{
		MinCount: s.cutoff, Settings: fit.Settings{Cost: s.c, MaxIterations: iterations},
		Progress: func(_ *fit.Trainer, i fit.Iteration) error {
			if i.Number%10 == 0 {
				log.Print(i)
			}
			return nil
		},
	}
	x, data, err := fit.Prepare(ctx, files, index.Spec{Template: template, Features: columns, Labels: []int{columns}}, o)
	if err != nil {
		return nil, err
	}
	model, err := fit.Train(ctx, x, 0, data, o)
	if err != nil {
		return nil, err
	}
	return encodeCRF(model)
}

func encodeCRF(m *crf.Model) ([]byte, error) {
	rows, unread := map[feature.Key][]int8{}, m.Weights()
	nextRow := func(smallest float64) []int8 {
		row := make([]int8, len(m.Labels))
		for i := range row {
			if w := math.Round(float64(unread[i]) * sequence.Unit); math.Abs(w) >= smallest {
				row[i] = int8(min(max(w, -127), 127))
			}
		}
		unread = unread[len(row):]
		return row
	}
	for _, attribute := range m.Attributes {
		if attribute == "B" {
			for _, previous := range m.Labels {
				rows[sequence.TransitionKey(previous)] = nextRow(0)
			}
			continue
		}
		_, cell, _ := strings.Cut(attribute, ":")
		key, err := strconv.ParseUint(cell, keyBase, 32)
		if err != nil {
			return nil, err
		}
		rows[feature.Key(key)] = nextRow(smallestWeight)
	}
	return weights.Encode(m.Labels, rows), nil
}
