package output

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"keymill/internal/doc"
	"keymill/internal/format/archive"
	"keymill/internal/format/pubtator"
	"keymill/internal/format/split"
	"keymill/internal/format/standoff"
	"keymill/internal/format/textfile"
	"keymill/internal/nlp/canonical"
)

// ErrNotResults is the error for a file that holds something else.
var ErrNotResults = errors.New("not results of keymill, which 'coordinator extract' writes")

// maxRecordBytes is several times what the longest text and its mentions take.
const maxRecordBytes = 512 << 20

// Decoder reads what an Encoder wrote, and calls itself with each record.
type Decoder func(*doc.Record)

// Decode reads one file, which may be compressed. Its first bytes tell the format.
func (emit Decoder) Decode(ctx context.Context, name string, file io.Reader) error {
	in := bufio.NewReaderSize(file, 1<<16)
	head, _ := in.Peek(archive.TarBlock) // an error comes again with the next read
	if kind := archive.Detect(head); kind != nil {
		if kind.Decompress == nil {
			return fmt.Errorf("%s is a %s archive: unpack it first", name, kind.Name)
		}
		plain, err := kind.Decompress(in)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		defer plain.Close()
		in = bufio.NewReaderSize(plain, 1<<16)
	}
	head, err := in.Peek(in.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", name, err)
	}
	switch start := strings.TrimSpace(textfile.Head(head, "")); {
	case start == "":
		return nil
	case start[0] == '{':
		return eachLine(ctx, name, in, emit.jsonLine)
	case pubtator.Detect(start):
		return emit.pubTator(ctx, name, in)
	case tableStart.MatchString(start):
		return emit.table(ctx, name, in)
	}
	return emit.csv(ctx, name, in)
}

func eachLine(ctx context.Context, name string, in io.Reader, read func(number int, line []byte) error) error {
	text, err := textfile.NewReader(in, "") // PowerShell redirects output as UTF-16
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxRecordBytes)
	for number := 1; lines.Scan(); number++ {
		if err := errors.Join(ctx.Err(), read(number, lines.Bytes())); err != nil {
			return fmt.Errorf("%s:%d: %w", name, number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

var (
	// lenientJSON accepts the same input as encoding/json, in half the time.
	lenientJSON = json.JoinOptions(json.MatchCaseInsensitiveNames(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	// findingsKey shows that a line is a damaged record, and not other JSON, if decoding stopped before the findings.
	findingsKey = regexp.MustCompile(`"(keyphrases|mentions)"\s*:`)
)

func (emit Decoder) jsonLine(number int, line []byte) error {
	if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte(textfile.BOM))); len(line) == 0 {
		return nil
	}
	var record doc.Record
	if _, list, found := bytes.Cut(line, []byte(`"keyphrases":[{`)); found { // growing the list would take a quarter of the time
		record.Keyphrases = make([]doc.Keyphrase, 0, bytes.Count(list, []byte(`"text":`)))
	}
	err := json.Unmarshal(line, &record, lenientJSON)
	found := record.Keyphrases != nil || record.Mentions != nil || err != nil && findingsKey.Match(line)
	_, cut := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case err == nil && found:
		emit(&record)
		return nil
	case number == 1 && !cut && !found:
		return ErrNotResults
	case err == nil:
		err = errors.New("it has neither keyphrases nor mentions")
	}
	return fmt.Errorf("a record cannot be read: %w", err)
}

// csv reads the file also as a spreadsheet saves it again, and with corrections.
func (emit Decoder) csv(ctx context.Context, name string, in io.Reader) error {
	isHeader := func(cells []string) bool {
		return textfile.Column(cells, "id") >= 0 && textfile.Column(cells, "keywords") >= 0 &&
			textfile.Column(cells, "source") >= 0 && textfile.Column(cells, "scores", "mentions", "terms") >= 0
	}
	table, err := textfile.NewTable(in, textfile.TableOptions{Name: name, IsHeader: isHeader})
	if err != nil {
		return err
	} else if table.Header == nil {
		return fmt.Errorf("%s: %w", name, ErrNotResults)
	}
	header := table.Header
	for row, err := range table.Rows() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if row.Cells[0] = strings.TrimPrefix(row.Cells[0], textfile.BOM); isHeader(row.Cells) { // parts that were joined
			header = row.Cells
		} else {
			emit(csvRecord(header, row.Cells))
		}
	}
	return nil
}

// ownColumns are those of any model. All others hold kept fields.
var ownColumns = slices.Concat(Encoder{Ranked: true}.csvColumns(), Encoder{}.csvColumns())

func csvRecord(header, cells []string) *doc.Record {
	own, fields := map[string]string{}, map[string]string{}
	for i, cell := range cells[:min(len(cells), len(header))] {
		if name := strings.ToLower(strings.TrimSpace(header[i])); slices.Contains(ownColumns, name) {
			own[name] = textfile.Unguard(cell)
		} else {
			fields[strings.TrimPrefix(textfile.Unguard(header[i]), fieldPrefix)] = textfile.Unguard(cell)
		}
	}
	r := &doc.Record{
		ID: own["id"], Source: own["source"], Title: own["title"], Fields: fields, Digest: own["content_digest"],
		DOI: own["doi"], PMCID: own["pmcid"], PMID: wholeNumber(own["pmid"]), ArXiv: own["arxiv_id"], Accession: own["accession_id"],
		Year: atoi(own["year"]), PMIDVersion: atoi(own["pmid_version"]), TextLength: atoi(own["text_length"]),
	}
	phrases, terms := splitList(own["keywords"]), splitList(own["terms"])
	conceptIDs, conceptNames := splitWithGaps(own["concept_ids"]), splitWithGaps(own["concept_names"])
	for i, phrase := range phrases {
		k := doc.Keyphrase{Text: phrase}
		// The keywords may have been corrected, so only an abbreviation relies on the terms beside them.
		if len(terms) == len(phrases) && canonical.HasAbbreviation(phrase) {
			k.Term = terms[i]
		}
		if i < min(len(conceptIDs), len(conceptNames)) && conceptIDs[i] != "" && isUncorrected(phrase, i, terms) {
			k.Concept = &doc.Concept{ID: conceptIDs[i], Name: conceptNames[i]}
		}
		r.Keyphrases = append(r.Keyphrases, k)
	}
	return r
}

// isUncorrected reports whether the keyword at i still fits the term that was written beside it.
func isUncorrected(phrase string, i int, terms []string) bool {
	return i >= len(terms) || canonical.HasAbbreviation(phrase) || strings.EqualFold(canonical.Of(phrase), terms[i])
}

// wholeNumber drops the ".0" with which pandas saves a column that has gaps.
func wholeNumber(cell string) string { return strings.TrimSuffix(strings.TrimSpace(cell), ".0") }

// atoi returns 0 for anything but a whole number.
func atoi(cell string) int {
	n, _ := strconv.Atoi(wholeNumber(cell))
	return n
}

// splitList undoes listCell.
func splitList(cell string) []string {
	return slices.DeleteFunc(splitWithGaps(cell), func(entry string) bool { return entry == "" || entry == "…" })
}

func splitWithGaps(cell string) (entries []string) {
	for entry := range strings.SplitSeq(cell, ";") {
		entries = append(entries, textfile.Unguard(strings.TrimSpace(entry)))
	}
	return entries
}

// The lines of writeTable.
var (
	tableStart   = regexp.MustCompile(`^.+\n(  .+: .*\n)*( +1  +\d+\.\d\d  |  .+  \d+\.\d\d  +\d+-\d+  |  \(no keyphrases\))`)
	tableHeading = regexp.MustCompile(`^(\S.*?)(?:: (.*?))?(?: \((\d{4})\))?$`)
	tablePhrase  = regexp.MustCompile(`^ *\d+  +\d+\.\d\d  +(.+)$|^  .+?  \d+\.\d\d  +\d+-\d+  +(.+)$`)
	tableField   = regexp.MustCompile(`^  ((?:\S+ )*?\S+): (.*)$`)
)

func (emit Decoder) table(ctx context.Context, name string, in io.Reader) error {
	var r *doc.Record
	err := eachLine(ctx, name, in, func(_ int, data []byte) error {
		line := string(data)
		if m := tablePhrase.FindStringSubmatch(line); m != nil && r != nil {
			text, concept, linked := strings.Cut(m[1]+m[2], conceptMark)
			k := doc.Keyphrase{Text: text}
			if id, name, _ := strings.Cut(concept, conceptMark); linked {
				k.Concept = &doc.Concept{ID: id, Name: name}
			}
			r.Keyphrases = append(r.Keyphrases, k)
		} else if m := tableField.FindStringSubmatch(line); m != nil && r != nil {
			r.Fields[m[1]] = m[2]
		} else if m := tableHeading.FindStringSubmatch(line); m != nil {
			if r != nil {
				emit(r)
			}
			r = &doc.Record{ID: m[1], Title: m[2], Fields: map[string]string{}, Year: atoi(m[3])}
		}
		return nil
	})
	if r != nil {
		emit(r)
	}
	return err
}

func (emit Decoder) pubTator(ctx context.Context, name string, in io.Reader) error {
	return pubtator.Split(in, split.Options{}, func(record split.Record) error {
		d, labels, err := pubtator.Parse(record.Data)
		if err := cmp.Or(record.Err, err, ctx.Err()); err != nil {
			return fmt.Errorf("%s:%d: %w", name, record.Line, err)
		}
		emit(&doc.Record{ID: record.ID, Source: name, Title: d.Title, PMID: d.PMID, Text: d.Text, Mentions: Mentions(*labels)})
		return nil
	})
}

// Mentions returns the findings in brat's or PubTator's labels, without their offsets.
func Mentions(labels standoff.Labels) (mentions []doc.Mention) {
	for _, e := range labels.Entities {
		m := doc.Mention{Type: e.Type, Text: e.Surface}
		if id := strings.TrimSpace(e.Concept); !slices.Contains([]string{"", "-", "-1"}, id) { // PubTator's ways to say none
			m.Concept = &doc.Concept{ID: id}
		}
		mentions = append(mentions, m)
	}
	return mentions
}
