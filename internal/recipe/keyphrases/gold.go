package keyphrases

import (
	"keymill/internal/doc"
	"keymill/internal/featurize"
	"keymill/internal/nlp"
)

// gold is what a training document adds to the corpus's table.
type gold struct {
	// keys holds the hashes of the candidates that are right.
	keys  map[uint64]bool
	terms map[featurize.Term]featurize.Count
}

func (r reader) gold(p *pool, keys []doc.Key) gold {
	g := gold{map[uint64]bool{}, map[featurize.Term]featurize.Count{}}
	var words []*word
	var hashes []uint64
	for i := range p.all {
		if c := &p.all[i]; c.nominal > 0 {
			words, hashes = p.appendWords(words[:0], c), hashes[:0]
			for _, w := range words {
				hashes = append(hashes, w.hash)
			}
			g.mark(c.hash, hashes, featurize.Count{Documents: 1})
			g.markUse(c, words)
		}
	}
	for _, key := range keys {
		for _, variant := range key.Variants {
			if hash, words := r.keyHashes(variant, key.Stemmed); len(words) > 0 {
				g.keys[hash] = true
				g.mark(hash, words, featurize.Count{Keys: 1})
			}
		}
	}
	return g
}

// keyHashes hashes a key and its words as a candidate's are hashed.
func (r reader) keyHashes(key string, stemmed bool) (hash uint64, words []uint64) {
	phrase := noLetters()
	for _, sentence := range nlp.Tokenize(key) {
		for _, t := range sentence {
			stem := t.Word
			if !stemmed {
				stem = r.porter.Word(stem)
			}
			if featurize.IsHyphen(stem) {
				continue
			}
			l := lettersOf(stem)
			if phrase = phrase.then(l); stem != "of" {
				words = append(words, l.hash)
			}
		}
	}
	return phrase.hash, words
}

func (g gold) mark(phrase uint64, words []uint64, seen featurize.Count) {
	set := func(term featurize.Term) {
		c := g.terms[term]
		g.terms[term] = featurize.Count{Documents: c.Documents | seen.Documents, Keys: c.Keys | seen.Keys}
	}
	set(asPhrase.term(phrase))
	for _, w := range words {
		set(asWord.term(w))
	}
	if len(words) > 1 {
		set(asFirst.term(words[0]))
		set(asLast.term(words[len(words)-1]))
	}
}

// markUse notes the signs of a technical term that need no keys.
func (g gold) markUse(c *candidate, words []*word) {
	const often = 8
	seen := featurize.Count{Keys: 1}
	if c.inZone[inTitle]+c.inZone[inReferences] > 0 {
		g.terms[asTitlePhrase.term(c.hash)] = seen
	}
	for _, w := range words {
		if w.zones&(1<<inTitle|1<<inReferences) != 0 {
			g.terms[asTitleWord.term(w.hash)] = seen
		}
		if w.count >= often {
			g.terms[asRepeatedWord.term(w.hash)] = seen
		}
	}
}
