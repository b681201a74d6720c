package eval

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"

	"keymill/internal/doc"
	"keymill/internal/format/conll"
	"keymill/internal/format/standoff"
)

// Columns is a file with a token a line.
type Columns struct {
	Name string
	io.Reader
	Encoding string
}

// Tags scores the labels that tag has added to a column file, as conlleval
// does. The gold labels are the last column of gold or, if that is nil, the
// column before the predicted one.
func Tags(gold *Columns, pred Columns, observe Observer) (*Report, error) {
	sentences := pred.tagged()
	if gold != nil {
		sentences = gold.joined(pred)
	}
	scorer, tokens, right := NewMentions(observe), 0, 0
	for document, err := range conll.Documents(sentences) {
		if err != nil {
			return nil, err
		}
		var columns [3][][]string
		for _, s := range document {
			for c := range columns {
				cells := make([]string, len(s.Rows))
				for i, row := range s.Rows {
					cells[i] = row.Cells[c]
				}
				columns[c] = append(columns[c], cells)
			}
			for _, row := range s.Rows {
				if tokens++; row.Cells[goldCell] == row.Cells[predictedCell] {
					right++
				}
			}
		}
		last := document[len(document)-1].Rows
		id, words := fmt.Sprintf("lines %d-%d", document[0].Rows[0].Line, last[len(last)-1].Line), standoff.Join(columns[tokenCell])
		record := func(tags [][]string) doc.Record {
			r := LabelRecord(id, conll.Labels(words, tags))
			r.Text = words.Text()
			return r
		}
		scorer.Add(record(columns[goldCell]), record(columns[predictedCell]))
	}
	if tokens == 0 {
		return nil, fmt.Errorf("%s holds no predictions", pred.Name)
	} else if right == 0 && gold == nil {
		return nil, fmt.Errorf("%s: the column before the last does not hold gold labels: none is the same as the predicted one", pred.Name)
	}
	r := scorer.Report()
	r.Accuracy = new(ratio(right, tokens))
	return r, nil
}

// The cells of a row that is ready to be scored.
const (
	tokenCell = iota
	goldCell
	predictedCell
)

// sentences names the file in errors, and ends at the first.
func (c Columns) sentences() iter.Seq2[conll.Sentence, error] {
	return func(yield func(conll.Sentence, error) bool) {
		for s, err := range conll.Sentences(c, c.Encoding) {
			if err = errors.Join(err, s.Err); err != nil {
				yield(s, fmt.Errorf("%s: %w", c.Name, err))
				return
			} else if !yield(s, nil) {
				return
			}
		}
	}
}

// probability follows the predicted label under 'tag -v1'. Under -v2 every
// other label comes after it in the same way.
var probability = regexp.MustCompile(`/[01]\.\d{6}$`)

// predicted returns a row's predicted label, and the cells before it.
func predicted(cells []string) (label string, before []string) {
	at := len(cells) - 1
	for at > 1 && probability.MatchString(cells[at-1]) {
		at--
	}
	return probability.ReplaceAllString(cells[at], ""), cells[:at]
}

// tagged yields the sentences of a file that holds both labels.
func (c Columns) tagged() iter.Seq2[conll.Sentence, error] {
	return func(yield func(conll.Sentence, error) bool) {
		for s, err := range c.sentences() {
			for i, row := range s.Rows {
				label, before := predicted(row.Cells)
				if len(before) == 0 {
					err = fmt.Errorf("%s:%d: the line has no gold label before the predicted one", c.Name, row.Line)
					break
				}
				s.Rows[i].Cells = []string{before[0], before[len(before)-1], label}
			}
			if !yield(s, err) {
				return
			}
		}
	}
}

// joined yields the sentences of c, which holds the gold labels, with those of pred.
func (c Columns) joined(pred Columns) iter.Seq2[conll.Sentence, error] {
	return func(yield func(conll.Sentence, error) bool) {
		next, stop := iter.Pull2(pred.sentences())
		defer stop()
		for s, err := range c.sentences() {
			tagged, predErr, more := next()
			if err = errors.Join(err, predErr); err == nil && !more {
				err = fmt.Errorf("%s ends before line %d of %s", pred.Name, s.Rows[0].Line, c.Name)
			} else if err == nil && !slices.EqualFunc(s.Rows, tagged.Rows, sameToken) {
				err = fmt.Errorf("the sentence at %s:%d has other tokens than that at %s:%d", pred.Name, tagged.Rows[0].Line, c.Name, s.Rows[0].Line)
			}
			if err != nil {
				yield(s, err)
				return
			}
			for i, row := range s.Rows {
				label, _ := predicted(tagged.Rows[i].Cells)
				s.Rows[i].Cells = []string{row.Cells[0], row.Cells[len(row.Cells)-1], label}
			}
			if !yield(s, nil) {
				return
			}
		}
		if _, err, more := next(); more {
			yield(conll.Sentence{}, errors.Join(err, fmt.Errorf("%s has more sentences than %s", pred.Name, c.Name)))
		}
	}
}

// sameToken accepts a prediction that has labels only, as CRFsuite's has.
func sameToken(gold, pred conll.Row) bool {
	return len(pred.Cells) == 1 || pred.Cells[0] == gold.Cells[0] || pred.Cells[0] == gold.Cells[len(gold.Cells)-1]
}
