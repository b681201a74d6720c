package sequence

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"keymill/internal/doc"
	"keymill/internal/nlp/feature"
)

const (
	maxTags = 48
	// wordBeam is how far a tag may trail a word's best, judged by that word
	// alone, and still be tried in context.
	wordBeam = 8 * Unit
	// contextBeam is the same, judged by the words around it too.
	contextBeam = 6 * Unit
	// The cache holds about 20 MB when it is full.
	cacheSlots        = 1 << 15
	longestCachedWord = 64
)

// Tagger assigns Penn Treebank tags. It is safe for concurrent use.
type Tagger struct {
	chain
	outside *word
	// cache holds the latest word of each hash. Most features depend on one
	// word only, so their sums serve all its occurrences.
	cache [cacheSlots]atomic.Pointer[word]
}

// word is all that the model knows of one spelling. It never changes.
type word struct {
	text string
	spelling
	candidates []uint8
	// scores[reach+offset] is what it adds to a token's scores when it stands offset places after that token.
	scores [2*reach + 1][maxTags]int16
}

// NewTagger reads a model that was trained on TagFeatures.
func NewTagger(model []byte) (*Tagger, error) {
	c, err := decodeChain(model)
	if err != nil {
		return nil, err
	}
	if len(c.Labels) > maxTags {
		return nil, fmt.Errorf("the model has %d tags; the most is %d", len(c.Labels), maxTags)
	}
	t := &Tagger{chain: c}
	t.outside = t.scoreWord("")
	return t, nil
}

func (t *Tagger) lookup(text string) *word {
	if len(text) > longestCachedWord {
		return t.scoreWord(text)
	}
	slot := &t.cache[feature.Of(text)%cacheSlots]
	w := slot.Load()
	if w == nil || w.text != text {
		w = t.scoreWord(strings.Clone(text)) // a substring would keep its document alive
		slot.Store(w)
	}
	return w
}

func (t *Tagger) scoreWord(text string) *word {
	w := &word{text: text, spelling: spell(text)}
	var (
		scores    feature.Scores
		keys      [16]feature.Key
		shortlist [maxTags]uint8
	)
	for offset := -reach; offset <= reach; offset++ {
		t.Score(&scores, wordFeatures(keys[:0], text, w.spelling, offset))
		for label, score := range scores[:len(t.Labels)] {
			w.scores[reach+offset][label] = int16(score)
		}
		if offset == 0 {
			w.candidates = slices.Clone(withinBeam(shortlist[:0], t.all, &scores, wordBeam))
		}
	}
	return w
}

// Annotate fills in each Tag that is empty.
func (t *Tagger) Annotate(sentences []doc.Sentence) {
	var (
		l         lattice
		words     []*word
		scores    feature.Scores
		keys      [4]feature.Key
		shortlist [maxTags]uint8
	)
	for _, s := range sentences {
		words = append(words[:0], t.outside, t.outside)
		for i := range s {
			words = append(words, t.lookup(s[i].Word))
		}
		words = append(words, t.outside, t.outside)
		headline := isHeadline(s)
		l.reset(&t.chain)
		for i := range s {
			w := (*[2*reach + 1]*word)(words[i:])
			candidates := t.allowed(w[reach].candidates, s[i].Tag)
			if len(candidates) > 1 { // else the score is common to all paths
				t.Score(&scores, contextFeatures(keys[:0], s, i, w[1].spelling, w[2].spelling, w[3].spelling, headline))
				for _, c := range candidates {
					scores[c] += int32(w[0].scores[0][c] + w[1].scores[1][c] + w[2].scores[2][c] + w[3].scores[3][c] + w[4].scores[4][c])
				}
				candidates = withinBeam(shortlist[:0], candidates, &scores, contextBeam)
			}
			l.advance(&t.chain, candidates, &scores)
		}
		l.backtrack(len(s), func(i int, label uint8) {
			if s[i].Tag == "" {
				s[i].Tag = t.Labels[label]
			}
		})
	}
}

// withinBeam appends the candidates that score within beam of the best.
func withinBeam(dst, candidates []uint8, scores *feature.Scores, beam int32) []uint8 {
	top := scores[candidates[0]]
	for _, c := range candidates {
		top = max(top, scores[c])
	}
	for _, c := range candidates {
		if scores[c] >= top-beam {
			dst = append(dst, c)
		}
	}
	return dst
}
