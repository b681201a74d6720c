package eval

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"keymill/internal/doc"
	"keymill/internal/format/brat"
	"keymill/internal/format/pubtator"
	"keymill/internal/format/split"
	"keymill/internal/format/standoff"
	"keymill/internal/lexicon"
	"keymill/internal/support/spool"
)

// Predictions are what extract wrote. They are kept unparsed in a temporary file,
// so that memory holds little more than their IDs.
type Predictions struct {
	// Ranked and Mentions are set if any record has that kind of result.
	Ranked, Mentions bool

	file    spool.File
	entries []prediction
}

// prediction is a record of JSON Lines, or an .ann file, which has no line.
type prediction struct {
	id, source, file string
	line             int
	start            int64
	size             int
}

// NewPredictions returns an empty set, which the caller must close.
func NewPredictions() *Predictions { return &Predictions{} }

// Close removes the temporary file.
func (p *Predictions) Close() error { return p.file.Close() }

// Len is the number of predictions.
func (p *Predictions) Len() int { return len(p.entries) }

// FirstID returns the ID of the first prediction.
func (p *Predictions) FirstID() string { return p.entries[0].id }

// AddRecords adds the records of a JSON Lines file. Errors give name:line.
func (p *Predictions) AddRecords(name string, r io.Reader) error {
	return split.Lines(r, "", func(number int, line []byte) error {
		if line = bytes.TrimSpace(line); len(line) == 0 {
			return nil
		}
		object, err := split.ParseObject(line)
		if err != nil {
			return fmt.Errorf("%s:%d: not a record of extract's JSON Lines: %w", name, number, err)
		}
		e := prediction{id: object.Text("id"), source: object.Text("source"), file: name, line: number}
		if e.id == "" {
			return fmt.Errorf(`%s:%d: the record has no "id"`, name, number)
		}
		p.Ranked = p.Ranked || object.Get("keyphrases").Kind() == '['
		p.Mentions = p.Mentions || object.Get("mentions").Kind() == '['
		return p.add(e, line)
	})
}

// AddPubTator adds the documents of a file in PubTator's format, as records.
func (p *Predictions) AddPubTator(name string, r io.Reader) error {
	p.Mentions = true
	return pubtator.Split(r, split.Options{}, func(record split.Record) error {
		_, labels, err := pubtator.Parse(record.Data)
		if err = cmp.Or(record.Err, err); err != nil {
			return fmt.Errorf("%s:%d: %w", name, record.Line, err)
		}
		for i, e := range labels.Entities {
			if len(lexicon.LabelIDs(e.Concept)) == 0 {
				labels.Entities[i].Concept = ""
			}
		}
		line, _ := json.Marshal(LabelRecord(record.ID, *labels)) // plain values
		return p.add(prediction{id: record.ID, file: name, line: record.Line}, line)
	})
}

// AddAnn adds a brat file.
func (p *Predictions) AddAnn(id, source string, ann []byte) error {
	p.Mentions = true
	return p.add(prediction{id: id, source: source}, ann)
}

func (p *Predictions) add(e prediction, data []byte) (err error) {
	e.size = len(data)
	e.start, err = p.file.Append(data)
	p.entries = append(p.entries, e)
	return err
}

func (p *Predictions) read(e prediction) ([]byte, error) {
	data := make([]byte, e.size)
	return data, p.file.Read(data, e.start)
}

// record parses prediction i, which is not an .ann file.
func (p *Predictions) record(i int) (doc.Record, error) {
	e := p.entries[i]
	data, err := p.read(e)
	if err != nil {
		return doc.Record{}, err
	}
	var r struct {
		doc.Record
		ID json.RawMessage `json:"id"` // it has been read, and may be a number
	}
	if err := json.Unmarshal(data, &r); err != nil {
		return r.Record, fmt.Errorf("%s:%d: not a record of extract's JSON Lines: %w", e.file, e.line, err)
	}
	defined := make(map[string]bool, len(r.Mentions))
	for _, m := range r.Mentions {
		defined[m.ID] = true
	}
	for _, rel := range r.Relations {
		if !defined[rel.From] || !defined[rel.To] {
			return r.Record, fmt.Errorf("%s:%d: a relation joins %.40q and %.40q, which are not both mentions of the record", e.file, e.line, rel.From, rel.To)
		}
	}
	return r.Record, nil
}

// labels parses the mentions and relations of prediction i.
func (p *Predictions) labels(i int) (labels standoff.Labels, err error) {
	if e := p.entries[i]; e.line == 0 {
		data, readErr := p.read(e)
		labels, err = brat.Read(e.source, data, "")
		return labels, errors.Join(readErr, err)
	}
	r, err := p.record(i)
	for _, m := range r.Mentions {
		e := standoff.Entity{ID: m.ID, Type: m.Type, Fragments: [][2]int{{m.Start, m.End}}, Surface: m.Text}
		if m.Concept != nil {
			e.Concept = m.Concept.ID
		}
		labels.Entities = append(labels.Entities, e)
	}
	for _, rel := range r.Relations {
		labels.Relations = append(labels.Relations, standoff.Relation{Type: rel.Type, Members: []string{rel.From, rel.To}, Symmetric: rel.Symmetric})
	}
	return labels, err
}
