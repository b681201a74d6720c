package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
)

// unnamed lists a file whose name does not say what it is, such as standard
// input, by its first bytes.
func (l *lister) unnamed(f file) error {
	r, err := f.open()
	if err != nil {
		return l.settle(f, err)
	}
	defer r.Close()
	buffered := bufio.NewReader(r)
	head, err := buffered.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return l.settle(f, err)
	}
	f.path += l.sniff(head)
	f.open, f.object = opened(buffered), nil
	return l.visit(f)
}

var (
	xmlStart    = regexp.MustCompile(`^<(\?xml|!DOCTYPE|(article|pmc-articleset|TEI|full-text-retrieval-response)[\s>])`)
	jsonStart   = regexp.MustCompile(`^\{\s*"`)
	conlluToken = regexp.MustCompile(`(?m)^1(\t[^\t\n]+){9}$|^# (sent_id|newdoc|global\.\w+)\b`)
)

// sniff returns the extension that suits a file's first bytes.
func (l *lister) sniff(head []byte) string {
	text := bytes.TrimSpace(bytes.TrimPrefix(head, []byte("\uFEFF")))
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return ".gz"
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")):
		return ".zst"
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return ".zip"
	case len(head) == 512 && string(head[257:262]) == "ustar":
		return ".tar"
	case bytes.HasPrefix(head, []byte("%PDF-")):
		return ".pdf"
	case xmlStart.Match(text):
		return ".xml"
	case jsonStart.Match(text), arrayStart.Match(text):
		return ".jsonl"
	case conlluToken.Match(text):
		return ".conllu"
	case l.Fields.headsTable(text):
		return ".csv"
	}
	return ".txt"
}
