package source_test

import (
	"testing"

	"golang.org/x/text/encoding/unicode"

	"keymill/internal/format/split"
	"keymill/internal/source"
)

func TestRowsAsPeopleSaveThem(t *testing.T) {
	const a, b = `{"id":7,"title":"Té","abstract":"A","text":"X","keywords":["k 1","k2"]}`, `{"id":"b","title":null,"text":"Y"}`
	for name, content := range map[string]string{
		"clean.jsonl":  a + "\n" + b + "\n",
		"crlf.ndjson":  "\uFEFF" + a + "\r\n\r\n  \r\n\uFEFF" + b,
		"cr.jsonl":     a + "\r" + b + "\r",
		"nan.jsonl":    a + "\n" + `{"id":"b","title":NaN,"text":"Y"}`,
		"dump.json":    a + "\n" + b,
		"array.json":   "[\n" + a + ",\n" + b + "\n]\n",
		"jq.json":      "{\r\n  " + a[1:] + "\r\n{\r\n  " + b[1:] + "\r\n",
		"z.jsonl.gz":   gzipOf(a + "\n" + b),
		"names.jsonl":  `{"ID":"7","Title":"Té","ABSTRACT":"A","full_text":["X"],"Keywords":"k 1, k2"}` + "\n" + b,
		"clean.csv":    "id,title,abstract,text,keywords\n7,Té,A,X,k 1; k2\nb,,,Y,\n",
		"excel.csv":    "\uFEFFMy papers;;;;\r\n;;;;\r\nID;Title;Abstract;Text;Author Keywords\r\n7;Té;A;X;k 1, k2\r\nb;;;Y\r\n;;;;\r\n",
		"pandas.tsv":   "\tid\ttitle\tabstract\ttext\tkeywords\n0\t7\tTé\tA\tX\t['k 1', \"k2\"]\n1\tb\t\t\tY\t[]\n",
		"zotero.csv":   "id,Title,Abstract Note,text,keywords\n7,Té,A,X,k 1; k2\nb,,,Y,\n",
		"arxiv.csv":    "id,title,summary,body_text,keywords\n7,Té,A,X,k 1; k2\nb,,,Y,\n",
		"both.csv":     "id,title,summary,abstract,text,keywords\n7,Té,S,A,X,k 1; k2\nb,,,,Y,\n",
		"excel.txt":    utf16Of("id\ttitle\tabstract\ttext\tkeywords\r\n7\tTé\tA\tX\tk 1; k2\r\nb\t\t\tY\t\r\n"),
		"powershell":   utf16Of(a + "\r\n" + b),
		"appended.csv": "id,title,abstract,text,keywords\n7,Té,A,X,k 1|k2\nid,title,abstract,text,keywords\nb,,,Y,,,\n",
	} {
		inFolder(t, name, content)
		expect(t, source.Options{}, name, "7=Té|A|X|k 1+k2", "b=||Y|")
	}
}

func TestABadRowFailsAlone(t *testing.T) {
	inFolder(t,
		"r.jsonl", "{\"id\":\"a\"}\n{\"text\":\"1\"}\n{\"text\":\n[1]\n{\"text\":\"\xe9\"}\n{\"id\":\"f\",\"text\":{}}\n{\"text\":\"2\"}",
		"r.csv", "id,text\na,1\nb,x,y\nc,\xe9\nd,2\n")
	expect(t, source.Options{}, "r.jsonl", "a!the row has no title…", "r-2=||1|", "r-3!the record is not valid JSON…",
		"r-4!the record is not a JSON object", "r-5!not valid UTF-8…", "f!the field text is neither…", "r-7=||2|")
	expect(t, source.Options{}, "r.csv", "a=||1|", "b!the row has 3 cells…", "c!not valid UTF-8…", "d=||2|")
	expect(t, source.Options{Encoding: "latin1"}, "r.csv", "a=||1|", "b!…", "c=||é|", "d=||2|")
}

func TestRowsThatAreCutShort(t *testing.T) {
	inFolder(t, "a.json", `[{"text":"1"}`, "b.json", `[{"text":"1"}, {"text":}]`, "c.csv", "id,text\nx,1\nExported on Monday")
	expect(t, source.Options{}, "a.json b.json c.csv", "a-1=||1|", "a!the file is cut short…",
		"b-1=||1|", "b-2!the record is not valid JSON…", "x=||1|", "Exported on Monday!the row has no text…")
}

func TestRowsWithOneID(t *testing.T) {
	inFolder(t, "r.csv", "id,text\na,1\na,1\na,2\nb,1\n")
	expect(t, source.Options{}, "r.csv", "a=||1|", "-r.csv:3", "r.csv/a=||2|", "b=||1|")
}

func TestNamedFields(t *testing.T) {
	inFolder(t, "r.jsonl", `{"meta":{"pmid":1},"summary":"S"}`, "r.csv", "PMID,Summary\n1,S\n", "odd.jsonl", `{"gist":"S"}`, "odd.csv", "PMID,Gist\n1,S\n", "python.json", "{'text': 1}")
	expect(t, source.Options{Fields: split.Fields{ID: "meta.pmid", Text: "summary"}}, "r.jsonl", "1=||S|")
	expect(t, source.Options{Fields: split.Fields{ID: "pmid", Text: "summary"}}, "r.csv", "1=||S|")
	for _, name := range []string{"odd.jsonl", "odd.csv"} {
		expect(t, source.Options{}, name, "odd!no field is named title, abstract or text…")
		expect(t, source.Options{Fields: split.Fields{ID: "typo", Text: "gist"}}, name, `odd!no field is named "typo"`)
	}
	expect(t, source.Options{}, "python.json", "python!not JSON Lines…")
	inFolder(t, "remark.json", "// exported\n[\n {\n  \"title\": \"Ions\"\n }\n]\n")
	expect(t, source.Options{}, "remark.json", "remark!not JSON Lines, which has one object on each line: line 1…")
}

func utf16Of(s string) string {
	return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s))
}

func TestARowKeepsItsIdentifiers(t *testing.T) {
	inFolder(t, "r.csv", "Title,DOI,PMCID\nT,10.1/x,PMC1\n", "r.jsonl", `{"title":"T","DOI":"10.1/x","pmcid":"PMC1"}`)
	for item, err := range source.List(t.Context(), []string{"r.csv", "r.jsonl"}, source.Options{}) {
		if err != nil || item.Row.DOI != "10.1/x" || item.Row.PMCID != "PMC1" {
			t.Errorf("got %+v, %v", item.Row, err)
		}
	}
}

func TestEarlierResultsAreNoDocuments(t *testing.T) {
	inFolder(t, "in/a.csv", "\uFEFFid,keywords,scores,title,source,doi,pmcid\r\nx,ice,0.500,T,x.txt,,\r\n",
		"in/b.jsonl", `{"id":"x","source":"x.txt","title":"T","keyphrases":[{"text":"ice","score":0.5,"spans":[]}]}`,
		"in/c.jsonl", `{"id":"y","source":"web","title":"T","keyphrases":["ice"]}`, "in/x.txt", "X",
		"in/d.jsonl", `{"id":"x","source":"x","year":2020,"fields":{"a":"}"},"keyphrases":[{"text":"ice","term":"ice","score":0.5}]}`,
		"in/e.jsonl", `{"id":"z","source":"web","abstract":"A","keyphrases":[]}`)
	expect(t, source.Options{}, "in", "-in/a.csv", "-in/b.jsonl", "y=T|||ice", "-in/d.jsonl", "z=|A||", "x=X")
	expect(t, source.Options{}, "in/a.csv", "x=T|||ice")
}

func TestARowsKeywordsAreSplitAsInAKeyFile(t *testing.T) {
	inFolder(t, "r.csv", "id,title,keywords\na,T,\"1,3-butadiene, R&amp;D.\"\nb,T,NA\n",
		"r.jsonl", `{"id":"c","title":"T","keywords":["Carcinoma, <i>renal</i>"]}`)
	expect(t, source.Options{}, "r.csv r.jsonl", "a=T|||1,3-butadiene+R&D", "b=T|||", "c=T|||Carcinoma, renal")
}
