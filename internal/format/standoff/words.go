package standoff

import (
	"slices"
	"strings"
	"unicode/utf8"

	"keymill/internal/doc"
	"keymill/internal/nlp"
)

// Words is the text of a corpus that comes as tokens. It has a sentence a line,
// with one space between tokens.
type Words struct {
	text  string
	lines []doc.Span
	// tokens are in code points.
	tokens [][2]int
}

// treebankEscapes undoes the Penn Treebank's spelling of brackets and quotation marks.
var treebankEscapes = strings.NewReplacer("-LRB-", "(", "-RRB-", ")", "-LSB-", "[", "-RSB-", "]", "-LCB-", "{", "-RCB-", "}", "``", `"`, "''", `"`)

// Join writes sentences of tokens as text.
func Join(sentences [][]string) Words {
	var w Words
	var text strings.Builder
	at := 0
	for _, sentence := range sentences {
		start := text.Len()
		for i, token := range sentence {
			if strings.ContainsAny(token, "-`'") {
				token = treebankEscapes.Replace(token)
			}
			end := at + utf8.RuneCountInString(token)
			w.tokens, at = append(w.tokens, [2]int{at, end}), end+1
			text.WriteString(token)
			if i+1 < len(sentence) {
				text.WriteByte(' ')
			} else {
				text.WriteByte('\n')
			}
		}
		w.lines = append(w.lines, doc.Span{Start: start, End: text.Len()})
	}
	w.text = text.String()
	return w
}

// Text is the text that the offsets of entities count.
func (w Words) Text() string { return w.text }

// Len is the number of tokens.
func (w Words) Len() int { return len(w.tokens) }

// Entity labels the tokens from first up to, and without, limit. They are
// numbered through the whole text, from 0.
func (w Words) Entity(id, typ string, first, limit int) Entity {
	return Entity{ID: id, Type: typ, Fragments: [][2]int{{w.tokens[first][0], w.tokens[limit-1][1]}}}
}

// Document keeps the file's sentences. Within each it takes keymill's own
// tokens, so that a model trained on it sees the same tokens in running text.
func (w Words) Document() *doc.Document {
	d := &doc.Document{Text: w.text, Layers: doc.Tokens}
	if w.text != "" {
		d.Sections = []doc.Section{{Span: doc.Span{End: len(w.text)}}}
	}
	if len(w.text) > doc.MaxPartBytes { // the annotator takes a long text in parts
		d.Layers = 0
		return d
	}
	for _, line := range w.lines {
		parts := nlp.Tokenize(w.text[line.Start:line.End])
		if whole := slices.Concat(parts...); len(parts) > 1 && len(whole) <= nlp.MaxSentence {
			parts = []doc.Sentence{whole}
		}
		for _, sentence := range parts {
			for i := range sentence {
				sentence[i].Start += line.Start
				sentence[i].End += line.Start
			}
		}
		d.Sentences = append(d.Sentences, parts...)
	}
	return d
}
