package lexicon

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"keymill/internal/format/textfile"
)

// The headings of columns, as textfile.Heading spells them. In a list, the
// earlier pattern is preferred.
var (
	phraseHeading = heading(`(phrase|term|keyword|keyphrase|name|preferredlabel)s?`)
	idHeadings    = []*regexp.Regexp{
		heading(`id|identifier|uri|iri|curie|cui|ui|(concept|class|term|descriptor|unique)(id|ui|uri|code)`),
		heading(`(disease|chemical|gene|mesh|tax)(id|ui)|code|accession`),
	}
	// Beside an ID or synonyms, more headings can only mean a name.
	nameHeadings = []*regexp.Regexp{
		heading(`(pref|preferred|canonical|main)(label|name|term|heading)|(approved|gene)?symbol`),
		phraseHeading,
		heading(`label|descriptor|heading|concept|title|str|disease|chemical|drug|gene`),
		heading(`.*(name|label|term)`),
		synonymHeading,
	}
	synonymHeading   = heading(`.*(synonym|alias|aliase)(s|\(s\))?|(alt|alternative|alternate|other|hidden|entry|alias|previous)(label|name|term|symbol)s?|variants?|abbreviations?|used?for`)
	otherIDHeading   = heading(`(alt|alternative|other|secondary)\w*ids?|(db)?xrefs?`)
	obsoleteHeading  = heading(`(is)?obsolete|deprecated`)
	replaceByHeading = heading(`replaced?by`)
	labelHeading     = heading(`label`)

	// anyIDHeading matches "alloy_id" or "ChEBI ID" as written, but not "acid".
	anyIDHeading = regexp.MustCompile(`[ _-](?i:id)$|[a-z]I[Dd]$`)
	// foreignKey is the ID of something that is not the row's concept.
	foreignKey = regexp.MustCompile(`(?i)^(doc|paper|article|pubmed|pmc|record|source|parent|broader|alt|other|secondary|type|category)`)
)

// heading allows for a comment mark, a namespace and the language, as in "skos:prefLabel@en".
func heading(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`^#?(skos:|rdfs:)?(` + pattern + `)([@(]?en\)?)?$`)
}

// columns says where a table has what. A column that it lacks is -1.
type columns struct {
	id, name, replaceBy, obsolete int
	synonyms, otherIDs            []int
}

func findColumns(header []string) columns {
	all := func(patterns ...*regexp.Regexp) (found []int) {
		for _, pattern := range patterns {
			for i, cell := range header {
				if pattern.MatchString(textfile.Heading(cell)) {
					found = append(found, i)
				}
			}
		}
		return found
	}
	first := func(patterns ...*regexp.Regexp) int { return append(all(patterns...), -1)[0] }
	if label, replaceBy := first(labelHeading), first(replaceByHeading); label >= 0 && replaceBy >= 0 {
		return columns{id: -1, name: label, replaceBy: replaceBy, obsolete: -1}
	}
	c := columns{first(idHeadings...), first(phraseHeading), -1, first(obsoleteHeading), all(synonymHeading), all(otherIDHeading)}
	if c.id < 0 {
		c.id = slices.IndexFunc(header, func(cell string) bool { return anyIDHeading.MatchString(cell) && !foreignKey.MatchString(cell) })
	}
	if len(header) > 1 && (c.id >= 0 || c.synonyms != nil) {
		c.name = first(nameHeadings...)
	}
	return c
}

// hasConcepts reports whether a table holds concepts, and not just a column of phrases.
func (c columns) hasConcepts() bool {
	return c.name >= 0 && (c.id >= 0 || c.replaceBy >= 0 || c.synonyms != nil && c.synonyms[0] != c.name)
}

// readRows reads a table, or a list of phrases. A file whose extension is not a
// table's is one only if its header or its IDs show that.
func (c *collector) readRows(name, text string, isTable bool) error {
	isHeader := func(cells []string) bool { return findColumns(cells).name >= 0 }
	table, err := textfile.NewTable(strings.NewReader(text), textfile.TableOptions{Name: name, IsHeader: isHeader})
	if err != nil && isTable {
		return err
	} else if err != nil {
		return c.readList(name, strings.Split(text, "\n"), text)
	}
	layout := findColumns(table.Header)
	switch {
	case layout.hasConcepts():
	case startsWithID.MatchString(text) || startsWithNameAndID.MatchString(text): // Annif's files have no header
		if table, err = textfile.NewTable(strings.NewReader(text), textfile.TableOptions{Name: name}); err != nil {
			return err
		}
		if layout = (columns{id: 0, name: 1, replaceBy: -1, obsolete: -1}); !startsWithID.MatchString(text) {
			layout.id, layout.name = 1, 0
		}
	case !isTable:
		return c.readList(name, strings.Split(text, "\n"), text)
	default:
		var cells []string
		err := eachRow(name, table, func(row []string) error {
			cells = append(cells, cell(row, max(0, layout.name)))
			return nil
		})
		if err != nil {
			return err
		}
		return c.readList(name, cells, text)
	}
	rows := min(strings.Count(text, "\n"), len(text)/20, maxNames) // a guess, which saves copying
	c.Concepts, c.places = make([]Concept, 0, rows), make(map[string]int, rows)
	hasBars := false
	err = eachRow(name, table, func(row []string) error {
		hasBars = hasBars || slices.ContainsFunc(layout.synonyms, func(i int) bool { return strings.ContainsAny(cell(row, i), "|\n") })
		return c.addRow(row, layout, table.Header)
	})
	if layout.synonyms != nil && !hasBars {
		c.splitSynonyms()
	}
	return err
}

// splitSynonyms splits lists at semicolons. If there are none, it splits them at
// commas, unless names have commas too, as "Leukemia, Myeloid" does.
func (c *collector) splitSynonyms() {
	separator := ";"
	if !slices.ContainsFunc(c.Concepts, func(c Concept) bool {
		return strings.Contains(c.Name, ", ") || strings.Contains(strings.Join(c.Synonyms, ""), ";")
	}) {
		separator = ", "
	}
	for i, concept := range c.Concepts {
		c.Concepts[i].Synonyms = tidy(strings.Split(strings.Join(concept.Synonyms, separator), separator))
	}
}

func eachRow(name string, table *textfile.Table, visit func([]string) error) error {
	for row, err := range table.Rows() {
		if err != nil {
			return err
		}
		if err := visit(row.Cells); err != nil {
			return fmt.Errorf("%s:%d: %w", name, row.Line, err)
		}
	}
	return nil
}

func cell(row []string, column int) string {
	if column < 0 || column >= len(row) {
		return ""
	}
	return row[column]
}

func (c *collector) addRow(row []string, at columns, header []string) error {
	lists := func(values []string, columns []int, separators string) []string {
		for _, column := range columns {
			values = slices.AppendSeq(values, strings.FieldsFuncSeq(cell(row, column), func(r rune) bool { return strings.ContainsRune(separators, r) }))
		}
		return values
	}
	id, name := strings.Trim(cell(row, at.id), "<>"), cell(row, at.name)
	switch width := len(header); {
	case slices.Equal(row, header): // where files were joined
		return nil
	case strings.HasPrefix(row[0], "#") || strings.EqualFold(cell(row, at.obsolete), "true"):
		return nil
	case width > 0 && len(row) > width && strings.Join(row[width:], "") != "":
		return fmt.Errorf("the row has %d cells and the header %d: put quotation marks around a name that holds the separator", len(row), width)
	case at.replaceBy >= 0 && cell(row, at.replaceBy) == "":
		c.Ignored = append(c.Ignored, tidy([]string{name})...)
		return nil
	case at.replaceBy >= 0:
		return c.add("", []string{cell(row, at.replaceBy), name}, nil)
	case len(row) <= at.name && id != "":
		return fmt.Errorf("the row of %.40q ends before its name", id)
	}
	if slices.Contains(at.synonyms, at.name) { // there is no other column of names
		name = ""
	}
	return c.add(id, lists([]string{name}, at.synonyms, "|\n"), lists(nil, at.otherIDs, "|\n;,"))
}

// readList takes a phrase from each line. Lines that start with "#", and
// whatever follows a tab, are ignored.
func (c *collector) readList(name string, lines []string, text string) error {
	ids := 0
	for _, line := range lines {
		line, _, _ = strings.Cut(strings.TrimSpace(line), "\t")
		if line = listMark.ReplaceAllLiteralString(line, ""); line == "" {
			continue
		} else if quoted := inQuotes.FindStringSubmatch(line); quoted != nil {
			line = quoted[1]
		}
		if line[0] == '#' {
			continue
		}
		if err := c.add("", []string{line}, nil); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if !strings.ContainsFunc(line, unicode.IsLetter) || ontologyID.MatchString(line) {
			ids++
		}
	}
	if isJSON.MatchString(text) || c.names == 1 && isList.MatchString(c.Concepts[0].Name) {
		return fmt.Errorf("%s is JSON or a list on one line: a lexicon has one phrase a line", name)
	}
	// In a table that opens with row numbers or identifiers, only a heading is a word.
	if 2*ids > c.names {
		return fmt.Errorf(`%s holds mostly numbers or identifiers: put the phrases first on each line, or head the columns "id" and "name"`, name)
	}
	return nil
}

// idPattern matches IDs such as GO:0008150, CHEBI_15377, MeSH's D009369 or a URI.
const idPattern = `([A-Za-z]+[:_][A-Z]?\d{3,}|[CD]\d{6,}|https?://[^\s,;]+|<\w+:\S+>)`

var (
	listMark            = regexp.MustCompile(`^([-*•–]|\d+[.)]) +`)
	inQuotes            = regexp.MustCompile(`^["“]([^"]+)["”],?$`)
	isJSON              = regexp.MustCompile(`^\s*[\[{][\s\[{]*"`)
	isList              = regexp.MustCompile(`[;|]|,\D`)
	ontologyID          = regexp.MustCompile(`^` + idPattern + `$`)
	startsWithID        = regexp.MustCompile(`^(\s*#.*\n)*\s*"?` + idPattern + `"? *[\t,;] *\S`)
	startsWithNameAndID = regexp.MustCompile(`^(\s*#.*\n)*\s*.+\t` + idPattern + `[ \t]*(\n|$)`)
)
