package source_test

import (
	"maps"
	"path"
	"slices"
	"testing"

	"keymill/internal/source"
)

// Each row is an ID, a title, an abstract, a text, keywords, a DOI, a year and a journal.
var variations = []struct {
	name, content string
	want          []string
}{
	{"cochrane.txt", "Record #1 of 2\nID: CN-01\nTI: T\nYR: 2020\nAB: A: b.\n\nRecord #2 of 2\nID: CD02\nTI: U\nDOI: 10.1/u\n",
		[]string{"CN-01=T|A: b.||||2020|", "CD02=U||||10.1/u|0|"}},
	{"scopus.bib", "Scopus\r\nEXPORT DATE: 01 May 2024\r\n\r\n@ARTICLE{a,\r\n\ttitle = {T}\r\n}", []string{"a=T|||||0|"}},
	{"scopus.ris", "Scopus\nEXPORT DATE: 01 May 2024\n\nTY  - JOUR\nID  - a\nTI  - T\nER  -", []string{"a=T|||||0|"}},
	{"dois.ris", "TY  - JOUR\nTI  - T\nDO  - 10.1/a [doi]\nER  -\nTY  - JOUR\nTI  - U\nDO  - doi:10.1/b\n10.1/c\nER  -\n",
		[]string{"10.1/a=T||||10.1/a|0|", "10.1/b=U||||10.1/b|0|"}},
	{"book.xml", `<PubmedBookArticle><BookDocument><PMID>1</PMID><ArticleIdList><ArticleId IdType="bookaccession">NBK1</ArticleId></ArticleIdList>
<ArticleTitle>T</ArticleTitle></BookDocument><PubmedBookData><ArticleIdList><ArticleId IdType="doi">10.1/a</ArticleId></ArticleIdList>
</PubmedBookData></PubmedBookArticle>`, []string{"1=T||||10.1/a|0|"}},
	{"other.xml", `<MedlineCitation><PMID>1</PMID><Article><ArticleTitle>T</ArticleTitle><Abstract><AbstractText/></Abstract></Article>
<OtherAbstract><AbstractText>A.</AbstractText></OtherAbstract></MedlineCitation>`, []string{"1=T|A.||||0|"}},
	{"typed.bib", "@a{1, title={T}, abstract={Tested\n@ home (twice).}, year={}}\n% @a{gone, title={X}}\nRead next: @a{2, title={U}}\n@comment{x}\n@a\n{3, title={V}}",
		[]string{"1=T|Tested @ home (twice).||||0|", "2=U|||||0|", "3=V|||||0|"}},
	{"selected.jsonl", `{"id":"https://openalex.org/W1","display_name":"T","abstract_inverted_index":{"A.":[0]}}` + "\n" + `{"id":2,"display_name":"Ann","text":"B."}`,
		[]string{"https://openalex.org/W1=T|A.||||0|", "2=||B.|||0|"}},
	{"not-a-reply.jsonl", `{"id":1,"documents":[{"url":"x"}],"abstract":"A."}` + "\n" + `{"id":2,"items":[],"abstract":"B."}`, []string{"1=|A.||||0|", "2=|B.||||0|"}},
	{"not-a-reply.json", `[{"articles":[],"id":1,"text":"A."}]`, []string{"1=||A.|||0|"}},
	{"no-items.jsonl", `{"id":1,"title":"T","items":[]}`, []string{"1=T|||||0|"}},
	{"languages.jsonl", `{"id":1,"title":["T","U"],"abstract":["A.","B."]}`, []string{"1=T\n\nU|A.\n\nB.||||0|"}},
	{"passages.jsonl", `{"id":1,"abstract":"A.","passages":[{"offset":0,"text":"x"}]}`, []string{"1=|A.||||0|"}},
	{"flattened.jsonl", `{"paper_id":"p","text":"B.","bib_entries":{}}`, []string{"p=||B.|||0|"}},
	{"titanium.csv", "id,Ti,UT,abstract\n1,0.5,noon,A.\n", []string{"1=|A.||||0|"}},
	{"batch.json", `[null, {"title":"T"}, null, {"title":"U"}]`, []string{"batch-2=T|||||0|", "batch-4=U|||||0|"}},
	{"pages.json", `[[{"id":1,"title":"T"}], [], [{"id":2,"title":"U"}]]`, []string{"1=T|||||0|", "2=U|||||0|"}},
	{"citations.json", `{"offset":0,"data":[{"citingPaper":{"paperId":"p","title":"T"}},{"citedPaper":{"paperId":"q","title":"U"}}]}`, []string{"p=T|||||0|", "q=U|||||0|"}},
	{"s2orc-2019.jsonl", `{"paper_id":"p","metadata":{"title":"T","abstract":"A."},"grobid_parse":null,"latex_parse":null}`, []string{"p=T|A.||||0|"}},
	{"quotes.tsv", "PT\tAU\tTI\tUT\nJ\tA\t\"T\tW1\nJ\tB\tU 5\"\tW2\nJ\tC\t\"V\nW\"\tW3\n", []string{`W1="T|||||0|`, `W2=U 5"|||||0|`, "W3=V\nW|||||0|"}},
	{"download.dat", gzipOf(`{"id":1,"title":"T"}`), []string{"1=T|||||0|"}},
}

func TestVariationsOfTheExports(t *testing.T) {
	for _, v := range variations {
		inFolder(t, v.name, v.content)
		if got := listRows(t, source.Options{}, v.name); !slices.Equal(got, v.want) {
			t.Errorf("%s:\n got %q\nwant %q", v.name, got, v.want)
		}
	}
}

func TestAnObjectOfColumnsIsNotOnePaper(t *testing.T) {
	for _, columns := range []string{`{"title":["T","U"],"abstract":["A.","B."]}`, `{"title":{"0":"T","1":"U"},"text":{"0":"A.","1":"B."}}`} {
		inFolder(t, "a.json", columns)
		expect(t, source.Options{}, "a.json", "a-1!the object holds columns…")
	}
}

func TestAPaperKeepsItsIDWhateverLiesBesideIt(t *testing.T) {
	files := []string{"a.bib", "@a{y, title={T}}", "w.html", "w", "x.docx", "d", "x.html", "h", "x.pdf", "p", "y.tex", "l", "y.txt", "t"}
	want := map[string]string{"w.html": "w", "x.docx": "x.docx", "x.html": "x.html", "x.pdf": "x", "y.tex": "y.tex", "y.txt": "y", "a.bib:1": "a.bib/y"}
	inside := slices.Clone(files)
	for i := 0; i < len(inside); i += 2 {
		inside[i] = "in/" + inside[i]
	}
	inFolder(t, append(inside, "in.zip", zipOf(files...), "in.tar", tarOf(files...))...)
	for _, input := range []string{"in", "in.zip", "in.tar"} {
		for _, sidecars := range []bool{false, true} {
			got := map[string]string{}
			for item, err := range source.List(t.Context(), []string{input}, source.Options{Sidecars: sidecars}) {
				must(0, err)
				got[path.Base(item.Source)] = item.ID
			}
			if !maps.Equal(got, want) {
				t.Errorf("%s: got %v", input, got)
			}
		}
	}
}
