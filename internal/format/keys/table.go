package keys

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"keymill/internal/format/textfile"
)

// Headings are compared in lower case, with only their letters and digits.
var (
	// idHeadings are in order of preference.
	idHeadings = []*regexp.Regexp{
		regexp.MustCompile(`^((doc|document|paper|article|file)?id|(file|pdf)(name|path)?)$`),
		regexp.MustCompile(`^((doc|document|paper|article)(name)?|name|path|source|pmcid)$`),
	}
	keyHeading = regexp.MustCompile(`^(authors?|readers?|gold|index|main|primary|secondary|other|more|extra|additional)?(key(word|phrase|term)?|phrase|term|tag|kw)s?\d*$`)
)

// foldHeading folds a heading further than textfile.Heading does, since people type these by hand.
// It drops all punctuation, and a remark in brackets: "Keywords (comma separated)".
func foldHeading(heading string) string {
	heading, _, _ = strings.Cut(heading, "(")
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

func isKeyHeading(cell string) bool { return keyHeading.MatchString(foldHeading(cell)) }

// idColumn returns -1 if no heading names the documents.
func idColumn(header []string) int {
	for _, pattern := range idHeadings {
		if at := slices.IndexFunc(header, func(cell string) bool { return pattern.MatchString(foldHeading(cell)) }); at >= 0 {
			return at
		}
	}
	return -1
}

// isHeader is not fooled by a row of data that has "document" among its keys.
func isHeader(cells []string) bool {
	at := idColumn(cells)
	return len(cells) > 1 && (at == 0 || at > 0 && slices.ContainsFunc(cells, isKeyHeading))
}

// headsKeys reports whether a row has a heading for keys, and is not that of a
// document, such as "C-41" or "smith.pdf", with "tags" or "terms" among its keys.
func headsKeys(cells []string) bool {
	isDocument := isFileName(cells[0]) || strings.ContainsAny(cells[0], "0123456789")
	return slices.ContainsFunc(cells[1:], func(cell string) bool {
		return isKeyHeading(cell) && (!isDocument || strings.Contains(foldHeading(cell), "keyword"))
	})
}

func isFileName(cell string) bool { return withoutExtension(normal(cell)) != normal(cell) }

// layout says which cells of a row hold what.
type layout struct {
	id int
	// isKey has a place for each heading. Cells beyond them are like the last.
	isKey []bool
}

func newLayout(header []string) (layout, error) {
	if header == nil {
		return layout{isKey: []bool{false, true}}, nil
	}
	l := layout{id: idColumn(header), isKey: make([]bool, len(header))}
	for i, heading := range header {
		// Keys may run on into columns with no heading.
		l.isKey[i] = isKeyHeading(heading) || heading == "" && i > 0 && l.isKey[i-1]
	}
	if l.id < 0 {
		l.id = slices.Index(l.isKey, false)
	}
	if len(header) == 2 && l.id >= 0 {
		l.isKey[1-l.id] = true
	}
	if l.id < 0 || !slices.Contains(l.isKey, true) {
		return l, fmt.Errorf(`the header needs an "id" or "file" column and a "keywords" column, and has %q`, header)
	}
	return l, nil
}

// preferFileNames takes the IDs from a column of file names, if the ID column
// only numbers the rows. The "source" that extract writes does not count as one.
func (l *layout) preferFileNames(header []string, rows []textfile.Row) {
	all := func(column int, is func(n int, cell string) bool) bool {
		for n, row := range rows {
			if column >= len(row.Cells) || !is(n, row.Cells[column]) {
				return false
			}
		}
		return true
	}
	countsFrom := func(first int) bool {
		return all(l.id, func(n int, cell string) bool { return cell == strconv.Itoa(first+n) })
	}
	if !countsFrom(0) && !countsFrom(1) {
		return
	}
	for i, heading := range header {
		if !l.isKey[i] && heading != "source" && all(i, func(_ int, cell string) bool { return isFileName(cell) }) {
			l.id = i
			return
		}
	}
}

func (l layout) holdsKeys(column int) bool {
	return column != l.id && l.isKey[min(column, len(l.isKey)-1)]
}

func (l layout) split(row []string) (id string, lists []list) {
	for i, cell := range row {
		if i == l.id {
			id = textfile.Unguard(cell)
		} else if l.holdsKeys(i) {
			if keys := readList(cell); keys.text != "" || keys.ready != nil {
				lists = append(lists, keys)
			}
		}
	}
	return id, lists
}

// trim empties the long cells that hold no keys, such as abstracts, to save memory.
func (l layout) trim(row []string) {
	const longestName = 300
	for i, cell := range row {
		if row[i] = ""; len(cell) <= longestName || i == l.id || l.holdsKeys(i) {
			row[i] = strings.Clone(strings.ReplaceAll(cell, "\u00a0", " "))
		}
	}
}

func readRows(name string, r io.Reader) (l layout, header []string, rows []textfile.Row, err error) {
	table, err := textfile.NewTable(r, textfile.TableOptions{Name: name, IsHeader: isHeader})
	if err != nil {
		return l, nil, nil, err
	}
	header = table.Header
	for row, err := range table.Rows() {
		switch {
		case err != nil:
			return l, nil, nil, err
		case header == nil && rows == nil && len(row.Cells) > 1 && headsKeys(row.Cells):
			header = row.Cells // with a name of its own for the ID
		case !slices.Equal(row.Cells, header): // files that were joined repeat it
			if rows == nil {
				if l, err = newLayout(header); err != nil {
					return l, nil, nil, fmt.Errorf("%s: %w", name, err)
				}
			}
			l.trim(row.Cells)
			rows = append(rows, row)
		}
	}
	return l, header, rows, nil
}

// parseTable reads a spreadsheet, with keys in one cell, in several columns or
// in repeated rows.
func (f Form) parseTable(name string, r io.Reader) ([]Entry, error) {
	l, header, rows, err := readRows(name, r)
	if err != nil || rows == nil {
		return nil, err
	}
	l.preferFileNames(header, rows)
	var entries []Entry
	var lists [][]list
	for _, row := range rows {
		id, keys := l.split(row.Cells)
		if id == "" && len(keys) == 0 {
			continue
		}
		if id == "" && len(entries) == 0 {
			return nil, fmt.Errorf("%s:%d: keywords with no document name", name, row.Line)
		}
		if id == "" { // the name was written once, or its cells were merged
			id = entries[len(entries)-1].ID
		}
		entries = append(entries, Entry{ID: id, Place: fmt.Sprintf("%s:%d", name, row.Line)})
		lists = append(lists, keys)
	}
	for i, atCommas := range commasSeparate(entries, lists) {
		for _, cell := range lists[i] {
			for _, key := range f.split(cell, atCommas) {
				entries[i].Keys = appendKey(entries[i].Keys, textfile.Unguard(strings.TrimSpace(key)))
			}
		}
	}
	return entries, nil
}

// commasSeparate reports for each row whether commas separate its keys. They do in
// all rows if more rows use commas than other separators. If not, a comma belongs to its
// key: "Carcinoma, renal cell".
func commasSeparate(entries []Entry, lists [][]list) []bool {
	rowsOf := map[string]int{}
	commas, others := 0, 0
	// parts is how many keys commas would make of a row that has no other separator.
	parts := make([]int, len(entries))
	for i, e := range entries {
		if rowsOf[e.ID]++; rowsOf[e.ID] > 1 || len(lists[i]) > 1 || slices.ContainsFunc(lists[i], list.isSeparated) {
			others++
		} else if len(lists[i]) == 1 {
			if parts[i] = len(Form{}.split(lists[i][0], true)); parts[i] > 1 {
				commas++
			}
		}
	}
	separate := make([]bool, len(entries))
	for i, e := range entries {
		// A document's only key seldom has two commas, whatever the other rows use.
		separate[i] = commas > others || rowsOf[e.ID] == 1 && parts[i] > 2
	}
	return separate
}
