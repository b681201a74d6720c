package format

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"keymill/internal/doc"
	"keymill/internal/format/split"
)

// readLabelled splits and parses a file. It describes each document by its ID
// and its labels, or by why it failed.
func readLabelled(t *testing.T, name, content string) (described []string, docs []*doc.Document) {
	t.Helper()
	f := Detect(name, []byte(content), false, split.Options{})
	if f == nil || f.Split == nil {
		return []string{"not split"}, nil
	}
	parser := NewParser()
	defer parser.Close()
	err := f.Records(strings.NewReader(content), split.Options{Name: name}, func(r split.Record) error {
		d, err := parser.Parse(t.Context(), f.Item(r), Options{Gold: true})
		if err != nil {
			described = append(described, r.ID+" failed: "+err.Error())
		} else {
			described, docs = append(described, r.ID+describeLabels(d)), append(docs, d)
		}
		return nil
	})
	if err != nil {
		described = append(described, "unread: "+err.Error())
	}
	return described, docs
}

func describeLabels(d *doc.Document) string {
	if !d.Annotated {
		return " unlabelled"
	}
	var b bytes.Buffer
	text := func(i int) string { return d.Text[d.Mentions[i].Start:d.Mentions[i].End] }
	for i, m := range d.Mentions {
		fmt.Fprintf(&b, " [%s|%s]", text(i), m.Type)
	}
	for _, r := range d.Relations {
		fmt.Fprintf(&b, " %s(%s%s%s)", r.Type, text(r.From), map[bool]string{false: ">", true: "="}[r.Symmetric], text(r.To))
	}
	for _, label := range d.LeftOut {
		b.WriteString(" !" + label.Cause)
	}
	return b.String()
}

const (
	gout    = " [Gout|Disease] [lead salts|Chemical]"
	caused  = gout + " Causes(lead salts>Gout)"
	bioCXML = `<?xml version="1.0"?><!DOCTYPE collection SYSTEM "BioC.dtd"><collection><source/><key/>
<document><id>7</id><passage><infon key="type">title</infon><offset>0</offset><text>Gout in baker&apos;s</text>
<annotation id="1"><infon key="type">Disease</infon><location offset="0" length="4"/><text>Gout</text></annotation></passage>
<passage><infon key="type">abstract</infon><offset>%d</offset><text>α-Type lead salts.</text>
<annotation id="2"><infon key="type">Chemical</infon><location offset="%d" length="10"/><text>lead salts</text></annotation></passage>
<relation><infon key="type">Causes</infon><node refid="2" role="Arg1"/><node refid="1" role="Arg2"/></relation>
<relation><infon key="relation">CID</infon><infon key="Chemical">D1</infon></relation></document></collection>`
	bioCJSON = `{"id": 7, "infons": {}, "passages": [{"offset": 0, "infons": {"type": "title", "year": 2020, "x": null}, "text": "", "sentences": [
 {"offset": 0, "text": "Gout."}, {"offset": 6, "text": "From lead salts."}], "annotations": [
 {"id": "1", "infons": {"type": "Disease", "valid": true}, "text": "Gout", "locations": [{"offset": 0, "length": 4}]},
 {"id": "2", "infons": {"type": "Chemical"}, "text": "lead salts", "locations": [{"offset": 11, "length": 10}]},
 {"id": "3", "infons": {"type": "MeSH"}, "text": "Humans", "locations": []}]}]}`
	studioResult = `[{"id": "a", "type": "labels", "value": {"start": 0, "end": 4, "text": "Gout", "labels": ["Disease"]}},
 {"id": "b", "type": "labels", "value": {"start": 10, "end": 20, "text": "lead\\nsalts", "labels": ["Chemical"]}},
 {"id": "c", "type": "choices", "value": {"choices": ["yes"]}},
 {"type": "relation", "from_id": "a", "to_id": "b", "direction": "left", "labels": ["Causes"]}]`
)

var labelledCases = []struct{ name, content, want string }{
	{"pubtator.txt", "\n7|t|Gout\n7|a|From lead salts | tin.\n7\t0\t4\tGout\tDisease\tD1\n7\t10\t20\tlead salts\tChemical\n7\tCID\tD1\tD2\n8|t|None\n8|a|\n", "7" + gout + "; 8"},
	{"spaces.PubTator", "7|t|Gout\n7|a|From lead salts.\n7 0 4 Gout Disease D1\n7 10 20 lead salts Chemical D2", "7" + gout},
	{"padded.txt", "7|t|Gout  \n7|a|From lead salts.  \n7\t0\t4\tGout\tDisease  \n7\t10\t20\tlead salts\tChemical\n", "7" + gout},
	{"misfit.txt", "7|t|Gout in bakers\n7\t0\t4\tGout\tDisease\n7\t5\t8\ttin\tChemical\n", `7 [Gout|Disease] !a Chemical span is left out: it says "tin", but the text at 5-8 is "in "`},
	{"torn.txt", "7|t|Gout\n7\t0\t4\tGo\n8|t|Tin\n9\t0\t3\tTin\tChemical\n10|t|Lead\n",
		`7 failed: the line "7\t0\t4\tGo" is not an ID, a start, an end, a text and a type with tabs between them; ` +
			`8 failed: the line "9\t0\t3\tTin\tChemical" does not start with this document's ID, "8"; 10`},

	{"bio.tsv", "Gout\tB-Disease\nfrom\tO\n\nlead\tB-Chemical\nsalts\tI-Chemical\n", gout},
	{"io.txt", "Gout NN I-Disease\nlead NN I-Chemical\nsalts NNS I-Chemical\n. . O\n", gout},
	{"bioes.dev", "Gout S-Disease\nlead B-Chemical\nsalts E-Chemical\ntin U-Chemical\n", gout + " [tin|Chemical]"},
	{"bare.tsv", "word\tlabel\nGout\tDisease\nis\tO\nfrom\tO\nlead\tChemical\nsalts\tChemical\n", gout},
	{"untyped.conll", "tin B\nlead B\nsalts I\n", " [tin|Untyped] [lead salts|Untyped]"},
	{"marks.txt", "-DOCSTART- -X- O\n\nGout NN B-Disease\n\n-DOCSTART- -X- O\n\n# SYM B-Tag\n-LRB- ( I-Tag\n", " [Gout|Disease];  [# (|Tag]"},
	{"numbered.tsv", "# a comment\n1\tGout\tB-Disease\n2\t \tO\n3\tlead salts\tB-Chemical\n4\t.\tO\n5\t.\tO\n6\t.\tO\n7\t.\tO\n8\t.\tO\n", gout},
	{"short.conll", "-DOCSTART- O\nGout B-Disease\n. O\nfrom\n-DOCSTART- O\ntin B-X\n", " failed: line 4 has 1 column, and the first sentence has 2;  [tin|X]"},
	{"prose.txt", "Vitamin B\n\nWe gave vitamin B\nto all of group O\nand saw no change.\n", "not split"},

	{"dygie.json", `{"doc_key": "7", "sentences": [["Gout", "-LRB-"], ["lead", "salts"]], "ner": [[[0, 0, "Disease"]], [[2, 3, "Chemical", 0.9]]],` +
		` "relations": [[], [[2, 3, 0, 0, "Causes"], [0, 0, 2, 3, "COMPARE"]]]}` + "\n" + `{"doc_key": "8", "sentences": [["Tin"]]}` + "\n" +
		`{"doc_key": "9", "sentences": [["Tin"]], "ner": [[[0, 1, "X"]]]}`,
		"7" + caused + ` COMPARE(Gout=lead salts); 8 unlabelled; 9 failed: the entry [0 1] of "ner" is not a first and a last token among the document's 1`},

	{"bioc.xml", fmt.Sprintf(bioCXML, 16, 23), "7" + caused},
	{"bytes.xml", fmt.Sprintf(bioCXML, 16, 24), "7" + caused},
	{"far.xml", fmt.Sprintf(bioCXML, 9000, 9007), "7" + caused},
	{"escapes-counted.xml", fmt.Sprintf(bioCXML, 21, 23), "7" + caused},
	{"bioc.json", `{"source": "x", "documents": [` + bioCJSON + `]}`, "7" + gout},
	{"pubtator3.json", `{"PubTator3": [` + bioCJSON + `]}`, "7" + gout},

	{"doccano.jsonl", `{"id": 7, "title": "On gout", "text": "Gout from lead salts", "label": [[0, 4, "Disease"], [10, 20, "Chemical"]]}` + "\n" +
		`{"id": 8, "data": "😀 Gout is rare", "labels": [[3, 7, "Rare disease"]]}` + "\n" + `{"id": 9, "text": "Tin", "label": []}` + "\n" +
		`{"id": 10, "text": "Tin", "label": ["positive"]}` + "\n" + `{"id": 11, "text": "Tins", "label": [[0, 1, "X"]]}`,
		"7" + gout + "; 8 [Gout|Rare_disease]; 9; 10 unlabelled; 11 [T|X]"},
	{"pandas.jsonl", `{"text": "Gout from lead salts", "label": [["0", 4.0, "Disease"], [10, "20", "Chemical"]]}`, gout},
	{"relations.jsonl", `{"text": "Gout from lead salts", "entities": [{"id": 0, "start_offset": 0, "end_offset": 4, "label": "Disease"},` +
		`{"id": 1, "start_offset": 10, "end_offset": 20, "label": "Chemical"}], "relations": [{"from_id": 1, "to_id": 0, "type": "Causes"}]}`, caused},
	{"prodigy.jsonl", `{"text": "Gout from lead salts", "answer": "accept", "tokens": [{"text": "Gout", "start": 0, "end": 4}],` +
		` "spans": [{"start": 0, "end": 4, "label": "Disease"}, {"start": 10, "end": 20, "label": "Chemical"}],` +
		` "relations": [{"head": 2, "child": 0, "head_span": {"start": 10, "end": 20}, "child_span": {"start": 0, "end": 4}, "label": "Causes"}]}` + "\n" +
		`{"text": "Tin", "spans": [{"start": 0, "end": 3, "label": "X"}], "answer": "reject"}` + "\n" + `{"text": "Tin", "_input_hash": 1, "answer": "accept"}`,
		caused + ";  unlabelled; "},
	{"merged.jsonl", `{"text": "Tin ore", "spans": [{"start": 0, "end": 3, "label": "X", "answer": "accept"}, {"start": 4, "end": 7, "label": "X", "answer": "reject"}]}`, " [Tin|X]"},
	{"intents.jsonl", `{"text": "Tin", "label": {"cats": ["a"], "entities": [[0, 3, "X"]]}}`, " [Tin|X]"},
	{"fields.json", `[{"data": {"line": "Tin ore", "source": "A long title about Tin", "year": NaN}, "annotations": [{"result": [` +
		`{"type": "labels", "value": {"start": 0, "end": 3, "text": "Tin", "labels": ["X"]}}]}]}]`, " [Tin|X]"},
	{"binary.jsonl", `{"text": "Tin", "spans": [{"start": 0, "end": 3, "label": "X"}], "answer": "accept", "_view_id": "ner"}`, " unlabelled"},
	{"studio.json", `[{"id": 7, "annotations": [{"was_cancelled": true, "result": []}, {"result": ` + studioResult + `}], "data": {"body": "Gout from lead\nsalts", "by": "x"},` +
		` "predictions": [{"result": []}]}, {"id": 8, "data": {"text": "Tin"}, "annotations": []}]`, "7" + strings.ReplaceAll(caused, "lead salts", "lead\nsalts") + "; 8 unlabelled"},
	{"quoted.jsonl", `{"id": 7, "data": {"text": "Tin"}, "annotations": [{"result": "[{'type': 'labels'}]"}]}` + "\n" +
		`{"id": 8, "data": {"text": "Tin"}, "annotations": [{"result": ["{'type': 'labels'}"]}]}` + "\n" +
		`{"id": 9, "text": "Tin", "label": [[0, 3, "X"]], "relations": "[{'from_id': 0}]"}` + "\n" + `{"id": 10, "text": "Tin", "label": [[0, 3, "X"]], "relations": null}`,
		`7 failed: "result" is not a list of objects; 8 failed: "result" is not a list of objects; 9 failed: "relations" is not a list of objects; 10 [Tin|X]`},
	{"studio-min.json", `[{"id": 7, "text": "Gout from lead salts", "annotator": 1, "annotation_id": 3, "ner": [{"start": 0, "end": 4, "text": "Gout", "labels": ["Disease"]},` +
		`{"start": 10, "end": 20, "text": "lead salts", "labels": ["Chemical"]}]}, {"id": 8, "text": "Tin", "annotator": 1, "annotation_id": 4}]`, "7" + gout + "; 8"},
}

func TestLabelledFormats(t *testing.T) {
	for _, c := range labelledCases {
		for _, content := range []string{c.content, "\uFEFF" + strings.ReplaceAll(c.content, "\n", "\r\n")} {
			if got, _ := readLabelled(t, c.name, content); strings.Join(got, "; ") != c.want {
				t.Errorf("%s:\n got %s\nwant %s", c.name, strings.Join(got, "; "), c.want)
			}
		}
	}
}

func TestColumnsAreCutIntoDocuments(t *testing.T) {
	const mark = "-DOCSTART- O\n\n"
	sentences := func(n int) string { return strings.Repeat(strings.Repeat("tin B-X\n", 9)+". O\n\n", n) }
	for name, c := range map[string]struct {
		content string
		want    []int
	}{
		"no mark":             {sentences(70), []int{300, 300, 100}},
		"one mark at the top": {mark + sentences(70), []int{300, 300, 100}},
		"marks":               {mark + sentences(70) + mark + sentences(2) + mark + sentences(40), []int{700, 20, 400}},
		"no blank lines":      {strings.ReplaceAll(sentences(70), "\n\n", "\n"), []int{420, 280}},
	} {
		_, docs := readLabelled(t, "a.conll", c.content)
		var got []int
		for _, d := range docs {
			got = append(got, len(slices.Concat(d.Sentences...)))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: documents of %v tokens, want %v", name, got, c.want)
		}
	}
}

func TestABioCDumpHasTheSectionsOfAPaper(t *testing.T) {
	passage := func(section, typ, text, more string) string {
		return fmt.Sprintf(`{"offset": 0, "infons": {"section_type": %q, "type": %q%s}, "text": %q}`, section, typ, more, text)
	}
	_, docs := readLabelled(t, "a.json", `[{"documents": [{"id": "1", "passages": [`+strings.Join([]string{
		passage("TITLE", "front", "On gout", `, "year": "2021", "article-id_pmc": "12", "article-id_doi": "10.1/x"`),
		passage("ABSTRACT", "abstract", "It hurts.", ""), passage("ABSTRACT", "abstract", "A lot.", ""),
		passage("INTRO", "title_1", "Background", ""), passage("INTRO", "paragraph", "It is old.", ""),
		passage("REF", "ref", "An older paper", `, "year": "1900"`),
	}, ",")+`]}]}]`)
	if len(docs) != 1 {
		t.Fatalf("%d documents", len(docs))
	}
	d := docs[0]
	var kinds []doc.SectionKind
	for _, s := range d.Sections {
		kinds = append(kinds, s.Kind)
	}
	if d.Title != "On gout" || d.Year != 2021 || d.PMCID != "PMC12" || d.DOI != "10.1/x" || !slices.Equal(kinds, []doc.SectionKind{doc.Title, doc.Abstract, doc.Introduction, doc.References}) {
		t.Errorf("got %+v", d)
	}
}

// FuzzLabelled tries the detection, splitting and parsing of every labelled format.
func FuzzLabelled(f *testing.F) {
	for _, c := range labelledCases {
		f.Add(c.content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		described, docs := readLabelled(t, "a.txt", content)
		for _, line := range described {
			if strings.Contains(line, "the parser crashed: runtime") {
				t.Fatal(line)
			}
		}
		for _, d := range docs {
			for _, m := range d.Mentions {
				if strings.TrimSpace(d.Text[m.Start:m.End]) == "" || m.Type == "" || strings.ContainsAny(m.Type, " \t\n") {
					t.Fatalf("the mention %+v in %q", m, d.Text)
				}
			}
		}
	})
}
