package web

import (
	"cmp"
	"context"
	"net/http"

	"keymill/internal/doc"
	"keymill/internal/format"
	"keymill/internal/recipe"
)

// extraction is a document with its record, which lacks the text.
type extraction struct {
	document *doc.Document
	record   doc.Record
	// model is NAME@N, or a built-in model's name.
	model string
}

// extract runs a request's model over its document. The caller holds a thread.
func (s *Server) extract(ctx context.Context, q *request) (x extraction, err error) {
	model, name, err := s.models.get(ctx, q.Model)
	if err != nil {
		return x, err
	}
	var o format.Options
	if q.file != nil {
		o.Encoding = cmp.Or(q.Encoding, s.Encoding)
	}
	item := q.item()
	if len(q.Title)+len(q.Abstract)+len(q.Text) > maxText {
		return x, errTextTooLong()
	}
	d, err := s.parser.Parse(ctx, item, o)
	if err != nil {
		return x, refuse(http.StatusUnprocessableEntity, "the document cannot be read: %w", err)
	}
	if len(d.Text) > maxText {
		return x, errTextTooLong()
	}
	record, err := model.Extract(ctx, d, recipe.Options{Top: q.Top})
	return extraction{d, record, name}, err
}

func errTextTooLong() error {
	return refuse(http.StatusRequestEntityTooLarge, "the text is over the limit of %d MiB; 'coordinator extract' takes longer ones", maxText>>20)
}
