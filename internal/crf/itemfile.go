package crf

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// ItemReader streams one of CRFsuite's item files: a token a line, and blank
// lines between sequences. A line is a label and then attributes, with tabs
// between them. An attribute is NAME or NAME:VALUE, and in a name \: stands for a
// colon and \\ for a backslash.
type ItemReader struct {
	lineReader
	id       func(name string) uint32
	sequence Numbered
}

// NewItemReader returns an ItemReader that numbers attributes with id, and whose
// errors cite name.
func NewItemReader(name string, r io.Reader, id func(name string) uint32) *ItemReader {
	return &ItemReader{lineReader: newLineReader(name, r), id: id}
}

// Read returns the next sequence, or io.EOF after the last. It reads no further
// than the blank line that ends the sequence. The next call reuses the result.
func (r *ItemReader) Read() (*Numbered, error) {
	s := &r.sequence
	*s = Numbered{Ends: s.Ends[:0], IDs: s.IDs[:0], Values: s.Values[:0], Labels: s.Labels[:0]}
	return s, r.readSequence(maxItemBytes, r.addItem)
}

// Each is like Reader.Each.
func (r *ItemReader) Each(visit func(*Numbered) error) error {
	return each(&r.lineReader, r.Read, visit)
}

// maxItemBytes bounds the text of one sequence. Items spell out all their
// attributes, so they take far more room than rows of columns.
const maxItemBytes = 16 * MaxSequenceBytes

func (r *ItemReader) addItem(line []byte) error {
	if bytes.HasPrefix(line, []byte("@weight:")) {
		return errors.New("sequences cannot have weights: remove the @weight line, and repeat the sequence instead")
	}
	s := &r.sequence
	label, attributes, _ := strings.Cut(string(line), "\t")
	for field := range strings.SplitSeq(attributes, "\t") {
		if field = strings.Trim(field, " "); field == "" {
			continue
		}
		name, value, err := parseAttribute(field)
		if err != nil {
			return err
		}
		s.IDs, s.Values = append(s.IDs, r.id(name)), append(s.Values, value)
	}
	s.Ends, s.Labels = append(s.Ends, uint32(len(s.IDs))), append(s.Labels, unescape(strings.Trim(label, " ")))
	return nil
}

func parseAttribute(field string) (name string, value float64, err error) {
	colon := 0
	for ; colon < len(field) && field[colon] != ':'; colon++ {
		if field[colon] == '\\' {
			colon++
		}
	}
	name = unescape(field[:min(colon, len(field))])
	if colon >= len(field)-1 {
		return name, 1, nil
	}
	if value, err = strconv.ParseFloat(strings.Trim(field[colon+1:], " "), 64); errors.Is(err, strconv.ErrSyntax) {
		return "", 0, fmt.Errorf(`in %.60q, what follows the colon is not a number: write \: for a colon in a name`, field)
	} else if !inRange(value) {
		return "", 0, fmt.Errorf("in %.60q, %w", field, valueError(value))
	}
	return name, value, nil
}

// unescape drops the backslash before a colon or a backslash.
func unescape(s string) string {
	if strings.IndexByte(s, '\\') < 0 {
		return s
	}
	plain := make([]byte, 0, 64)
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && (s[i+1] == ':' || s[i+1] == '\\') {
			i++
		}
		plain = append(plain, s[i])
	}
	return string(plain)
}

// LooksLikeItems reports whether the start of a file is that of an item file, and
// not of a column file. An item starts with one of a few labels, and most of its
// other fields are like NAME=TEXT or NAME:NUMBER. If all lines have as many fields, the
// last must be like that too, since otherwise it could be a column of labels.
func LooksLikeItems(start []byte) bool {
	const fewLabels = 64
	labels, others, widths := map[string]bool{}, map[string]bool{}, map[int]bool{}
	lines, fields, named, endNamed := 0, 0, 0, 0
	isNamed := func(field string) bool {
		name, _, err := parseAttribute(field)
		return strings.Index(field, "=") > 0 || err == nil && name != "" && name != field && !strings.HasSuffix(field, ":")
	}
	for line := range strings.Lines(string(start[:bytes.LastIndexByte(start, '\n')+1])) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		cells := strings.Split(line, "\t")
		lines, fields, labels[cells[0]], widths[len(cells)] = lines+1, fields+len(cells)-1, true, true
		for i, cell := range cells[1:] {
			if others[cell] = true; isNamed(cell) {
				named++
				if i == len(cells)-2 {
					endNamed++
				}
			}
		}
	}
	return 5*named > 3*fields && (endNamed == lines || len(widths) > 1) && 2*len(labels) <= min(lines, len(others), 2*fewLabels)
}
