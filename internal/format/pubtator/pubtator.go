// Package pubtator reads the text format of NCBI's PubTator, in which corpora
// such as NCBI-disease, BC5CDR and MedMentions come:
//
//	ID|t|title
//	ID|a|abstract
//	ID<tab>start<tab>end<tab>text<tab>type<tab>concept
package pubtator

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/rows"
	"keymill/internal/format/split"
	"keymill/internal/format/standoff"
	"keymill/internal/format/structure"
	"keymill/internal/format/textfile"
)

var (
	start = regexp.MustCompile(`^[^|\s]{1,200}\|t\|`)
	// spacedMention is a mention whose tabs an editor has turned into spaces.
	spacedMention = regexp.MustCompile(`^\S+ +(\d+) +(\d+) +(.*)$`)
)

// Detect reports whether a text begins with a title line.
func Detect(head string) bool { return start.MatchString(head) }

// Split emits the lines of each document.
func Split(r io.Reader, o split.Options, emit func(split.Record) error) error {
	var record split.Record
	flush := func() error {
		if len(record.Data) == 0 {
			return nil
		}
		return emit(record)
	}
	err := split.Lines(r, o.Encoding, func(number int, line []byte) error {
		if len(bytes.TrimSpace(line)) == 0 {
			return nil
		}
		id, kind, _ := cutPassage(string(line[:min(len(line), maxPrefix)]))
		if kind == "t" || kind != "" && id != record.ID || record.Line == 0 {
			if err := flush(); err != nil {
				return err
			}
			record = split.Record{ID: id, Line: number, Data: record.Data[:0]}
		}
		if len(record.Data)+len(line) > textfile.MaxRowBytes {
			record.Err = fmt.Errorf("the document is over the limit of %d MiB", textfile.MaxRowBytes>>20)
			line = nil
		}
		record.Data = append(append(record.Data, line...), '\n')
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

// maxPrefix is the longest that the ID and the kind before a passage may be.
const maxPrefix = 256

// cutPassage reads a line such as "ID|t|text". The kind is empty for any other.
// PubTator's full texts have more kinds than "t" and "a".
func cutPassage(line string) (id, kind, text string) {
	id, rest, _ := strings.Cut(line[:min(len(line), maxPrefix)], "|")
	kind, _, found := strings.Cut(rest, "|")
	if !found || kind == "" || strings.ContainsAny(strings.TrimSpace(id)+kind, "\t ") {
		return "", "", ""
	}
	return strings.TrimSpace(id), kind, line[len(id)+len(kind)+2:]
}

// Parse reads the lines of one document. Its text is the title, a line break
// and the abstract, so that offsets are the file's. Relations such as BC5CDR's
// "CID" lines join concepts and not mentions, and are passed over.
func Parse(record []byte) (*doc.Document, *standoff.Labels, error) {
	d, labels, err := parse(string(record), "")
	if err != nil {
		return nil, nil, err
	}
	// Spaces at the end of a title count, unless they came after the labelling.
	if n := labels.Misfits(d.Text); n > 0 {
		if trimmed, same, err := parse(string(record), " \t"); err == nil && same.Misfits(trimmed.Text) < n {
			return trimmed, same, nil
		}
	}
	return d, labels, nil
}

// parse drops the characters of trim from the end of each passage.
func parse(record, trim string) (*doc.Document, *standoff.Labels, error) {
	d := &doc.Document{}
	labels := &standoff.Labels{}
	var text strings.Builder
	id := ""
	for line := range strings.SplitSeq(record, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		own, kind, passage := cutPassage(strings.TrimRight(line, trim))
		id = cmp.Or(id, own)
		rest, ours := strings.CutPrefix(strings.TrimLeft(line, " "), id)
		if !ours || rest == "" || !strings.ContainsAny(rest[:1], "|\t ") {
			return nil, nil, fmt.Errorf("the line %.40q does not start with this document's ID, %.40q", line, id)
		}
		if kind == "" {
			e, isMention, err := parseMention(strings.TrimLeft(line, " "))
			if err != nil {
				return nil, nil, err
			} else if isMention {
				labels.Entities = append(labels.Entities, e)
			}
			continue
		}
		if strings.TrimSpace(passage) != "" {
			span := doc.Span{Start: text.Len(), End: text.Len() + len(passage)}
			d.Sections = append(d.Sections, doc.Section{Span: span, Kind: kinds[kind]})
		}
		if kind == "t" {
			d.Title = strings.TrimSpace(passage)
		}
		text.WriteString(passage + "\n")
	}
	if len(d.Sections) <= 2 { // a full text may have PMC's number
		d.PMID = rows.CorpusPMID(id)
	}
	d.Text = text.String()
	structure.Finish(d)
	return d, labels, nil
}

var kinds = map[string]doc.SectionKind{"t": doc.Title, "a": doc.Abstract}

// parseMention reads a line that holds no passage. It is not a mention if a
// word stands where the offsets would.
func parseMention(line string) (e standoff.Entity, isMention bool, err error) {
	cells := strings.Split(line, "\t")
	if len(cells) == 1 {
		cells = splitAtSpaces(line)
	}
	if len(cells) > 1 && !strings.ContainsAny(cells[1][:min(1, len(cells[1]))], "-0123456789") {
		return e, false, nil
	}
	if len(cells) >= 5 {
		start, errStart := strconv.Atoi(strings.TrimSpace(cells[1]))
		end, errEnd := strconv.Atoi(strings.TrimSpace(cells[2]))
		if errStart == nil && errEnd == nil {
			e = standoff.Entity{Type: cells[4], Surface: cells[3], Fragments: [][2]int{{start, end}}}
			if len(cells) > 5 {
				e.Concept = cells[5]
			}
			return e, true, nil
		}
	}
	return e, false, fmt.Errorf("the line %.60q is not an ID, a start, an end, a text and a type with tabs between them", line)
}

// splitAtSpaces finds the end of the mention's text by its length.
func splitAtSpaces(line string) []string {
	m := spacedMention.FindStringSubmatch(line)
	if m == nil {
		return strings.Fields(line)
	}
	start, _ := strconv.Atoi(m[1])
	end, _ := strconv.Atoi(m[2])
	rest := []rune(m[3])
	length := min(max(end-start, 0), len(rest))
	return append([]string{"", m[1], m[2], string(rest[:length])}, strings.Fields(string(rest[length:]))...)
}
