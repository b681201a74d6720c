package keyphrases

import (
	"strings"

	"keymill/internal/doc"
	"keymill/internal/featurize"
	"keymill/internal/nlp"
)

// role keeps apart the counts of one hash in a table of frequencies.
type role uint64

const (
	asPhrase role = iota
	asWord        // anywhere in a phrase
	asFirst       // the first word of a longer phrase
	asLast        // the last word of a longer phrase
	// Count.Documents of asName counts the documents that always write the word with a capital.
	asName
	// Count.Keys of asEnding counts the documents with a key that ends in a spelling, singular or plural.
	asEnding
	// asDocument marks a document that was counted, by the hash of its first words.
	asDocument
)

func (r role) term(hash uint64) featurize.Term {
	return featurize.Term(featurize.Mix(featurize.Mix(hash) + uint64(r)))
}

// contribution is what a training document adds to a table.
type contribution map[featurize.Term]featurize.Count

// labels are what a training document's keys say about its text.
type labels struct {
	// keys holds the hashes of the candidates that are right.
	keys   map[uint64]bool
	counts contribution
	// fingerprint is the document's own term.
	fingerprint featurize.Term
}

// label matches a document's keys to the text, which holds all of that document.
func (t *text) label(keys []doc.Key) labels {
	l := labels{map[uint64]bool{}, make(contribution, 2*len(t.candidates)), t.fingerprint()}
	l.counts[l.fingerprint] = featurize.Count{Documents: fingerprintCount}
	var stems []uint64
	for i := range t.candidates {
		if c := &t.candidates[i]; t.isPlausible(c) {
			stems = stems[:0]
			for _, token := range t.tokensOf(c) {
				stems = append(stems, token.hash)
			}
			l.counts.markEnds(c.hash, stems, featurize.Count{Documents: 1})
		}
	}
	for _, token := range t.tokens {
		l.counts[asWord.term(token.hash)] = featurize.Count{Documents: 1}
		if token.asName > 0 && token.asName == token.inSentence {
			l.counts[asName.term(token.hash)] = featurize.Count{Documents: 1}
		}
	}
	for _, key := range keys {
		for _, variant := range key.Variants {
			var hash uint64
			var last *word
			if stems, last = t.appendStems(stems[:0], variant, key.Stemmed); last == nil {
				continue
			}
			for _, stem := range stems {
				hash = extend(hash, stem)
				l.counts.mark(asWord.term(stem), featurize.Count{Keys: 1})
			}
			l.keys[hash] = true
			l.counts.mark(asEnding.term(last.singularHash()), featurize.Count{Keys: 1})
			l.counts.markEnds(hash, stems, featurize.Count{Keys: 1})
		}
	}
	return l
}

// fingerprintCount is so high that it outlasts every pruning of a table.
const fingerprintCount = 1000

// fingerprint is the same for a paper and its abstract, in whatever file they come.
func (t *text) fingerprint() featurize.Term {
	const firstWords = 12
	return asDocument.term(hashOf(t.tokens[:min(firstWords, len(t.tokens))]))
}

// appendStems appends the hashes of a key's stems, as a candidate would have them, and returns its last word.
func (t *text) appendStems(stems []uint64, key string, stemmed bool) (_ []uint64, last *word) {
	for _, sentence := range nlp.Tokenize(key) {
		for _, token := range t.appendTokens(nil, sentence) {
			switch {
			case featurize.IsHyphen(token.spelling) || token.spelling == "/":
			case stemmed:
				stems, last = append(stems, featurize.Hash(strings.ToLower(token.spelling))), token.word
			default:
				stems, last = append(stems, token.hash), token.word
			}
		}
	}
	return stems, last
}

// singularHash is the same for a noun's singular and its plural, in any letter case.
func (w *word) singularHash() uint64 {
	singular := strings.TrimRight(strings.ToLower(w.spelling), "es")
	if root, ok := strings.CutSuffix(singular, "y"); ok {
		singular = root + "i"
	}
	return featurize.Hash(singular)
}

func (c contribution) markEnds(phrase uint64, stems []uint64, seen featurize.Count) {
	c.mark(asPhrase.term(phrase), seen)
	if len(stems) > 1 {
		c.mark(asFirst.term(stems[0]), seen)
		c.mark(asLast.term(stems[len(stems)-1]), seen)
	}
}

func (c contribution) mark(term featurize.Term, seen featurize.Count) {
	old := c[term]
	c[term] = featurize.Count{Documents: old.Documents | seen.Documents, Keys: old.Keys | seen.Keys}
}

// counts is what a model's training documents say about words and phrases: a
// table for its own corpus, and one for each model that came before it.
type counts []table

type table struct {
	*featurize.Frequencies
	// own is left out of every count.
	own contribution
}

func (t table) hasCounted(l labels) bool {
	return t.Count(l.fingerprint, featurize.Count{}).Documents >= fingerprintCount
}

// without returns the counts as they would be without a training document,
// so that the network learns from what it will see in a new one.
func (c counts) without(l labels) counts {
	var rest counts
	for _, t := range c {
		rest = append(rest, table{t.Frequencies, when(t.hasCounted(l), l.counts)})
	}
	return rest
}

func (c counts) of(r role, hash uint64) (sum featurize.Count) {
	term := r.term(hash)
	for _, t := range c {
		count := t.Count(term, t.own[term])
		sum = featurize.Count{Documents: sum.Documents + count.Documents, Keys: sum.Keys + count.Keys}
	}
	return sum
}

// idf is the inverse document frequency, in bits. It is above zero.
func (c counts) idf(count featurize.Count) float32 {
	documents := 2
	for _, t := range c {
		documents += t.Documents
	}
	return max(0.1, log2(float32(documents)/float32(count.Documents+1)))
}

// keyRate is how often a term is a key where it occurs, drawn towards a low prior.
func keyRate(c featurize.Count) float32 {
	return (float32(c.Keys) + 0.1) / float32(max(c.Documents, c.Keys)+4)
}
