// Package terms counts the documents that have each term of a set of results,
// and finds the terms' trends, pairs and clusters.
//
// A Collector notes each variant of each record's phrases. Its Index then joins
// the variants that name one thing into a term, and answers questions.
package terms

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unique"

	"keymill/internal/doc"
	"keymill/internal/nlp"
	"keymill/internal/nlp/canonical"
)

// Year is the field that every record may have without being asked to keep it.
const Year = "year"

// ID is the number of a variant. A term has the ID of one of its variants.
type ID = int32

// variant is one way in which papers write a term.
type variant struct {
	// text is the phrase in the singular, in the paper's spelling and letter case.
	text string
	// long is the text with the paper's abbreviations spelt out, or "" if it has none.
	long string
	// concept is the ID that a lexicon gave it, if any.
	concept string
}

// phrase returns the words that the variant means.
func (v variant) phrase() string { return cmp.Or(v.long, v.text) }

func (v variant) encode() string {
	if v.long == "" && v.concept == "" {
		return v.text
	}
	return v.text + "\t" + v.long + "\t" + v.concept
}

// Collector holds the variants of each document, and its values of one field.
type Collector struct {
	// By is that field.
	By string

	variants dictionary
	// plurals counts the plural uses of the words that look like adjectives.
	plurals map[string]int

	documents list[document]
	// details holds each document's ID, source, title and DOI.
	details texts
	// postings holds the variants of one document after another.
	postings list[ID]
	// fields holds the names of the kept fields.
	fields map[string]bool
}

type document struct {
	// end is where its entries end in postings.
	end  int
	year int
	// field holds its values of the field By. Many documents share one.
	field unique.Handle[string]
}

// NewCollector returns an empty collector that can count by a field.
func NewCollector(by string) *Collector {
	return &Collector{By: by, variants: dictionary{byHash: map[uint64]int32{}}, plurals: map[string]int{}, fields: map[string]bool{}}
}

// Add adds a paper's record. It fills in the terms that the record lacks, as an older one does.
func (c *Collector) Add(r *doc.Record) {
	var ids []ID
	for _, k := range phrases(withTerms(r)) {
		v := c.variantOf(k)
		if v.text == "" {
			continue
		}
		ids = append(ids, c.variants.number(v.encode()))
		if k.Abbreviation != "" && v.long == "" {
			ids = append(ids, c.variants.number(variant{canonical.InOwnCase(k.Abbreviation), v.text, v.concept}.encode()))
		}
		if v.text != k.Text && looksLikeModifier(v.text) {
			c.plurals[strings.ToLower(v.text)]++
		}
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		c.postings.add(id)
	}
	c.documents.add(document{c.postings.len, r.Year, unique.Make(c.fieldOf(r))})
	for _, detail := range []string{r.ID, r.Source, r.Title, r.DOI} {
		c.details.add(detail)
	}
}

// phrases returns a record's keyphrases, and then its mentions in the same form.
func phrases(r *doc.Record) []doc.Keyphrase {
	all := slices.Grow(slices.Clip(r.Keyphrases), len(r.Mentions))
	for _, m := range r.Mentions {
		all = append(all, doc.Keyphrase{Text: m.Text, Term: m.Term, Concept: m.Concept})
	}
	return all
}

// withTerms spells out the record's abbreviations, if it has not got their terms.
func withTerms(r *doc.Record) *doc.Record {
	all, lacking := make([]string, 0, len(r.Keyphrases)+len(r.Mentions)), false
	for _, k := range phrases(r) {
		all = append(all, k.Text)
		lacking = lacking || k.Term == "" && canonical.HasAbbreviation(k.Text)
	}
	if lacking && r.Text != "" {
		canonical.Definitions{}.Read(nlp.Tokenize(r.Text)).Fill(r)
	} else if lacking {
		canonical.Guessed(all).Fill(r)
	}
	return r
}

// binomial matches a species' name, such as "Oryza sativa".
var binomial = regexp.MustCompile(`^[A-Z][a-z]+ [a-z]+(a|um|us|is|x|e|o|ys)$`)

func (c *Collector) variantOf(k doc.Keyphrase) variant {
	v := variant{text: k.Text}
	if _, known := c.variants.byHash[hash(k.Text)]; !known || strings.Contains(k.Text, "\t") { // a known variant is singular already
		v.text = canonical.InOwnCase(k.Text)
	}
	if k.Term != "" && !strings.EqualFold(k.Term, k.Text) {
		// A term that differs from the text's singular only at its end is that singular, perhaps by older rules.
		if term := strings.ToLower(k.Term); !strings.HasPrefix(strings.ToLower(v.text), term[:len(term)-1]) {
			v.long = canonical.InOwnCase(k.Term)
		}
	}
	if species, found := strings.CutSuffix(strings.TrimSuffix(v.text, "."), " L"); found && binomial.MatchString(species) {
		v.text = species // "L." only says that Linnaeus named it
	}
	if k.Concept != nil {
		v.concept = k.Concept.ID
	}
	return v
}

// fieldOf returns a record's distinct values of the field By, joined by semicolons.
func (c *Collector) fieldOf(r *doc.Record) string {
	field, found := r.Fields[c.By]
	for name, value := range r.Fields {
		if c.fields[name] = true; !found && strings.EqualFold(name, c.By) {
			field = value
		}
	}
	if strings.EqualFold(c.By, Year) && r.Year != 0 {
		return strconv.Itoa(r.Year)
	}
	values := splitValues(c.By, field)
	for i := range values {
		values[i] = strings.TrimSpace(values[i])
	}
	slices.Sort(values)
	return strings.Trim(strings.Join(slices.Compact(values), ";"), ";")
}

// splitValues separates a field's values. Extraction joins them by semicolons, but
// authors may also come as one text, as in "Ada, B. and Cole, D." or "B. Ada, D. Cole".
func splitValues(name, field string) (values []string) {
	if strings.Contains(field, ";") || !strings.HasPrefix(strings.ToLower(name), "author") {
		return strings.Split(field, ";")
	}
	for authors := range strings.SplitSeq(field, " and ") {
		parts := strings.Split(strings.TrimSuffix(authors, ","), ", ")
		// A single comma lies within a name, unless there are initials on both sides.
		isPiece := func(part string) bool {
			return !strings.Contains(part, " ") || len(parts) == 2 && !strings.Contains(part, ".")
		}
		if len(parts) > 1 && slices.ContainsFunc(parts, isPiece) {
			parts = []string{authors}
		}
		values = append(values, parts...)
	}
	return values
}

func (c *Collector) variant(id ID) (v variant) {
	text, rest, _ := strings.Cut(c.variants.get(int(id)), "\t")
	v.text = text
	v.long, v.concept, _ = strings.Cut(rest, "\t")
	return v
}

// termsOf yields a document's entries in postings.
func (c *Collector) termsOf(d int) iter.Seq[ID] {
	start := 0
	if d > 0 {
		start = c.documents.at(d - 1).end
	}
	return c.postings.between(start, c.documents.at(d).end)
}

// Len returns the number of documents.
func (c *Collector) Len() int { return c.documents.len }
