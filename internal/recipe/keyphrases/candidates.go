package keyphrases

import (
	"slices"

	"keymill/internal/doc"
	"keymill/internal/featurize"
	"keymill/internal/nlp"
	"keymill/internal/recipe/ranking"
)

const (
	// maxSpans is how many of a candidate's occurrences the network reads.
	maxSpans = 4
	none     = -1
)

// span is a range of text.tokens.
type span struct{ start, end uint16 }

// candidate is all the runs of tokens that have the same stems.
type candidate struct {
	hash uint64
	// spans are a few of its occurrences, from the first excerpts that hold it.
	spans        [maxSpans]span
	spanCount    uint8
	units, links uint8
	// stretches has a bit for each sixteenth of the text that holds it.
	stretches uint16

	count  int32
	inZone [ranking.Zones]int32
	// first and last are positions in the text.
	first, last int32
	// These count the occurrences that no word of a phrase precedes, that none follows, and both.
	leftWhole, rightWhole, whole int32
	early, plural                int32
	// lastOccurrence starts a list through occurrence.previous.
	lastOccurrence int32

	// prefix and suffix are the candidates that lack its last and its first word.
	prefix, suffix int32
	// short is its abbreviation, and long what it abbreviates.
	short, long int32

	// The rest is filled in by describe.
	corpus featurize.Count
	// toRight and toLeft describe the candidates whose prefix and whose suffix it is.
	toRight, toLeft extensions
}

// extensions holds the highest count and the highest key rate of some longer candidates.
type extensions struct {
	count   int32
	keyRate float32
}

type occurrence struct {
	ranking.Occurrence
	previous int32
}

// extend returns the hash of a phrase with one more stem. That of no stems is 0.
func extend(phrase, stem uint64) uint64 { return phrase*0x9e3779b97f4a7c15 + stem }

// scan counts a passage's words and its occurrences of candidates. If the passage
// is an excerpt, its tokens start at offset in t.tokens, and it gives new candidates.
func (t *text) scan(p place, tokens []token, offset int32) {
	// ending[i] is the longest candidate so far that ends at token i. It is the suffix of the next to end there.
	var ending [nlp.MaxSentence]int32
	for i, token := range tokens {
		t.count(token.word, p.zone, token.at == 0)
		ending[i] = none
	}
	for start := len(tokens) - 1; start >= 0; start-- {
		if first := tokens[start]; first.is(joinedLeft|barrier|link) || first.is(symbol) && first.shape&number != 0 {
			continue
		}
		run := candidate{prefix: none, short: none, long: none, lastOccurrence: none, first: t.length}
		symbols, limit := uint8(0), t.limitsOf(tokens[start:])
		for end := start; end < min(len(tokens), start+limit.tokens); end++ {
			last := tokens[end]
			if limit.anyLink && last.is(barrier) && last.shape&function != 0 {
				last.marks = link
			}
			if !last.is(joinedLeft) {
				run.units, run.links, symbols = run.units+1, run.links+when[uint8](last.is(link), 1), symbols+when[uint8](last.is(symbol), 1)
			}
			if last.is(barrier) || run.units > limit.plainUnits || run.links > 0 && run.units > limit.units || run.links > limit.links || symbols > 1 {
				break
			}
			run.hash = extend(run.hash, last.hash)
			if last.is(link) || symbols == run.units || !endsWord(tokens, end) {
				continue
			}
			at, known := t.byHash[run.hash]
			if !known {
				if offset == none {
					break
				}
				at, run.suffix = int32(len(t.candidates)), ending[end]
				t.byHash[run.hash], t.candidates = at, append(t.candidates, run)
			}
			t.record(&t.candidates[at], p, tokens, start, end, offset)
			run.prefix, ending[end] = at, at
		}
	}
}

// endsWord reports whether a token ends a word or a compound, but for the "based" of "graphene-based".
func endsWord(tokens []token, i int) bool {
	return !tokens[i].is(joinedRight) ||
		tokens[i+1].shape&detachable != 0 && !tokens[i+1].is(joinedRight) && (tokens[i].shape&substantial != 0 || tokens[i].is(joinedLeft))
}

// record adds the occurrence from token start to token end, inclusive.
func (t *text) record(c *candidate, p place, tokens []token, start, end int, offset int32) {
	left := start == 0 || tokens[start-1].is(barrier|link)
	right := end+1 == len(tokens) || tokens[end+1].is(barrier|link)
	// As a modifier, "molecular-dynamics" is a worse spelling than "molecular dynamics".
	o := ranking.Occurrence{Passage: p.passage, Start: tokens[start].at, End: tokens[end].at + 1, Modifier: !right && tokens[end].is(joinedLeft)}
	t.occurrences = append(t.occurrences, occurrence{o, c.lastOccurrence})
	c.lastOccurrence = int32(len(t.occurrences) - 1)
	if offset != none && c.spanCount < maxSpans {
		c.spans[c.spanCount] = span{uint16(int(offset) + start), uint16(int(offset) + end + 1)}
		c.spanCount++
	}
	c.count++
	c.inZone[p.zone]++
	c.leftWhole, c.rightWhole, c.whole = c.leftWhole+one(left), c.rightWhole+one(right), c.whole+one(left && right)
	c.plural += one(isPlural(tokens[end].word))
	if p.zone != ranking.InReferences {
		position := p.position + o.Start
		c.first, c.last, c.early = min(c.first, position), max(c.last, position), c.early+one(position < leadTokens)
		c.stretches |= 1 << (16 * int64(position) / int64(t.length))
	}
}

func isPlural(w *word) bool {
	return w.spelling[len(w.spelling)-1] == 's' && w.stem[len(w.stem)-1] != 's'
}

// abbreviation holds the hashes of the two phrases of "support vector machine (SVM)".
type abbreviation struct{ long, short uint64 }

// findAbbreviations adds those that an excerpt defines to t.abbreviations, and marks where their long forms start.
func (t *text) findAbbreviations(tokens []token, passage doc.Sentence) {
	for _, open := range tokens {
		if open.spelling != "(" {
			continue
		}
		if a, ok := nlp.AbbreviationAt(passage, int(open.at)); ok {
			long, short := within(tokens, a.First, a.Open), within(tokens, a.Open+1, a.Close)
			t.abbreviations = append(t.abbreviations, abbreviation{hashOf(long), hashOf(short)})
			if len(long) > 0 {
				long[0].marks |= opensLongForm
			}
		}
	}
}

// pairAbbreviations links the two candidates of each abbreviation.
func (t *text) pairAbbreviations() {
	for _, a := range t.abbreviations {
		long, hasLong := t.byHash[a.long]
		short, hasShort := t.byHash[a.short]
		if hasLong && hasShort && long != short {
			t.candidates[long].short, t.candidates[short].long = short, long
		}
	}
}

// within returns the tokens that lie in a range of their passage's own tokens.
func within(tokens []token, start, end int) []token {
	position := func(at int) int {
		i, _ := slices.BinarySearchFunc(tokens, at, func(t token, at int) int { return int(t.at) - at })
		return i
	}
	return tokens[position(start):position(end)]
}

func hashOf(tokens []token) (hash uint64) {
	for _, t := range tokens {
		hash = extend(hash, t.hash)
	}
	return hash
}

// tokensOf returns the tokens of a candidate's first span.
func (t *text) tokensOf(c *candidate) []token { return t.tokens[c.spans[0].start:c.spans[0].end] }

// spelled returns one of a candidate's occurrences, as the document's own tokens.
func (t *text) spelled(c *candidate) doc.Sentence {
	o := t.occurrences[c.lastOccurrence]
	return t.passages[o.Passage].Tokens[o.Start:o.End]
}

// isPlausible reports whether the text alone makes a candidate worth scoring.
// Of the many runs that hold "and" or "to", few are terms.
func (t *text) isPlausible(c *candidate) bool {
	tokens := t.tokensOf(c)
	switch {
	case len(tokens) == 1 && tokens[0].shape&filler != 0:
		return false
	case c.short != none || c.long != none:
		return true
	case c.count == 1 && (c.first >= leadTokens && c.inZone[ranking.InBody] == 1 || c.units > usualUnits && c.whole == 0 && !t.isNounChunk(c)):
		return false
	case c.links == 0 || c.count > 1:
		return true
	case c.links > 1:
		return false
	}
	for _, token := range tokens {
		if token.is(link) && (token.stem == "of" || token.spelling == "'s") {
			return c.units <= 4 || c.inZone[ranking.InTitle] > 0
		}
	}
	return c.units <= 4 && c.inZone[ranking.InTitle] > 0
}
