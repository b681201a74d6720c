package results

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"keymill/internal/doc"
	"keymill/internal/output"
	"keymill/internal/testenv"
)

// readBack gives a line for each record and each skipped file.
func readBack(t *testing.T, location, stdin string) (string, error) {
	var b strings.Builder
	err := Reader{
		Stdin: strings.NewReader(stdin),
		Record: func(r *doc.Record) {
			fmt.Fprint(&b, r.ID, " ", r.Year, " ", r.Fields["journal"], ":")
			for _, k := range r.Keyphrases {
				b.WriteString(" " + k.Text + ";")
			}
			for _, m := range r.Mentions {
				b.WriteString(" " + m.Text + ";")
			}
			b.WriteString("\n")
		},
		Skipped: func(name, _ string) { b.WriteString("skipped " + name + "\n") },
	}.Read(t.Context(), location)
	return b.String(), err
}

func TestEveryOutputReadsBack(t *testing.T) {
	t.Chdir(t.TempDir())
	testenv.FakeS3(t, "results")
	const want = "sub/a 2020 =Soil: -omics; 2,4-diol;\nb 0 :\n"
	for _, ranked := range []bool{true, false} {
		a := &doc.Record{ID: "sub/a", Source: "a.txt", Title: "A: title", Year: 2020, Fields: map[string]string{"journal": "=Soil"}, Text: "-omics 2,4-diol"}
		b := &doc.Record{ID: "b", Source: "b.txt"}
		if ranked {
			a.Keyphrases, b.Keyphrases = []doc.Keyphrase{{Text: "-omics", Spans: [][2]int{{0, 6}}}, {Text: "2,4-diol", Spans: [][2]int{{7, 15}}}}, []doc.Keyphrase{}
		} else {
			a.Mentions, b.Mentions = []doc.Mention{{ID: "T1", Type: "X", End: 6, Text: "-omics"}, {ID: "T2", Type: "Longer", Start: 7, End: 15, Text: "2,4-diol"}}, []doc.Mention{}
		}
		for _, to := range [][2]string{{"jsonl", ".jsonl"}, {"csv", ".csv"}, {"table", ".txt"}, {"jsonl", "-j"}, {"csv", "-c/"}, {"brat", "-b"}} {
			for _, place := range []string{"", "s3://results/"} {
				out := fmt.Sprint(place, ranked, to[1])
				w := must(Open(t.Context(), Options{Destination: must(Choose(to[0], out, false)), Ranked: ranked, Fields: []string{"journal"}}))
				w.Covers(doc.Item{ID: a.ID})
				w.Covers(doc.Item{ID: b.ID})
				must(0, w.Write([]Result{{Record: a}, {Record: b}}))
				must(w.Commit())
				w.Close()
				if got, err := readBack(t, out, ""); got != want || err != nil {
					t.Errorf("%s gives %q, %v", out, got, err)
				}
			}
		}
	}
}

func TestABratNormalisationReadsBackAsAConcept(t *testing.T) {
	t.Chdir(t.TempDir())
	put("a.ann", "T1\tDisease 0 8\tdiabetes\nN1\tReference T1 MESH:D003920\tDiabetes Mellitus\n")
	var got *doc.Concept
	must(0, Reader{Record: func(r *doc.Record) { got = r.Mentions[0].Concept }}.Read(t.Context(), "a.ann"))
	if got == nil || got.ID != "MESH:D003920" {
		t.Errorf("got %+v", got)
	}
}

func TestAFolderOfPubTatorResultsReadsBack(t *testing.T) {
	t.Chdir(t.TempDir())
	r := &doc.Record{ID: "7654321", Text: "Gout\nfrom lead", Keyphrases: []doc.Keyphrase{
		{Text: "Gout", Spans: [][2]int{{0, 4}}, Concept: &doc.Concept{ID: "D006073"}}, {Text: "lead", Spans: [][2]int{{10, 14}}},
	}}
	put("all/a.pubtator", string(must(output.Single(output.PubTator, r))))
	var got []*doc.Record
	must(0, Reader{Record: func(r *doc.Record) { got = append(got, r) }}.Read(t.Context(), "all"))
	want := []doc.Mention{{Type: "Keyphrase", Text: "Gout", Concept: &doc.Concept{ID: "D006073"}}, {Type: "Keyphrase", Text: "lead"}}
	if len(got) != 1 || got[0].PMID != r.ID || got[0].Title != "Gout" || !reflect.DeepEqual(got[0].Mentions, want) {
		t.Errorf("got %+v", got)
	}
}

func TestResultsAsPeopleKeepThem(t *testing.T) {
	csv, jsonl := printed(t, output.CSV, ranked("a", "steel")), printed(t, output.JSONLines, ranked("a", "steel"))
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	must(z.Write([]byte(jsonl)))
	must(0, z.Close())
	utf16 := []byte{0xff, 0xfe}
	for _, c := range []byte(jsonl) {
		utf16 = append(utf16, c, 0)
	}
	const one = "a 0 : steel;\n"
	for _, c := range []struct{ name, data, want string }{
		{"compressed", zipped.String(), one},
		{"redirected in PowerShell", string(utf16), one},
		{"blank lines and CRLF", "\r\n" + strings.TrimSpace(jsonl) + "\r\n\r\n", one},
		{"saved with semicolons", strings.ReplaceAll(csv, ",", ";"), one},
		{"saved by pandas", ",Source,Keywords,ID,scores,year\n0,a.txt,steel,a,1,2020.0\n", "a 2020 : steel;\n"},
		{"joined parts", csv + csv, one + one},
		{"cut short", jsonl + jsonl[:30], "standard input:2: a record cannot be read"},
		{"papers", `{"id": 1, "text": "Steel rusts."}`, "not results of keymill"},
		{"a table of papers", "id,text\n1,Steel rusts.\n", "not results of keymill"},
	} {
		if got, err := readBack(t, "-", c.data); got != c.want && !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: %q, %v", c.name, got, err)
		}
	}
}

func TestAFolderIsReadByItsManifest(t *testing.T) {
	t.Chdir(t.TempDir())
	run{out: "all/2020", model: "m", input: "in"}.expect(t, "a=1", "a")
	must(0, os.WriteFile("all/2020/part-000001.jsonl", []byte(printed(t, output.JSONLines, ranked("a", "again"))), 0o666))
	must(0, os.WriteFile("all/more.csv", []byte(printed(t, output.CSV, ranked("b", "n"))), 0o666))
	must(0, os.WriteFile("all/papers.csv", []byte("id,text\n"), 0o666))
	if got := must(readBack(t, "all", "")); got != "a 0 : m;\nskipped all/2020/part-000001.jsonl\nb 0 : n;\nskipped all/papers.csv\n" {
		t.Errorf("got %q", got)
	}
	must(0, os.Remove("all/2020/part-000000.jsonl"))
	if _, err := readBack(t, "all", ""); !strings.Contains(fmt.Sprint(err), "part-000000.jsonl") {
		t.Errorf("with a part missing: %v", err)
	}
}

func FuzzReadResults(f *testing.F) {
	f.Add(`{"id":"a","keyphrases":[{"text":"x"}]}`)
	f.Add("id,keywords,scores,title,source,doi,pmcid,year,terms,j\na,X; y,1; 2,,s,,,2020,x; y,'=1\n")
	f.Add("7|t|Gout\n7\t0\t4\tGout\tKeyphrase\t-\n")
	f.Add("a: title (2020)\n  j: x\n   1  0.50  steel\n\n")
	f.Fuzz(func(t *testing.T, data string) {
		if got, _ := readBack(t, "-", data); strings.TrimSpace(data) == "" && got != "" {
			t.Errorf("records out of nothing: %q", got)
		}
	})
}
