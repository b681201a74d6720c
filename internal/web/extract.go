package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"

	"keymill/internal/doc"
	"keymill/internal/format"
	"keymill/internal/lexicon"
	"keymill/internal/model"
	"keymill/internal/recipe"
)

// extraction is a document with its record.
type extraction struct {
	document *doc.Document
	record   doc.Record
	// model is NAME@N, or a built-in model's name.
	model string
}

// maxLexicons is the most that a request's lexicons may expand to. They are indexed anew for each request.
const maxLexicons = 8 << 20

// model returns a request's model, with the request's lexicons, and its exact name.
func (s *Server) model(ctx context.Context, q *request) (*model.Model, string, error) {
	m, name, err := s.models.get(ctx, q.Model)
	if err != nil {
		return nil, "", err
	}
	lexicons := make([]lexicon.Lexicon, len(q.lexicons))
	for i, file := range q.lexicons {
		limit := maxLexicons / int64(len(lexicons))
		if lexicons[i], err = lexicon.Parse(file.name, bytes.NewReader(file.data), cmp.Or(q.Encoding, s.Encoding), limit); errors.Is(err, lexicon.ErrTooLarge) {
			return nil, "", refuse(http.StatusRequestEntityTooLarge, "%w; 'coordinator extract' takes larger ones, and so does the server when it starts", err)
		} else if err != nil {
			return nil, "", refuse(http.StatusUnprocessableEntity, "the lexicon cannot be read: %w", err)
		}
	}
	if m, err = m.WithLexicons(lexicons); err == nil {
		err = m.Ready()
	}
	if err != nil {
		return nil, "", refusal{http.StatusBadRequest, err}
	}
	return m, name, nil
}

// extract runs a request's model over its document. The caller holds a thread.
func (s *Server) extract(ctx context.Context, q *request) (x extraction, err error) {
	m, name, err := s.model(ctx, q)
	if err != nil {
		return x, err
	}
	if len(q.Title)+len(q.Abstract)+len(q.Text) > maxText {
		return x, errTextTooLong
	}
	if q.file != nil {
		if err := q.file.decompress(); err != nil {
			return x, err
		}
	}
	d, record, err := s.extractItem(ctx, m, q.item(), q)
	return extraction{d, record, name}, err
}

func (s *Server) extractItem(ctx context.Context, m *model.Model, item doc.Item, q *request) (*doc.Document, doc.Record, error) {
	var o format.Options
	if q.file != nil {
		o.Encoding = cmp.Or(q.Encoding, s.Encoding)
	}
	d, err := s.parser.Parse(ctx, item, o)
	switch {
	case errors.Is(err, format.ErrSeveral):
		return nil, doc.Record{}, refuse(http.StatusUnsupportedMediaType, "%w: 'coordinator extract' reads such files", err)
	case err != nil:
		return nil, doc.Record{}, refuse(http.StatusUnprocessableEntity, "the document cannot be read: %w", err)
	case len(d.Text) > maxText:
		return nil, doc.Record{}, errTextTooLong
	}
	record, err := m.Extract(ctx, d, recipe.Options{Top: q.Top})
	if q.WithText {
		record.Text = d.Text
	}
	return d, record, err
}
