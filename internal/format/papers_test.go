package format

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"keymill/internal/doc"
	"keymill/internal/format/latex"
)

const sentence = "We found that darker wings warm faster in the sun than the pale wings of moths from the valley."

// samePaper is what the paper below gives in every format.
var samePaper = []string{
	"title: Wing colour in Schrödinger’s moths",
	"abstract: Melanism speeds warming.",
	"introduction: 1 Introduction ¶ " + sentence + " ¶ Scope ¶ We use k-means.",
	"conclusion: Conclusions ¶ It holds.",
	"references: Thermal melanism in insects of the Alps",
	"keywords: wing melanism; thermoregulation",
}

func describePaper(d *doc.Document) []string {
	names := map[doc.SectionKind]string{
		doc.Title: "title", doc.Abstract: "abstract", doc.Introduction: "introduction", doc.Conclusion: "conclusion",
		doc.References: "references", doc.Body: "body", doc.Back: "back", doc.KeywordBlock: "keyword block",
	}
	var lines []string
	for _, s := range d.Sections {
		if text := strings.ReplaceAll(d.Text[s.Start:s.End], "\n\n", " ¶ "); s.Kind != doc.Front {
			lines = append(lines, names[s.Kind]+": "+strings.TrimPrefix(text, "Abstract ¶ "))
		}
	}
	return append(lines, "keywords: "+strings.Join(d.Keywords, "; "))
}

func checkPaper(t *testing.T, name string, data []byte, want []string) *doc.Document {
	t.Helper()
	d, err := parse(t, doc.Item{Name: name, Data: data}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := describePaper(d); !slices.Equal(got, want) {
		t.Errorf("%s:\n got %s\nwant %s", name, strings.Join(got, "\n     "), strings.Join(want, "\n     "))
	}
	return d
}

var latexSources = map[string]string{
	"p/main.tex": `% caf` + "\xe9" + ` \section{Not this}
\documentclass[a4paper]{article}
\usepackage{mine}
\def\be{\begin{equation}} \def\ee{\end{equation}}
\renewcommand{\section}[1]{\textbf{#1}}
\title[Short]{Wing colour in\\ Schr\"odinger’s \animal{}s\thanks{Funded.}}
\author{Ada Lee \and Bo Ek}
\begin{document}\maketitle
\begin{abstract}Mela%
  nism \speeds{warming}.\end{abstract}
\keywords{wing melanism \and thermoregulation}
\input{parts/intro}
\iffalse \section{Old} \ifx a\else b\fi \fi
\section*{Conclusions}\label {sec:end}
It holds~\citep[p.~3]{lee}\footnote{Mostly.

Really.}.
\be x = y \ee
\bibliography{refs}
\end{document}
Notes to self.`,
	"p/mine.sty": `\newcommand\animal{moth} \newcommand{\speeds}[2][speeds]{#1 \emph{#2}} \newacronym{km}{$k$-means}{k means clustering}`,
	"p/parts/intro.tex": `\section{1 Introduction}` + "\r\n" + sentence + `
\begin{figure*}[t]\includegraphics{figs/wing}\caption{A wing.}\end{figure*}
\subsection{Scope}\vskip 3pt We use \gls{km}.\input parts/intro`,
	"p/main.bbl": `\begin{thebibliography}{9}\expandafter\ifx\csname url\endcsname\relax\fi
\bibitem[{Lee(2020)}]{lee} Ada Lee. 2020. \newblock \href
 {https://example.org/a%20b} {Thermal melanism in insects of the {A}lps}. \newblock \emph{Moths}, 1.\end{thebibliography}`,
	"p/figs/wing.pdf":   "%PDF",
	"p/figs/plot.tex":   `\documentclass{standalone}\begin{document}A plot\end{document}`,
	"p/sample-conf.tex": `\documentclass{article}\begin{document}A template\end{document}`,
}

func bundle(files map[string]string) ([]byte, bool) {
	return latex.Bundle(slices.Sorted(maps.Keys(files)), func(name string) ([]byte, error) {
		if content, found := files[name]; found {
			return []byte(content), nil
		}
		return nil, fs.ErrNotExist
	})
}

func TestLaTeXSources(t *testing.T) {
	data, ok := bundle(latexSources)
	if !ok {
		t.Fatal("the sources were not taken for one paper")
	}
	want := slices.Clone(samePaper)
	want[2] = strings.Replace(want[2], "valley.", "valley. …", 1) // where the figure was
	want[3] += " …"
	checkPaper(t, "a.tex", data, want)
}

func TestOnlyOnePapersSourcesAreOneDocument(t *testing.T) {
	paper := func(text string) string { return `\documentclass{article}\begin{document}` + text + `\end{document}` }
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"two papers":         {map[string]string{"a.tex": paper("A"), "b.tex": paper("B")}, ""},
		"one among others":   {map[string]string{"a.tex": paper("A"), "b.pdf": "", "c.txt": ""}, ""},
		"one among archives": {map[string]string{"a.tex": paper("A"), "b.gz": ""}, ""},
		"a fragment":         {map[string]string{"a.tex": "A", "b.pdf": ""}, ""},
		"a supplement":       {map[string]string{"a_supp.tex": paper("B"), "ms.tex": paper("A")}, "A\n\nB"},
		"its own PDF":        {map[string]string{"a.tex": paper("A"), "a.pdf": "", "README.txt": ""}, "A"},
		"a chapter":          {map[string]string{"a.tex": paper(`\subfile{b}`), "b.tex": `\documentclass[a]{subfiles}\begin{document}B\end{document}`}, "B"},
	} {
		got := ""
		if data, ok := bundle(c.files); ok {
			d, _, err := latex.Parse(data, "")
			if err != nil {
				t.Fatal(err)
			}
			got = strings.TrimSpace(d.Text)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestALoneLaTeXFile(t *testing.T) {
	source := "\\documentclass{article}\\usepackage[latin1]{inputenc}\\begin{document}Caf\xe9 \\input{body}\\end{document}"
	d, err := parse(t, doc.Item{Source: "2101.00001", Name: "2101.00001", Data: []byte(source)}, Options{})
	if err != nil || d.Text != "Café" || len(d.Warnings) != 1 || !strings.Contains(d.Warnings[0], "(body)") {
		t.Errorf("got %+v, %v", d, err)
	}
}

func TestLaTeXThatNeverEndsIsRefusedOrCutOff(t *testing.T) {
	var doubling strings.Builder
	for c := 'a'; c < 'z'; c++ {
		fmt.Fprintf(&doubling, `\def\%c{\%c\%[2]c %s}`, c, c+1, strings.Repeat("x ", 500))
	}
	if _, _, err := latex.Parse([]byte(doubling.String()+`\a`), ""); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("macros that double gave %v", err)
	}
	// A search from each of these to the end of the file would take minutes.
	for _, unit := range []string{`\def\a{\a}\a`, `\section{`, `\begin{figure}`, `\iffalse`, `\item[`, `\[`, `\verb|`} {
		if _, _, err := latex.Parse([]byte(strings.Repeat(unit, 20_000)), ""); err != nil {
			t.Errorf("%s: %v", unit, err)
		}
	}
}

const page = `<!DOCTYPE html><html><head><meta charset="iso-8859-1"><title>Moths Journal | Wing colour in Schrödinger’s moths</title>
<meta name="citation_doi" content="doi:10.1234/ab.1"><meta name="citation_date" content="2020/03/01"><script>var a = "<p>no";</script>
<body><header><h1>Moths Journal</h1><nav><a href="/">Home</a></nav></header><div class="view-abstract"></div>
<article><h1>Wing colour in Schr&ouml;dinger’s <i>moths</i></h1><p class="authors">Ada Lee<sup>1</sup></p><p><a href="a.pdf">Download PDF</a>
<div class="ltx_abstract"><h6>Abstract</h6><p>Melanism speeds
 warming.</div><p><b>Keywords:</b> wing melanism, thermoregulation
<section id="related-work"><h2>1 Introduction</h2><p>` + sentence + `<figure><figcaption>A wing.</figcaption></figure>
<table><tr><td>12<td>mm</table><h3>Scope</h3>We use <math><semantics><mi>k</mi><annotation>\kappa</annotation></semantics></math>-means.</section>
<h2>Conclusions</h2><p>It holds.<h2>References</h2>
<ol class="references"><li><p>Lee A, Ek B (2020).</p><p>Thermal melanism in insects of the Alps. <i>Moths</i> 1:1-9.</ol><p>Sign up for alerts</article>
<div><p>We use cookies.</div>`

func TestHTML(t *testing.T) {
	for _, name := range []string{"a.html", "download"} {
		if d := checkPaper(t, name, []byte(page), samePaper); d.DOI != "10.1234/ab.1" || d.Year != 2020 {
			t.Errorf("DOI %q, year %d", d.DOI, d.Year)
		}
	}
	checkPaper(t, "landing.htm", []byte("<meta charset=windows-1252><meta name=citation_title content='Caf\xe9'>"+
		`<meta name=citation_abstract content="It is hot."><meta name=citation_keywords content="tea; milk">`),
		[]string{"title: Café", "abstract: It is hot.", "keywords: tea; milk"})
	checkPaper(t, "misnamed.html", []byte(`<aside><h1>Moths</h1><h2>Methods</h2><p>`+sentence+`<p>As shown<sup>1,2</sup> per m<sup>2</sup>.`),
		[]string{"title: Moths", "body: Methods ¶ " + sentence + " ¶ As shown [1,2] per m2.", "keywords: "})
	if _, err := parse(t, doc.Item{Name: "deep.html", Data: []byte(strings.Repeat("<div>", 1000))}, Options{}); err == nil {
		t.Error("a page that nests 1,000 deep was read")
	}
}

func TestPublishersPagesAndArXivsMathML(t *testing.T) {
	const page = `<html><meta name="dc.identifier" content="a1"><meta name="dc.identifier" content="10.5555/a"><meta name="dc.description" content="It is...">
<h1>On <math><semantics><mi>k</mi><annotation-xml encoding="MathML-Content"><ci>k</ci></annotation-xml></semantics></math>-means</h1>
<div class="abstractSection"><p>It is fast.</p></div>`
	d, err := parse(t, doc.Item{Name: "a.html", Data: []byte(page)}, Options{})
	if err != nil || d.Text != "On k-means\n\nIt is fast.\n" || d.DOI != "10.5555/a" {
		t.Errorf("got %+v, %v", d, err)
	}
}

func wordFile(t testing.TB, body string) []byte {
	t.Helper()
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for name, content := range map[string]string{
		"_rels/.rels":        `<Relationships><Relationship Type="http://example.org/officeDocument" Target="/word/document2.xml"/></Relationships>`,
		"word/document2.xml": `<w:document><w:body>` + body + `</w:body></w:document>`,
		"word/styles.xml": `<w:styles><w:style w:styleId="Titel"><w:name w:val="Title"/></w:style>
<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style><w:style w:styleId="Mine"><w:name w:val="Mine"/><w:basedOn w:val="berschrift1"/></w:style>
<w:style w:styleId="Sub"><w:name w:val="Sub"/><w:pPr><w:outlineLvl w:val="1"/></w:pPr></w:style><w:style w:styleId="Cap"><w:name w:val="caption"/></w:style></w:styles>`,
	} {
		part, err := w.Create(name)
		if err == nil {
			_, err = part.Write([]byte(content))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func wordParagraph(style, text string) string {
	return `<w:p><w:pPr><w:pStyle w:val="` + style + `"/></w:pPr><w:r><w:t>` + text + `</w:t></w:r></w:p>`
}

var wordBody = wordParagraph("Titel", "Wing colour in Schrödinger’s moths") + wordParagraph("", "Ada Lee, Bo Ek") +
	wordParagraph("", "Abstract") + wordParagraph("", "Melanism speeds warming.") + wordParagraph("", "Keywords: wing melanism; thermoregulation") +
	wordParagraph("berschrift1", "1 Introduction") + `<w:sdt><w:sdtContent>` + wordParagraph("", sentence) + `</w:sdtContent></w:sdt>` +
	`<w:tbl><w:tr><w:tc>` + wordParagraph("", "12 mm") + `</w:tc></w:tr></w:tbl>` + wordParagraph("Cap", "A wing.") + wordParagraph("Sub", "Scope") +
	`<w:p><w:r><w:t xml:space="preserve">We </w:t><w:instrText>ADDIN</w:instrText></w:r><w:del><w:r><w:delText>used</w:delText></w:r></w:del>` +
	`<w:ins><w:r><w:t>u</w:t></w:r><w:r><w:t>se</w:t><w:tab/></w:r></w:ins><w:r><w:rPr><w:vanish/></w:rPr><w:t>secret</w:t></w:r>` +
	`<m:oMath><m:r><m:t>k</m:t></m:r></m:oMath><w:r><w:noBreakHyphen/><w:t>means.</w:t></w:r></w:p>` +
	wordParagraph("Mine", "Conclusions") + wordParagraph("", "It holds.") + wordParagraph("", "References") +
	wordParagraph("", "Lee A, Ek B (2020). Thermal melanism in insects of the Alps. Moths 1:1-9.")

func TestDOCX(t *testing.T) {
	file := wordFile(t, wordBody)
	checkPaper(t, "a.docx", file, samePaper)
	plain := wordParagraph("", "Wing colour in moths") + wordParagraph("", "Abstract") + wordParagraph("", sentence)
	checkPaper(t, "plain.DOCX", wordFile(t, plain), []string{"title: Wing colour in moths", "abstract: " + sentence, "keywords: "})
	for data, want := range map[string]string{string(file[:len(file)/2]): "cut short", "\xd0\xcf\x11\xe0": "password"} {
		if _, err := parse(t, doc.Item{Name: "a.docx", Data: []byte(data)}, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func fuzzPaper(t *testing.T, name string, data []byte) {
	t.Helper()
	d, err := parse(t, doc.Item{Name: name, Data: data}, Options{})
	if err != nil {
		if strings.Contains(err.Error(), "the parser crashed") {
			t.Fatal(err)
		}
		return
	}
	end := 0
	for _, s := range d.Sections {
		if s.Start < end || s.End > len(d.Text) {
			t.Fatalf("the section %+v in %q", s, d.Text)
		}
		end = s.End
	}
	if strings.ToValidUTF8(d.Text, "") != d.Text {
		t.Fatalf("the text %q is not UTF-8", d.Text)
	}
}

func FuzzLaTeX(f *testing.F) {
	f.Add(latexSources["p/main.tex"], latexSources["p/parts/intro.tex"]+latexSources["p/mine.sty"]+latexSources["p/main.bbl"])
	f.Fuzz(func(t *testing.T, main, part string) {
		fuzzPaper(t, "a.tex", []byte(part))
		if data, ok := bundle(map[string]string{"main.tex": main, "parts/intro.tex": part}); ok {
			fuzzPaper(t, "a.tex", data)
		}
	})
}

func FuzzHTML(f *testing.F) {
	f.Add(page)
	f.Fuzz(func(t *testing.T, page string) { fuzzPaper(t, "a.html", []byte(page)) })
}

func FuzzDOCX(f *testing.F) {
	f.Add(wordBody)
	f.Fuzz(func(t *testing.T, body string) { fuzzPaper(t, "a.docx", wordFile(t, body)) })
}
