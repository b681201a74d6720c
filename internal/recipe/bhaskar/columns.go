package bhaskar

import (
	"iter"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/featurize"
	"keymill/internal/nlp/stem"
	"keymill/internal/recipe/ranking"
)

func columnNames() []string {
	return []string{
		"word", "tag", "dependency", "chunk", "entity", "tf-range",
		"title", "abstract", "body", "references", "stem", "tfidf-range", "multiword",
	}
}

const ownColumns = 13

// partMarks are the paper's marks for the title, abstract, body and references.
const partMarks = "TABR"

func partOf(kind doc.SectionKind) int {
	switch kind {
	case doc.Title:
		return 0
	case doc.Abstract:
		return 1
	case doc.References:
		return 3
	}
	return 2
}

type featurizer struct {
	ranking.Resources
	// Terms are counted by the stems by which keys are matched. The stem column is Snowball's.
	porter, snowball *stem.Stemmer
}

func newFeaturizer(r ranking.Resources) featurizer {
	return featurizer{r, stem.NewPorter(), stem.NewPorter2()}
}

func termOf(stem string) featurize.Term { return featurize.Term(featurize.Hash(stem)) }

// term is a stem as one document uses it.
type term struct {
	count int
	parts [len(partMarks)]bool
	idf   float32
	// content is set if it is ever a noun or an adjective.
	content bool
}

// termCounts holds a document's counts.
type termCounts struct {
	// terms has the term of each token of each passage.
	terms [][]*term
	// pairs counts the content terms that stand side by side.
	pairs           map[[2]*term]uint
	maxTF, maxTFIDF float32
}

func (f featurizer) termCounts(passages []featurize.Passage, own featurize.Count) termCounts {
	p := termCounts{pairs: map[[2]*term]uint{}}
	byStem := map[string]*term{}
	for _, passage := range passages {
		terms := make([]*term, len(passage.Tokens))
		for i, token := range passage.Tokens {
			s := f.porter.Word(token.Word)
			if byStem[s] == nil {
				byStem[s] = &term{idf: f.Table.IDF(f.Table.Count(termOf(s), own))}
			}
			t := byStem[s]
			terms[i], t.parts[partOf(passage.Kind)] = t, true
			t.count++
			if len(s) > 1 && (strings.HasPrefix(token.Tag, "NN") || token.Tag == "JJ") {
				t.content = true
				p.maxTF, p.maxTFIDF = max(p.maxTF, float32(t.count)), max(p.maxTFIDF, float32(t.count)*t.idf)
			}
			if i > 0 {
				p.pairs[[2]*term{terms[i-1], t}]++
			}
		}
		p.terms = append(p.terms, terms)
	}
	return p
}

// quintile is the paper's Table 1: which fifth of the way to top a value lies in, from 0 to 4.
func quintile(value, top float32) string {
	return strconv.Itoa(int(min(5, math.Ceil(float64(5*value/top)))) - 1)
}

// pairFrequency says how often two neighbours recur together: 0 for never or for words
// that cannot form a term, 1 for two or three times, 2 for up to seven, and so on to 4.
func (p termCounts) pairFrequency(terms []*term, left int) string {
	if left < 0 || left+1 == len(terms) || !terms[left].content || !terms[left+1].content {
		return "0"
	}
	return strconv.Itoa(min(4, bits.Len(p.pairs[[2]*term{terms[left], terms[left+1]}])-1))
}

// columns yields each passage's position and columns. own is what the document
// added to each of its terms in the table.
func (f featurizer) columns(passages []featurize.Passage, own featurize.Count) iter.Seq2[int, [][]string] {
	return func(yield func(int, [][]string) bool) {
		p := f.termCounts(passages, own)
		for at, passage := range passages {
			columns := make([][]string, ownColumns)
			for i, token := range passage.Tokens {
				t := p.terms[at][i]
				marks := [len(partMarks)]string{outside, outside, outside, outside}
				for part, in := range t.parts {
					if in {
						marks[part] = partMarks[part : part+1]
					}
				}
				for c, cell := range [ownColumns]string{
					token.Word, token.Tag, token.Dep, token.Chunk, token.Entity, quintile(float32(t.count), p.maxTF),
					marks[0], marks[1], marks[2], marks[3], f.snowball.Word(token.Word), quintile(float32(t.count)*t.idf, p.maxTFIDF),
					p.pairFrequency(p.terms[at], i-1) + p.pairFrequency(p.terms[at], i),
				} {
					if i == 0 {
						columns[c] = make([]string, len(passage.Tokens))
					}
					columns[c][i] = cell
				}
			}
			for _, lexicon := range f.Lexicons {
				columns = append(columns, lexicon.Column(passage.Tokens))
			}
			if !yield(at, columns) {
				return
			}
		}
	}
}
