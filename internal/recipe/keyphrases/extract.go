package keyphrases

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"keymill/internal/doc"
	"keymill/internal/nlp/encoder"
	"keymill/internal/recipe"
	"keymill/internal/recipe/ranking"
)

// spare is how many more candidates than are asked for go on from the network to the choice of the list.
const spare = 35

type extractor struct {
	// encoder and linear may be nil.
	encoder    *encoder.Model
	linear     *linear
	isVersion2 bool
	workspaces sync.Pool
}

// workspace is one goroutine's memory.
type workspace struct {
	*describer
	network *network
}

func newExtractor(c config, k knowledge, weights []float32, e *encoder.Model) *extractor {
	x := &extractor{encoder: e, isVersion2: c.Version == 2}
	x.workspaces.New = func() any {
		w := &workspace{newDescriber(k), newNetwork(c.architecture, k.table)}
		w.isVersion2 = x.isVersion2
		w.network.SetWeights(weights)
		return w
	}
	return x
}

func (*extractor) Layers() doc.Layers { return doc.Tokens }

// Extract scores each phrase by the probability that it would be listed as a key.
func (x *extractor) Extract(d *doc.Document, o recipe.Options) doc.Record {
	w := x.workspaces.Get().(*workspace)
	w.read(ranking.PassagesOf(d))
	w.describe()
	if x.encoder != nil && len(w.kept) > 0 {
		e, _ := cutEncoding(d, recipe.AppendVectors(nil, x.encoder, opening(d)), x.encoder.Dimensions())
		w.describeEncoding(e)
	}
	top := min(cmp.Or(o.Top, ranking.DefaultTop), len(w.kept))
	list := x.score(w)
	if x.ExtraLayers(d) != 0 {
		list = slices.DeleteFunc(list, w.isRuledOutByTags)
	}
	list = best(list, top+spare)
	people := ranking.NewPeople(d)
	list = slices.DeleteFunc(list, func(s scored) bool {
		return !w.isNounPhrase(s.candidate) || people.Has(w.spelled(s.candidate))
	})
	if x.linear != nil {
		x.linear.blend(w.describer, list)
	}
	var phrases []ranking.Phrase
	for _, s := range w.choose(list, top) {
		phrases = append(phrases, ranking.Phrase{Score: probability(s.logOdds), Occurrences: w.occurrencesOf(s.candidate)})
	}
	record := doc.Record{Keyphrases: ranking.List(d, w.passages, phrases, w.isName)}
	// A workspace that a panic left in disorder is not used again.
	w.passages = nil
	x.workspaces.Put(w)
	return record
}

// scored is a candidate with its log-odds of being a key.
type scored struct {
	*candidate
	// row is its position in text.kept.
	row     int
	logOdds float64
	// relatives counts the phrases chosen so far that share two words with it.
	relatives int
	// nested is set once it has lost nestedCost. Penalties do not take its probability below least.
	nested bool
	least  float64
}

// minScore is the probability below which a run of words is hardly ever a term.
const minScore = 0.01

// scoreNeeded returns the probability that a candidate needs to be listed.
func (t *text) scoreNeeded(c *candidate) float64 {
	switch {
	case !t.looksLikeTerm(c): // it often is or holds a verb
		return t.scaled(4 * minScore)
	case !t.isVersion2 && len(t.tokensOf(c)) == 1: // it often is an adjective or filler
		return t.scaled(2 * minScore)
	}
	return minScore
}

// scaled doubles a probability for a short text, whose few phrases all score higher.
func (t *text) scaled(p float64) float64 { return p + when(!t.isVersion2 && t.length < shortText, p) }

// longShare returns the part that the chance of being in a long list has in a score. A whole paper has
// more terms that matter than its authors list. The shares were chosen on papers held out of training.
func (t *text) longShare() float32 {
	const paperTokens = 1500
	switch {
	case t.isVersion2:
		return 0.02
	case t.length > paperTokens:
		return 0.4
	}
	return 0.05
}

// score returns the candidates that the network gives some chance.
func (x *extractor) score(w *workspace) (list []scored) {
	if len(w.kept) == 0 {
		return nil
	}
	n := w.network
	n.predict(w.describer)
	scores, longShare := make([]float32, len(w.kept)), w.longShare()
	for i := range scores {
		scores[i] = (1-longShare)*n.probability(i, shortList) + longShare*n.probability(i, longList)
	}
	w.raiseLongTerms(scores)
	for i, c := range w.kept {
		if p := scores[i]; p >= minScore && p >= float32(w.scoreNeeded(c)) {
			list = append(list, scored{candidate: c, row: i, logOdds: logOdds(min(float64(p), 0.9999))})
		}
	}
	return list
}

func logOdds(p float64) float64 { return math.Log(p / (1 - p)) }

func probability(logOdds float64) float64 { return 1 / (1 + math.Exp(-logOdds)) }

// isName reports whether most documents that use a word write it with a capital.
// A word that none uses is more likely a name than not.
func (d *describer) isName(t doc.Token) bool {
	hash := d.word(t.Word).hash
	return 2*d.counts.of(asName, hash).Documents >= d.counts.of(asWord, hash).Documents
}

// occurrencesOf returns all of a candidate's occurrences, in order.
func (d *describer) occurrencesOf(c *candidate) []ranking.Occurrence {
	all := make([]ranking.Occurrence, 0, c.count)
	for at := c.lastOccurrence; at != none; at = d.occurrences[at].previous {
		o := d.occurrences[at].Occurrence
		o.Modifier = o.Modifier || !d.isNominal(o)
		all = append(all, o)
	}
	slices.SortFunc(all, func(a, b ranking.Occurrence) int {
		return cmp.Or(cmp.Compare(a.Passage, b.Passage), cmp.Compare(a.Start, b.Start))
	})
	return all
}
