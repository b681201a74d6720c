package eval

import (
	"slices"

	"keymill/internal/corpus/keys"
	"keymill/internal/doc"
	"keymill/internal/stem"
)

// Keyphrases scores ranked lists at 5, 10 and 15 as SemEval-2010 did: a phrase
// is right when its Porter stems are those of a variant of a key. A document
// whose entry has no keys is not scored.
func Keyphrases(gold *keys.Set, pred []doc.Record) *Report {
	r := NewReport("@5", "@10", "@15")
	matched := make([]*doc.Record, len(gold.Entries))
	for i, p := range pred {
		at, ok := gold.Find(p.ID, p.Source)
		switch {
		case !ok || len(gold.Entries[at].Keys) == 0:
			r.Extra = append(r.Extra, p.ID)
		case matched[at] == nil:
			matched[at] = &pred[i]
		case p.ID == gold.Entries[at].ID: // "x" has a better claim to x's keys than "old/x"
			r.Extra, matched[at] = append(r.Extra, matched[at].ID), &pred[i]
		default:
			r.Extra = append(r.Extra, p.ID)
		}
	}
	porter := stem.NewPorter()
	for i, e := range gold.Entries {
		if len(e.Keys) == 0 {
			continue
		}
		var list []doc.Keyphrase
		if matched[i] == nil {
			r.Missing = append(r.Missing, e.ID)
		} else {
			list = matched[i].Keyphrases
		}
		r.Add(e.ID, rankedCounts(porter, e.Keys, list)...)
	}
	return r
}

// rankedCounts finds each key at most once, so a repeated phrase wastes its place.
func rankedCounts(porter *stem.Stemmer, gold []doc.Key, list []doc.Keyphrase) []Counts {
	missing := distinctKeys(porter, gold)
	c := Counts{Gold: len(missing)}
	var counts []Counts
	for _, cutoff := range []int{5, 10, 15} {
		for ; c.Predicted < min(cutoff, len(list)); c.Predicted++ {
			stems := porter.Phrase(list[c.Predicted].Text)
			at := slices.IndexFunc(missing, func(variants []string) bool { return slices.Contains(variants, stems) })
			if at >= 0 {
				missing = slices.Delete(missing, at, at+1)
				c.Correct++
			}
		}
		counts = append(counts, c)
	}
	return counts
}

// distinctKeys stems the keys, and counts once a key that is listed twice.
func distinctKeys(porter *stem.Stemmer, gold []doc.Key) [][]string {
	var distinct [][]string
	for _, key := range gold {
		variants := porter.Key(key)
		if !slices.ContainsFunc(distinct, func(seen []string) bool { return slices.Equal(seen, variants) }) {
			distinct = append(distinct, variants)
		}
	}
	return distinct
}
