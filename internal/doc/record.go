package doc

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Record is what a model found in one document. Its offsets count Unicode code
// points, as brat's do. A part that the model does not produce is nil and left
// out; one in which it found nothing is empty.
type Record struct {
	ID     string `json:"id"`
	Source string `json:"source"`
	Title  string `json:"title,omitempty"`
	DOI    string `json:"doi,omitempty"`
	PMCID  string `json:"pmcid,omitempty"`
	PMID   string `json:"pmid,omitempty"`
	// PMIDVersion is 0 for the first version of a PMID, which is nearly always the only one.
	PMIDVersion int    `json:"pmid_version,omitempty"`
	ArXiv       string `json:"arxiv_id,omitempty"`
	// Accession is the paper's number in a database such as Scopus.
	Accession  string            `json:"accession_id,omitempty"`
	Year       int               `json:"year,omitempty"`
	Fields     map[string]string `json:"fields,omitempty"`
	Keyphrases []Keyphrase       `json:"keyphrases,omitzero"`
	Mentions   []Mention         `json:"mentions,omitzero"`
	Relations  []Relation        `json:"relations,omitzero"`
	Text       string            `json:"text,omitempty"`
	// Skipped says why the model did not read the document, if it did not.
	Skipped string `json:"skipped,omitempty"`
	// TextLength counts the text's code points, and Digest is a hash of the title, text and
	// year. With the IDs above, they show which records are of one paper, and which of them to count.
	TextLength int    `json:"text_length,omitempty"`
	Digest     string `json:"content_digest,omitempty"`
}

// Describe fills in what the record says of its document. A blank text gets no digest.
func (r *Record) Describe(d *Document) {
	r.ID, r.Source, r.Title, r.Year, r.Fields = d.ID, d.Source, d.Title, d.Year, d.Fields
	r.DOI, r.PMCID, r.ArXiv, r.Accession = d.DOI, d.PMCID, d.ArXiv, d.Accession
	r.PMID, r.PMIDVersion = d.PMID, d.PMIDVersion
	if strings.TrimSpace(d.Text) != "" {
		content := sha256.New()
		fmt.Fprintf(content, "%d %q %s", d.Year, d.Title, d.Text)
		r.TextLength, r.Digest = utf8.RuneCountInString(d.Text), fmt.Sprintf("%.8x", content.Sum(nil))
	}
}

// KeyphraseType is the type of a ranked list's phrases, in the formats that give every span a type.
const KeyphraseType = "Keyphrase"

// Spans returns the mentions, and then one for each place of each keyphrase. Those need the record's Text.
func (r *Record) Spans() []Mention {
	all, offsets := slices.Clip(r.Mentions), NewOffsets(r.Text)
	for _, k := range r.Keyphrases {
		for _, span := range k.Spans {
			if start, end := offsets.Byte(span[0]), offsets.Byte(span[1]); end <= len(r.Text) {
				all = append(all, Mention{Type: KeyphraseType, Start: span[0], End: span[1], Text: r.Text[start:end], Concept: k.Concept})
			}
		}
	}
	return all
}

// NotEnglish is why a built-in model skips a document in another language.
const NotEnglish = "not English"

// Keyphrase is an entry of a ranked list, with the places where it occurs.
type Keyphrase struct {
	Text string `json:"text"`
	// Term is one spelling shared by the phrase's plural, letter cases and abbreviation.
	Term string `json:"term,omitempty"`
	// Abbreviation is the one that the document defines for the term, if any.
	Abbreviation string   `json:"abbreviation,omitempty"`
	Score        float64  `json:"score"`
	Spans        [][2]int `json:"spans"`
	// Concept is nil without a lexicon, or if none of its concepts is close enough.
	Concept *Concept `json:"concept,omitempty"`
}

// Mention is a typed span. Text is exactly the document's text from Start to End.
type Mention struct {
	ID    string `json:"id"`
	Type  string `json:"type"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	Text  string `json:"text"`
	// Term is as in Keyphrase.
	Term  string  `json:"term,omitempty"`
	Score float64 `json:"score"`
	// Concept is as in Keyphrase.
	Concept *Concept `json:"concept,omitempty"`
}

// Concept is the entry of a lexicon that a phrase names.
type Concept struct {
	// ID is spelt as in the lexicon.
	ID    string  `json:"id"`
	Name  string  `json:"name"`
	Score float64 `json:"score"`
}

// Relation joins two mentions by their IDs.
type Relation struct {
	Type  string  `json:"type"`
	From  string  `json:"from"`
	To    string  `json:"to"`
	Score float64 `json:"score"`
	// Symmetric relations are brat's "*" lines; the others are its "R" lines.
	Symmetric bool `json:"symmetric,omitempty"`
}
