package pipeline

import (
	"context"
	"io"
	"path"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format"
	"keymill/internal/format/conllu"
	"keymill/internal/format/textfile"
	"keymill/internal/model/builtin"
	"keymill/internal/source"
)

// WriteCoNLLU annotates a corpus in this process, and writes it as CoNLL-U.
func (c Corpus) WriteCoNLLU(ctx context.Context, w io.Writer, layers doc.Layers) (read Read, err error) {
	fetcher, parser := source.NewFetcher(), format.NewParser()
	defer parser.Close()
	for item, err := range c.List(ctx, c.Options) {
		if err == nil {
			item, err = fetcher.Fetch(ctx, item)
		}
		if err != nil {
			return read, err
		}
		read.Documents++
		d, err := parser.Parse(ctx, item, format.Options{Encoding: c.Encoding})
		switch {
		case ctx.Err() != nil:
			err = context.Cause(ctx)
		case err != nil:
			read.Failures, err = append(read.Failures, doc.NewFailure(item.ID, item.Source, err)), nil
		case strings.EqualFold(path.Ext(item.Name), ".conllu"):
			err = fillCoNLLU(w, item, d, layers, c.Encoding)
		default:
			err = writeAnnotated(ctx, w, d, layers)
		}
		if err != nil {
			return read, err
		}
	}
	return read, nil
}

// writeAnnotated holds only one part of a long document in memory at a time.
func writeAnnotated(ctx context.Context, w io.Writer, d *doc.Document, layers doc.Layers) error {
	sentences := 0
	for points, part := range d.Parts() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := builtin.Annotator().Annotate(part, layers); err != nil {
			return err
		}
		if _, err := w.Write(conllu.FromDocument(part, points, sentences).Append(nil)); err != nil {
			return err
		}
		sentences += len(part.Sentences)
	}
	return nil
}

// fillCoNLLU puts the annotation back into the file's own rows, since a document
// has no room for comments, features and empty nodes.
func fillCoNLLU(w io.Writer, item doc.Item, d *doc.Document, layers doc.Layers, encoding string) error {
	if err := builtin.Annotator().Annotate(d, layers); err != nil {
		return err
	}
	text, err := textfile.Decode(item.Data, encoding)
	if err != nil {
		return err
	}
	file, err := conllu.Parse(item.Source, text)
	if err != nil {
		return err
	}
	file.Fill(d)
	_, err = w.Write(file.Append(nil))
	return err
}
