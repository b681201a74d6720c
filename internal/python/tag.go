package python

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"github.com/tinylib/msgp/msgp"

	"keymill/crf"
	"keymill/internal/support/parallel"
)

// openCRF is a model, with a tagger for each thread that has used it.
type openCRF struct {
	*crf.Model
	labels  int
	taggers []*tagger
}

type tagger struct {
	*crf.Tagger
	reader sequenceReader
}

func (s *session) openCRF(_ context.Context, q named, file []byte) error {
	m, err := crf.ReadModel(file)
	if err != nil {
		return badInput{fmt.Errorf("%s: %w", q.Name, err)}
	}
	s.crfs[q.Key] = &openCRF{Model: m, labels: len(m.Labels()), taggers: make([]*tagger, s.Threads)}
	return nil
}

// attributeID tries the whole name first, since the second release's models may have names with a NUL.
func (m *openCRF) attributeID(name []byte) uint32 {
	id := m.AttributeIDBytes(name)
	if id == crf.Unknown {
		if cut := beforeNUL(name); len(cut) < len(name) {
			return m.AttributeIDBytes(cut)
		}
	}
	return id
}

// set returns a thread's tagger, set to the sequence in data.
func (m *openCRF) set(thread int, data []byte) (*tagger, error) {
	if m.taggers[thread] == nil {
		m.taggers[thread] = &tagger{m.NewTagger(), newSequenceReader(m.attributeID)}
	}
	t := m.taggers[thread]
	if _, err := t.reader.sequence(data); err != nil {
		return nil, err
	}
	return t, t.SetNumbered(&t.reader.Numbered)
}

type tagRequest struct {
	Key            string
	Marginals      bool
	Threads, First int
	// Ends says where each sequence ends in the body.
	Ends []int
}

// minThreadBytes is how many bytes of sequences are worth a thread.
const minThreadBytes = 64 << 10

// tag sends one list. For each sequence in the body it has the numbers
// of the labels or, for each token, the probability of every label.
func (s *session) tag(_ context.Context, q tagRequest, body []byte) error {
	m, starts := s.crfs[q.Key], append([]int{0}, q.Ends...)
	answers, errs := make([][]byte, len(q.Ends)), make([]error, len(q.Ends))
	parallel.For(min(s.threads(q.Threads), 1+len(body)/minThreadBytes), len(q.Ends), func(thread, i int) {
		if t, err := m.set(thread, body[starts[i]:starts[i+1]]); err != nil {
			errs[i] = badInput{fmt.Errorf("sequence %d: %w", q.First+i, err)}
		} else if q.Marginals {
			answers[i] = t.marginals(m.labels)
		} else {
			answers[i] = t.labels()
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	s.send('m', append(msgp.AppendArrayHeader(nil, uint32(len(answers))), bytes.Join(answers, nil)...))
	return nil
}

// viterbi is tag for one sequence, with the least work around it. Its settings are the model's key alone.
func (s *session) viterbi(_ context.Context, key, sequence []byte) error {
	t, err := s.crfs[string(key)].set(0, sequence)
	if err != nil {
		return badInput{fmt.Errorf("sequence 0: %w", err)}
	}
	s.send('m', t.labels())
	return nil
}

func (t *tagger) labels() []byte {
	out := msgp.AppendArrayHeader(make([]byte, 0, 64), uint32(len(t.reader.Ends)))
	for _, label := range t.Viterbi() {
		out = msgp.AppendInt(out, label)
	}
	return out
}

func (t *tagger) marginals(labels int) []byte {
	out := msgp.AppendArrayHeader(nil, uint32(len(t.reader.Ends)))
	for token := range t.reader.Ends {
		out = msgp.AppendArrayHeader(out, uint32(labels))
		for label := range labels {
			out = msgp.AppendFloat64(out, t.Marginal(token, label))
		}
	}
	return out
}

type labelling struct {
	Key    string
	Labels []int
}

func (s *session) probability(_ context.Context, q labelling, sequence []byte) error {
	t, err := s.crfs[q.Key].set(0, sequence)
	if err != nil {
		return badInput{err}
	}
	if len(q.Labels) != len(t.reader.Ends) {
		return badInput{fmt.Errorf("there are %d labels for %d tokens", len(q.Labels), len(t.reader.Ends))}
	}
	return s.sendJSON(t.SpanProbability(0, q.Labels))
}

func (s *session) labels(_ context.Context, q named, _ []byte) error {
	return s.sendJSON(asBytes(s.crfs[q.Key].Labels()))
}

// weights sends the attributes, and each weight with the numbers of its source and its label.
func (s *session) weights(_ context.Context, q named, _ []byte) error {
	m := s.crfs[q.Key]
	labels := map[string]uint32{}
	for number, label := range m.Labels() {
		labels[label] = uint32(number)
	}
	states, transitions := [][3]any{}, [][3]any{}
	for f := range m.StateFeatures() {
		states = append(states, [3]any{m.AttributeID(f.From), labels[f.Label], f.Weight})
	}
	for f := range m.Transitions() {
		transitions = append(transitions, [3]any{labels[f.From], labels[f.Label], f.Weight})
	}
	return s.sendJSON(map[string]any{"attributes": asBytes(m.Attributes()), "states": states, "transitions": transitions})
}

// asBytes makes JSON carry names in base64, since they need not be UTF-8.
func asBytes(names []string) [][]byte {
	all := make([][]byte, len(names))
	for i, name := range names {
		all[i] = []byte(name)
	}
	return all
}
