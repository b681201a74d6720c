package conllu

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/nlp"
)

// The attributes in MISC that hold the layers for which CoNLL-U has no field.
const (
	chunkAttribute  = "Chunk"
	phraseAttribute = "Phrase"
	entityAttribute = "NER"
)

// Document returns the file's words with the annotation that they have. Its
// text has a sentence a line, and a blank line between paragraphs.
func (f File) Document() *doc.Document {
	d := &doc.Document{Layers: doc.AllLayers}
	var text strings.Builder
	for i, s := range f {
		if i > 0 && slices.ContainsFunc(s.Comments, startsParagraph) {
			text.WriteByte('\n')
		}
		var sentence doc.Sentence
		words, spaceAfter := s.words()
		for j, row := range words {
			t := row.token()
			t.Start = text.Len()
			text.WriteString(row.Form)
			t.End = text.Len()
			if spaceAfter[j] && j+1 < len(words) {
				text.WriteByte(' ')
			}
			sentence = append(sentence, t)
			d.Layers &= layersOf(&t)
		}
		text.WriteByte('\n')
		d.Sentences = append(d.Sentences, sentence)
	}
	d.Text = text.String()
	return d
}

func startsParagraph(comment string) bool {
	comment = strings.TrimLeft(comment, "# ")
	return strings.HasPrefix(comment, "newpar") || strings.HasPrefix(comment, "newdoc")
}

// words returns the rows that are words, and whether a space follows each. The
// words of a multiword token touch if together they spell it ("do", "n't").
func (s Sentence) words() (words []*Row, spaceAfter []bool) {
	var token *Row
	var first int
	for i := range s.Rows {
		row := &s.Rows[i]
		if strings.Contains(row.ID, "-") {
			token, first = row, len(words)
		}
		if !row.IsWord() {
			continue
		}
		words, spaceAfter = append(words, row), append(spaceAfter, row.Attribute("SpaceAfter") != "No")
		if token != nil && strings.HasSuffix(token.ID, "-"+row.ID) {
			if spell(words[first:], token.Form) {
				clear(spaceAfter[first:])
			}
			spaceAfter[len(words)-1] = token.Attribute("SpaceAfter") != "No"
		}
	}
	return words, spaceAfter
}

func spell(words []*Row, form string) bool {
	var joined strings.Builder
	for _, row := range words {
		joined.WriteString(row.Form)
	}
	return joined.String() == form
}

// token leaves empty each field that the row does not give. A missing Head is -1.
func (r *Row) token() doc.Token {
	t := doc.Token{
		Word: cmp.Or(cell(nlp.Plain(r.Form)), blank), Tag: cell(r.XPOS), Lemma: cell(r.Lemma), Dep: cell(r.Deprel), Head: -1,
		Chunk: cell(r.Attribute(chunkAttribute)), Phrase: cell(r.Attribute(phraseAttribute)), Entity: cell(r.Attribute(entityAttribute)),
	}
	if head, err := strconv.Atoi(r.Head); err == nil {
		t.Head = head
	}
	if t.Head == 0 && t.Dep == "" {
		t.Dep = "root"
	}
	return t
}

// cell makes a field fit for a column file, which has no room for spaces.
func cell(field string) string {
	if field == blank {
		return ""
	}
	return strings.Join(strings.Fields(field), "_")
}

func layersOf(t *doc.Token) doc.Layers {
	layers := doc.Tokens
	add := func(layer doc.Layers, present bool) {
		if present {
			layers |= layer
		}
	}
	add(doc.Tags, t.Tag != "")
	add(doc.Lemmas, t.Lemma != "")
	add(doc.Phrases, t.Phrase != "")
	add(doc.Chunks, t.Chunk != "")
	add(doc.Entities, t.Entity != "")
	add(doc.Parses, t.Head >= 0 && t.Dep != "")
	return layers
}
