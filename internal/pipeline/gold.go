package pipeline

import (
	"context"
	"path"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/eval"
	"keymill/internal/format"
	"keymill/internal/format/brat"
	"keymill/internal/format/keys"
	"keymill/internal/source"
)

// eachGoldRecord visits the labelled spans of each document, with its text.
func (s *Scoring) eachGoldRecord(ctx context.Context, visit func(doc.Record) error) (Read, error) {
	return s.eachGold(ctx, false, func(item doc.Item, d *doc.Document) error {
		if d == nil {
			labels, err := brat.Read(item.Source, item.Ann, s.Encoding)
			if err != nil {
				return err
			}
			return visit(eval.LabelRecord(item.ID, labels))
		}
		record := eval.GoldRecord(d)
		record.Text = d.Text
		return visit(record)
	})
}

// ownKeys returns each document's own keywords as its keys.
func (s *Scoring) ownKeys(ctx context.Context) (*keys.Set, Read, error) {
	var entries []keys.Entry
	read, err := s.eachGold(ctx, true, func(item doc.Item, d *doc.Document) error {
		for _, key := range d.Keys {
			key.Variants[0] = strings.Clone(key.Variants[0]) // so that the text can be freed
		}
		entries = append(entries, keys.Entry{ID: item.ID, Place: item.Source, Keys: d.Keys})
		return nil
	})
	return keys.NewSet(entries), read, err
}

// eachGold reads the labelled documents in this process, one at a time, by the
// same steps as the workers that annotate them for training. An .ann file that
// has no text is visited with no document: the official scorer needs none.
func (s *Scoring) eachGold(ctx context.Context, ranked bool, visit func(doc.Item, *doc.Document) error) (Read, error) {
	parser, fetcher := format.NewParser(), source.NewFetcher()
	defer parser.Close()
	labels, reader := newLabeller(ranked, nil), annotateTask{Ranked: ranked, Encoding: s.Encoding}
	c := Corpus{List: s.List, Options: source.Options{Sidecars: !ranked, LoneAnn: !ranked}}
	all, visited := dataset{sources: map[string]string{}}, 0
	for item, err := range c.labelledItems(ctx, labels) {
		if err == nil {
			item, err = fetcher.Fetch(ctx, item)
		}
		if err != nil {
			return Read{}, err
		}
		var d *doc.Document
		if item.Problem != "" || !strings.EqualFold(path.Ext(item.Source), ".ann") {
			d, err = reader.read(ctx, parser, 0, item)
			switch usable := all.note(item, d, err); {
			case all.Broken != nil:
				return Read{}, all.Broken.at(item.Source)
			case !usable:
				continue
			case d.LeftOut != nil:
				all.sources[item.ID] = item.Source
			}
		}
		if err := visit(item, d); err != nil {
			return Read{}, err
		}
		visited++
	}
	if all.Unlabelled += labels.skipped; visited == 0 {
		return Read{}, all.whyEmpty(labels)
	}
	return Read{Documents: visited + len(all.Failures), Failures: all.Failures, Notes: all.omissions(labels)}, nil
}
