package rows

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/split"
)

var errInverted = errors.New("the inverted abstract does not map words to their positions")

// uninvert rebuilds an abstract from JSON that maps each word to its positions,
// as OpenAlex gives it.
func uninvert(text string) (string, error) {
	index, err := split.ParseObject([]byte(text))
	if err != nil {
		return "", errInverted
	}
	if inner := index.Get("InvertedIndex"); inner.Kind() == '{' { // as in its first releases
		index = split.Members(inner)
	}
	type placed struct{ position, word int32 }
	var words []placed
	size := 0
	for word, m := range index {
		if len(bytes.Trim(m.Value, "[]0123456789, \t\r\n")) > 0 && m.Value.Kind() != 'n' {
			return "", errInverted
		}
		position, inNumber := 0, false
		for _, c := range m.Value {
			if isDigit := '0' <= c && c <= '9'; isDigit {
				position, inNumber = 10*position+int(c-'0'), true
			} else if inNumber {
				words, size = append(words, placed{int32(position), int32(word)}), size+len(m.Name)+1
				position, inNumber = 0, false
			}
			if size > doc.MaxTextBytes {
				return "", doc.CheckTextSize(size)
			}
		}
	}
	slices.SortFunc(words, func(a, b placed) int { return cmp.Or(cmp.Compare(a.position, b.position), cmp.Compare(a.word, b.word)) })
	var abstract strings.Builder
	abstract.Grow(size)
	for _, w := range words {
		abstract.WriteString(index[w.word].Name)
		abstract.WriteByte(' ')
	}
	return strings.TrimSpace(abstract.String()), nil
}
