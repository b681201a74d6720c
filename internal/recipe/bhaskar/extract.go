package bhaskar

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"keymill/internal/crf"
	"keymill/internal/doc"
	"keymill/internal/featurize"
	"keymill/internal/recipe"
	"keymill/internal/recipe/ranking"
)

const (
	// minProbability is the least at which a span counts as an occurrence.
	minProbability = 0.002
	maxTokens      = 8
)

type extractor struct {
	featurizer
	model *crf.Model
	// labels are B-KP and then as many I-KP as a span may have.
	labels []int
}

func open(parts recipe.Parts) (recipe.Extractor, error) {
	resources, err := ranking.OpenResources(parts)
	if err != nil {
		return nil, err
	}
	model, err := recipe.OpenCRF(parts, name, ownColumns+len(resources.Lexicons))
	if err != nil {
		return nil, err
	}
	x := &extractor{featurizer: newFeaturizer(resources), model: model}
	if b := slices.Index(model.Labels, begin); b >= 0 {
		x.labels = []int{b}
		if i := slices.Index(model.Labels, inside); i >= 0 {
			x.labels = append(x.labels, slices.Repeat([]int{i}, maxTokens-1)...)
		}
	}
	return x, nil
}

func (*extractor) Layers() doc.Layers { return layers }

// Extract ranks phrases, which the paper does not say how to do, by the number
// of their occurrences that the CRF expects to be keyphrases. A long phrase
// recurs less than a word does, so that is multiplied by its squared length, up
// to three tokens.
func (x *extractor) Extract(d *doc.Document, o recipe.Options) doc.Record {
	passages := featurize.Passages(d)
	var phrases []ranking.Phrase
	if ranking.HasProse(passages) {
		phrases = x.phrases(passages)
	}
	for i, p := range phrases {
		length := float64(min(3, p.Occurrences[0].End-p.Occurrences[0].Start))
		phrases[i].Score *= length * length
	}
	slices.SortStableFunc(phrases, func(a, b ranking.Phrase) int { return cmp.Compare(b.Score, a.Score) })
	phrases = phrases[:min(len(phrases), cmp.Or(o.Top, ranking.DefaultTop))]
	return doc.Record{Keyphrases: ranking.List(d, passages, phrases, ranking.TaggedAsName)}
}

// phrases adds up the probabilities of the spans that have the same stems.
func (x *extractor) phrases(passages []featurize.Passage) []ranking.Phrase {
	var phrases []ranking.Phrase
	byStems := map[string]int{}
	tagger := x.model.NewTagger()
	for at, columns := range x.columns(passages, featurize.Count{}) {
		tagger.Set(columns)
		tokens := passages[at].Tokens
		for start := range tokens {
			// atLeast is the probability of a keyphrase of n tokens or more.
			atLeast := x.opening(tagger, start, 1)
			for n := 1; atLeast >= minProbability; n++ {
				longer := x.opening(tagger, start, n+1)
				if stems := x.stems(tokens[start : start+n]); stems != "" && atLeast-longer >= minProbability {
					if _, ok := byStems[stems]; !ok {
						byStems[stems], phrases = len(phrases), append(phrases, ranking.Phrase{})
					}
					p := &phrases[byStems[stems]]
					p.Score += atLeast - longer
					p.Occurrences = append(p.Occurrences, ranking.Occurrence{Passage: int32(at), Start: int32(start), End: int32(start + n)})
				}
				atLeast = longer
			}
		}
	}
	return phrases
}

// opening is the probability that a keyphrase opens with n tokens from start.
func (x *extractor) opening(tagger *crf.Tagger, start, n int) float64 {
	if n > len(x.labels) || start+n > tagger.Len() {
		return 0
	}
	return tagger.SpanProbability(start, x.labels[:n])
}

// stems identifies a phrase. It is empty for a span that has a mark at an end.
func (x *extractor) stems(tokens doc.Sentence) string {
	isWord := func(t doc.Token) bool {
		return strings.ContainsFunc(t.Word, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	}
	if !isWord(tokens[0]) || !isWord(tokens[len(tokens)-1]) {
		return ""
	}
	var stems []string
	for _, t := range tokens {
		if !featurize.IsHyphen(t.Word) {
			stems = append(stems, x.porter.Word(t.Word))
		}
	}
	return strings.Join(stems, " ")
}
