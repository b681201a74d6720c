package page

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/eval"
)

// commonErrors is the length of each list of the most frequent errors.
const commonErrors = 15

// Evaluation is a page of gold against predicted that needs no other file.
type Evaluation struct {
	eval.Summary
	Gold, Predicted string
	Ranked          bool
	// Compared has the documents with the most errors first.
	Compared []Compared
	Common   []Tally
}

func (Evaluation) templateName() string { return "evaluation.html" }

// Compared is one document. Its mentions are marked in Text, or else listed.
type Compared struct {
	ID string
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
	f := Finding{Text: oneLine(text), Verdict: j.Verdict(), Types: cmp.Or(j.Gold, j.Predicted)}
	if f.Verdict == eval.WrongType {
		f.Types = j.Predicted + ", gold " + j.Gold
	}
	return f
}

// NewEvaluation lays out a report. For mentions, text returns the text that a
// document's offsets count, or "" if it is not to be had.
func NewEvaluation(r *eval.Report, gold, predicted string, text func(eval.Comparison) string) Evaluation {
	e := Evaluation{Summary: r.Summary(), Gold: gold, Predicted: predicted, Ranked: r.Overall().Name != eval.All}
	for i, id := range r.Documents {
		c, d := r.Compare(i), Compared{ID: id, Counts: r.Overall().Documents[i]}
		if e.Ranked {
			d.listPhrases(c)
		} else {
			d.markMentions(c, text(c))
		}
		e.Compared = append(e.Compared, d)
	}
	slices.SortStableFunc(e.Compared, func(a, b Compared) int { return cmp.Compare(b.Errors(), a.Errors()) })
	e.Common = []Tally{{"Missed most often", e.tally(eval.Missed)}, {"Commonest false alarms", e.tally(eval.FalseAlarm)}, {"Commonest wrong types", e.tally(eval.WrongType)}}
	e.Common = slices.DeleteFunc(e.Common, func(t Tally) bool { return len(t.Findings) == 0 })
	return e
}

// Errors counts misses and false alarms.
func (d Compared) Errors() int { return d.Gold + d.Predicted - 2*d.Correct }

func (d *Compared) listPhrases(c eval.Comparison) {
	for _, p := range c.Phrases {
		if f := (Finding{Text: oneLine(p.Text), Verdict: p.Verdict}); p.Verdict == eval.Missed {
			d.Missed = append(d.Missed, f)
		} else {
			d.Ranked = append(d.Ranked, f)
		}
	}
}

func (d *Compared) markMentions(c eval.Comparison, text string) {
	surfaces := map[[2]int]string{}
	for _, m := range slices.Concat(c.Predicted.Mentions, c.Gold.Mentions) {
		span := [2]int{m.Start, m.End}
		surfaces[span] = cmp.Or(m.Text, surfaces[span], fmt.Sprintf("%d–%d", m.Start, m.End))
	}
	offsets := doc.NewOffsets(text)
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

// tally returns the findings that occur more than once, whatever their case.
func (e Evaluation) tally(verdict eval.Verdict) []Finding {
	var found []Finding
	position := map[[2]string]int{}
	for _, d := range e.Compared {
		for _, f := range slices.Concat(d.Mentions, d.Ranked, d.Missed) {
			if f.Verdict != verdict {
				continue
			}
			key := [2]string{strings.ToLower(f.Text), f.Types}
			if _, seen := position[key]; !seen {
				position[key], found = len(found), append(found, f)
			}
			found[position[key]].Count++
		}
	}
	found = slices.DeleteFunc(found, func(f Finding) bool { return f.Count < 2 })
	slices.SortStableFunc(found, func(a, b Finding) int { return cmp.Compare(b.Count, a.Count) })
	return found[:min(len(found), commonErrors)]
}

// Head holds the style, and a policy that allows that style and nothing else.
func (Evaluation) Head() (template.HTML, error) {
	style, err := files.ReadFile("static/style.css")
	// A browser hashes the text after it has dropped the returns of a Windows checkout.
	css := strings.ReplaceAll(string(style), "\r", "")
	sum := sha256.Sum256([]byte(css))
	policy := "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	return template.HTML(`<meta http-equiv="Content-Security-Policy" content="` + policy + "\">\n<style>" + css + "</style>"), err
}
