package trees

import (
	"cmp"
	"math/bits"
	"slices"

	"keymill/internal/featurize"
	"keymill/internal/recipe/ranking"
)

// The numeric features of a candidate, in the order of its row. A share is of
// the candidate's occurrences. The lexicons' features follow these.
const (
	fCount = iota
	fDensity
	fTitle
	fAbstract
	fIntroduction
	fConclusion
	fHeading
	fReferences
	fEarly
	fFirst
	fFirstWhole
	fFirstInBody
	fFirstShare
	fLastShare
	fStretches
	fSections
	fTextLength
	fTitled
	fOwnWork
	fOwnWorkShare
	fTitleShare

	fUnits
	fWords
	fLetters
	fFirstClass
	fLastClass
	fNouns
	fLink
	fSymbol
	fAcronym
	fDigit
	fCapitalised
	fNominal
	fPlural
	fDefinite
	fIndefinite
	fAfterPreposition
	fListed
	fIntroduced
	fSubject
	fCited
	fBeforeOf
	fExplained
	fLoose

	fWhole
	fWholeInTitle
	fWholeInLead
	fWholeEarly
	fWholeShare
	fLeftWhole
	fRightWhole
	fExtensions
	fCommonestExtension
	fOfPrefix
	fOfSuffix
	fOfFirstWord
	fOfLastWord
	fCohesion
	fAbbreviated
	fAbbreviation

	fIDF
	fTFIDF
	fTFIDFShare
	fRank
	fRankOfLength
	fKeys
	fKeyRate
	fSalience
	fPrefixKeyRate
	fSuffixKeyRate
	fTitles
	fTitleRate

	fWordsInTitle
	fWordsInAbstract
	fWordsInReferences
	fWordsInHeadings
	fMinWordCount
	fMinWordIDF
	fMaxWordIDF
	fFirstWordIDF
	fLastWordIDF
	fMinWordWeight
	fMeanWordWeight
	fMaxWordWeight
	fFirstWordWeight
	fLastWordWeight
	fMinWordKeyRate
	fMeanWordKeyRate
	fMaxWordKeyRate
	fFirstWordKeyRate
	fLastWordKeyRate
	fMinWordTitleRate
	fFirstWordTitleRate
	fLastWordTitleRate
	fMinWordBurst
	fMeanWordBurst
	fLastWordBurst

	// fListLength is how many keys the document has. Knowing it, the learners
	// can tell a poor phrase from one that a short list had no room for.
	fListLength

	numericFeatures
)

// termStatistics join a term's use in one document to its use in the corpus.
type termStatistics struct {
	idf, tfidf                   float32
	keyRate, firstRate, lastRate float32
	// Of the documents that use it, these shares have it in a title, and use it often.
	titleRate, burst float32
}

// describer computes the features of one text's candidates.
type describer struct {
	*text
	ranking.Resources
}

// describe sets the candidates' features.
func (d describer) describe(candidates []*candidate) {
	titled := slices.Contains(d.zones, ranking.InTitle)
	for _, c := range candidates {
		x, words := make([]float32, numericFeatures), d.wordsOf(c)
		x[fTitled], x[fListLength] = float32(one(titled)), listLength
		d.describePlaces(x, c)
		describeForm(x, c, words)
		d.describeNesting(x, c)
		d.describeCorpus(x, c)
		d.describeWords(x, c, words)
		for _, lexicon := range d.Lexicons {
			x = append(x, float32(lexiconMatch(lexicon, d.tokensOf(c))))
		}
		c.features = x
	}
	describeRanks(candidates)
}

func ratio(a, b int32) float32 { return float32(a) / float32(max(b, 1)) }

func (d describer) describePlaces(x []float32, c *candidate) {
	x[fCount], x[fDensity] = float32(c.count), 1000*ratio(c.count, d.length)
	x[fTitle], x[fAbstract] = float32(c.inZone[ranking.InTitle]), float32(c.inZone[ranking.InAbstract])
	x[fIntroduction], x[fConclusion] = float32(c.inZone[ranking.InIntroduction]), float32(c.inZone[ranking.InConclusion])
	x[fHeading], x[fReferences] = float32(c.inZone[ranking.InHeading]), float32(c.inZone[ranking.InReferences])
	x[fEarly], x[fFirstWhole] = float32(c.early), float32(c.firstWhole)
	x[fFirst], x[fFirstShare], x[fLastShare] = float32(c.first), ratio(c.first, d.length), ratio(c.last, d.length)
	x[fStretches], x[fSections] = float32(bits.OnesCount16(c.stretches)), float32(c.sections)
	x[fOwnWork], x[fOwnWorkShare] = float32(c.ofOwnWork), ratio(c.ofOwnWork, c.count)
	x[fFirstInBody], x[fTitleShare] = float32(c.firstInBody), c.titleShares/float32(c.count)
	// An exact length would let the trees learn documents by heart.
	x[fTextLength] = float32(bits.Len32(uint32(d.length)))
}

func describeForm(x []float32, c *candidate, words []*word) {
	pattern := c.pattern[:c.units]
	x[fUnits], x[fWords] = float32(c.units), float32(len(words))
	for _, w := range words {
		x[fLetters] += float32(len(w.stem))
	}
	for _, class := range pattern {
		x[fNouns] += ratio(one(class == noun), int32(c.units))
	}
	x[fFirstClass], x[fLastClass] = float32(pattern[0]), float32(pattern[len(pattern)-1])
	x[fLink], x[fSymbol] = float32(one(slices.Contains(pattern, link))), float32(one(slices.Contains(pattern, symbol)))
	x[fAcronym], x[fDigit] = float32(one(c.shape&acronym != 0)), float32(one(c.shape&hasDigit != 0))
	x[fCapitalised], x[fNominal], x[fPlural] = ratio(c.capitalised, c.count), ratio(c.nominal, c.count), ratio(c.plural, c.count)
	x[fDefinite], x[fIndefinite] = ratio(c.definite, c.count), ratio(c.indefinite, c.count)
	x[fAfterPreposition], x[fListed] = ratio(c.afterPreposition, c.count), ratio(c.listed, c.count)
	x[fIntroduced], x[fSubject] = ratio(c.introduced, c.count), ratio(c.subject, c.count)
	x[fCited], x[fBeforeOf], x[fExplained] = ratio(c.cited, c.count), ratio(c.beforeOf, c.count), ratio(c.explained, c.count)
	x[fLoose] = ratio(c.loose, c.count)
}

// describeNesting compares a candidate with the shorter and longer ones that overlap it.
func (d describer) describeNesting(x []float32, c *candidate) {
	x[fWhole], x[fWholeShare] = float32(c.whole), ratio(c.whole, c.count)
	x[fWholeInTitle], x[fWholeInLead], x[fWholeEarly] = float32(c.wholeInTitle), float32(c.wholeInLead), float32(c.wholeEarly)
	x[fLeftWhole], x[fRightWhole] = ratio(c.leftWhole, c.count), ratio(c.rightWhole, c.count)
	x[fExtensions], x[fCommonestExtension] = ratio(c.extensions, c.count), ratio(c.commonestExtension, c.count)
	if part := c.prefix; part != nil {
		x[fOfPrefix], x[fPrefixKeyRate] = ratio(c.count, part.count), keyRate(d.count(asPhrase, part.hash))
	}
	if part := c.suffix; part != nil {
		x[fOfSuffix], x[fSuffixKeyRate] = ratio(c.count, part.count), keyRate(d.count(asPhrase, part.hash))
	}
	if c.short != nil {
		x[fAbbreviated] = float32(c.short.count)
	}
	if c.long != nil {
		x[fAbbreviation] = float32(c.long.count)
	}
}

func (d describer) count(r role, hash uint64) featurize.Count {
	return d.Table.Count(r.term(hash), featurize.Count{})
}

// keyRate is how often a term is a key where it occurs, drawn towards a low prior.
func keyRate(c featurize.Count) float32 {
	return (float32(c.Keys) + 0.1) / float32(max(c.Documents, c.Keys)+4)
}

// useRate is the share of a term's documents that use it in a role, drawn towards a prior.
func (d describer) useRate(r role, hash uint64, of featurize.Count) float32 {
	uses := d.count(r, hash).Keys
	return (float32(uses) + 0.5) / float32(max(of.Documents, uses)+2)
}

func (d describer) describeCorpus(x []float32, c *candidate) {
	count := d.count(asPhrase, c.hash)
	x[fIDF] = d.Table.IDF(count)
	x[fTFIDF] = (x[fCount] + x[fAbbreviated]) * x[fIDF]
	x[fKeys], x[fKeyRate] = float32(count.Keys), keyRate(count)
	x[fTitles], x[fTitleRate] = float32(d.count(asTitlePhrase, c.hash).Keys), d.useRate(asTitlePhrase, c.hash, count)
	// Trees are slow to learn a product, such as the classic one of weight, earliness and keyness.
	x[fSalience] = x[fTFIDF] * x[fKeyRate] / (100 + x[fFirst])
}

func (d describer) statistics(t *term) *termStatistics {
	if t.statistics == nil {
		count := d.count(asWord, t.hash)
		idf := d.Table.IDF(count)
		t.statistics = &termStatistics{
			idf: idf, tfidf: float32(t.count) * idf, keyRate: keyRate(count),
			firstRate: keyRate(d.count(asFirst, t.hash)), lastRate: keyRate(d.count(asLast, t.hash)),
			titleRate: d.useRate(asTitleWord, t.hash, count), burst: d.useRate(asRepeatedWord, t.hash, count),
		}
	}
	return t.statistics
}

func (d describer) describeWords(x []float32, c *candidate, words []*word) {
	first, last := d.statistics(words[0].term), d.statistics(words[len(words)-1].term)
	x[fFirstWordIDF], x[fFirstWordWeight], x[fFirstWordKeyRate] = first.idf, first.tfidf, first.firstRate
	x[fLastWordIDF], x[fLastWordWeight], x[fLastWordKeyRate] = last.idf, last.tfidf, last.lastRate
	x[fMinWordIDF], x[fMinWordWeight], x[fMinWordKeyRate] = first.idf, first.tfidf, first.keyRate
	x[fOfFirstWord], x[fOfLastWord] = ratio(c.count, words[0].count), ratio(c.count, words[len(words)-1].count)
	x[fMinWordTitleRate], x[fFirstWordTitleRate], x[fLastWordTitleRate] = first.titleRate, first.titleRate, last.titleRate
	x[fMinWordBurst], x[fLastWordBurst] = first.burst, last.burst
	n := float32(len(words))
	counts, rarest := int32(0), words[0].count
	for _, w := range words {
		s := d.statistics(w.term)
		x[fMinWordIDF], x[fMaxWordIDF] = min(x[fMinWordIDF], s.idf), max(x[fMaxWordIDF], s.idf)
		x[fMinWordWeight], x[fMaxWordWeight] = min(x[fMinWordWeight], s.tfidf), max(x[fMaxWordWeight], s.tfidf)
		x[fMinWordKeyRate], x[fMaxWordKeyRate] = min(x[fMinWordKeyRate], s.keyRate), max(x[fMaxWordKeyRate], s.keyRate)
		x[fMinWordTitleRate], x[fMinWordBurst] = min(x[fMinWordTitleRate], s.titleRate), min(x[fMinWordBurst], s.burst)
		x[fMeanWordBurst] += s.burst / n
		x[fMeanWordWeight] += s.tfidf / n
		x[fMeanWordKeyRate] += s.keyRate / n
		x[fWordsInTitle] += float32(w.zones>>ranking.InTitle&1) / n
		x[fWordsInAbstract] += float32(w.zones>>ranking.InAbstract&1) / n
		x[fWordsInReferences] += float32(w.zones>>ranking.InReferences&1) / n
		x[fWordsInHeadings] += float32(w.zones>>ranking.InHeading&1) / n
		counts, rarest = counts+w.count, min(rarest, w.count)
	}
	x[fMinWordCount], x[fCohesion] = float32(rarest), n*ratio(c.count, counts)
}

// describeRanks fills in the features that compare a candidate with the rest of
// its text, and so mean the same in an abstract as in a book.
func describeRanks(candidates []*candidate) {
	var topPhrase, topWord float32
	for _, c := range candidates {
		topPhrase, topWord = max(topPhrase, c.features[fTFIDF]), max(topWord, c.features[fMaxWordWeight])
	}
	byTFIDF := func(a, b *candidate) int { return cmp.Compare(b.features[fTFIDF], a.features[fTFIDF]) }
	var ofLength [maxUnits + 1]float32
	for rank, c := range slices.SortedStableFunc(slices.Values(candidates), byTFIDF) {
		x := c.features
		x[fTFIDFShare], x[fRank], x[fRankOfLength] = x[fTFIDF]/topPhrase, float32(rank), ofLength[c.units]
		ofLength[c.units]++
		for f := fMinWordWeight; f <= fLastWordWeight; f++ {
			x[f] /= topWord
		}
	}
}
