//go:build integration

package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"keymill/internal/eval"
	"keymill/internal/testenv"
)

// evalScores runs eval, and returns its summary and every row by its name.
func evalScores(t *testing.T, args ...string) (summary eval.Summary, rows map[string]eval.Score) {
	t.Helper()
	out, _ := extractRun(t, nil, 0, append([]string{"eval", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(out), &summary); err != nil {
		t.Fatal(err)
	}
	rows = map[string]eval.Score{}
	for _, score := range append(summary.Types, summary.Scores...) {
		rows[score.Name] = score
	}
	return summary, rows
}

// The wanted figures are those of ScienceIE's own script on the same files.
func TestEvalAgreesWithTheOfficialScorer(t *testing.T) {
	_, rows := evalScores(t, "--gold", testenv.Data(t, "scienceie/dev"), "--pred", testenv.Data(t, "scienceie/scorer-case"))
	for name, want := range map[string]string{
		eval.Spans:      "0.5593 0.5520 0.5556 1154",
		eval.TypedSpans: "0.4671 0.4610 0.4640 1154",
		eval.Relations:  "0.5469 0.2083 0.3017 168",
		eval.All:        "0.4713 0.4289 0.4491 1322",
	} {
		r := rows[name]
		if got := fmt.Sprintf("%.4f %.4f %.4f %d", r.Precision, r.Recall, r.F1, r.Gold); got != want {
			t.Errorf("%s: %s, want %s", name, got, want)
		}
	}
}

const seqeval = `
import json, sys
from seqeval.metrics import accuracy_score, classification_report
sentences = [[row.split() for row in block.splitlines()] for block in open(sys.argv[1]).read().strip().split("\n\n")]
gold, predicted = ([[row[column] for row in rows] for rows in sentences] for column in (1, 2))
rows = classification_report(gold, predicted, output_dict=True)
rows["A+B"] = rows.pop("micro avg")
scores = {name: [row["precision"], row["recall"]] for name, row in rows.items() if not name.endswith(" avg")}
print(json.dumps({"accuracy": accuracy_score(gold, predicted), "scores": scores}))
`

// Random tags hold every ill-formed sequence, which is where scorers differ.
func TestEvalAgreesWithSeqeval(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var columns strings.Builder
	for _, roles := range []string{"I", "BI", "BIES"} {
		tag := func() string {
			if random.IntN(3) == 0 {
				return "O"
			}
			return string(roles[random.IntN(len(roles))]) + "-" + []string{"Gene", "cell-line"}[random.IntN(2)]
		}
		for range 500 {
			for range 1 + random.IntN(12) {
				gold := tag()
				fmt.Fprintln(&columns, "word", gold, []string{gold, gold, tag()}[random.IntN(3)])
			}
			columns.WriteString("\n")
		}
	}
	file := filepath.Join(t.TempDir(), "tagged.txt")
	if err := os.WriteFile(file, []byte(columns.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	var want struct {
		Accuracy float64
		Scores   map[string][2]float64
	}
	out, err := exec.CommandContext(t.Context(), "python3", "-c", seqeval, file).Output()
	if err != nil || json.Unmarshal(out, &want) != nil || len(want.Scores) != 3 {
		t.Fatalf("seqeval: %v, %s", err, out)
	}
	summary, rows := evalScores(t, "--pred", file)
	if math.Abs(*summary.Accuracy-want.Accuracy) > 1e-12 {
		t.Errorf("accuracy %v, want %v", *summary.Accuracy, want.Accuracy)
	}
	for name, score := range want.Scores {
		if r := rows[name]; math.Abs(r.Precision-score[0])+math.Abs(r.Recall-score[1]) > 1e-12 {
			t.Errorf("%s: precision %v and recall %v, want %v", name, r.Precision, r.Recall, score)
		}
	}
}

// The counts of spans are those of the files' own lines. In bioc.xml, one of 941
// spans has a wrong offset.
func TestLabelledCorporaAreReadWhole(t *testing.T) {
	for name, want := range map[string]struct{ documents, spans, leftOut int }{
		"entities/ncbi-disease/dev.txt":       {100, 787, 0},
		"entities/ncbi-disease-conll/dev.tsv": {76, 787, 0},
		"entities/bc5cdr/dev.txt":             {500, 9591, 0},
		"entities/scierc/dev.json":            {50, 811, 0},
		"exports/bioc.xml":                    {50, 940, 1},
		"exports/prodigy.jsonl":               {149, 466, 0},
	} {
		gold, predicted := testenv.Data(t, name), filepath.Join(t.TempDir(), "given.jsonl")
		if _, log := extractRun(t, nil, 0, "extract", "--model", "scienceie", "--given", "spans", "--out", predicted, gold); strings.Count(log, "left out") != want.leftOut {
			t.Errorf("%s: %s", name, log)
		}
		summary, rows := evalScores(t, "--gold", gold, "--pred", predicted)
		if a := rows[eval.Spans]; summary.Documents != want.documents || a.Gold != want.spans || a.F1 != 1 {
			t.Errorf("%s: %d documents and %+v, want %+v", name, summary.Documents, a, want)
		}
	}
}

func TestRealPapersInHTMLAndLaTeX(t *testing.T) {
	for name, want := range map[string]struct{ title, text, absent string }{
		"exports/article.html":               {"Lessons learned from recruiting", "Smoking has been identified as one of", "Download to"},
		"exports/arxiv-source-1911.02782.gz": {"S2ORC: The Semantic Scholar", "We introduce S2ORC, a large corpus", `\`},
	} {
		out, _ := extractRun(t, nil, 0, "extract", "--model", "keyphrases", "--with-text", testenv.Data(t, name))
		records := extractedRecords(t, out)
		if len(records) != 1 {
			t.Errorf("%s: %d records", name, len(records))
		}
		for _, r := range records {
			if !strings.HasPrefix(r.Title, want.title) || !strings.Contains(r.Text, want.text) || strings.Contains(r.Text, want.absent) || len(r.Text) < 30_000 {
				t.Errorf("%s: the title %q and %d bytes of text", name, r.Title, len(r.Text))
			}
		}
	}
}
