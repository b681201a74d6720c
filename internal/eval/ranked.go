package eval

import (
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/keys"
	"keymill/internal/nlp/stem"
)

// Keyphrases scores ranked lists at 5, 10 and 15 as SemEval-2010 did: a phrase
// is right when its Porter stems are those of a variant of a key. A document
// whose entry has no keys is not scored.
func Keyphrases(gold *keys.Set, pred []doc.Record) *Report {
	names := make([]prediction, len(pred))
	for i, p := range pred {
		names[i] = prediction{id: p.ID, source: p.Source}
	}
	r, _ := scoreLists(gold, names, func(i int) (doc.Record, error) { return pred[i], nil }, nil)
	return r
}

// Keyphrases scores the predictions as the function of that name does. The
// observer may be nil.
func (p *Predictions) Keyphrases(gold *keys.Set, observe Observer) (*Report, error) {
	return scoreLists(gold, p.entries, p.record, observe)
}

// Matches reports whether any prediction is for a document that has keys.
func (p *Predictions) Matches(gold *keys.Set) bool {
	return slices.ContainsFunc(p.entries, func(e prediction) bool {
		at, found := gold.Find(e.id, e.source)
		return found && len(gold.Entries[at].Keys) > 0
	})
}

func scoreLists(gold *keys.Set, pred []prediction, load func(int) (doc.Record, error), observe Observer) (*Report, error) {
	r := newReport("@5", "@10", "@15")
	matched := map[int]int{} // from an entry to its prediction
	for i, p := range pred {
		at, ok := gold.Find(p.id, p.source)
		switch earlier, taken := matched[at]; {
		case !ok || len(gold.Entries[at].Keys) == 0:
			r.Extra = append(r.Extra, p.id)
		case !taken:
			matched[at] = i
		case p.id == gold.Entries[at].ID: // "x" has a better claim to x's keys than "old/x"
			r.Extra, matched[at] = append(r.Extra, pred[earlier].id), i
		default:
			r.Extra = append(r.Extra, p.id)
		}
	}
	porter := stem.NewPorter()
	for at, e := range gold.Entries {
		if len(e.Keys) == 0 {
			continue
		}
		var record doc.Record
		i, answered := matched[at]
		if answered {
			var err error
			if record, err = load(i); err != nil {
				return nil, err
			}
		}
		c := compareList(porter, e.Keys, record.Keyphrases)
		c.ID, c.Answered, c.Counts = e.ID, answered, c.countsAt(longestList)
		if r.add(e.ID, answered, c.countsAt(5), c.countsAt(10), c.Counts); observe != nil {
			observe(c)
		}
	}
	return r, nil
}

// longestList is how many phrases of a list are scored.
const longestList = 15

// compareList finds each key at most once, so a repeated phrase wastes its place.
func compareList(porter *stem.Stemmer, gold []doc.Key, list []doc.Keyphrase) Comparison {
	var c Comparison
	missing := countedKeys(porter, gold)
	for _, phrase := range list[:min(len(list), longestList)] {
		stems, verdict := porter.Phrase(phrase.Text), FalseAlarm
		if at := slices.IndexFunc(missing, func(k stemmedKey) bool { return slices.Contains(k.stems, stems) }); at >= 0 {
			missing, verdict = slices.Delete(missing, at, at+1), Correct
		}
		c.Phrases = append(c.Phrases, JudgedPhrase{phrase.Text, verdict})
	}
	for _, key := range missing {
		c.Phrases = append(c.Phrases, JudgedPhrase{strings.Join(key.Variants, " / "), Missed})
	}
	return c
}

// countsAt counts as if the list ended after cutoff phrases.
func (c Comparison) countsAt(cutoff int) Counts {
	var counts Counts
	for i, p := range c.Phrases {
		if p.Verdict != FalseAlarm {
			counts.Gold++
		}
		if i < cutoff && p.Verdict != Missed {
			counts.Predicted++
		}
		if i < cutoff && p.Verdict == Correct {
			counts.Correct++
		}
	}
	return counts
}

type stemmedKey struct {
	doc.Key
	stems []string
}

// countedKeys stems the keys, and counts once a key that is listed twice. But
// SemEval-2010's stemmed lists repeat a few, and its published scores count
// them all. So a stemmed repeat is counted, though nothing can match it.
func countedKeys(porter *stem.Stemmer, gold []doc.Key) []stemmedKey {
	var counted []stemmedKey
	for _, key := range gold {
		stems := porter.Key(key)
		if !slices.ContainsFunc(counted, func(seen stemmedKey) bool { return slices.Equal(seen.stems, stems) }) {
			counted = append(counted, stemmedKey{key, stems})
		} else if key.Stemmed {
			counted = append(counted, stemmedKey{Key: key})
		}
	}
	return counted
}
