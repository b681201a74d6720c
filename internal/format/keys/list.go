package keys

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"keymill/internal/format/structure"
)

var (
	// A list of strings as Python or JSON writes it: pandas puts one in a cell.
	quoted     = regexp.MustCompile(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`)
	quotedList = regexp.MustCompile(`^\[\s*(?:(?:` + quoted.String() + `)\s*,?\s*)*\]$`)
	unescape   = strings.NewReplacer(`\'`, `'`, `\"`, `"`, `\\`, `\`, `\n`, " ", `\t`, " ", `\xa0`, " ")

	// What comes along when a list is copied from a paper. The dot in
	// "CuSO4·5H2O" has no space around it.
	listLabel = regexp.MustCompile(`(?i)^(key ?(words?|phrases?)|index terms)\s*[:—–]`)
	listDot   = regexp.MustCompile(`\s[·•∙⋅]\s`)
	listMark  = regexp.MustCompile(`(?m)^[ \t]*([-*•–]|\d{1,2}[.)])[ \t]+`)

	// noValue is what spreadsheets, R and people put in a cell that has none.
	noValue = []string{"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "None", "-", "–", "—"}
)

// plainList takes from a list all that is neither a key nor a separator.
func plainList(list string) string {
	list = strings.TrimSpace(structure.WithoutTags(list))
	if slices.Contains(noValue, list) {
		return ""
	}
	if quotedList.MatchString(list) {
		var lines strings.Builder
		for _, item := range quoted.FindAllString(list, -1) {
			text, err := strconv.Unquote(item)
			if err != nil {
				text = unescape.Replace(item[1 : len(item)-1])
			}
			lines.WriteString(text + "\n")
		}
		return lines.String()
	}
	list = listMark.ReplaceAllString(listLabel.ReplaceAllString(list, ""), "")
	return strings.TrimSpace(listDot.ReplaceAllString(list, ";"))
}
