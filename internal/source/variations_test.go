package source_test

import (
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
	{"dois.ris", "TY  - JOUR\nTI  - T\nDO  - 10.1/a [doi]\nER  -\nTY  - JOUR\nTI  - U\nDO  - doi:10.1/b\n10.1/c\nER  -\n",
		[]string{"10.1/a=T||||10.1/a|0|", "10.1/b=U||||10.1/b|0|"}},
	{"book.xml", `<PubmedBookArticle><BookDocument><PMID>1</PMID><ArticleIdList><ArticleId IdType="bookaccession">NBK1</ArticleId></ArticleIdList>
<ArticleTitle>T</ArticleTitle></BookDocument><PubmedBookData><ArticleIdList><ArticleId IdType="doi">10.1/a</ArticleId></ArticleIdList>
</PubmedBookData></PubmedBookArticle>`, []string{"1=T||||10.1/a|0|"}},
	{"other.xml", `<MedlineCitation><PMID>1</PMID><Article><ArticleTitle>T</ArticleTitle><Abstract><AbstractText/></Abstract></Article>
<OtherAbstract><AbstractText>A.</AbstractText></OtherAbstract></MedlineCitation>`, []string{"1=T|A.||||0|"}},
	{"typed.bib", "@a{1, title={T}, abstract={Tested\n@ home (twice).}}\n% @a{gone, title={X}}\nRead next: @a{2, title={U}}\n@comment{x}\n@a\n{3, title={V}}",
		[]string{"1=T|Tested @ home (twice).||||0|", "2=U|||||0|", "3=V|||||0|"}},
	{"selected.jsonl", `{"id":"https://openalex.org/W1","display_name":"T","abstract_inverted_index":{"A.":[0]}}` + "\n" + `{"id":2,"display_name":"Ann","text":"B."}`,
		[]string{"https://openalex.org/W1=T|A.||||0|", "2=||B.|||0|"}},
}

func TestVariationsOfTheExports(t *testing.T) {
	for _, v := range variations {
		inFolder(t, v.name, v.content)
		if got := listRows(t, source.Options{}, v.name); !slices.Equal(got, v.want) {
			t.Errorf("%s:\n got %q\nwant %q", v.name, got, v.want)
		}
	}
}
