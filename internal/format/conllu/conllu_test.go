package conllu

import (
	"reflect"
	"strings"
	"testing"

	"keymill/internal/doc"
)

var sample = strings.ReplaceAll(`# newdoc id = a
1-2·Don't·_·_·_·_·_·_·_·_
1·Do·do·AUX·VB·Mood=Imp·3·aux·3:aux·_
2·n't·_·_·_·_·_·_·_·_
3·ﬁx·_·_·VB·_·0·_·_·SpaceAfter=No|Chunk=I-VP
3.1·it·_·_·_·_·_·_·3:obj·_
4·!·_·_·_·_·_·punct·_·_

# newpar
1-2·du·_·_·_·_·_·_·_·SpaceAfter=No
1·de·_·_·IN·_·_·_·_·_
2·le·_·_·DT·_·_·_·_·_
3·10 000·_·_·CD·_·_·_·_·_

`, "·", "\t")

func parse(t *testing.T, text string) File {
	t.Helper()
	f, err := Parse("x.conllu", text)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestFilesAsPeopleSaveThemAreWrittenBackClean(t *testing.T) {
	for name, text := range map[string]string{
		"clean":            sample,
		"CRLF":             strings.ReplaceAll(sample, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(sample, "\n", "\r"),
		"BOM":              "\ufeff" + sample,
		"no final newline": strings.TrimSpace(sample),
		"stray spaces":     "\n" + strings.ReplaceAll(sample, "\n\n", " \n\t\n\n"),
		"spaces for tabs":  strings.Replace(sample, "\t", "  ", 18),
		"empty fields":     strings.ReplaceAll(sample, "\t_", "\t"),
	} {
		if got := string(parse(t, text).Append(nil)); got != sample {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestDocument(t *testing.T) {
	d := parse(t, sample).Document()
	if want := "Don't ﬁx!\n\nde le10 000\n"; d.Text != want || d.Layers != doc.Tokens {
		t.Errorf("text %q and layers %b, want %q and only tokens", d.Text, d.Layers, want)
	}
	want := doc.Sentence{
		{Span: doc.Span{Start: 0, End: 2}, Word: "Do", Lemma: "do", Tag: "VB", Head: 3, Dep: "aux"},
		{Span: doc.Span{Start: 2, End: 5}, Word: "n't", Head: -1},
		{Span: doc.Span{Start: 6, End: 10}, Word: "fix", Tag: "VB", Chunk: "I-VP", Dep: "root"},
		{Span: doc.Span{Start: 10, End: 11}, Word: "!", Head: -1, Dep: "punct"},
	}
	if !reflect.DeepEqual(d.Sentences[0], want) {
		t.Errorf("got %+v\nwant %+v", d.Sentences[0], want)
	}
	if got := d.Sentences[1][2].Word; got != "10_000" {
		t.Errorf("a form with a space gives the word %q", got)
	}
}

func TestWrittenLayersReadBack(t *testing.T) {
	d := &doc.Document{ID: "a\nb", Text: "α rays\n", Layers: doc.AllLayers, Sentences: []doc.Sentence{{
		{Span: doc.Span{Start: 0, End: 2}, Word: "α", Tag: "NN", Lemma: "α", Phrase: "S-NP", Chunk: "B-NP", Entity: "O", Head: 2, Dep: "compound"},
		{Span: doc.Span{Start: 3, End: 7}, Word: "rays", Tag: "NNS", Lemma: "ray", Phrase: "S-NP", Chunk: "I-NP", Entity: "O", Dep: "root"},
	}}}
	f := parse(t, string(FromDocument(d, 0, 0).Append(nil)))
	if got := f.Document(); got.Text != d.Text || got.Layers != d.Layers || !reflect.DeepEqual(got.Sentences, d.Sentences) {
		t.Errorf("got %+v", got)
	}
	if row := f[0].Rows[1]; row.Attribute("TokenRange") != "2:6" || row.UPOS != "NOUN" {
		t.Errorf("the second row is %+v", row)
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"# c\n1\ta\t_": "x.conllu:2: CoNLL-U has 10 tab-separated fields, but this line has 3",
		"1 a _ _ _ _ _ _ _ _\n1 b _ _ _ _ _ _ _ _":   `x.conllu:2: the ID is "1" where 2 is due`,
		"1 a _ _ _ _ 3 _ _ _\n2 b _ _ _ _ 0 _ _ _\n": "x.conllu:1: the head is 3, but the sentence has 2 words",
		"1 a _ _ _ _ x _ _ _":                        `x.conllu:1: the head "x"`,
		"1 a _ _ _ _ 1 _ _ _":                        "x.conllu:1: the word is its own head",
	} {
		if _, err := Parse("x.conllu", text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse("x", strings.ToValidUTF8(text, ""))
		if err != nil {
			return
		}
		d := file.Document()
		for _, s := range d.Sentences {
			for _, token := range s {
				if token.Word == "" || strings.ContainsAny(token.Word+token.Tag+token.Lemma+token.Dep, " \t\r\n") || token.Head > len(s) || token.End > len(d.Text) {
					t.Fatalf("bad token %+v", token)
				}
			}
		}
		file.Fill(d)
		if again := parse(t, string(file.Append(nil))); len(again) != len(file) {
			t.Fatalf("%d sentences read back as %d", len(file), len(again))
		}
	})
}
