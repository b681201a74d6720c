package source

import (
	"bytes"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"

	"keymill/internal/doc"
)

var (
	setStart     = regexp.MustCompile(`<pmc-articleset\b[^>]*>`)
	articleStart = regexp.MustCompile(`<article[\s>]`)
)

const setEnd, articleEnd = "</pmc-articleset>", "</article>"

// isArticleSet reports whether a file holds several papers, as PubMed Central's efetch returns them.
func isArticleSet(f file, data []byte) bool {
	return f.ext() == ".xml" && setStart.Match(data[:min(len(data), headBytes)]) && len(articleStart.FindAllIndex(data, 2)) > 1
}

// articleSet lists each paper as a set of one, so that it keeps the file's declarations.
func (l *lister) articleSet(f file, r io.Reader) error {
	data, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	headEnd := setStart.FindIndex(data)[1]
	head, rest := data[:headEnd], data[headEnd:]
	for n := 1; ; n++ {
		start := articleStart.FindIndex(rest)
		if start == nil && bytes.Contains(rest, []byte(setEnd)) {
			return nil
		}
		if start == nil {
			return io.ErrUnexpectedEOF
		}
		article, after, closed := bytes.Cut(rest[start[0]:], []byte(articleEnd))
		if !closed {
			return io.ErrUnexpectedEOF
		}
		number := strconv.Itoa(n)
		item := doc.Item{Source: f.source + "#" + number, Name: path.Base(f.path), Data: slices.Concat(head, article, []byte(articleEnd+setEnd))}
		if err := l.emit(item, name{stem: f.stem() + "-" + number, origin: f.source, line: n}); err != nil {
			return err
		}
		rest = after
	}
}
