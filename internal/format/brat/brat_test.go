package brat

import (
	"slices"
	"strings"
	"testing"

	"keymill/internal/doc"
)

func attach(t *testing.T, text, ann string) *doc.Document {
	t.Helper()
	f, err := Read("a.ann", []byte(ann), "")
	if err != nil {
		t.Fatal(err)
	}
	d := &doc.Document{Text: text}
	f.Attach(d)
	return d
}

func surfaces(d *doc.Document) []string {
	var texts []string
	for _, m := range d.Mentions {
		texts = append(texts, d.Text[m.Start:m.End])
	}
	return texts
}

func TestSpansCountCodePoints(t *testing.T) {
	for name, c := range map[string]struct{ text, ann, want string }{
		"emoji and accents":       {"😀 e\u0301 ion", "T1\tX 5 8\tion\n", "ion"},
		"CRLF as saved":           {"a\r\nb\r\nion", "T1\tX 6 9\tion\r\n", "ion"},
		"CRLF gained later":       {"a\r\nion\r\nb", "T1\tX 2 5\tion", "ion"},
		"CRLF lost later":         {"a\nb\nion", "T1\tX 6 9\tion", "ion"},
		"BOM lost later":          {"an ion", "T1\tX 4 7\tion", "ion"},
		"an emoji counted as two": {"😀 an ion", "T1\tX 6 9\tion", "ion"},
		"bytes":                   {"αβγ ion", "T1\tX 7 10\tion", "ion"},
		"a return in the surface": {"A graphene\r\n  film.", "T1\tX 2 11;12 18\tgraphene\r   film\n", "graphene\r\n  film"},
		"returns as line ends":    {"an ion", "#1\tNote T1\tx\rT1\tX 3 6\tion\r", "ion"},
		"BOM as saved":            {"\uFEFFan ion", "\uFEFFT1\tX 4 7\tion", "ion"},
		"BOM gained later":        {"\uFEFFan ion", "T1\tX 3 6\tion", "ion"},
		"fragments over a line":   {"an ion\r\nbeam", "T1\tX 3 6;8 12\tion beam", "ion\r\nbeam"},
		"one span over a line":    {"an ion\nbeam", "T1\tX 3 11\tion beam", "ion\nbeam"},
		"a raw line break":        {"an ion\nbeam", "T1\tX 3 11\tion\nbeam\n", "ion\nbeam"},
		"discontinuous":           {"ion and atom beam", "T1\tX 0 3;13 17\tion beam", "ion and atom beam"},
		"other white space":       {"an ion\u00a0beam ", "T1\tX 2 12\tion beam", "ion\u00a0beam"},
		"tabs turned to spaces":   {"an ion", "\n T1  X 3 6   ion \n\n", "ion"},
	} {
		if d := attach(t, c.text, c.ann); !slices.Equal(surfaces(d), []string{c.want}) || d.LeftOut != nil {
			t.Errorf("%s: got %q, %q", name, surfaces(d), d.LeftOut)
		}
	}
}

func TestASpanThatDiffersIsReportedAndLeftOut(t *testing.T) {
	d := attach(t, "an ion beam", "T1\tX 3 6\tion\nT2\tX 6 10\tbeam\nT3\tX 7 99\tbeam\nR1\tOf Arg1:T1 Arg2:T2\n")
	if !slices.Equal(surfaces(d), []string{"ion"}) || len(d.Relations) != 0 || len(d.LeftOut) != 2 {
		t.Fatalf("got %+v", d)
	}
	if !strings.HasPrefix(d.LeftOut[0].At("a.txt"), "a.ann:2: T2") || !strings.HasPrefix(d.LeftOut[1].At("a.txt"), "a.ann:3: T3") {
		t.Errorf("warnings %q", d.LeftOut)
	}
}

func TestRelationsAmongNotesAttributesAndEvents(t *testing.T) {
	d := attach(t, "a b c", strings.Join([]string{
		"*\tSame T3 T1 T2", "T1\tX 0 1\ta", "#1\tAnnotatorNotes T1\tsure?", "T2\tX 2 3\tb", "A1\tNegated T1", "M1\tWeak T2",
		"E1\tX:T1 Theme:T2", "N1\tReference T1 Wiki:1\ta", "T3\tX 4 5\tc", "R1\tOf Arg2:T1 Arg1:T2\t", "R2\tOf Arg1:E1 Arg2:T2",
	}, "\n"))
	want := []doc.GoldRelation{
		{Type: "Same", From: 2, To: 0, Symmetric: true},
		{Type: "Same", From: 2, To: 1, Symmetric: true, Implied: true},
		{Type: "Same", From: 0, To: 1, Symmetric: true, Implied: true},
		{Type: "Of", From: 1, To: 0},
	}
	if !slices.Equal(d.Relations, want) || !d.Annotated {
		t.Errorf("got %+v", d.Relations)
	}
}

func TestABrokenLineIsAnError(t *testing.T) {
	for _, line := range []string{
		"T2\tX 0\ta", "T2\tX zero 1\ta", "T2\tX 3 1\ta", "T2\tX -1 1\ta", "T2\tX 0 1;\ta", "T1\tX 0 1\ta", "T2",
		"R1\tOf T1 T1", "R1\tOf Arg1:T1 Arg2:T9", "*\tSame T1", "Anything else",
	} {
		if _, err := Read("a.ann", []byte("T1\tX 0 1\ta\n"+line), ""); err == nil || !strings.HasPrefix(err.Error(), "a.ann:2: ") {
			t.Errorf("%q: got %v", line, err)
		}
	}
}

func TestMarshalWritesWhatBratWrites(t *testing.T) {
	const text = "😀 ion \r\n beam (IB)"
	ann := string(Marshal(doc.Record{
		Text:       text,
		Mentions:   []doc.Mention{{ID: "T1", Type: "Process", Start: 2, End: 13, Text: "ion \r\n beam"}, {ID: "T2", Type: "Process", Start: 15, End: 17, Text: "IB"}},
		Keyphrases: []doc.Keyphrase{{Text: "ion", Spans: [][2]int{{2, 5}}}},
		Relations:  []doc.Relation{{Type: "Same", From: "T1", To: "T2", Symmetric: true}, {Type: "Of", From: "T2", To: "T1"}},
	}))
	want := "T1\tProcess 2 5;9 13\tion beam\nT2\tProcess 15 17\tIB\nT3\tKeyphrase 2 5\tion\n*\tSame T1 T2\nR1\tOf Arg1:T2 Arg2:T1\n"
	if ann != want {
		t.Fatalf("got\n%s", ann)
	}
	if got := surfaces(attach(t, text, ann)); !slices.Equal(got, []string{"ion \r\n beam", "IB", "ion"}) {
		t.Errorf("read back %q", got)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("an ion\r\nbeam", "T1\tX 3 6;8 12\tion beam\nT2\tX 0 2\tan\n*\tS T1 T2\nR1\tR Arg1:T1 Arg2:T2")
	f.Fuzz(func(t *testing.T, text, ann string) {
		file, err := Read("a.ann", []byte(ann), "")
		if err != nil {
			return
		}
		d := &doc.Document{Text: strings.ToValidUTF8(text, "")}
		file.Attach(d)
		if len(d.Mentions) > len(file.Entities) || slices.Contains(surfaces(d), "") {
			t.Fatal(d.Mentions)
		}
	})
}
