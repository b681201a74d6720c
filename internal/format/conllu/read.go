// Package conllu reads and writes CoNLL-U, the format of Universal
// Dependencies (https://universaldependencies.org/format.html).
package conllu

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"keymill/internal/nlp"
)

// MaxSentence is the most words in a sentence.
const MaxSentence = 10_000

// maxLines leaves room for comments beside the most tokens that a document may have.
const maxLines = nlp.MaxTokens * 3 / 2

// blank is a field with no value.
const blank = "_"

// File is a CoNLL-U file with nothing left out.
type File []Sentence

// Sentence is a block of comments and rows.
type Sentence struct {
	// Comments are whole lines, each with its "#".
	Comments []string
	Rows     []Row
}

// Row is a word, a multiword token (ID "1-2") or an empty node (ID "1.1").
type Row struct {
	ID, Form, Lemma, UPOS, XPOS, Feats, Head, Deprel, Deps, Misc string
}

func (r *Row) fields() [10]*string {
	return [...]*string{&r.ID, &r.Form, &r.Lemma, &r.UPOS, &r.XPOS, &r.Feats, &r.Head, &r.Deprel, &r.Deps, &r.Misc}
}

// IsWord reports whether the row is neither a multiword token nor an empty node.
func (r *Row) IsWord() bool { return !strings.ContainsAny(r.ID, "-.") }

// Attribute returns the value of name in the MISC field, or "".
func (r *Row) Attribute(name string) string {
	for item := range strings.SplitSeq(r.Misc, "|") {
		if key, value, _ := strings.Cut(item, "="); key == name {
			return value
		}
	}
	return ""
}

var spanID = regexp.MustCompile(`^\d+[-.]\d+$`)

// reader holds the sentence that is being read.
type reader struct {
	file     File
	sentence Sentence
	words    int
	// maxHead is the highest head so far, and maxHeadLine the line that has it.
	maxHead, maxHeadLine int
}

// Parse reads decoded text. An error gives name and the line.
func Parse(name, text string) (File, error) {
	var r reader
	number := 0
	if strings.Count(text, "\n") > maxLines {
		return nil, fmt.Errorf("%s: the file is one document, and has more than the limit of %d lines: cut it into several", name, maxLines)
	}
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text) + "\n\n") {
		number++
		line = strings.TrimPrefix(line, "\ufeff") // files are often joined with cat
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "":
			if r.maxHead > r.words {
				return nil, fmt.Errorf("%s:%d: the head is %d, but the sentence has %d words", name, r.maxHeadLine, r.maxHead, r.words)
			}
			if r.words > 0 {
				r = reader{file: append(r.file, r.sentence)}
			}
		case trimmed[0] == '#':
			r.sentence.Comments = append(r.sentence.Comments, trimmed)
		default:
			if err := r.row(line, number); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", name, number, err)
			}
		}
	}
	return r.file, nil
}

func (r *reader) row(line string, number int) error {
	var row Row
	cells, fields := strings.Split(line, "\t"), row.fields()
	if len(cells) == 1 { // an editor turned the tabs into spaces
		cells = strings.Fields(line)
	}
	if len(cells) > len(fields) && strings.TrimSpace(strings.Join(cells[len(fields):], "")) == "" {
		cells = cells[:len(fields)]
	}
	if len(cells) != len(fields) {
		return fmt.Errorf("CoNLL-U has %d tab-separated fields, but this line has %d", len(fields), len(cells))
	}
	for i, cell := range cells {
		if *fields[i] = strings.TrimSpace(cell); *fields[i] == "" {
			*fields[i] = blank
		}
	}
	r.sentence.Rows = append(r.sentence.Rows, row)
	if !row.IsWord() && spanID.MatchString(row.ID) {
		return nil
	}
	if r.words++; row.ID != strconv.Itoa(r.words) {
		return fmt.Errorf("the ID is %.20q where %d is due; a blank line must end each sentence", row.ID, r.words)
	}
	if r.words > MaxSentence {
		return fmt.Errorf("the sentence has more than %d words", MaxSentence)
	}
	if row.Head == blank {
		return nil
	}
	head, err := strconv.Atoi(row.Head)
	switch {
	case err != nil || head < 0:
		return fmt.Errorf("the head %.20q is not the number of a word", row.Head)
	case head == r.words:
		return errors.New("the word is its own head")
	case head > r.maxHead:
		r.maxHead, r.maxHeadLine = head, number
	}
	return nil
}
