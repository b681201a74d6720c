package scienceie

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/lexicon"
	"keymill/internal/nn/layer"
	"keymill/internal/nn/vector"
	"keymill/internal/recipe"
	"keymill/internal/recipe/mention"
	"keymill/internal/recipe/words"
)

// Matches alone are poor labels: a model would learn that every name which the
// lexicon lacks is no name. So a word that resembles the matched words counts as unknown.

const (
	// A word outside the matches is unknown if its likeness is doubtful or more.
	doubtful = 0.1
	// A match of one word is unknown if the word before it has a likeness of extending or more, and so may belong to the name.
	extending = 0.5
	// It is also unknown if its likeness is below unlikely.
	unlikely = 0.06
	// So is one of up to maxAmbiguous capitals, such as "SD", unless the document defines it.
	maxAmbiguous = 3
	// maxModifiers is how many words before a doubtful one may belong to its name.
	maxModifiers = 2
	// A word that is in generalNames names or more is a general one.
	generalNames = 25
)

// labelByMatches labels documents with the matches of lexicons, each of which is a type.
// The types in unknown are left open.
func labelByMatches(ctx context.Context, e recipe.Engine, docs recipe.Dataset, lexicons []recipe.Lexicon, unknown []string) (recipe.Dataset, error) {
	vocabularies := make([]lexicon.Lexicon, len(lexicons))
	for i, l := range lexicons {
		vocabularies[i] = lexicon.Lexicon{Name: l.Name, Concepts: l.Concepts}
	}
	shared, err := e.Put(ctx, lexicon.Encode(vocabularies))
	if err != nil {
		return nil, err
	}
	params := matchParams{General: generalWords(lexicons), UnknownTypes: unknown}
	call := recipe.Call{Step: classifiersStep(), Shared: []recipe.Ref{shared}, Over: []recipe.Dataset{spread(docs, teacherShards*one(lexicons != nil))}}
	if err := mention.GatherJSON(ctx, e, call, &params.Classifiers); err != nil {
		return nil, err
	}
	if i := slices.Index(params.Classifiers, nil); i >= 0 {
		return nil, fmt.Errorf("the unlabelled text holds no name of the lexicon %s, so there is nothing to learn it from", lexicons[i].Name)
	}
	rules, err := mention.PutJSON(ctx, e, params)
	if err != nil {
		return nil, err
	}
	return e.Map(ctx, recipe.Call{Step: matchesStep(), Shared: []recipe.Ref{shared, rules}, Over: []recipe.Dataset{docs}})
}

func openFinder(encoded []byte) (*lexicon.Finder, error) {
	return openOnce(encoded, func() (*lexicon.Finder, error) {
		lexicons, err := lexicon.Decode(encoded)
		return lexicon.NewFinder(lexicons), err
	})
}

// wordCounts holds, by a word's key, how often it is in each lexicon's matches, and last how often it occurs.
type wordCounts map[string][]int

// classifiersStep trains a wordClassifier for each lexicon.
func classifiersStep() recipe.Step {
	return recipe.Step{Name: name + "-word-classifiers", Version: stepVersion, Run: func(_ context.Context, in recipe.Input) ([]byte, error) {
		finder, err := openFinder(in.Shared[0])
		if err != nil {
			return nil, err
		}
		counts := wordCounts{}
		count := func(tokens []doc.Token, column int) {
			for _, t := range tokens {
				key := words.Key(t.Word)
				if counts[key] == nil && len(counts) < maxWords {
					counts[key] = make([]int, len(finder.Lexicons)+1)
				}
				if counts[key] != nil {
					counts[key][column]++
				}
			}
		}
		err = in.EachDocument(func(d *doc.Document) {
			for _, s := range d.Sentences {
				count(s, len(finder.Lexicons))
			}
			for _, m := range finder.Find(d.Sentences) {
				count(d.Sentences[m.Sentence][m.Start:m.End], int(m.Lexicon))
			}
		})
		var classifiers []*wordClassifier
		for i := range finder.Lexicons {
			classifiers = append(classifiers, counts.fit(i))
		}
		data, encodeErr := json.Marshal(classifiers)
		return data, cmp.Or(err, encodeErr)
	}}
}

// wordClassifier tells how much a word is like those in one lexicon's matches. It
// is linear in the word's vector and counts each word once, so it cannot learn by
// heart that a common name is missing from the lexicon.
type wordClassifier struct {
	Weights []float32
	// Usual is the mean probability of the matched words. A word's likeness is its own probability divided by that.
	Usual float32
}

const (
	// wordScale brings a vector's elements to a size that suits wordPenalty.
	wordScale, wordPenalty, wordSweeps = 3, 1, 20
	// biasScale frees the bias from the penalty.
	biasScale = 10
	// A word counts as matched if one in matchedShare of its tokens is.
	matchedShare = 4
	// maxWords bounds the words that are learned from, and so the memory.
	maxWords = 100_000
)

func wordFeatures(key string) []float32 {
	v, word := make([]float32, words.Dimensions, words.Dimensions+3), words.Builtin().Find(key)
	word.Vector(v)
	for i := range v {
		v[i] *= wordScale
	}
	return append(v, biasScale, float32(word.Spread())/8, float32(word.Burstiness())/8)
}

// fit returns the classifier of one lexicon, or nil if that matched nothing.
func (c wordCounts) fit(lexicon int) *wordClassifier {
	var rows, matched [][]float32
	var labels []bool
	for _, key := range slices.Sorted(maps.Keys(c)) {
		counts := c[key]
		isMatched := matchedShare*counts[lexicon] >= counts[len(counts)-1]
		rows, labels = append(rows, wordFeatures(key)), append(labels, isMatched)
		if isMatched {
			matched = append(matched, rows[len(rows)-1])
		}
	}
	if matched == nil {
		return nil
	}
	w := &wordClassifier{Weights: fitLogistic(rows, labels, make([]float32, len(rows[0])), wordPenalty, wordSweeps)}
	for _, row := range matched {
		w.Usual += layer.Sigmoid(vector.Dot(w.Weights, row)) / float32(len(matched))
	}
	return w
}

type matchParams struct {
	Classifiers  []*wordClassifier
	General      map[string]bool
	UnknownTypes []string
}

func matchesStep() recipe.Step {
	return recipe.Step{Name: name + "-matches", Version: stepVersion, Run: func(_ context.Context, in recipe.Input) ([]byte, error) {
		var p matchParams
		finder, err := openFinder(in.Shared[0])
		if err := cmp.Or(err, json.Unmarshal(in.Shared[1], &p)); err != nil {
			return nil, err
		}
		return mention.Rewrite(in, func(d *doc.Document) {
			d.Sentences, d.UnknownTypes = (&mention.Scheme{}).Prose(d).Sentences, p.UnknownTypes
			if p.Classifiers != nil {
				p.label(d, finder)
			}
		})
	}}
}

// label makes mentions of the matches that are beyond doubt, and marks the doubtful words unknown.
func (p *matchParams) label(d *doc.Document, finder *lexicon.Finder) {
	_, longForms := abbreviationRoles(d)
	matches := finder.Find(d.Sentences)
	for i, s := range d.Sentences {
		likeness, isMatched := make([]float32, len(s)), make([]bool, len(s))
		for t := range s {
			phrase := longFormOf(longForms, s[t].Word)
			if phrase == nil {
				phrase = s[t : t+1]
			}
			likeness[t] = p.likeness(phrase)
		}
		for ; len(matches) > 0 && matches[0].Sentence == i; matches = matches[1:] {
			first, limit := withSymbols(s, matches[0].Start, matches[0].End)
			mayExtend := first > 0 && likeness[first-1] >= extending && isModifier(s[first-1]) && !isMatched[first-1]
			word := s[matches[0].Start].Word
			isAmbiguous := matches[0].End == matches[0].Start+1 && len(word) <= maxAmbiguous && word == strings.ToUpper(word) && longFormOf(longForms, word) == nil
			isDoubtfulWord := limit == first+1 && (mayExtend || likeness[first] < unlikely)
			isSure := !isDoubtfulWord && !isAmbiguous && !isMatched[first]
			for t := first; t < limit; t++ {
				likeness[t], isMatched[t] = max(likeness[t], doubtful), isMatched[t] || isSure
			}
			if span := (doc.Span{Start: s[first].Start, End: s[limit-1].End}); isSure {
				d.Mentions = append(d.Mentions, doc.GoldMention{Span: span, Type: finder.Lexicons[matches[0].Lexicon].Name})
			}
		}
		for t := range s {
			if likeness[t] < doubtful || isMatched[t] {
				continue
			}
			first := t
			for first > 0 && t-first < maxModifiers && !isMatched[first-1] && isModifier(s[first-1]) {
				first--
			}
			if first < t || !p.General[words.Key(s[t].Word)] {
				d.Unknown = append(d.Unknown, doc.Span{Start: s[first].Start, End: s[t].End})
			}
		}
	}
	d.Unknown = joinSpans(d.Unknown)
}

// likeness is the highest that any of the words has for any lexicon.
func (p *matchParams) likeness(phrase doc.Sentence) (highest float32) {
	for _, t := range phrase {
		features := wordFeatures(words.Key(t.Word))
		for _, c := range p.Classifiers {
			highest = max(highest, layer.Sigmoid(vector.Dot(c.Weights, features))/c.Usual)
		}
	}
	return highest
}

var (
	symbolBefore = regexp.MustCompile(`^(\pL|[\d,.]+)$`)
	symbolAfter  = regexp.MustCompile(`^\p{Lu}\d*$`)
)

// withSymbols widens a match over the letters and numbers that make it a narrower name, as in "5-fluorouracil" and "vitamin B12".
func withSymbols(s doc.Sentence, first, limit int) (int, int) {
	for first >= 2 && s[first-1].Word == "-" && joined(s, first-1) == "both" && symbolBefore.MatchString(s[first-2].Word) {
		first -= 2
	}
	if limit < len(s) && symbolAfter.MatchString(s[limit].Word) {
		limit++
	}
	return first, limit
}

// generalWords returns those in many of the lexicons' names, such as "disorder" or
// "alloy". Their makers knew these words, so one that they do not list alone is no name.
func generalWords(lexicons []recipe.Lexicon) map[string]bool {
	general, counts := map[string]bool{}, map[string]int{}
	for _, l := range lexicons {
		for _, phrase := range l.Phrases {
			for _, word := range strings.FieldsFunc(words.Key(phrase), func(r rune) bool { return r == ' ' || r == ',' }) {
				if counts[word]++; counts[word] == generalNames {
					general[word] = true
				}
			}
		}
	}
	return general
}

// isModifier reports whether a token may belong to the name that follows it.
func isModifier(t doc.Token) bool {
	return t.Tag[0] == 'N' || t.Tag == "JJ" || t.Word == "-"
}
