package eval

import (
	"cmp"
	"slices"

	"keymill/internal/doc"
)

// Verdict is what became of one gold label or prediction.
type Verdict string

// The verdicts. A WrongType counts as both a miss and a false alarm.
const (
	Correct    Verdict = "correct"
	WrongType  Verdict = "wrong type"
	Missed     Verdict = "missed"
	FalseAlarm Verdict = "false alarm"
)

// Comparison is one document's gold labels against its predictions.
type Comparison struct {
	ID string
	// Answered is false if there is no prediction for the document.
	Answered bool
	// Counts are those of the report's overall row.
	Counts
	// Gold and Predicted are the records, if mentions were compared.
	Gold, Predicted doc.Record
	// Mentions and Relations are in the order of the text.
	Mentions  []JudgedMention
	Relations []JudgedRelation
	// Phrases are the scored part of a ranked list, and then the missed keys.
	Phrases []JudgedPhrase
}

// Judgement holds the type that each side gave to a thing, which is empty if
// that side does not have it.
type Judgement struct{ Gold, Predicted string }

// Verdict compares the two sides.
func (j Judgement) Verdict() Verdict {
	switch {
	case j.Gold == j.Predicted:
		return Correct
	case j.Gold == "":
		return FalseAlarm
	case j.Predicted == "":
		return Missed
	}
	return WrongType
}

// JudgedMention is a span of code points.
type JudgedMention struct {
	Span [2]int
	Judgement
}

// JudgedRelation is a pair as the scorer sees it, after synonyms are replaced.
// The types of its ends are part of it.
type JudgedRelation struct {
	From, To         [2]int
	FromType, ToType string
	Judgement
}

// JudgedPhrase is a phrase of a ranked list, or a key that the list lacks.
type JudgedPhrase struct {
	Text    string
	Verdict Verdict
}

func compareMentions(gold, pred doc.Record, symmetric map[string]bool) Comparison {
	c := Comparison{Gold: gold, Predicted: pred}
	for span, j := range judge(spanTypes(gold), spanTypes(pred)) {
		c.Mentions = append(c.Mentions, JudgedMention{span, j})
	}
	for pair, j := range judge(pairTypes(gold, symmetric), pairTypes(pred, symmetric)) {
		from, to := pair[0], pair[1]
		c.Relations = append(c.Relations, JudgedRelation{[2]int{from.start, from.end}, [2]int{to.start, to.end}, from.typ, to.typ, j})
	}
	slices.SortFunc(c.Mentions, func(a, b JudgedMention) int { return slices.Compare(a.Span[:], b.Span[:]) })
	slices.SortFunc(c.Relations, func(a, b JudgedRelation) int {
		return cmp.Or(slices.Compare(a.From[:], b.From[:]), slices.Compare(a.To[:], b.To[:]),
			cmp.Compare(a.FromType, b.FromType), cmp.Compare(a.ToType, b.ToType))
	})
	return c
}

func judge[K comparable](gold, pred map[K]string) map[K]Judgement {
	judged := make(map[K]Judgement, len(gold))
	for _, side := range []map[K]string{gold, pred} {
		for key := range side {
			judged[key] = Judgement{gold[key], pred[key]}
		}
	}
	return judged
}
