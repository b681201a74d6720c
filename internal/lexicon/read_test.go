package lexicon

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func parse(name, text string) (Lexicon, error) {
	return Parse(name, strings.NewReader(text), "", 1<<20)
}

// samples hold the same two concepts in each format.
var samples = map[string]string{
	"wide.csv":  "My thesaurus\n\nID;Name;Synonyms\nX:001;zinc oxide;\"ZnO; zinc white\"\nX:002;Fe \"iron\";\n",
	"long.tsv":  "concept_id\tterm\r\nX:001\tzinc  oxide\r\nX:002\tFe \"iron\"\r\nX:001\tzinc white\r\nX:001\tZnO\r\nX:001\tZnO\r\n",
	"ctd.txt":   "# Fields:\n# ChemicalName\tChemicalID\tSynonyms\n#\nzinc oxide\tX:001\tZnO|zinc white\nFe \"iron\"\tX:002\n",
	"annif.tsv": "<X:001>\tzinc oxide\t12.1\n<X:002>\tFe \"iron\"\n<X:001>\tZnO\n<X:001>\tzinc white\n",
	"bare.txt":  "X:001\tzinc oxide\nX:002\tFe \"iron\"\nX:001\tZnO\nX:001\tzinc white\n",
	"last.txt":  "zinc oxide\tX:001\nFe \"iron\"\tX:002\nZnO\tX:001\nzinc white\tX:001\n",
	"hand.csv":  "doc_id,Material ID,skos:prefLabel@en,Aliases,Note\n7,X:001,zinc oxide,\"ZnO, zinc white\",a|b\n7,X:002,\"Fe \"\"iron\"\"\",,\n",
	"only.tsv":  "id\tsynonyms\nX:001\tzinc oxide|ZnO|zinc white\nX:002\tFe \"iron\"\n",
	"a.obo": `format-version: 1.2

[Term]
id: X:001
name: zinc oxide ! a remark
synonym: "ZnO" EXACT []
synonym: "zinc white" RELATED [PMID:1]
synonym: "oxide" BROAD []

[Term]
id: X:003
name: obsolete thing
is_obsolete: true

[Typedef]
id: part_of
name: part of

[Term]
id: X:002
name: Fe \"iron\"`,
	"a.ttl": `# a thesaurus
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
PREFIX xl: <http://www.w3.org/2008/05/skos-xl#>
@prefix x: <X:> .
x:scheme a skos:ConceptScheme; skos:prefLabel "Materials"; x:list ( 1 2.5e3 true ) .
x:001 a skos:Concept ; skos:prefLabel "Zinkoxid"@de, """zinc
  oxide"""@en-GB ;
  skos:altLabel 'Zn\u004F'^^x:string ;; # a remark
  xl:altLabel [ xl:literalForm "zinc white"@en ] ; skos:broader x:002.
<X:002> skos:prefLabel "Fe \"iron\"" ; .`,
	"a.rdf": `<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE rdf:RDF [<!ENTITY x "X:">]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:s="http://www.w3.org/2004/02/skos/core#" xml:lang="en">
<s:ConceptScheme rdf:about="X:scheme"><s:prefLabel>Materials</s:prefLabel></s:ConceptScheme>
<s:Concept rdf:about="&x;001" s:altLabel="ZnO">
  <s:prefLabel xml:lang="de">Zinkoxid</s:prefLabel><s:prefLabel>zinc oxide</s:prefLabel>
  <s:broader><rdf:Description rdf:about="X:002"><s:prefLabel>Fe "iron"</s:prefLabel></rdf:Description></s:broader>
  <s:hiddenLabel>zinc white</s:hiddenLabel>
</s:Concept></rdf:RDF>`,
	"desc.xml": `<?xml version="1.0"?>
<!DOCTYPE DescriptorRecordSet SYSTEM "nlmdescriptorrecordset.dtd">
<DescriptorRecordSet><DescriptorRecord><DescriptorUI>X:001</DescriptorUI><DescriptorName><String>zinc oxide</String></DescriptorName>
<SeeRelatedList><SeeRelatedDescriptor><DescriptorReferredTo><DescriptorUI>X:009</DescriptorUI>
<DescriptorName><String>Ointments</String></DescriptorName></DescriptorReferredTo></SeeRelatedDescriptor></SeeRelatedList>
<ConceptList><Concept><TermList><Term><String>zinc oxide</String></Term><Term><String>ZnO</String></Term></TermList></Concept>
<Concept><TermList><Term><String>zinc white</String></Term></TermList></Concept></ConceptList></DescriptorRecord>
<DescriptorRecord><DescriptorUI>X:002</DescriptorUI><DescriptorName><String>Fe "iron"</String></DescriptorName></DescriptorRecord>
</DescriptorRecordSet>`,
}

func TestEveryFormatGivesTheSameConcepts(t *testing.T) {
	want := []Concept{{ID: "X:001", Name: "zinc oxide", Synonyms: []string{"ZnO", "zinc white"}}, {ID: "X:002", Name: `Fe "iron"`}}
	for name, text := range samples {
		var gzipped, zipped bytes.Buffer
		g, z := gzip.NewWriter(&gzipped), zip.NewWriter(&zipped)
		member, _ := z.Create(name)
		_, _ = g.Write([]byte(text))
		_, _ = member.Write([]byte("\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")))
		_, _ = g.Close(), z.Close()
		for file, content := range map[string]string{name: text, name + ".gz": gzipped.String(), "a.zip": zipped.String()} {
			if got, err := parse(file, content); err != nil || !reflect.DeepEqual(got.Concepts, want) {
				t.Errorf("%s as %s: got %q, %v", name, file, got.Concepts, err)
			}
		}
	}
}

func TestListsOfPhrases(t *testing.T) {
	for text, name := range map[string]string{
		"# alloys\r\nzinc  oxide \r\n\r\n1,3-butadiene\t12\rzinc oxide": "a.txt",
		"count;Term\n1;zinc oxide\n2;1,3-butadiene\n":                   "b.csv",
		"zinc oxide\n\"1,3-butadiene\"\n":                               "c.CSV",
		"- zinc oxide\n* 1,3-butadiene\n":                               "d.txt",
		"1. zinc oxide\n2) 1,3-butadiene\n":                             "e.txt",
		"\"zinc oxide\",\n“1,3-butadiene”\n":                            "f.txt",
	} {
		if got, err := parse(name, text); err != nil || got.HasIDs() || !slices.Equal(got.Phrases(), []string{"1,3-butadiene", "zinc oxide"}) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestInvertedNamesAreNotSplit(t *testing.T) {
	got, err := parse("a.tsv", "id\tname\tsynonyms\n1\tLeukemia, Myeloid\tLeukemia, Myelogenous\n")
	if err != nil || !slices.Equal(got.Concepts[0].names(), []string{"Leukemia, Myeloid", "Leukemia, Myelogenous"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestVOSviewerThesaurus(t *testing.T) {
	got, err := parse("thesaurus.txt", "label\treplace by\nh index\th-index\nhirsch index\th-index\nresult\t\nmethod\n")
	want := Lexicon{Name: "thesaurus", Concepts: []Concept{{Name: "h-index", Synonyms: []string{"h index", "hirsch index"}}}, Ignored: []string{"result", "method"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDamagedLexiconsGiveTheLine(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"a.txt", "\n# nothing\n", "a.txt:1: the file holds no phrases"},
		{"a.csv", "id,name\n", "a.csv:1: the file holds no phrases"},
		{"a.csv", "id,remark\n1,Crx\n2,Pax6\n3,Wnt1\n", "mostly numbers"},
		{"a.txt", "zinc oxide, iron\n", "a list on one line"},
		{"a.txt", "[\n \"iron\",\n \"zinc\"\n]", "is JSON"},
		{"a.csv", "id,name\nD1,iron\nD2,Diabetes, Type 2\n", "a.csv:3: the row has 3 cells"},
		{"a.tsv", "id\tname\nD1\tiron\nD2", "a.tsv:3: the row of \"D2\" ends"},
		{"a.obo", "[Term]\nid: X:1\n\n[Term]\nname: iron\n", "a.obo:4: the term has no id"},
		{"a.obo", "[Term]\nid: X:1\nsynonym: \"iron", "a.obo:3: the synonym"},
		{"a.ttl", "@prefix x: <X:> .\nx:1 x:p \"iron .\nx:2 x:p \"zinc\" .", "a.ttl:2: the Turtle is damaged"},
		{"a.ttl", "@prefix x: <X:> .\n\nx:1 skos:prefLabel \"iron\" .", "a.ttl:3: "},
		{"a.ttl", strings.Repeat("[ a ", 1000), "fewer brackets"},
		{"a.xml", strings.Join(strings.Split(samples["desc.xml"], "\n")[:5], "\n"), "a.xml:5: "},
		{"a.rdf", strings.TrimSuffix(samples["a.rdf"], "</rdf:RDF>"), "a.rdf:9: "},
		{"a.txt", strings.Repeat("iron ", 1<<15), "over the limit of 64 KiB"},
		{"a.ttl", "@prefix x: <X:" + strings.Repeat("x", 600) + "> .", "a shorter namespace"},
		{"a.rdf", strings.Replace(samples["a.rdf"], "core#", strings.Repeat("x", 600), 1), "a namespace is over"},
		{"a.txt", strings.Repeat("iron\n", 1<<18), "over the limit of 1 MiB"},
	} {
		if got, err := parse(c.name, c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q gave %.80q, %v; want %q", c.text, got.Concepts, err, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for name, text := range samples {
		f.Add(name, text)
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		l, _ := parse(name, text)
		for _, phrase := range l.Phrases() {
			if phrase == "" || phrase != strings.Join(strings.Fields(phrase), " ") {
				t.Errorf("the phrase %q", phrase)
			}
		}
		NewFinder([]Lexicon{l})
	})
}
