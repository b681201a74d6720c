package source_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"keymill/internal/doc"
	"keymill/internal/source"
)

// Two papers, as each database would export them. The first is the same
// everywhere, but for its ID.
const (
	saltTitle    = "Salt intake in night workers"
	saltAbstract = "High salt intake raised Müller's blood pressure by 5% & more."
	salt         = saltTitle + "|" + saltAbstract + "||t(9;22)+Salt, dietary|10.1/a_b|2020|Gut"
	moths        = "Wing colour|Melanism speeds warming.||||0|"
)

var exports = []struct{ name, ids, content string }{
	{"pubmed.xml", "11 12", `<?xml version="1.0" ?>
<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD PubMedArticle" "https://example.org/pubmed.dtd">
<PubmedArticleSet><!-- <PubmedArticle> -->
<PubmedArticle><MedlineCitation><PMID Version="1">11</PMID><Article>
<Journal><JournalIssue><PubDate><MedlineDate>2020 Dec-2021 Jan</MedlineDate></PubDate></JournalIssue><Title>Gut</Title></Journal>
<ArticleTitle>Salt intake in <i>night</i> workers</ArticleTitle>
<Abstract><AbstractText Label="AIM">High salt intake raised M&#252;ller's blood pressure by 5% &amp; more.</AbstractText>
<CopyrightInformation>(c) Someone</CopyrightInformation></Abstract></Article>
<OtherAbstract Language="fre"><AbstractText>Le sel.</AbstractText></OtherAbstract>
<KeywordList Owner="NASA"><Keyword>Space</Keyword></KeywordList>
<KeywordList Owner="NOTNLM"><Keyword>t(9;22)</Keyword><Keyword>Salt, dietary</Keyword></KeywordList>
<CommentsCorrectionsList><CommentsCorrections><PMID>99</PMID></CommentsCorrections></CommentsCorrectionsList></MedlineCitation>
<PubmedData><ArticleIdList><ArticleId IdType="doi">10.1/a_b</ArticleId></ArticleIdList></PubmedData></PubmedArticle>
<PubmedBookArticle><BookDocument><PMID>12</PMID><Book><BookTitle>Moths</BookTitle></Book><ArticleTitle>Wing colour</ArticleTitle>
<Abstract><AbstractText><![CDATA[Melanism speeds warming.]]></AbstractText></Abstract></BookDocument>
<PubmedBookData><ReferenceList><Reference><ArticleIdList><ArticleId IdType="doi">10.1/cited</ArticleId></ArticleIdList></Reference></ReferenceList></PubmedBookData></PubmedBookArticle>
</PubmedArticleSet>
`},
	{"pubmed.nbib", "11 12", `
PMID- 11
OWN - NLM
DP  - 2020 Dec
TI  - Salt intake in night
      workers
LID - S01 [pii]
LID - 10.1/a_b [doi]
AB  - High salt intake raised Müller's blood 
      pressure by 5% & more.
JT  - Gut
OTO - PIP
OT  - *Population
OTO - NOTNLM
OT  - *t(9;22)
OT  - Salt, dietary

PMID- 12
OWN - NLM
BTI - Wing colour
OAB - Le mélanisme.
OABL- fre
OAB - Melanism speeds warming.
OABL- eng
`},
	{"export.ris", "10.1/a_b L12", `Provider: A Publisher
Content: text/plain; charset="UTF-8"

TY  - JOUR
T1  - Salt intake in night workers
N2  - High salt intake raised Müller's blood
pressure by 5% & more.
KW  - t(9;22)
Salt, dietary
Y1  - 2020/12/01/
JO  - Gut
DO  - https://doi.org/10.1/a_b
ER  -

2.
TY - BOOK
AN - L12
TI - Wing colour
AB - Melanism speeds warming.
ER - 
`},
	{"savedrecs.ciw", "WOS:1 WOS:2", `FN Clarivate Analytics Web of Science
VR 1.0
PT J
TI Salt intake in night
   workers
SO Gut
DE t(9;22); Salt,
   dietary
ID SODIUM
AB High salt intake raised Müller's blood pressure by 5% & more.
PY 2020
DI 10.1/a_b
UT WOS:1
ER

EF
FN Clarivate Analytics Web of Science
VR 1.0
PT J
TI Wing colour
AB Melanism speeds warming.
UT WOS:2
ER

EF
`},
	{"savedrecs.tsv", "WOS:1 WOS:2", "PT\tAU\tTI\tSO\tDE\tID\tAB\tPY\tDI\tUT\n" +
		"J\tA\t" + saltTitle + "\tGut\tt(9;22); Salt, dietary\tSODIUM\t" + saltAbstract + "\t2020\t10.1/a_b\tWOS:1\t\n" +
		"J\tB\tWing colour\t\t\t\tMelanism speeds warming.\t\t\tWOS:2\t\n"},
	{"library.enw", "10.1/a_b 12", `%0 Journal Article
%T Salt intake in night workers
%J Gut
%D 2020
%R 10.1/a_b
%K t(9;22)
Salt, dietary
%X High salt intake raised Müller's blood pressure by 5% & more.

%0 Book
%M 12
%T Wing colour
%X Melanism speeds warming.
`},
	{"ovid.ovd", "11 12", "<1>\nVN  - Ovid Technologies\nUI  - 11\nTI  - " + saltTitle + "\nJN  - Gut\nKW  - t(9;22)\nSalt, dietary\n" +
		"DO  - https://dx.doi.org/10.1/a_b\nYR  - 2020\nAB  - " + saltAbstract + "\n\n" +
		"<2. >\nVN  - Ovid Technologies\nAN  - 12\nTI  - Wing colour\nAB  - Melanism speeds warming.\n"},
	{"refworks.txt", "10.1/a_b 12", "RT Journal Article\nID 11\nT1 " + saltTitle + "\nJF Gut\nYR 2020\nK1 t(9;22)\nK1 Salt, dietary\n" +
		"DO doi:10.1/a_b\nAB " + saltAbstract + "\n\nRT Book, Whole\nID 12\nT1 Wing colour\nAB Melanism speeds warming.\n"},
	{"library.bib", "Salt:2020 moths", `% Encoding: UTF-8
@String{gut = "Gut"}
@Comment{jabref-meta: databaseType:bibtex;}

@ARTICLE{Salt:2020,
  Title = {{Salt} intake in
           night workers},
  abstract = "High salt intake raised M{\"u}ller's blood " # {pressure by 5\% \& more.},
  journal = gut, year = 2020,
% note = {left out},
  funding_text 1 = {A grant},
  keywords = {sodium}, author_keywords = {t(9;22); Salt, dietary},
  doi = {10.1/a\_b},
} @book(moths, title = {{Wing colour}}, abstract = {Melanism speeds warming.})
`},
	{"openalex.json", "W1 W2", `{"meta": {"count": 2}, "results": [
 {"id": "W1", "doi": "https://doi.org/10.1/a_b", "title": "Salt intake in night workers", "publication_year": 2020,
  "primary_location": {"source": {"display_name": "Gut"}}, "keywords": ["t(9;22)", "Salt, dietary"],
  "abstract_inverted_index": {"salt": [1], "High": [0], "intake raised M\u00fcller's blood pressure by 5% & more.": [2]}},
 {"id": "W2", "title": "Wing colour", "keywords": [{"display_name": "Biology", "score": 0.5}],
  "abstract_inverted_index": {"warming.": [10], "Melanism": [0], "speeds": [9]}}
], "group_by": []}`},
	{"crossref.json", "10.1/a_b 12", `{"status":"ok","message-type":"work-list","message":{"facets":{},"items":[` +
		`{"DOI":"10.1/a_b","title":["Salt intake in night workers"],"subtitle":[],"abstract":"` + saltAbstract + `","container-title":["Gut"],` +
		`"issued":{"date-parts":[[2020,12]]},"keywords":["t(9;22)","Salt, dietary"]}]}}` + "\n" +
		`{"status":"ok","message-type":"work","message":{"id":12,"title":["Wing colour"],"abstract":"Melanism speeds warming.","issued":{"date-parts":[[null]]}}}`},
	{"scopus.csv", "1 2", "ID,Title,Year,Source title,DOI,Abstract,Author Keywords,Index Keywords\n" +
		"1," + saltTitle + ",2020,Gut,10.1/a_b," + saltAbstract + ",\"t(9;22); Salt, dietary\",sodium\n2,Wing colour,,,,Melanism speeds warming.,,\n"},
	{"zotero.csv", "1 2", "ID,Publication Year,Title,Publication Title,DOI,Abstract Note,Manual Tags,Automatic Tags\n" +
		"1,2020," + saltTitle + ",Gut,10.1/a_b," + saltAbstract + ",,\"t(9;22); Salt, dietary\"\n2,,Wing colour,,,Melanism speeds warming.,,\n"},
}

// listRows describes each item in full.
func listRows(t *testing.T, o source.Options, inputs ...string) (got []string) {
	t.Helper()
	o.Keep = []string{"Journal"}
	for item, err := range source.List(t.Context(), inputs, o) {
		if err != nil {
			t.Fatal(err)
		} else if item.Row == nil {
			got = append(got, describe(item))
		} else {
			got = append(got, fmt.Sprintf("%s|%s|%d|%s", describe(item), item.Row.DOI, item.Year, item.Fields["Journal"]))
		}
	}
	return got
}

func TestEveryExportGivesTheSamePapersHoweverItComes(t *testing.T) {
	for _, e := range exports {
		ids := strings.Fields(e.ids)
		want := []string{ids[0] + "=" + salt, ids[1] + "=" + moths}
		saved := map[string]string{
			e.name: e.content, "export.txt": e.content, e.name + ".gz": gzipOf(e.content), "x.zip": zipOf("a/"+e.name, e.content),
			"x.tar": tarOf("export.txt", e.content), "crlf.txt": "\uFEFF" + strings.ReplaceAll(e.content, "\n", "\r\n"),
			"cr.txt": strings.ReplaceAll(e.content, "\n", "\r"), "utf16.txt": utf16Of(e.content), "trimmed.txt": strings.TrimSpace(e.content),
		}
		for _, name := range slices.Sorted(maps.Keys(saved)) {
			inFolder(t, "in/"+name, saved[name])
			if got := listRows(t, source.Options{}, "in"); !slices.Equal(got, want) {
				t.Errorf("%s as %s:\n got %q\nwant %q", e.name, name, got, want)
			}
		}
		inFolder(t, "export.dat", e.content)
		pipe := source.Options{Stdin: iotest.OneByteReader(strings.NewReader(e.content))}
		if piped, named := listRows(t, pipe, "-"), listRows(t, source.Options{}, "export.dat"); !slices.Equal(piped, want) || !slices.Equal(named, want) {
			t.Errorf("%s gives %q on a pipe, and %q with an unknown extension", e.name, piped, named)
		}
	}
}

func TestTextsThatOnlyMentionAFormatAreTexts(t *testing.T) {
	for _, text := range []string{
		"# Our tool\n\n@article{a,\n title={T}}\n", "We searched these fields:\nTitle, abstract, keywords\nand found little.",
		"PMID- 12 is the paper that we mean.", "PT J is a tag.\n", "RT PCR in moths\nWe used it.", "ID: 7\nTI: a note",
		"RT PCR assay\nWE USED it\nIN THE lab", `{"Quoted" title}`, "1. Aims\nSee PMID: 123.\n2. Methods", "RECORD 1 TITLE of the album",
		"Our tool\n\n@article{a,\n title={T}}\n\n" + strings.Repeat("It counts moths. ", 9),
		"{a, b} is a set.", "[1] A reference.", "<5% of moths are dark.",
	} {
		inFolder(t, "a.txt", text)
		expect(t, source.Options{}, "a.txt", "a="+text)
	}
}

func TestABrokenRecordFailsAlone(t *testing.T) {
	article := func(pmid, title string) string {
		return "<MedlineCitation><PMID>" + pmid + "</PMID><Article><ArticleTitle>" + title + "</ArticleTitle></Article></MedlineCitation>"
	}
	for name, content := range map[string]string{
		"tag.xml":     "<MedlineCitationSet>" + article("1", "A") + article("2", "<i>B") + article("3", "C") + "</MedlineCitationSet>",
		"open.xml":    "<MedlineCitationSet>" + article("1", "A") + "<MedlineCitation><PMID>2</PMID>" + article("3", "C") + "</MedlineCitationSet>",
		"open.bib":    "@a{1,title={A}}\n@a{2,title={B}\n@a{3,title={C}}",
		"close.bib":   "@a{1,title={A}}\n@a{2,title={B}},\nabstract={lost}}\n@a{3,title={C}}",
		"latin.ris":   "TY  - A\nID  - 1\nTI  - A\nER  -\nTY  - A\nTI  - \xe9\nER  -\nTY  - A\nID  - 3\nTI  - C\nER  -",
		"quote.csv":   "id,title\n1,A\n2,\"B\n3,C\n",
		"quoted.csv":  "id,title\n\"1\",\"A\"\n\"2\",\"B\n\"3\",\"C\"\n",
		"wide.csv":    "id,title\n1,A\n2" + strings.Repeat(",", 200_000) + "\n3,C\n",
		"quote.json":  "[\n {\"id\":1,\"title\":\"A\"},\n {\"id\":2,\"title\":\"B},\n {\"id\":3,\"title\":\"C\"}\n]",
		"nested.json": `[{"id":1,"title":"A"},{"title":` + strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000) + `},{"id":3,"title":"C"}]`,
	} {
		inFolder(t, name, content)
		var got []string
		for item := range source.List(t.Context(), []string{name}, source.Options{}) {
			if item.Problem != "" {
				got = append(got, fmt.Sprint("failed, unread: ", item.Unread))
			} else {
				got = append(got, describe(item))
			}
		}
		if want := []string{"1=A|||", "failed, unread: false", "3=C|||"}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAQuoteInTabbedTextIsText(t *testing.T) {
	inFolder(t, "r.tsv", "id\ttitle\n1\t\"A\n2\tB\n3\tOn \"C\"\n")
	expect(t, source.Options{}, "r.tsv", `1="A|||`, "2=B|||", `3=On "C"|||`)
}

func TestAFileThatBreaksOffIsMarkedUnread(t *testing.T) {
	files := map[string]string{
		"a.csv": "id,text\n1,A\n2,\"B", "b.csv": "id,text\n1,A\n2,\"B\nand", "c.jsonl": "{\"text\":\"A\"}\n{\"text\":\"B",
		"d.tar": tarOf("a.txt", "1", "b.txt", "2")[:1024], "e.txt.gz": gzipOf(exports[1].content)[:150],
	}
	for _, e := range exports {
		if slices.Contains([]string{"pubmed.xml", "export.ris", "savedrecs.ciw", "library.bib", "openalex.json", "crossref.json"}, e.name) {
			files[e.name] = e.content[:strings.Index(e.content, "Melanism")]
		}
	}
	for name, content := range files {
		inFolder(t, name, content)
		var last doc.Item
		for last = range source.List(t.Context(), []string{name}, source.Options{}) {
		}
		if !last.Unread || last.Problem == "" {
			t.Errorf("%s ends with %+v", name, last)
		}
	}
}

func TestFullTextsInJSON(t *testing.T) {
	const body = `[{"section":"Methods","text":"One."},{"section":"Methods","text":"Two."}]`
	for _, record := range []string{
		`{"paper_id":"p","metadata":{"title":"Té"},"abstract":[{"section":"Abstract","text":"A."}],"body_text":` + body + `}`,
		`{"paper_id":"p","title":"Té","abstract":"","pdf_parse":{"abstract":[{"text":"A."}],"body_text":` + body + `}}`,
		`{"corpusid":"p","content":{"text":"Té Ann A. Methods One. Fig Two.","annotations":{"title":"[{\"start\":0,\"end\":2}]",` +
			`"abstract":"[{\"start\":7,\"end\":9}]","sectionheader":"[{\"start\":10,\"end\":17}]",` +
			`"paragraph":"[{\"start\":18,\"end\":22},{\"start\":27,\"end\":99}]"}}}`,
		`{"corpusid":"p","title":"Té","abstract":"A.","body":{"text":"Methods\n\nOne.\n\nTwo.","annotations":{}}}`,
	} {
		inFolder(t, "in/paper.json", record, "in/package.json", `{"name":"x","description":"A tool"}`, "in/sizes.json", "[1, 2]")
		expect(t, source.Options{}, "in", "-in/package.json", "p=Té|A.|Methods\n\nOne.\n\nTwo.|", "-in/sizes.json")
	}
}

func TestRowsThatWereNamedByLineStillAre(t *testing.T) {
	inFolder(t, "a.csv", "Title,DOI,EID\nT,10.1/a,e\n", "b.jsonl", `{"DOI":"10.1/b","title":["T"]}`, "c.jsonl", `{"paper_id":"p","title":"T"}`,
		"d.jsonl", `{"id":"d","results":[{"text":"R"}],"title":"T"}`, "springer.csv", "Item Title,Publication Title,Item DOI\nT,J,10.1/s\n")
	expect(t, source.Options{}, "a.csv b.jsonl c.jsonl d.jsonl springer.csv", "a-2=T|||", "b-1=T|||", "c-1=T|||", "d=T|||", "10.1/s=T|||")
}

// notices lists the inputs, and returns what was said of them.
func notices(t *testing.T, o source.Options, input string) (got []string) {
	o.Notice = func(name string, err error) {
		got = append(got, fmt.Sprintf("%s: %v (%s)", name, err, doc.SettingOf(err)))
	}
	for range source.List(t.Context(), []string{input}, o) {
	}
	return got
}

func TestALongTextThatIsLeftUnreadIsNamed(t *testing.T) {
	short, long := strings.Repeat("moths are dark ", 5), strings.Repeat("moths are dark ", 50)
	for name, c := range map[string]struct{ content, field string }{
		"a.csv":   {"title,gist\nT," + short + "\nU," + short, "gist"},
		"b.jsonl": {`{"title":"T","abstract":"A","paper":{"sections":[{"words":"` + long + `"}]}}`, "paper"},
		"c.csv":   {"title,abstract,gist,References\nT,A," + short + "," + long, ""},
		"d.csv":   {"title,description\nT," + long, ""},
	} {
		inFolder(t, name, c.content)
		var want []string
		if c.field != "" {
			want = append(want, fmt.Sprintf("%s: the field %q holds a long text that was not read (fields)", name, c.field))
		}
		if got := notices(t, source.Options{}, name); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestListsWithNoTagsAreNotOnePaper(t *testing.T) {
	inFolder(t, "abstracts.txt", "1. Gut. 2020.\n\nSalt.\n\nIt is bad.\n\nPMID: 11 [Indexed]\n\n\n2. Gut. 2021.\n\nMoths.\n\nPMID: 12\n")
	expect(t, source.Options{}, "abstracts.txt", "abstracts!no line starts with a tag…")
	for _, list := range []string{
		"Scopus\nEXPORT DATE: 01 May 2024\n\nExample A.\nSalt\n", "RECORD 1\n\nTITLE\n  Salt\n\nRECORD 2\n",
		strings.Repeat("_", 60) + "\n\nSalt\n\nAbstract: It is bad.\n\nProQuest document ID: 11\n",
	} {
		inFolder(t, "list.txt", list)
		expect(t, source.Options{}, "list.txt", "list!no line starts with a tag…")
	}
}

func TestAFieldToKeepThatNoRecordHasIsNamed(t *testing.T) {
	inFolder(t, "a.csv", "title,Volume\nT,\nU,2\n")
	if got := notices(t, source.Options{Keep: []string{"volume", "volum"}}, "a.csv"); len(got) != 1 || !strings.Contains(got[0], `"volum"`) {
		t.Errorf("got %q", got)
	}
}

func TestAFileWithNoRecordsIsCounted(t *testing.T) {
	inFolder(t, "in/a.bib", "% nothing yet\n", "in/b.xml", "<pmc-articleset><error>Not found</error></pmc-articleset>")
	expect(t, source.Options{}, "in", "-in/b.xml", "-in/a.bib")
}

func TestATagSurvivesAWordProcessor(t *testing.T) {
	inFolder(t, "a.ris", "TY  - JOUR\nID  - 1\nTI  – A – B\nAB\u00a0\u00a0-\u00a0C\nER  -\n", "b.bib", "@a{2,\u00a0title\u00a0=\u00a0{D}}")
	expect(t, source.Options{}, "a.ris b.bib", "1=A – B|C||", "2=D|||")
}
