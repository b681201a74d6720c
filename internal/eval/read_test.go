package eval

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keymill/internal/doc"
)

func TestReadBratTakesTheFirstPairOfAGroup(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "part"), 0o755); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"part/a.ANN":   "\uFEFF*\tSynonym-of T3 T1 T2\r\nT1\tTask 0 1\ta\r\nT2\tTask 2 3\tb\r\nT3\tTask 4 5\tc",
		"part/._a.ann": "\x00\x05",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	records, err := ReadBrat(dir, "")
	if err != nil || len(records) != 1 {
		t.Fatalf("%d records, error %v", len(records), err)
	}
	r, want := records[0], doc.Relation{Type: synonym, From: "T3", To: "T1", Symmetric: true}
	if r.ID != "part/a" || len(r.Mentions) != 3 || len(r.Relations) != 1 || r.Relations[0] != want {
		t.Errorf("record = %+v", r)
	}
}

func TestDecodeRecordsNamesTheBadLine(t *testing.T) {
	for line, want := range map[string]string{
		`id,title`:         "p.jsonl:3: not a record",
		`{"mentions": []}`: `p.jsonl:3: the record has no "id"`,
		`{"id": "b", "relations": [{"from": "T1", "to": "T2"}]}`: "p.jsonl:3: a relation joins",
	} {
		_, err := DecodeRecords("p.jsonl", strings.NewReader("\uFEFF{\"id\": \"a\"}\r\n\r\n"+line))
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: error %v, want %s", line, err, want)
		}
	}
}

func FuzzRecordsScorePerfectlyAgainstThemselves(f *testing.F) {
	f.Add(`{"id":"a","mentions":[{"id":"T1","type":"X","end":2},{"id":"T2","start":3,"end":4}],"relations":[{"type":"Synonym-of","from":"T1","to":"T2"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		records, err := DecodeRecords("fuzz", strings.NewReader(text))
		if err != nil || len(records) != 1 {
			return
		}
		if c := MentionRecords(records, records).Overall().Total(); c.Correct != c.Gold || c.Correct != c.Predicted {
			t.Errorf("counts = %+v", c)
		}
	})
}
