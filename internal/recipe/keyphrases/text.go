package keyphrases

import (
	"keymill/internal/doc"
	"keymill/internal/featurize"
	"keymill/internal/recipe/ranking"
)

const (
	// abstractTokens is how much of a text with no abstract stands in for one.
	abstractTokens = 220
	// The network reads a text's first leadTokens, and an even sample of the
	// rest: a sampleShare of it, within minSample and maxSample tokens.
	leadTokens           = 900
	sampleShare          = 12
	minSample, maxSample = 500, 20_000
)

// text is a document, or a part of one, with its candidates. It serves one
// goroutine, which uses it again for each document.
type text struct {
	vocabulary
	// isVersion2 is set for a model of that version.
	isVersion2 bool
	passages   []featurize.Passage
	// length counts the tokens outside the references.
	length int32
	titled bool

	// tokens are those of the excerpts, one after another.
	tokens   []token
	excerpts []excerpt

	candidates    []candidate
	byHash        map[uint64]int32
	occurrences   []occurrence
	abbreviations []abbreviation
	// kept are the candidates that are worth scoring.
	kept []*candidate
}

// place is where a passage lies.
type place struct {
	passage int32
	zone    ranking.Zone
	// position counts the tokens before it.
	position int32
}

// excerpt is a passage that the network reads. Only excerpts give candidates.
// The other passages add to their counts.
type excerpt struct {
	place
	// start and end are positions in text.tokens.
	start, end int32
}

func newText() *text {
	return &text{vocabulary: newVocabulary(), byHash: map[uint64]int32{}}
}

// read finds the candidates of a text, in place of those of the last.
func (t *text) read(passages []featurize.Passage) {
	t.reset()
	clear(t.byHash)
	t.passages, t.tokens, t.excerpts = passages, t.tokens[:0], t.excerpts[:0]
	t.candidates, t.occurrences, t.abbreviations, t.kept = t.candidates[:0], t.occurrences[:0], t.abbreviations[:0], t.kept[:0]
	if !ranking.HasProse(passages) {
		return
	}
	excerpts, others := t.placePassages()
	for _, p := range excerpts {
		start := int32(len(t.tokens))
		t.tokens = t.appendTokens(t.tokens, passages[p.passage].Tokens)
		t.excerpts = append(t.excerpts, excerpt{p, start, int32(len(t.tokens))})
		t.findAbbreviations(t.tokens[start:], passages[p.passage].Tokens)
		t.scan(p, t.tokens[start:], start)
	}
	var tokens []token
	for _, p := range others {
		tokens = t.appendTokens(tokens[:0], passages[p.passage].Tokens)
		t.scan(p, tokens, none)
	}
	t.pairAbbreviations()
}

// placePassages measures the text, and chooses the passages that the network reads.
func (t *text) placePassages() (excerpts, others []place) {
	hasAbstract := false
	t.length, t.titled = 0, false
	for _, p := range t.passages {
		t.length += when(p.Kind != doc.References, int32(len(p.Tokens)))
		t.titled = t.titled || p.Kind == doc.Title
		hasAbstract = hasAbstract || p.Kind == doc.Abstract && !p.Heading
	}
	rest := int64(max(1, t.length-leadTokens))
	sample := max(minSample, min(maxSample, rest/sampleShare))
	var position int32
	var sampled int64
	for i, p := range t.passages {
		at, size := place{int32(i), ranking.ZoneOf(p), position}, int32(len(p.Tokens))
		if !hasAbstract && position < abstractTokens && (at.zone == ranking.InBody || at.zone == ranking.InIntroduction) {
			at.zone = ranking.InAbstract
		}
		switch {
		case at.zone == ranking.InReferences:
			others, size = append(others, at), 0
		case position < leadTokens:
			excerpts = append(excerpts, at)
		case sampled <= sample*int64(position-leadTokens)/rest+when[int64](at.zone != ranking.InBody, minSample/2):
			// Headings and the conclusion are read ahead of their turn.
			excerpts, sampled = append(excerpts, at), sampled+int64(size)
		default:
			others = append(others, at)
		}
		position += size
	}
	return excerpts, others
}
