package markup

import (
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"keymill/internal/doc"
	"keymill/internal/format/xmltree"
)

// One paper, in each vocabulary.
const (
	jats = `<pmc-articleset><article><front><article-meta>
<article-id pub-id-type="doi">10.1000/wear</article-id><article-id pub-id-type="pmc">42</article-id>
<title-group><article-title>Wear of TiO
  <sub>2</sub>
  blades<xref ref-type="fn">*</xref></article-title></title-group><contrib-group><name>Reed</name></contrib-group>
<abstract abstract-type="teaser"><p>Read on!</p></abstract><abstract><p>The &alpha; phase wears.</p></abstract>
<kwd-group><kwd>rotor erosion</kwd><kwd>sea ice</kwd></kwd-group><kwd-group kwd-group-type="abbreviations"><kwd>TWM</kwd></kwd-group>
<kwd-group xml:lang="fr"><kwd>usure</kwd></kwd-group></article-meta></front>
<body><sec><label>1</label><title>Introduction</title><p>Sand wears it<sup><xref ref-type="bibr">1</xref></sup> when
<inline-formula><tex-math>\frac12</tex-math><mml:math><mml:mi>v</mml:mi><mml:mo>=</mml:mo></mml:math></inline-formula> holds.<table-wrap><td>9</td></table-wrap></p></sec>
<sec><title>Conclusions</title><p>Use <inline-formula><mml:math><mml:mi>k</mml:mi></mml:math></inline-formula>-means.</p></sec></body>
<back><ref-list><ref><element-citation><name>Stone</name><article-title>Cold tides</article-title></element-citation></ref>
<ref><mixed-citation>Vale C (1999) Warm tides rising. Seas 1:2</mixed-citation></ref></ref-list></back></article></pmc-articleset>`

	elsevier = `<xocs:doc><xocs:meta>noise</xocs:meta><xocs:serial-item><article><item-info><ce:doi>10.1000/wear</ce:doi></item-info>
<ce:floats><ce:table>9</ce:table></ce:floats><head><ce:title>Wear of TiO<ce:inf>2</ce:inf> blades</ce:title>
<ce:abstract class="graphical"><ce:simple-para>Look!</ce:simple-para></ce:abstract>
<ce:abstract class="author"><ce:simple-para>The &#945; phase wears.</ce:simple-para></ce:abstract>
<ce:keywords class="pacs"><ce:keyword><ce:text>Friction</ce:text></ce:keyword></ce:keywords>
<ce:keywords class="abr"><ce:keyword><ce:text>TWM</ce:text></ce:keyword></ce:keywords>
<ce:keywords class="keyword"><ce:keyword><ce:text>rotor erosion; sea ice</ce:text></ce:keyword></ce:keywords></head>
<body><ce:sections><ce:section><ce:label>1</ce:label><ce:section-title>Introduction</ce:section-title>
<ce:para>Sand wears it <ce:cross-ref refid="r1">[1]</ce:cross-ref> when<ce:display><ce:formula>v=</ce:formula></ce:display>holds.<ce:footnote>So.</ce:footnote></ce:para></ce:section>
<ce:section><ce:section-title>Conclusions</ce:section-title><ce:para>Use<ce:hsp/><math>k</math>-means.</ce:para></ce:section></ce:sections></body>
<tail><ce:bib-reference id="r1"><sb:reference><sb:contribution><sb:maintitle>Cold tides</sb:maintitle></sb:contribution>
<sb:host><sb:maintitle>Seas</sb:maintitle></sb:host></sb:reference></ce:bib-reference>
<ce:bib-reference id="r2"><ce:textref>C. Vale, Warm tides rising, Seas 1 (1999).</ce:textref></ce:bib-reference></tail></article></xocs:serial-item></xocs:doc>`

	tei = `<TEI><teiHeader><fileDesc><titleStmt><title>Wear of TiO2 blades</title></titleStmt><sourceDesc><idno type="DOI">10.1000/wear</idno></sourceDesc></fileDesc>
<profileDesc><keywords><term>rotor erosion</term><term>65N30</term><term>sea ice</term></keywords><abstract><div><p>The α phase wears.</p></div></abstract></profileDesc></teiHeader>
<text><body><div><head n="1">Introduction</head><p>Sand wears it <ref type="bibr">[1]</ref> when <formula>v=</formula> holds.</p></div>
<div><head>Conclusions</head><p><s>Use</s><s>k-means.</s></p></div><figure><figDesc>9</figDesc></figure></body>
<back><div type="references"><biblStruct><title level="a">Cold tides</title><title level="j">Seas</title></biblStruct>
<biblStruct><title level="m">Warm tides rising</title></biblStruct></div></back></text></TEI>`
)

func TestEachVocabularyGivesTheSamePaper(t *testing.T) {
	wantKinds := []doc.SectionKind{doc.Title, doc.Abstract, doc.Introduction, doc.Conclusion, doc.References}
	wantTexts := []string{"Wear of TiO2 blades", "The α phase wears.", "Introduction\n\nSand wears it [1] when … holds.", "Conclusions\n\nUse k-means.", "Cold tides\n\nWarm tides rising"}
	for name, source := range map[string]string{"JATS": jats, "Elsevier": elsevier, "TEI": tei} {
		t.Run(name, func(t *testing.T) {
			d, err := Parse([]byte(source), "")
			if err != nil {
				t.Fatal(err)
			}
			var kinds []doc.SectionKind
			var texts, clutter []string
			for _, s := range d.Sections {
				kinds, texts = append(kinds, s.Kind), append(texts, d.Text[s.Start:s.End])
			}
			for _, c := range d.Clutter {
				clutter = append(clutter, d.Text[c.Start:c.End])
			}
			if !slices.Equal(kinds, wantKinds) || !slices.Equal(texts, wantTexts) || d.Text != strings.Join(wantTexts, "\n\n")+"\n" {
				t.Errorf("sections %v %q of %q", kinds, texts, d.Text)
			}
			if !slices.Equal(clutter, []string{"[1]", "…"}) || !slices.Equal(d.Keywords, []string{"rotor erosion", "sea ice"}) {
				t.Errorf("clutter %q, keywords %q", clutter, d.Keywords)
			}
			if d.Title != wantTexts[0] || d.DOI != "10.1000/wear" || (d.PMCID == "PMC42") != (name == "JATS") {
				t.Errorf("got %+v", d)
			}
		})
	}
}

func TestAnElsevierRecordWithOnlyAnAbstract(t *testing.T) {
	d, err := Parse([]byte(`<full-text-retrieval-response><coredata><dc:title>Wear</dc:title><dc:description>It wears.</dc:description>
<dcterms:subject>sea ice</dcterms:subject></coredata></full-text-retrieval-response>`), "")
	if err != nil || d.Text != "Wear\n\nIt wears.\n" || !slices.Equal(d.Keywords, []string{"sea ice"}) {
		t.Errorf("got %+v, %v", d, err)
	}
}

func TestOtherXMLIsRefused(t *testing.T) {
	for source, want := range map[string]string{
		"<project><name/></project>":      "<project> is not JATS",
		"<set><article/><article/></set>": "more than one article",
	} {
		if _, err := Parse([]byte(source), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, source := range []string{jats, elsevier, tei, `<!DOCTYPE a [<!ENTITY b "c">]><article><front/><body><p>&b;<![CDATA[<]]></p></body></article>`} {
		f.Add([]byte(source))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		d, err := Parse(data, "")
		if err != nil {
			return
		}
		at := 0
		for _, s := range d.Sections {
			if s.Start < at || !utf8.ValidString(d.Text[s.Start:s.End]) {
				t.Fatalf("sections %v of %q", d.Sections, d.Text)
			}
			at = s.End
		}
	})
}

func TestTheMainAbstractIsInThePapersLanguage(t *testing.T) {
	const main = `<p>Ice <index-term><term>stray</term></index-term>wears <institution-id>501100</institution-id>blades.</p>`
	for _, abstracts := range []string{
		`<abstract abstract-type="graphical"><p>Look!</p></abstract><abstract abstract-type="structured">` + main + `</abstract>`,
		`<abstract><title>Graphical Abstract</title><p>Look!</p></abstract><abstract>` + main + `</abstract>`,
		`<abstract xml:lang="fr"><p>La glace.</p></abstract><abstract xml:lang="en">` + main + `</abstract>`,
		`<abstract xml:lang="fr"><p>La glace.</p></abstract><trans-abstract xml:lang="en">` + main + `</trans-abstract>`,
		`<abstract/><abstract abstract-type="summary"><p>For all.</p></abstract><abstract abstract-type="main">` + main + `</abstract>`,
	} {
		const dates = `<pub-date><year>2021</year></pub-date><pub-date><year>2020</year></pub-date>`
		d, err := Parse([]byte(`<article><front><article-meta>`+dates+abstracts+`</article-meta></front></article>`), "")
		if err != nil || d.Text != "Ice wears blades.\n" || d.Year != 2020 {
			t.Errorf("%s: got %+v, %v", abstracts, d, err)
		}
	}
}

func TestATableTakesNoMemoryButItsBytes(t *testing.T) {
	paper := []byte(`<article><front/><body><p>Ice.</p><table>` + strings.Repeat("<tr><td>1</td><td/></tr>", 500_000) + `</table><p>Sand.</p></body></article>`)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	d, err := Parse(paper, "")
	runtime.ReadMemStats(&after)
	if taken := int(after.TotalAlloc - before.TotalAlloc); err != nil || d.Text != "Ice.\n\nSand.\n" || taken > 2*len(paper) {
		t.Errorf("got %+v, %v with %d bytes for %d", d, err, taken, len(paper))
	}
	if _, err := Parse([]byte("<article>"+strings.Repeat("<i/>", xmltree.MaxNodes)+"</article>"), ""); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("too many elements: got %v", err)
	}
}
