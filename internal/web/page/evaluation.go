package page

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/eval"
)

const (
	// commonErrors is the length of each list of the most frequent errors.
	commonErrors = 15
	// MaxCompared is how many documents a page holds, and how many it names as
	// having no prediction or no gold. A browser stays quick with this many.
	MaxCompared = 2000
)

// Evaluation is a page of gold against predicted that needs no other file. Add
// each document to it, and then Finish it.
type Evaluation struct {
	eval.Summary
	Gold, Predicted string
	Ranked          bool
	// Unread names the gold documents that could not be read, with the causes.
	// Notes describe the other gold documents and labels that the scores leave out.
	Unread, Notes []string
	// Compared has the documents with the most errors first.
	Compared []Compared
	Common   []Tally

	// errors counts each finding that is not correct, whatever its letter case.
	errors map[Finding]*Finding
}

func (*Evaluation) templateName() string { return "evaluation.html" }

// Compared is one document. Its mentions are marked in Text, or else listed.
type Compared struct {
	ID       string
	Answered bool
	eval.Counts
	Text                                template.HTML
	Mentions, Relations, Ranked, Missed []Finding
}

// Finding is a label or a prediction, with its verdict.
type Finding struct {
	Text    string
	Verdict eval.Verdict
	// Types is the type, or for a wrong one both.
	Types string
	Count int
}

// Tally lists the findings of one verdict that recur most.
type Tally struct {
	Heading  string
	Findings []Finding
}

// Class names the finding's style.
func (f Finding) Class() string { return "verdict " + strings.ReplaceAll(string(f.Verdict), " ", "-") }

// Label says the verdict in words or a sign, and the types.
func (f Finding) Label() string {
	sign := map[eval.Verdict]string{eval.Correct: "✓", eval.Missed: "missed", eval.FalseAlarm: "✗", eval.WrongType: "≠"}
	return strings.TrimSpace(sign[f.Verdict] + " " + f.Types)
}

func newFinding(text string, j eval.Judgement) Finding {
	f := Finding{Text: doc.OneLine(text), Verdict: j.Verdict(), Types: cmp.Or(j.Gold, j.Predicted)}
	if f.Verdict == eval.WrongType {
		f.Types = j.Predicted + ", gold " + j.Gold
	}
	return f
}

// Add takes in one document. It is an eval.Observer.
func (e *Evaluation) Add(c eval.Comparison) {
	d := Compared{ID: c.ID, Answered: c.Answered, Counts: c.Counts}
	d.listPhrases(c)
	d.markMentions(c)
	if e.errors == nil {
		e.errors = map[Finding]*Finding{}
	}
	for _, f := range slices.Concat(d.Mentions, d.Ranked, d.Missed) {
		if f.Verdict == eval.Correct {
			continue
		}
		key := Finding{Text: strings.ToLower(f.Text), Verdict: f.Verdict, Types: f.Types}
		if e.errors[key] == nil {
			f.Text, f.Types = strings.Clone(f.Text), strings.Clone(f.Types) // they are part of the document
			key.Text, key.Types = strings.ToLower(f.Text), f.Types
			e.errors[key] = &f
		}
		e.errors[key].Count++
	}
	if e.Compared = append(e.Compared, d); len(e.Compared) == 2*MaxCompared {
		e.keepWorst()
	}
}

func (e *Evaluation) keepWorst() {
	slices.SortStableFunc(e.Compared, func(a, b Compared) int { return cmp.Compare(b.Errors(), a.Errors()) })
	e.Compared = e.Compared[:min(len(e.Compared), MaxCompared)]
}

// Finish adds the scores of all the documents.
func (e *Evaluation) Finish(s eval.Summary) {
	e.Summary, e.Ranked = s, s.Scores[len(s.Scores)-1].Name != eval.All
	e.keepWorst()
	e.Common = []Tally{{"Missed most often", e.tally(eval.Missed)}, {"Commonest false alarms", e.tally(eval.FalseAlarm)}, {"Commonest wrong types", e.tally(eval.WrongType)}}
	e.Common = slices.DeleteFunc(e.Common, func(t Tally) bool { return len(t.Findings) == 0 })
}

// TokenAccuracy is a percentage, or empty unless columns were scored.
func (e *Evaluation) TokenAccuracy() string {
	if e.Accuracy == nil {
		return ""
	}
	return fmt.Sprintf("%.2f", 100**e.Accuracy)
}

// Head holds the page's style and script.
func (*Evaluation) Head() template.HTML { return inlineHead("evaluation") }

// Names is a list of documents that may be cut short.
type Names struct {
	First []string
	More  int
}

// Names keeps as many IDs as a page holds.
func (*Evaluation) Names(ids []string) Names {
	return Names{ids[:min(len(ids), MaxCompared)], max(0, len(ids)-MaxCompared)}
}

// Errors counts misses and false alarms.
func (d Compared) Errors() int { return d.Gold + d.Predicted - 2*d.Correct }

func (d *Compared) listPhrases(c eval.Comparison) {
	for _, p := range c.Phrases {
		if f := (Finding{Text: doc.OneLine(p.Text), Verdict: p.Verdict}); p.Verdict == eval.Missed {
			d.Missed = append(d.Missed, f)
		} else {
			d.Ranked = append(d.Ranked, f)
		}
	}
}

func (d *Compared) markMentions(c eval.Comparison) {
	text, surfaces := c.Gold.Text, map[[2]int]string{}
	offsets := doc.NewOffsets(text)
	for _, m := range slices.Concat(c.Predicted.Mentions, c.Gold.Mentions) {
		span := [2]int{m.Start, m.End}
		if s := byteSpan(offsets, span); m.Text == "" && 0 <= s.Start && s.Start <= s.End && s.End <= len(text) {
			m.Text = text[s.Start:s.End]
		}
		surfaces[span] = cmp.Or(m.Text, surfaces[span], fmt.Sprintf("%d–%d", m.Start, m.End))
	}
	var marks []mark
	for _, m := range c.Mentions {
		f := newFinding(surfaces[m.Span], m.Judgement)
		d.Mentions = append(d.Mentions, f)
		span := byteSpan(offsets, m.Span)
		span.End = min(span.End, len(text))
		marks = append(marks, mark{Span: span, class: f.Class(), label: f.Label()})
	}
	d.Text = highlight(text, marks)
	for _, rel := range c.Relations {
		pair := fmt.Sprintf("%s (%s) → %s (%s)", surfaces[rel.From], rel.FromType, surfaces[rel.To], rel.ToType)
		d.Relations = append(d.Relations, newFinding(pair, rel.Judgement))
	}
}

// tally returns the findings of one verdict that occur more than once.
func (e *Evaluation) tally(verdict eval.Verdict) []Finding {
	var found []Finding
	for _, f := range e.errors {
		if f.Verdict == verdict && f.Count > 1 {
			found = append(found, *f)
		}
	}
	slices.SortFunc(found, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Text, b.Text), cmp.Compare(a.Types, b.Types))
	})
	return found[:min(len(found), commonErrors)]
}
