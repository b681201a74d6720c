package featurize

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"keymill/internal/crf"
	"keymill/internal/doc"
	"keymill/internal/format/textfile"
	"keymill/internal/nlp/stem"
)

// ReadLexicon reads a user's list of phrases, and returns them sorted and
// distinct. The file has a phrase a line; blank lines, lines that start with
// "#" and whatever follows a tab are ignored. Of a .csv or .tsv file it reads
// the column headed "phrase", "term" or the like, or else the first.
func ReadLexicon(path, encoding string) ([]string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read lexicon: %w", err)
	}
	text, err := textfile.Decode(data, encoding)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return parseLexicon(path, text)
}

func parseLexicon(name, text string) ([]string, error) {
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	if ext := strings.ToLower(filepath.Ext(name)); ext == ".csv" || ext == ".tsv" {
		var err error
		if lines, err = phraseColumn(name, text); err != nil {
			return nil, err
		}
	}
	var phrases []string
	for _, line := range lines {
		line, _, _ = strings.Cut(strings.TrimSpace(line), "\t")
		line = inQuotes.ReplaceAllString(listMark.ReplaceAllString(line, ""), "$1")
		if line != "" && line[0] != '#' {
			phrases = append(phrases, strings.Join(strings.Fields(line), " "))
		}
	}
	if phrases == nil {
		return nil, fmt.Errorf("%s holds no phrases: a lexicon has one a line", name)
	}
	if isJSON.MatchString(text) || len(phrases) == 1 && isList.MatchString(phrases[0]) {
		return nil, fmt.Errorf("%s is JSON or a list on one line: a lexicon has one phrase a line", name)
	}
	// In a table that opens with row numbers or identifiers, only a heading is a word.
	if words := slices.DeleteFunc(slices.Clone(phrases), isNumberOrID); 2*len(words) < len(phrases) {
		return nil, fmt.Errorf(`%s holds mostly numbers or identifiers: put the phrases first on each line, or in a .csv column headed "phrase"`, name)
	}
	slices.Sort(phrases)
	return slices.Compact(phrases), nil
}

var (
	listMark = regexp.MustCompile(`^([-*•–]|\d+[.)]) +`)
	inQuotes = regexp.MustCompile(`^["“]([^"]+)["”],?$`)
	isJSON   = regexp.MustCompile(`^\s*[\[{][\s\[{]*"`)
	isList   = regexp.MustCompile(`[;|]|,\D`)
	// ontologyID is such as GO:0008150, CHEBI_15377 or MeSH's D009369.
	ontologyID = regexp.MustCompile(`^([A-Za-z]+[:_]\d{3,}|[CD]\d{6,}|https?://\S+)$`)
)

func isNumberOrID(s string) bool {
	return !strings.ContainsFunc(s, unicode.IsLetter) || ontologyID.MatchString(s)
}

func isPhraseHeading(cell string) bool {
	return slices.Contains([]string{"phrase", "term", "keyword", "keyphrase", "name", "preferredlabel"}, strings.TrimSuffix(textfile.Heading(cell), "s"))
}

func phraseColumn(name, text string) ([]string, error) {
	isHeader := func(cells []string) bool { return slices.ContainsFunc(cells, isPhraseHeading) }
	table, err := textfile.NewTable(strings.NewReader(text), textfile.TableOptions{Name: name, IsHeader: isHeader})
	if err != nil {
		return nil, err
	}
	column := max(0, slices.IndexFunc(table.Header, isPhraseHeading))
	var cells []string
	for {
		row, err := table.Next()
		if errors.Is(err, io.EOF) {
			return cells, nil
		} else if err != nil {
			return nil, err
		}
		if column < len(row.Cells) {
			cells = append(cells, row.Cells[column])
		}
	}
}

// NewLexicon finds a lexicon's phrases. Its Column is the lexicon's match column.
func NewLexicon(phrases []string) *Matcher {
	keys := make([]doc.Key, len(phrases))
	for i := range phrases {
		keys[i].Variants = phrases[i : i+1]
	}
	return NewMatcher(stem.NewPorter(), keys)
}

// WithLexiconRules adds a rule for each lexicon column that a template does not
// read, so that a lexicon takes effect with no template of the user's own. The
// lexicons' columns start at first.
func WithLexiconRules(template string, first, lexicons int) (string, error) {
	parsed, err := crf.ParseTemplate("template", []byte(template))
	if err != nil {
		return "", err
	}
	for column := first; column < first+lexicons; column++ {
		reads := func(r crf.Rule) bool {
			return slices.ContainsFunc(r.Cells, func(c crf.Cell) bool { return c.Column == column })
		}
		if !slices.ContainsFunc(parsed.Rules, reads) {
			template += fmt.Sprintf("\nUlexicon%d:%%x[0,%d]\n", column, column)
		}
	}
	return template, nil
}
