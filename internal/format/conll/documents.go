package conll

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"keymill/internal/crf/chunk"
	"keymill/internal/doc"
	"keymill/internal/format/split"
	"keymill/internal/format/standoff"
)

const (
	// passageTokens is the length at which sentences that no mark divides become
	// a document. It is that of a long abstract.
	passageTokens = 300
	// maxDocument is the length past which a marked document is taken for a
	// corpus, and cut in the same way.
	maxDocument = 50_000
	// longSentence is the length past which a full stop ends a sentence, for
	// files that have no blank lines.
	longSentence = 200
)

// Documents groups sentences as the file's marks divide them. A file with no
// mark, or with one at its top only, is cut into passages.
func Documents(sentences iter.Seq2[Sentence, error]) iter.Seq2[[]Sentence, error] {
	return func(yield func([]Sentence, error) bool) {
		var held []Sentence
		// divided is set once a mark has ended a document. flush yields the held sentences whole, or in passages.
		tokens, divided, tooLong := 0, false, false
		flush := func(whole bool) bool {
			first, length := 0, 0
			for i, s := range held {
				if length += len(s.Rows); i+1 == len(held) || !whole && length >= passageTokens {
					if !yield(held[first:i+1], nil) {
						return false
					}
					first, length = i+1, 0
				}
			}
			held, tokens = nil, 0
			return true
		}
		for s, err := range sentences {
			if err != nil {
				_ = flush(divided && !tooLong) && yield(nil, err)
				return
			}
			if s.StartsDocument && (len(held) > 0 || tooLong) {
				if !flush(!tooLong) {
					return
				}
				divided, tooLong = true, false
			}
			held, tokens = append(held, s), tokens+len(s.Rows)
			if tooLong = tooLong || tokens > maxDocument; tooLong && tokens >= passageTokens && !flush(false) {
				return
			}
		}
		flush(divided && !tooLong)
	}
}

// Split emits a record for each document, with a token and a label a line.
func Split(r io.Reader, o split.Options, emit func(split.Record) error) error {
	number := 0
	for sentences, err := range Documents(breakLong(Sentences(r, o.Encoding))) {
		if err != nil {
			return err
		}
		number++
		record := split.Record{Number: number}
		for _, s := range sentences {
			record.Err = cmp.Or(record.Err, s.Err)
			for _, row := range s.Rows {
				if len(row.Cells) < 2 {
					return errors.New("the file has one column, and needs a token and a label on each line")
				}
				record.Data = fmt.Appendf(record.Data, "%s\t%s\n", strings.TrimSpace(row.Cells[0]), strings.TrimSpace(row.Cells[len(row.Cells)-1]))
			}
			record.Data = append(record.Data, '\n')
		}
		if err := emit(record); err != nil {
			return err
		}
	}
	return nil
}

// breakLong cuts sentences of more than longSentence rows at their full stops.
func breakLong(sentences iter.Seq2[Sentence, error]) iter.Seq2[Sentence, error] {
	return func(yield func(Sentence, error) bool) {
		for s, err := range sentences {
			for i := longSentence; i+1 < len(s.Rows); i++ {
				if cells := s.Rows[i].Cells; cells[0] == "." && cells[len(cells)-1] == "O" {
					if !yield(Sentence{s.Rows[:i+1], s.StartsDocument, s.Err}, nil) {
						return
					}
					s, i = Sentence{Rows: s.Rows[i+1:]}, longSentence
				}
			}
			if !yield(s, err) {
				return
			}
		}
	}
}

// Parse reads a record that Split made.
func Parse(record []byte) (*doc.Document, *standoff.Labels, error) {
	var tokens, tags [][]string
	for sentence := range strings.SplitSeq(strings.TrimSuffix(string(record), "\n\n"), "\n\n") {
		var words, labels []string
		for line := range strings.SplitSeq(sentence, "\n") {
			if word, label, _ := strings.Cut(line, "\t"); word != "" {
				words, labels = append(words, word), append(labels, label)
			}
		}
		tokens, tags = append(tokens, words), append(tags, labels)
	}
	words := standoff.Join(tokens)
	return words.Document(), new(Labels(words, tags)), nil
}

// unknownTag is spaCy's for a token that nobody has labelled.
const unknownTag = "-"

// Labels returns the spans that each sentence's tags mark.
func Labels(words standoff.Words, tags [][]string) standoff.Labels {
	var labels standoff.Labels
	first := 0
	for _, sentence := range tags {
		for _, c := range chunk.Find(sentence) {
			switch entity := words.Entity("", c.Type, first+c.First, first+c.Limit); c.Type {
			case unknownTag:
				labels.Unknown = append(labels.Unknown, entity)
			case "_": // an empty cell, as CoNLL-U writes it
			default:
				labels.Entities = append(labels.Entities, entity)
			}
		}
		first += len(sentence)
	}
	return labels
}
