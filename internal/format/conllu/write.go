package conllu

import (
	"fmt"
	"strconv"
	"strings"

	"keymill/internal/doc"
)

// FromDocument returns the tokens of d with their annotation. Forms are plain
// spellings in the text's letter case, and TokenRange gives each one's place in
// the text, in code points. If d is a part of a long document, points and sentences
// count the code points and sentences before it.
func FromDocument(d *doc.Document, points, sentences int) File {
	offsets := doc.NewOffsets(d.Text)
	id := strings.Join(strings.Fields(doc.Printable(d.ID)), "_")
	f := make(File, len(d.Sentences))
	for i, s := range d.Sentences {
		var text strings.Builder
		for j, t := range s {
			form := t.Word
			if written := d.Text[t.Start:t.End]; strings.EqualFold(written, form) {
				form = written
			}
			row := Row{strconv.Itoa(j + 1), form, blank, blank, blank, blank, blank, blank, blank, blank}
			text.WriteString(form)
			if j+1 < len(s) && t.End == s[j+1].Start {
				row.fillAttribute("SpaceAfter", "No")
			} else {
				text.WriteByte(' ')
			}
			row.fillAttribute("TokenRange", fmt.Sprintf("%d:%d", points+offsets.Point(t.Start), points+offsets.Point(t.End)))
			f[i].Rows = append(f[i].Rows, row)
		}
		if sentences+i == 0 {
			f[i].Comments = []string{"# newdoc id = " + id}
		}
		f[i].Comments = append(f[i].Comments, fmt.Sprintf("# sent_id = %s-%d", id, sentences+i+1), "# text = "+strings.TrimSpace(text.String()))
	}
	f.Fill(d)
	return f
}

// Fill copies the annotation of d, which has the file's words, into the fields
// that are blank.
func (f File) Fill(d *doc.Document) {
	for i, s := range f {
		words, _ := s.words()
		for j, row := range words {
			t := &d.Sentences[i][j]
			fill(&row.Lemma, t.Lemma)
			fill(&row.UPOS, universalTag(t))
			fill(&row.XPOS, t.Tag)
			if d.Layers.Has(doc.Parses) {
				fill(&row.Head, strconv.Itoa(t.Head))
				fill(&row.Deprel, t.Dep)
			}
			row.fillAttribute(chunkAttribute, t.Chunk)
			row.fillAttribute(entityAttribute, t.Entity)
			row.fillAttribute(phraseAttribute, t.Phrase)
		}
	}
}

func fill(field *string, value string) {
	if *field == blank && value != "" {
		*field = value
	}
}

func (r *Row) fillAttribute(name, value string) {
	switch {
	case value == "" || r.Attribute(name) != "":
	case r.Misc == blank:
		r.Misc = name + "=" + value
	default:
		r.Misc += "|" + name + "=" + value
	}
}

// Append appends the file's text to dst. Control characters do not survive.
func (f File) Append(dst []byte) []byte {
	for _, s := range f {
		for _, comment := range s.Comments {
			dst = append(append(dst, doc.Printable(comment)...), '\n')
		}
		for i := range s.Rows {
			for _, field := range s.Rows[i].fields() {
				dst = append(append(dst, doc.Printable(*field)...), '\t')
			}
			dst[len(dst)-1] = '\n'
		}
		dst = append(dst, '\n')
	}
	return dst
}

// universalTags has the usual UPOS of each Penn tag.
var universalTags = map[string]string{
	"NN": "NOUN", "NNS": "NOUN", "NNP": "PROPN", "NNPS": "PROPN",
	"JJ": "ADJ", "JJR": "ADJ", "JJS": "ADJ", "AFX": "ADJ",
	"RB": "ADV", "RBR": "ADV", "RBS": "ADV", "WRB": "ADV",
	"VB": "VERB", "VBD": "VERB", "VBG": "VERB", "VBN": "VERB", "VBP": "VERB", "VBZ": "VERB", "MD": "AUX",
	"IN": "ADP", "RP": "ADP", "DT": "DET", "PDT": "DET",
	"PRP": "PRON", "PRP$": "PRON", "WP": "PRON", "WP$": "PRON", "WDT": "PRON", "EX": "PRON",
	"CC": "CCONJ", "CD": "NUM", "TO": "PART", "POS": "PART", "UH": "INTJ",
	".": "PUNCT", ",": "PUNCT", ":": "PUNCT", "``": "PUNCT", "''": "PUNCT", "-LRB-": "PUNCT", "-RRB-": "PUNCT", "HYPH": "PUNCT",
	"SYM": "SYM", "$": "SYM", "FW": "X", "LS": "X", "GW": "X",
}

// universalTag derives the UPOS field from a Penn tag, the lemma and the relation.
func universalTag(t *doc.Token) string {
	switch tag := universalTags[t.Tag]; {
	case tag == "ADV" && t.Lemma == "not":
		return "PART"
	case tag == "VERB" && (t.Lemma == "be" || strings.HasPrefix(t.Dep, "aux")):
		return "AUX"
	case tag == "ADP" && t.Dep == "mark":
		return "SCONJ"
	default:
		return tag
	}
}
