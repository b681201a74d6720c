package scienceie

import (
	"iter"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/featurize"
	"keymill/internal/nn/vector"
	"keymill/internal/recipe/mention"
	"keymill/internal/recipe/words"
)

// A document of more than maxPassage tokens is read in passages of about
// usualPassage. So a word's count means the same in a paper as in an abstract,
// and time is linear in the document's length.
const (
	maxPassage   = 400
	usualPassage = 200
)

// reader turns documents into passages. It is safe for concurrent use.
type reader struct {
	table    *words.Table
	lexicons []*featurize.Matcher
}

// passage is a run of sentences, with what is known of their words.
type passage struct {
	sentences []sentence
	// terms numbers each token by its word, singular or plural. Each sentence
	// has a -1 before and after it. places lists where each term occurs.
	terms  []int32
	places [][]int32
	// longForms holds the long form of each abbreviation that the document defines.
	longForms map[string]doc.Sentence
	// states are those of each of the model's networks, kept for relations.
	states []vector.View
}

type sentence struct {
	tokens doc.Sentence
	// index is the sentence's place in its document.
	index int
	// start is where its tokens start among the passage's, and offset where among its terms.
	start, offset int
	words         []words.Word
	columns       [][]string
}

// cell reads a column, and gives "_" outside the sentence.
func (s *sentence) cell(column, token int) string {
	if token < 0 || token >= len(s.tokens) {
		return "_"
	}
	return s.columns[column][token]
}

func (s *sentence) word(token int) string { return s.cell(wordColumn, token) }
func (s *sentence) tag(token int) string  { return s.cell(tagColumn, token) }

// head is the last token of a range before any preposition or bracket.
func (s *sentence) head(r mention.Range) int {
	for i := r.First + 1; i < r.Limit; i++ {
		if tag := s.tag(i); (tag == "IN" || tag == "TO" || tag == "-LRB-") && s.word(i-1) != "-" {
			return i - 1
		}
	}
	return r.Limit - 1
}

// cutPassages yields the index of each passage's first sentence, and its sentences.
func cutPassages(d *doc.Document) iter.Seq2[int, []doc.Sentence] {
	return func(yield func(int, []doc.Sentence) bool) {
		left := countTokens(d.Sentences)
		for first := 0; first < len(d.Sentences); {
			want := usualPassage
			if left <= maxPassage {
				want = left
			}
			limit := first
			for ; want > 0; limit++ {
				want -= len(d.Sentences[limit])
				left -= len(d.Sentences[limit])
			}
			if !yield(first, d.Sentences[first:limit]) {
				return
			}
			first = limit
		}
	}
}

func countTokens(sentences []doc.Sentence) (n int) {
	for _, s := range sentences {
		n += len(s)
	}
	return n
}

// passages yields a document's passages, or only those that keep accepts.
func (r *reader) passages(d *doc.Document, keep func([]doc.Sentence) bool) iter.Seq[*passage] {
	return func(yield func(*passage) bool) {
		roles, longForms := abbreviationRoles(d)
		for first, sentences := range cutPassages(d) {
			if keep != nil && !keep(sentences) {
				continue
			}
			p := r.read(sentences, first, roles[first:])
			if p.longForms = longForms; !yield(p) {
				return
			}
		}
	}
}

// sentence returns the sentence of a range.
func (p *passage) sentence(r mention.Range) *sentence {
	return &p.sentences[r.Sentence-p.sentences[0].index]
}

// tokens returns the passage's sentences as the document holds them.
func (p *passage) tokens() []doc.Sentence {
	all := make([]doc.Sentence, len(p.sentences))
	for i, s := range p.sentences {
		all[i] = s.tokens
	}
	return all
}

func (r *reader) read(sentences []doc.Sentence, firstIndex int, roles [][]string) *passage {
	p := &passage{sentences: make([]sentence, len(sentences)), terms: []int32{-1}}
	ids := make(map[string]int32, usualPassage)
	for i, tokens := range sentences {
		s := &p.sentences[i]
		*s = sentence{tokens: tokens, index: firstIndex + i, start: len(p.terms) - 1 - i, offset: len(p.terms)}
		r.fillColumns(s, roles[i])
		for _, word := range s.columns[wordColumn] {
			term := strings.TrimSuffix(word, "s")
			id, ok := ids[term]
			if !ok {
				id = int32(len(ids))
				ids[term], p.places = id, append(p.places, nil)
			}
			p.places[id] = append(p.places[id], int32(len(p.terms)))
			p.terms = append(p.terms, id)
		}
		p.terms = append(p.terms, -1)
	}
	for _, s := range p.sentences {
		for t := range s.tokens {
			s.columns[repeatsColumn][t] = digit(min(4, len(p.places[p.terms[s.offset+t]])))
		}
	}
	return p
}

// occurrences describes the places in a passage that have the same terms as one range.
type occurrences struct {
	// first is the place of the earliest, and so names the phrase.
	first int32
	// sameLeft and sameRight count those that also have the same word to their left, or right.
	count, earlier, sameLeft, sameRight int
}

func (p *passage) occurrences(s *sentence, r mention.Range) occurrences {
	start, limit := s.offset+r.First, s.offset+r.Limit
	var o occurrences
	for _, place := range p.places[p.terms[start]] {
		from, to := int(place), int(place)+r.Len()
		if to >= len(p.terms) || !slices.Equal(p.terms[from:to], p.terms[start:limit]) {
			continue
		}
		if o.count++; o.count == 1 {
			o.first = place
		}
		o.earlier += one(from < start)
		o.sameLeft += one(p.terms[from-1] == p.terms[start-1])
		o.sameRight += one(p.terms[to] == p.terms[limit])
	}
	return o
}

func one(is bool) int {
	if is {
		return 1
	}
	return 0
}

// digit spells a number from 0 to 9.
func digit(n int) string { return "0123456789"[n : n+1] }

// governor is the token before a span's determiner and adjectives.
func (s *sentence) governor(first int) int {
	i := first - 1
	for s.tag(i) == "DT" || s.tag(i) == "JJ" {
		i--
	}
	return i
}
