package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/eval"
	"keymill/internal/format"
	"keymill/internal/output"
	"keymill/internal/web/page"
)

func writeEvalPage(ctx context.Context, path string, report *eval.Report, goldPath, predPath, encoding string) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !strings.HasPrefix(strings.ToLower(filepath.Ext(path)), ".htm") {
		return usagef("--html would overwrite %s, which is not a page: name another file, such as errors.html", path)
	}
	parser := format.NewParser()
	defer parser.Close()
	text := func(c eval.Comparison) string {
		name := strings.TrimSuffix(c.Gold.Source, filepath.Ext(c.Gold.Source)) + ".txt"
		if data, err := os.ReadFile(name); err == nil {
			if d, err := parser.Parse(ctx, doc.Item{Name: filepath.Base(name), Data: data}, format.Options{Encoding: encoding}); err == nil {
				return d.Text
			}
		}
		return c.Predicted.Text // the page says so if this is empty too
	}
	html, err := page.Render(page.NewEvaluation(report, goldPath, predPath, text))
	if err != nil {
		return err
	}
	return output.WriteWhole(ctx, path, func(w io.Writer) error {
		_, err := w.Write(html)
		return err
	})
}
