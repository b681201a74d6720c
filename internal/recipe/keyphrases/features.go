package keyphrases

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"keymill/internal/featurize"
	"keymill/internal/nn/vector"
	"keymill/internal/recipe/ranking"
	"keymill/internal/recipe/words"
)

// A feature is a signed byte, in which unit stands for one.
const unit = 32

// log2 is linear between powers of two. Unlike math.Log2, it gives the same bits on every processor.
func log2(x float32) float32 { return float32(int32(math.Float32bits(x))-127<<23) / (1 << 23) }

func feature(x float32) byte { return byte(max(-127, min(127, int32(x*unit)))) }

func flag(b bool) byte { return when[byte](b, unit) }

// few is the feature of a count within a text, and many that of a position or of a count over the corpus.
func few(n int32) byte  { return feature(log2(float32(n+1)) / 2) }
func many(n int32) byte { return feature(log2(float32(n+1)) / 6) }

// share is the feature of a part of a whole, and rate that of a small probability.
func share(part, whole int32) byte { return feature(ratio(part, whole)) }
func rate(p float32) byte          { return feature(float32(log2(p)/3) + 1.75) }

func ratio(part, whole int32) float32 { return float32(part) / float32(max(whole, 1)) }

// The features of a token. Those up to tAcronym say how it is written.
const (
	tJoinedLeft = iota
	tJoinedRight
	tCapitalised
	tAcronym

	tOpens
	tCloses
	tTitle
	tAbstract
	tHeading
	tConclusion
	tPosition
	tBarrier
	tLink
	tSymbol

	// From here on they are the same for all tokens of a word.
	tPunctuation
	tComma
	tDigit
	tPlural
	tGerund
	tParticiple
	tCount
	tTextLength
	tInTitle
	tInAbstract
	tInHeading
	tDocuments
	tKeyRate
	tFirstRate
	tLastRate
	tWeight
	tTopic
	tTitleTopic

	tokenFeatures
)

// The features of a candidate. A share is of its occurrences. The lexicons' features follow these.
const (
	fOneWord = iota
	fTwoWords
	fThreeWords
	fWords
	fLinks
	fLetters
	fPlural

	fCount
	fTextLength
	fTitled
	fTitle
	fAbstract
	fIntroduction
	fConclusion
	fHeadings
	fReferences
	fEarly
	fFirst
	fFirstShare
	fLastShare
	fSpread

	fWhole
	fLeftWhole
	fRightWhole
	fToRight
	fToLeft
	fToRightKeyRate
	fToLeftKeyRate
	fOfPrefix
	fOfSuffix
	fPrefixKeyRate
	fSuffixKeyRate
	fCohesion
	fAbbreviated
	fAbbreviation
	fOtherFormKeyRate

	fDocuments
	fKeys
	fKeyRate
	fIsKnownKey
	fRank
	fSalienceRank
	fMinWordKeyRate
	fLastWordKeyRate
	fMeanWordWeight
	fMinWordWeight
	fWordsInTitle
	fWordsInReferences

	candidateFeatures
)

// statistics are what the corpus says of a term.
type statistics struct {
	// counted is false until they are filled in.
	counted                           bool
	documents                         int32
	idf, keyRate, firstRate, lastRate float32
}

func (c counts) statistics(t *term) statistics {
	count := c.of(asWord, t.hash)
	return statistics{true, int32(count.Documents), c.idf(count), keyRate(count), keyRate(c.of(asFirst, t.hash)), keyRate(c.of(asLast, t.hash))}
}

// knowledge is all that features depend on besides the text. It is safe for concurrent use.
type knowledge struct {
	counts   counts
	lexicons []*featurize.Matcher
	table    *words.Table
}

// describer turns a text into the network's input. It serves one goroutine.
type describer struct {
	*text
	knowledge
	// training is set if the counts differ from one text to the next.
	training bool

	sample sample
	// sampled are the words of sample.spellings, and wordFeatures has tokenFeatures for each.
	sampled      []*word
	wordFeatures []byte
	topWeight    float32
}

func newDescriber(k knowledge) *describer {
	return &describer{text: newText(), knowledge: k}
}

// featuresOf returns the features of d.kept[i].
func (d *describer) featuresOf(i int) []byte {
	width := candidateFeatures + len(d.lexicons)
	return d.sample.candidates[i*width:][:width]
}

// describe chooses the candidates to score, and fills in d.sample.
func (d *describer) describe() {
	d.sample.reset()
	d.describeWords()
	d.describeTokens()
	for _, w := range d.sampled {
		w.row = 0
	}
	d.chooseCandidates()
	width := candidateFeatures + len(d.lexicons)
	d.sample.candidates = append(d.sample.candidates, make([]byte, width*len(d.kept))...)
	for i, c := range d.kept {
		x := d.sample.candidates[i*width:][:width]
		d.describePlaces(x, c)
		d.describeNesting(x, c)
		d.describeParts(x, c)
		for j, lexicon := range d.lexicons {
			x[candidateFeatures+j] = unit * d.lexiconMatch(lexicon, c)
		}
		d.sample.addSpans(c.spans[:c.spanCount])
	}
	d.rank(fRank, width, func(c *candidate) float32 { return d.tfidf(c) })
	d.rank(fSalienceRank, width, func(c *candidate) float32 { return d.tfidf(c) * keyRate(c.corpus) / float32(100+c.first) })
}

func (d *describer) describeWords() {
	d.sampled, d.topWeight = d.sampled[:0], 0
	var topic, titleTopic [dimensions]float32
	for _, t := range d.tokens {
		if t.row != 0 {
			continue
		}
		d.sampled, d.sample.spellings = append(d.sampled, t.word), append(d.sample.spellings, t.spelling)
		t.row = int32(len(d.sampled))
		if !t.described {
			if !t.counted || d.training {
				t.statistics = d.counts.statistics(t.term)
			}
			idf := when(t.shape&(substantial|function|nonWord) == substantial, t.idf)
			t.described, t.weight = true, float32(t.count)*idf
			d.topWeight = max(d.topWeight, t.weight)
			v := t.vectorIn(d.table)
			vector.AddScaled(topic[:], t.weight, v)
			vector.AddScaled(titleTopic[:], when(t.isIn(ranking.InTitle), idf), v)
		}
	}
	vector.Normalize(topic[:])
	vector.Normalize(titleTopic[:])
	d.topWeight = max(d.topWeight, 1)
	d.wordFeatures = append(d.wordFeatures[:0], make([]byte, tokenFeatures*len(d.sampled))...)
	for i, w := range d.sampled {
		x, v := d.wordFeatures[i*tokenFeatures:][:tokenFeatures], w.vectorIn(d.table)
		x[tCapitalised], x[tAcronym] = flag(w.shape&capitalised != 0), flag(w.shape&acronym != 0)
		x[tPunctuation], x[tComma], x[tDigit] = flag(w.shape&nonWord != 0), flag(w.spelling == ","), flag(w.shape&hasDigit != 0)
		x[tPlural], x[tGerund], x[tParticiple] = flag(isPlural(w)), flag(w.endsIn("ing")), flag(w.endsIn("ed"))
		x[tCount], x[tTextLength] = few(w.count), d.lengthFeature()
		x[tInTitle], x[tInAbstract], x[tInHeading] = flag(w.isIn(ranking.InTitle)), flag(w.isIn(ranking.InAbstract)), flag(w.isIn(ranking.InHeading))
		x[tDocuments], x[tKeyRate], x[tFirstRate], x[tLastRate] = many(w.documents)-unit, rate(w.keyRate), rate(w.firstRate), rate(w.lastRate)
		x[tWeight] = feature(2 * w.weight / d.topWeight)
		x[tTopic], x[tTitleTopic] = feature(vector.Dot(topic[:], v)*(2/vectorLength)), feature(vector.Dot(titleTopic[:], v)*(2/vectorLength))
	}
}

func (t *term) isIn(z ranking.Zone) bool { return t.zones&(1<<z) != 0 }

func (w *word) endsIn(ending string) bool {
	return len(w.spelling) > len(ending)+2 && w.spelling[len(w.spelling)-len(ending):] == ending
}

// lengthFeature is near zero for an abstract, and stops growing beyond the longest papers.
func (t *text) lengthFeature() byte {
	return feature(float32(min(15, bits.Len32(uint32(t.length)))-8) / 4)
}

func (d *describer) describeTokens() {
	s := &d.sample
	for _, e := range d.excerpts {
		for i, t := range d.tokens[e.start:e.end] {
			s.words = append(s.words, uint16(t.row-1))
			s.tokens = append(s.tokens, d.wordFeatures[(t.row-1)*tokenFeatures:][:tokenFeatures]...)
			x := s.tokens[len(s.tokens)-tokenFeatures:]
			x[tJoinedLeft], x[tJoinedRight] = flag(t.is(joinedLeft)), flag(t.is(joinedRight))
			x[tOpens], x[tCloses], x[tPosition] = flag(i == 0), flag(int32(i+1) == e.end-e.start), many(min(e.position, 8*leadTokens))-unit
			x[tTitle], x[tAbstract] = flag(e.zone == ranking.InTitle), flag(e.zone == ranking.InAbstract)
			x[tHeading], x[tConclusion] = flag(e.zone == ranking.InHeading), flag(e.zone == ranking.InConclusion)
			x[tBarrier], x[tLink], x[tSymbol] = flag(t.is(barrier)), flag(t.is(link)), flag(t.is(symbol))
		}
	}
}

// chooseCandidates keeps those that are plausible, and those with a link or many words that have been keys before.
func (d *describer) chooseCandidates() {
	// In a loop of their own, the look-ups' cache misses overlap.
	for i := range d.candidates {
		d.candidates[i].corpus = d.counts.of(asPhrase, d.candidates[i].hash)
	}
	for i := range d.candidates {
		c := &d.candidates[i]
		if d.isPlausible(c) || (c.links > 0 || c.units > usualUnits) && c.corpus.Keys > 0 {
			d.kept = append(d.kept, c)
		}
		if c.prefix != none {
			d.candidates[c.prefix].toRight.add(c)
		}
		if c.suffix != none {
			d.candidates[c.suffix].toLeft.add(c)
		}
	}
}

func (e *extensions) add(c *candidate) {
	*e = extensions{max(e.count, c.count), max(e.keyRate, when(c.corpus.Keys > 0, keyRate(c.corpus)))}
}

func (d *describer) describePlaces(x []byte, c *candidate) {
	x[fCount], x[fTextLength], x[fTitled], x[fEarly] = few(c.count), d.lengthFeature(), flag(d.titled), few(c.early)
	x[fTitle], x[fAbstract] = 2*few(min(c.inZone[ranking.InTitle], 1)), few(c.inZone[ranking.InAbstract])
	x[fIntroduction], x[fConclusion] = few(c.inZone[ranking.InIntroduction]), few(c.inZone[ranking.InConclusion])
	x[fHeadings], x[fReferences] = few(c.inZone[ranking.InHeading]), few(c.inZone[ranking.InReferences])
	x[fFirst], x[fFirstShare], x[fLastShare] = many(min(c.first, 8*leadTokens))-unit, share(c.first, d.length), share(c.last, d.length)
	x[fSpread], x[fPlural] = few(int32(bits.OnesCount16(c.stretches))), share(c.plural, c.count)
	x[fDocuments], x[fKeys] = many(int32(c.corpus.Documents)), 2*many(min(int32(c.corpus.Keys), 4000))
	x[fKeyRate], x[fIsKnownKey] = rate(keyRate(c.corpus)), flag(c.corpus.Keys > 0)
}

// describeNesting sets a candidate against the shorter and longer ones that overlap it, and its abbreviation.
func (d *describer) describeNesting(x []byte, c *candidate) {
	x[fWhole], x[fLeftWhole], x[fRightWhole] = share(c.whole, c.count), share(c.leftWhole, c.count), share(c.rightWhole, c.count)
	x[fToRight], x[fToLeft] = share(c.toRight.count, c.count), share(c.toLeft.count, c.count)
	x[fToRightKeyRate], x[fToLeftKeyRate] = feature(3*c.toRight.keyRate), feature(3*c.toLeft.keyRate)
	if c.prefix != none {
		part := &d.candidates[c.prefix]
		x[fOfPrefix], x[fPrefixKeyRate] = share(c.count, part.count), rate(keyRate(part.corpus))
	}
	if c.suffix != none {
		part := &d.candidates[c.suffix]
		x[fOfSuffix], x[fSuffixKeyRate] = share(c.count, part.count), rate(keyRate(part.corpus))
	}
	if c.short != none {
		short := &d.candidates[c.short]
		x[fAbbreviated], x[fOtherFormKeyRate] = few(short.count), rate(keyRate(short.corpus))
	}
	if c.long != none {
		long := &d.candidates[c.long]
		x[fAbbreviation], x[fOtherFormKeyRate] = few(long.count), rate(keyRate(long.corpus))
	}
}

func (d *describer) describeParts(x []byte, c *candidate) {
	tokens := d.tokensOf(c)
	var n, letters, counts, titled, cited int32
	var weights float32
	leastWeight, leastRate := d.topWeight, float32(1)
	for _, t := range tokens {
		if !t.is(link) {
			n, letters, counts, weights = n+1, letters+int32(len(t.stem)), counts+t.count, weights+t.weight
			titled, cited = titled+one(t.isIn(ranking.InTitle)), cited+one(t.isIn(ranking.InReferences))
			leastWeight, leastRate = min(leastWeight, t.weight), min(leastRate, t.keyRate)
		}
	}
	x[fOneWord], x[fTwoWords], x[fThreeWords] = flag(n == 1), flag(n == 2), flag(n == 3)
	x[fWords], x[fLinks], x[fLetters] = share(n, 4), share(int32(c.links), 1), share(letters, 16)
	x[fCohesion], x[fWordsInTitle], x[fWordsInReferences] = share(n*c.count, counts), share(titled, n), share(cited, n)
	x[fMeanWordWeight], x[fMinWordWeight] = feature(2*weights/float32(n)/d.topWeight), feature(2*leastWeight/d.topWeight)
	x[fMinWordKeyRate], x[fLastWordKeyRate] = rate(leastRate), rate(tokens[len(tokens)-1].lastRate)
}

func (d *describer) tfidf(c *candidate) float32 {
	count := c.count
	if c.short != none {
		count += d.candidates[c.short].count
	}
	return float32(count) * d.counts.idf(c.corpus)
}

// rank sets a feature to each candidate's rank by a score above zero. A rank
// means the same in an abstract as in a book.
func (d *describer) rank(f, width int, score func(*candidate) float32) {
	const ranked = 63
	// The bits of a positive float sort as it does.
	order := make([]uint64, len(d.kept))
	for i, c := range d.kept {
		order[i] = uint64(^math.Float32bits(score(c)))<<32 | uint64(i)
	}
	slices.Sort(order)
	for rank, entry := range order[:min(ranked, len(order))] {
		d.sample.candidates[int(uint32(entry))*width+f] = few(ranked) - few(int32(rank))
	}
}

// lexiconMatch is 2 if a lexicon lists a candidate, 1 if it lists a part of it, and otherwise 0.
func (d *describer) lexiconMatch(lexicon *featurize.Matcher, c *candidate) (found byte) {
	phrase := d.spelled(c)
	for match := range lexicon.All(phrase) {
		found = max(found, cmp.Or(when[byte](match.End-match.Start == len(phrase), 2), 1))
	}
	return found
}
