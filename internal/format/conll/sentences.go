// Package conll reads labelled tokens in columns, as the CoNLL shared tasks
// gave them: a token a line with its label last, and a blank line after each sentence.
package conll

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"keymill/internal/format/split"
	"keymill/internal/support/wording"
)

// MaxSentence is the most rows that may follow one another with no blank line.
const MaxSentence = 2_000_000

// Sentence is the rows between two blank lines.
type Sentence struct {
	Rows []Row
	// StartsDocument is set after a -DOCSTART- line or a "# newdoc" comment.
	StartsDocument bool
	// Err tells of the first row that has another number of columns than the file.
	Err error
}

// Row is one token's line. The token is the first of its cells.
type Row struct {
	Line  int
	Cells []string
}

var (
	// chunkLabel matches a label such as O or B-PER, and bareType one such as PERSON.
	chunkLabel = regexp.MustCompile(`^(O|-|[BIESLUM]([-_]\S+)?)$`)
	bareType   = regexp.MustCompile(`^\pL[\pL\pN_./-]*$`)
	// laterRank matches the line that 'tag -n' writes above any labelling but the best.
	laterRank = regexp.MustCompile(`^# [1-9]\d* [01]\.\d{6}$`)
	heading   = regexp.MustCompile(`(?i)^(words?|tokens?|forms?)\s(.*\s)?(labels?|tags?|ner|ner_tags?|entity|iob|bio)$`)
)

// Detect reports whether a text's first lines are tokens with labels.
func Detect(head string) bool {
	const enough = 200
	widths, rows, labels := map[int]int{}, 0, 0
	for line := range strings.FieldsFuncSeq(head, func(r rune) bool { return r == '\n' || r == '\r' }) {
		cells := fields(line)
		if len(cells) == 0 || line[0] == '#' || line[0] == ' ' && len(cells) == 1 && chunkLabel.MatchString(cells[0]) || rows == 0 && heading.MatchString(line) {
			continue
		}
		if rows++; len(cells) > 1 && chunkLabel.MatchString(cells[len(cells)-1]) {
			labels++
		} else if len(cells) < 2 || !bareType.MatchString(cells[len(cells)-1]) {
			labels -= 4
		}
		if widths[len(cells)]++; rows == enough || rows > 8 && (labels < -rows || len(widths) > 4) {
			break
		}
	}
	for _, n := range widths {
		if rows > 1 && 4*n >= 3*rows && 3*labels >= rows {
			return true
		}
	}
	return false
}

// fields splits at ASCII spaces and tabs alone, as CRF++ does.
func fields(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
}

var errStopped = errors.New("stopped")

// Sentences yields the sentences of a file. An error ends it.
func Sentences(r io.Reader, encoding string) iter.Seq2[Sentence, error] {
	return func(yield func(Sentence, error) bool) {
		var s scanner
		flush := func() error {
			if len(s.lines) == 0 {
				return nil
			}
			if sentence := s.sentence(); !s.alternative && !yield(sentence, nil) {
				return errStopped
			}
			s.alternative = false
			return nil
		}
		err := split.Lines(r, encoding, func(number int, data []byte) error {
			line := string(data)
			switch cells := fields(line); {
			case len(cells) == 0:
				return flush()
			case cells[0] == "-DOCSTART-", len(s.lines) == 0 && strings.HasPrefix(line, "# newdoc"):
				defer func() { s.startsDocument = true }()
				return flush()
			case len(s.lines) == 0 && s.isComment(line, cells):
				s.alternative = laterRank.MatchString(line)
			case len(s.lines) == MaxSentence:
				return fmt.Errorf("line %d: a sentence is longer than the limit of %d tokens", number, MaxSentence)
			default:
				s.lines, s.rows = append(s.lines, line), append(s.rows, Row{number, cells})
			}
			return nil
		})
		if err == nil {
			err = flush()
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(Sentence{}, err)
		}
	}
}

// scanner holds the sentence that is being read.
type scanner struct {
	lines []string
	rows  []Row
	// startsDocument is as in Sentence.
	startsDocument bool
	// alternative is set for a labelling that 'tag -n' ranks below the best.
	alternative bool
	// width is the commonest number of columns in the first sentence, and
	// numbered is set if its first column counts the rows.
	width    int
	numbered bool
}

// isComment reports whether a line is a comment or a header, and not a sentence's first row, whose
// token may be "#".
func (s *scanner) isComment(line string, cells []string) bool {
	label, _, _ := strings.Cut(cells[len(cells)-1], "/") // 'tag -v1' adds a probability
	isRow := len(cells) > 1 && chunkLabel.MatchString(label) && (s.width == 0 || len(cells) == s.width)
	return line[0] == '#' && !isRow || s.width == 0 && heading.MatchString(line)
}

func (s *scanner) sentence() Sentence {
	if s.width == 0 {
		s.measure()
	}
	out := Sentence{StartsDocument: s.startsDocument}
	for i, row := range s.rows {
		if tabbed := strings.Split(strings.TrimRight(s.lines[i], " \t"), "\t"); len(row.Cells) != s.width && len(tabbed) == s.width {
			row.Cells = tabbed // the token holds a space, or is one
		}
		if indented := s.lines[i][0] == ' ' || s.lines[i][0] == '\t'; indented && len(row.Cells) == s.width-1 {
			row.Cells = slices.Insert(row.Cells, 0, "") // the token is a space
		}
		if len(row.Cells) != s.width {
			if out.Err == nil {
				out.Err = fmt.Errorf("line %d has %s, and the first sentence has %d", row.Line, wording.Count(len(row.Cells), "column"), s.width)
			}
			continue
		}
		if s.numbered {
			row.Cells = row.Cells[1:]
		}
		out.Rows = append(out.Rows, row)
	}
	s.lines, s.rows, s.startsDocument = s.lines[:0], s.rows[:0], false
	return out
}

// measure learns width and numbered from the first sentence.
func (s *scanner) measure() {
	counts := map[int]int{}
	for _, row := range s.rows {
		if counts[len(row.Cells)]++; counts[len(row.Cells)] > counts[s.width] {
			s.width = len(row.Cells)
		}
	}
	first := slices.Index([]string{"0", "1"}, s.rows[0].Cells[0])
	s.numbered = s.width > 2 && first >= 0 && len(s.rows) > 1
	for i, row := range s.rows {
		s.numbered = s.numbered && row.Cells[0] == strconv.Itoa(first+i)
	}
}
