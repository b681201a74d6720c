package python

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"strconv"

	"github.com/tinylib/msgp/msgp"

	"keymill/crf"
	"keymill/internal/support/parallel"
)

// openCRF is a model, with a tagger for each thread that has used it.
type openCRF struct {
	*crf.Model
	// labels are in JSON.
	labels  [][]byte
	taggers []*tagger
}

type tagger struct {
	*crf.Tagger
	reader sequenceReader
}

func (s *session) openCRF(_ context.Context, q named, file []byte) error {
	m, err := crf.ReadModel(bytes.Clone(file))
	if err != nil {
		return badInput{fmt.Errorf("%s: %w", q.Name, err)}
	}
	open := &openCRF{Model: m, taggers: make([]*tagger, s.Threads)}
	for _, label := range m.Labels() {
		quoted, _ := json.Marshal(label) // a string always marshals
		open.labels = append(open.labels, quoted)
	}
	s.crfs[q.Key] = open
	return nil
}

// set returns a thread's tagger, set to the sequence in data.
func (m *openCRF) set(thread int, data []byte) (*tagger, error) {
	if m.taggers[thread] == nil {
		m.taggers[thread] = &tagger{m.NewTagger(), sequenceReader{number: m.AttributeIDBytes}}
	}
	t := m.taggers[thread]
	if _, err := t.reader.sequence(data); err != nil {
		return nil, err
	}
	return t, t.SetNumbered(&t.reader.Numbered)
}

type tagging struct {
	Key            string
	Marginals      bool
	Threads, First int
}

// tag sends one list, with the labels or the marginals of each sequence in the body.
func (s *session) tag(_ context.Context, q tagging, body []byte) error {
	m := s.crfs[q.Key]
	runs, err := cutRuns(body, s.threads(q.Threads))
	if err != nil {
		return badInput{err}
	}
	answers, errs := make([][]byte, len(runs)), make([]error, len(runs))
	parallel.For(len(runs), len(runs), func(thread, i int) {
		for number, data := runs[i].first, runs[i].data; len(data) > 0; number++ {
			t, err := m.set(thread, data)
			if err != nil {
				errs[i] = badInput{fmt.Errorf("sequence %d: %w", q.First+number, err)}
				return
			}
			if data = t.reader.rest; q.Marginals {
				answers[i] = m.appendMarginals(answers[i], t)
			} else {
				answers[i] = m.appendLabels(answers[i], t)
			}
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	s.send('j', closeList(append([]byte("["), bytes.Join(answers, nil)...), ']'))
	return nil
}

// minRun is how many bytes of sequences are worth a thread.
const minRun = 64 << 10

// run is some consecutive sequences, and the number of the first.
type run struct {
	first int
	data  []byte
}

// cutRuns cuts sequences into at most so many runs of about the same size.
func cutRuns(data []byte, most int) (runs []run, err error) {
	size, first := max(len(data)/most+1, minRun), 0
	for len(data) > size {
		rest, count := data, 0
		for ; len(data)-len(rest) < size; count++ {
			if rest, err = msgp.Skip(rest); err != nil {
				return nil, fmt.Errorf("a sequence cannot be read: %w", err)
			}
		}
		runs, first, data = append(runs, run{first, data[:len(data)-len(rest)]}), first+count, rest
	}
	if len(data) > 0 {
		runs = append(runs, run{first, data})
	}
	return runs, nil
}

// Every value that these append is followed by a comma, which closeList takes back.

func (m *openCRF) appendLabels(out []byte, t *tagger) []byte {
	out = append(out, '[')
	for _, label := range t.Viterbi() {
		out = append(append(out, m.labels[label]...), ',')
	}
	return append(closeList(out, ']'), ',')
}

func (m *openCRF) appendMarginals(out []byte, t *tagger) []byte {
	out = append(out, '[')
	for token := range t.reader.Ends {
		out = append(out, '{')
		for label, name := range m.labels {
			out = append(strconv.AppendFloat(append(append(out, name...), ':'), t.Marginal(token, label), 'e', -1, 64), ',')
		}
		out = append(closeList(out, '}'), ',')
	}
	return append(closeList(out, ']'), ',')
}

func closeList(out []byte, bracket byte) []byte {
	return append(bytes.TrimSuffix(out, []byte(",")), bracket)
}

type labelling struct {
	Key    string
	Labels []string
}

func (s *session) probability(_ context.Context, q labelling, sequence []byte) error {
	t, err := s.crfs[q.Key].set(0, sequence)
	if err != nil {
		return badInput{err}
	}
	p, err := t.Probability(q.Labels)
	if err != nil {
		return badInput{err}
	}
	return s.sendJSON(p)
}

func (s *session) labels(_ context.Context, q named, _ []byte) error {
	return s.sendJSON(append([]string{}, s.crfs[q.Key].Labels()...))
}

func (s *session) weights(_ context.Context, q named, _ []byte) error {
	m := s.crfs[q.Key]
	return s.sendJSON(map[string]any{
		"attributes": append([]string{}, m.Attributes()...), "states": triples(m.StateFeatures()), "transitions": triples(m.Transitions()),
	})
}

func triples(features iter.Seq[crf.Feature]) [][3]any {
	all := [][3]any{}
	for f := range features {
		all = append(all, [3]any{f.From, f.Label, f.Weight})
	}
	return all
}
