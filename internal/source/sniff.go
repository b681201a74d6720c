package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"

	"keymill/internal/format/textfile"
)

// headBytes is how much of a file may tell its kind: enough for a wide header in UTF-16.
const headBytes = 4096

const tarBlock = 512

func isTar(head []byte) bool  { return len(head) >= tarBlock && string(head[257:262]) == "ustar" }
func isGzip(head []byte) bool { return bytes.HasPrefix(head, []byte("\x1f\x8b")) && !isTar(head) }

// unnamed lists a file whose name does not say what it is, such as standard
// input, by its first bytes.
func (l *lister) unnamed(f file) error {
	r, err := f.open()
	if err != nil {
		return l.settle(f, err)
	}
	defer r.Close()
	buffered := bufio.NewReader(r)
	head, err := buffered.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return l.settle(f, err)
	}
	f.path += l.sniff(head)
	f.open, f.object = opened(buffered), nil
	return l.visit(f)
}

var (
	xmlStart    = regexp.MustCompile(`^(?s:<!--.*?-->\s*)*<(\?xml|!DOCTYPE|(article|pmc-articleset|TEI|full-text-retrieval-response)[\s>])`)
	bzip2Start  = regexp.MustCompile(`^BZh[1-9]1AY&SY`)
	jsonStart   = regexp.MustCompile(`^\{\s*"`)
	conlluToken = regexp.MustCompile(`(?m)^1(\t[^\t\n]+){9}$|^# (sent_id|newdoc|global\.\w+)\b`)
)

// sniff returns the extension that suits a file's first bytes.
func (l *lister) sniff(head []byte) string {
	text := l.decodeHead(head)
	switch {
	case isGzip(head):
		return ".gz"
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")):
		return ".zst"
	case bzip2Start.Match(head):
		return ".bz2"
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return ".zip"
	case isTar(head):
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

// decodeHead returns a file's start as text, as far as it is that.
func (l *lister) decodeHead(data []byte) []byte {
	r, err := textfile.NewReader(bytes.NewReader(data[:min(len(data), headBytes)]), l.Encoding)
	if err != nil {
		return nil
	}
	text, _ := io.ReadAll(r)
	return bytes.TrimSpace(text)
}

// tabbedText reports whether a .txt file is a table, as Excel and Web of Science save one.
func (l *lister) tabbedText(f file, data []byte) bool {
	if f.ext() != ".txt" || !bytes.Contains(data[:min(len(data), headBytes)], []byte("\t")) {
		return false
	}
	text := l.decodeHead(data)
	end := bytes.IndexAny(text, "\r\n")
	return end > 0 && bytes.Contains(text[:end], []byte("\t")) && l.Fields.headsTable(text)
}

// ownResults matches the start of the CSV and JSON Lines that extract writes.
var ownResults = regexp.MustCompile(`^id,keywords,(scores|mentions,relations),title,source,doi,pmcid\b|` +
	`^\{"id":` + jsonString + `,"source":` + jsonString + `(,"(title|doi|pmcid)":` + jsonString + `)*,"(keyphrases|mentions)":` +
	`\[(\{"text":` + jsonString + `,"score":|\{"id":"T1","type":|\](,"relations":\[\])?\})`)

const jsonString = `"([^"\\]|\\.)*"`

// unlessResults makes a method that lists rows pass over the results of an
// earlier run that lie among the papers. Their rows would pass for documents.
func (l *lister) unlessResults(list func(file, io.Reader) error) func(file, io.Reader) error {
	return func(f file, r io.Reader) error {
		in := bufio.NewReaderSize(r, headBytes)
		// An error here comes back with the next read.
		if head, _ := in.Peek(headBytes); !f.explicit && ownResults.Match(bytes.TrimPrefix(head, []byte(textfile.BOM))) {
			l.skip(f.source, Results)
			return nil
		}
		return list(f, in)
	}
}
