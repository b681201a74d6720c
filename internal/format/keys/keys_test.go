package keys

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, name, content string) *Set {
	t.Helper()
	s, err := Read(write(t, t.TempDir(), name, content), "", Form{})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// show gives the keys of the documents a and b.
func show(s *Set) string {
	var out []string
	for _, id := range []string{"a", "b"} {
		if at, ok := s.Find(id, "papers/"+id+".txt"); ok {
			for _, key := range s.Entries[at].Keys {
				out = append(out, id+"="+strings.Join(key.Variants, "~"))
			}
		}
	}
	return strings.Join(out, "|")
}

const want = "a=decision trees|a=1,3-butadiene|b=C++"

func TestEveryFormGivesTheSameKeys(t *testing.T) {
	for name, content := range map[string]string{
		"semeval.json":  `{"a": [["decision trees"], ["1,3-butadiene"]], "b": [["C++"]]}`,
		"flat.json":     `{"a.txt": ["decision trees", "1,3-butadiene"], "b": "C++"}`,
		"rows.jsonl":    `{"id": "a", "keywords": "decision trees; 1,3-butadiene"}` + "\n" + `{"id": "b", "keyphrases": [{"text": "C++"}]}`,
		"task.final":    "\ufeffGold keys\r\nof\r\n2020\r\na\u00a0:\u00a0decision trees,1,3-butadiene.\r\n\r\nb: C++",
		"cell.csv":      "file,keywords\na.pdf,\"decision trees, 1,3-butadiene\"\nb.PDF,C++\n",
		"columns.csv":   "Our papers\n\nYear;File name;Keyword 1;Keyword 2\n2019;a.txt;decision trees;1,3-butadiene\n2020;b.txt;C++;\n",
		"spill.csv":     "id,keywords,\na,decision trees,\"1,3-butadiene\"\nb,C++,\n",
		"repeated.tsv":  "a\tdecision trees\nb\tC++\na\t1,3-butadiene\n",
		"merged.tsv":    "Paper\tTopic\nA\tdecision trees\n\t1,3-butadiene\nB\tC++\n",
		"own-name.csv":  "Accession,Title,Keywords\na,Trees,\"decision trees\n1,3-butadiene\"\nb,Code,C++\n",
		"array.txt":     `[{"File": "a.pdf", "Keys": ["decision trees", "1,3-butadiene"]}, {"id": "b", "keywords": ["C++"]}]`,
		"pandas.csv":    "Unnamed: 0,id,keywords\n0,a,\"['decision trees', '1,3-butadiene']\"\n1,b,\"[\"\"C\\u002b+\"\"]\"\n2,c,[]\n",
		"r.csv":         "file,keyword,other keywords (optional)\na,decision trees,\"1,3-butadiene\"\nb,C++,NA\n",
		"numbered.csv":  "id,Manuscript,keywords\n1,a.pdf,\"decision trees; 1,3-butadiene\"\n2,b.pdf,C++\n",
		"pasted.tsv":    "file\tkeywords\na\tKeywords: decision trees · 1,3-butadiene\nb\tIndex Terms—C++\n",
		"bullets.json":  `{"a": "1. decision trees\n2. 1,3-butadiene", "b": "- C++"}`,
		"extracted.csv": "\ufeffid,keywords,scores,title,source\r\na,\"decision trees; 1,3-butadiene\",0.5; 0.2,Trees,x/a.txt\r\nb,C++,0.1,,x/b.txt\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			if got := show(read(t, name, content)); got != want {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestAWorkbookOfKeys(t *testing.T) {
	for _, sheets := range []map[string][][]string{
		{"Sheet1": {{"a.txt", "decision trees; 1,3-butadiene"}, {"b.txt", "C++"}}},
		{
			"Sheet1": {{"Notes", "made by hand"}},
			"2019":   {{"Our papers, by year"}, {}, {"File", "Keyword 1", "Keyword 2"}, {"a.pdf", "decision trees", "1,3-butadiene"}},
			"2020":   {{"ID", "Keywords"}, {"b", "C++"}},
		},
	} {
		book := excelize.NewFile()
		for name, rows := range sheets {
			_, err := book.NewSheet(name)
			for i := range rows {
				err = errors.Join(err, book.SetSheetRow(name, fmt.Sprint("A", i+1), &rows[i]))
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		saved, err := book.WriteToBuffer()
		if err != nil {
			t.Fatal(err)
		}
		if got := show(read(t, "keys.XLSX", saved.String())); got != want {
			t.Errorf("got %s", got)
		}
	}
}

func TestFolderOfKeyFiles(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "a.key", "decision  trees\r\n\r\n1,3-butadiene\r\n")
	write(t, dir, "a.txt", "not keys")
	write(t, dir, "._a.key", "\xff")
	write(t, dir, "more/b.KEY", "C++")
	s, err := Read(dir, "", Form{})
	if err != nil {
		t.Fatal(err)
	}
	if got := show(s); got != want {
		t.Errorf("got %s", got)
	}
}

func TestPunctuationInsideKeys(t *testing.T) {
	for content, want := range map[string]string{
		"a : quality of service+service quality,Na+ channel":        "a=quality of service~service quality|a=Na+ channel",
		"id\tkey\na\tCarcinoma, renal\na\tmice\nb\tx\nb\ty\n":       "a=Carcinoma, renal|a=mice|b=x|b=y",
		"id,keyphrases\na,promoter; '-10 box\n":                     "a=promoter|a=-10 box",
		"a.txt,retrieval,tags\nb.txt,paper,wood\n":                  "a=retrieval|a=tags|b=paper|b=wood",
		"a : CuSO4·5H2O,[Ca2+],-10 box,Na":                          "a=CuSO4·5H2O|a=[Ca2+]|a=-10 box|a=Na",
		"id\tkeys\na\t['Carcinoma, renal', \"Moore's law\"]\n":      "a=Carcinoma, renal|a=Moore's law",
		"a : quality of service + service quality,2 + 1 dimensions": "a=quality of service~service quality|a=2 + 1 dimensions",
		"id\tkeys\na\tx; y\nb\tice, salt, sand\n":                   "a=x|a=y|b=ice|b=salt|b=sand",
		"id\tkeys\na\tx; y\nb\tCarcinoma, renal\n":                  "a=x|a=y|b=Carcinoma, renal",
		"id\tkeys\na\t<i>E. coli</i>; R&amp;D\n":                    "a=E. coli|a=R&D",
		`{"a": ["CO<sub>2</sub>", "List<T>"]}`:                      "a=CO2|a=List<T>",
		"id\tkeys\na\t['t(9;22) x', 'a; b']\n":                      "a=t(9;22) x|a=a; b",
		"id\tkeys\na\tt(9;22)(q34;q11); leukaemia (acute; b\n":      "a=t(9;22)(q34;q11)|a=leukaemia (acute|a=b",
		`{"a": "poly(a, b), c"}`:                                    "a=poly(a, b)|a=c",
		"a,retrieval,document\nb,paper,wood\n":                      "a=retrieval|a=document|b=paper|b=wood",
	} {
		if got := show(read(t, "keys.txt", content)); got != want {
			t.Errorf("%q gave %s", content, got)
		}
	}
}

func TestStemmedKeysAreToldFromPlainOnes(t *testing.T) {
	for content, want := range map[string]bool{
		"a : decis tree,queri expans,adaptiv polici,discoveri":      true,
		"a : " + strings.Repeat("grid servic,web search,", 30):      true,
		"a : " + strings.Repeat("grid services,web searching,", 30): false,
		"a : markov chains,fungi,graphs":                            false,
		"a : stem cell":                                             false,
	} {
		if got := read(t, "stem-cells.txt", content).Entries[0].Keys[0].Stemmed; got != want {
			t.Errorf("%.40q: stemmed is %v", content, got)
		}
	}
}

func TestAStatedFormIsNotGuessed(t *testing.T) {
	for _, c := range []struct{ content, separator, want string }{
		{"id\tkeys\na\tCarcinoma, renal, clear cell\n", ";", "a=Carcinoma, renal, clear cell"},
		{"id\tkeys\na\tx; y, z\nb\tp53,5-HT\n", ",", "a=x; y|a=z|b=p53|b=5-HT"},
		{"a : x, y/z\n", "/", "a=x, y|a=z"},
		{`{"a": "x;y·z", "b": ["p·q"]}`, "·", "a=x;y|a=z|b=p·q"},
	} {
		s, err := Read(write(t, t.TempDir(), "k", c.content), "", Form{Separator: c.separator, Stemmed: new(true)})
		if err != nil || show(s) != c.want || !s.Entries[0].Keys[0].Stemmed {
			t.Errorf("%q gave %+v, %v", c.content, s, err)
		}
	}
	s, err := Read(write(t, t.TempDir(), "k", "a : decis tree,queri expans,polici"), "", Form{Stemmed: new(false)})
	if err != nil || s.Entries[0].Keys[0].Stemmed {
		t.Errorf("keys that are said to be plain gave %+v, %v", s, err)
	}
}

func TestAnnifsURIsAreNotKeys(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "a.key", "<http://example.org/1>\tdecision trees\r\n<http://example.org/2>\t1,3-butadiene\t54.1\r\n")
	write(t, dir, "b.tsv", "<https://example.org/3>\tC++\n")
	write(t, dir, "notes.tsv", "a\tnot a key\n")
	if s, err := Read(dir, "", Form{}); err != nil || show(s) != want || len(s.Entries) != 2 {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestFind(t *testing.T) {
	var entries []Entry
	for _, id := range []string{"a/x.txt", "b/x.txt", "y.pdf", "y.xml", `C:\Papers\Z.PDF`, "2101.00123", "2101.00456", "rows"} {
		entries = append(entries, Entry{ID: id})
	}
	s := NewSet(entries)
	for _, c := range [][3]string{
		{"a/x", "in/a/x.txt", "a/x.txt"},
		{"x", "in/b/x.txt", "b/x.txt"},
		{"x", "x.txt", ""},
		{"c/x", "c/x.txt", ""},
		{"y", "y.pdf", "y.pdf"},
		{"y.xml", "y.xml", "y.xml"},
		{"z", "in/z.txt", `C:\Papers\Z.PDF`},
		{"2021/2101.00456", "2021/2101.00456.pdf", "2101.00456"},
		{"7", "rows.txt", ""},
	} {
		got := ""
		if at, ok := s.Find(c[0], c[1]); ok {
			got = s.Entries[at].ID
		}
		if got != c[2] {
			t.Errorf("%s from %s found %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestErrorsNameThePlaceAndCause(t *testing.T) {
	for content, want := range map[string]string{
		"":                           "holds no keys",
		"{\n\"a\": [\n\"x\",]\n}":    "k:3:",
		`[{"a": ["x"]}`:              "unexpected EOF",
		"{\"a\": []}\n\n{\"b\": 1}":  "k:3:",
		`{"a": [1]}`:                 `keys of "a"`,
		`{"a": ["x"], "a": ["y"]}`:   `"a" stands twice`,
		"a : x\nb : y\nz\n":          "k:3:",
		"id,title,year\na,b,c\n":     `"keywords" column`,
		"id,keywords\n,orphan\na,x":  "k:2:",
		"id,keywords\na,caf\xe9 x\n": "not valid UTF-8",
	} {
		if _, err := Read(write(t, t.TempDir(), "k", content), "", Form{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestJSONLinesBelowACommentAreNotReadAsATable(t *testing.T) {
	_, err := Read(write(t, t.TempDir(), "k.jsonl", "// exported\n"+`{"id": "a", "keywords": "x"}`), "", Form{})
	if err == nil || !strings.Contains(err.Error(), "k.jsonl:1: invalid character '/'") {
		t.Errorf("got %v", err)
	}
}

func TestWorkbooksAndArchivesAreNamedAsSuch(t *testing.T) {
	for name, want := range map[string]string{"k.xls": "as CSV", "k.xlsx": "not an Excel workbook", "k.ZIP": "unpack it"} {
		if _, err := Read(write(t, t.TempDir(), name, "PK\x03\x04\x00"), "", Form{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"a": [["x"]]}`, "a : x+y,z", "id,keywords\na,x;y", "a\tb\n\tc"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		entries, _ := Form{}.parse("k", strings.NewReader(text))
		for _, e := range NewSet(entries).Entries {
			for _, key := range e.Keys {
				if len(key.Variants) == 0 || key.Variants[0] == "" {
					t.Errorf("%q has a blank key", e.ID)
				}
			}
		}
	})
}
