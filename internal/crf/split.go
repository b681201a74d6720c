package crf

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
)

// MaxLabels bounds a model's labels. A file with more has, in practice, words
// in its last column.
const MaxLabels = 4096

// Split streams a training file, checks it against the template, and hands emit
// its shards in order. A shard is a clean column file of whole sequences that
// ends at the first one to reach size bytes; emit may keep it. Files that differ
// only in spacing and line ends give the same shards. Split returns the place of
// the label column, which is the last.
func Split(name string, in io.Reader, template *Template, size int, emit func(shard []byte) error) (label int, err error) {
	r := template.NewReader(name, in, true)
	labels := map[string]bool{}
	var shard []byte
	for {
		if err := r.scan(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return 0, err
		}
		if len(labels) == 0 {
			if err := r.checkTrainingColumns(template); err != nil {
				return 0, err
			}
		}
		if err := r.collectLabels(labels); err != nil {
			return 0, err
		}
		shard = append(append(shard, r.text...), '\n')
		if len(shard) >= size {
			if err := emit(shard); err != nil {
				return 0, err
			}
			shard = make([]byte, 0, size+size/8)
		}
	}
	switch {
	case len(labels) == 0:
		return 0, fmt.Errorf("%s:1: the training file is empty", name)
	case len(labels) == 1:
		return 0, fmt.Errorf("%s:%d: every row from here on has the label %.40q: training needs two labels or more, in the last column",
			name, r.widthLine, slices.Collect(maps.Keys(labels))[0])
	case len(shard) > 0:
		return r.width - 1, emit(shard)
	}
	return r.width - 1, nil
}

func (r *Reader) checkTrainingColumns(template *Template) error {
	if r.width < 2 {
		return fmt.Errorf("%s:%d: the row has 1 column: training needs a token and a label, with a space or a tab between them", r.name, r.widthLine)
	}
	return template.Check(r.width - 1)
}

// collectLabels adds the last cell of each row of the scanned sequence.
func (r *Reader) collectLabels(labels map[string]bool) error {
	for last := r.width - 1; last < len(r.ends); last += r.width {
		label := r.text[r.ends[last-1]+1 : r.ends[last]]
		if labels[string(label)] {
			continue
		}
		if len(labels) == MaxLabels {
			return fmt.Errorf("%s:%d: more than %d different labels: the label must be the last column",
				r.name, r.Line+last/r.width, MaxLabels)
		}
		labels[string(label)] = true
	}
	return nil
}
