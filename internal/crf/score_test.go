package crf

import (
	"strings"
	"testing"
)

func TestChunksAreCountedAsConllevalDoes(t *testing.T) {
	for _, c := range []struct {
		gold, found            string
		golds, founds, correct int64
	}{
		{"B-NP I-NP O B-VP", "B-NP I-NP O B-VP", 2, 2, 2},
		{"B-NP I-NP I-NP", "B-NP I-NP O", 1, 1, 0},
		{"B-NP I-NP O", "B-NP I-NP I-NP", 1, 1, 0},
		{"B-NP I-NP", "B-NP B-NP", 1, 2, 0},
		{"O B-NP I-NP", "B-NP I-NP I-NP", 1, 1, 0},
		{"B-NP I-NP", "B-VP I-VP", 1, 1, 0},
		{"O B-NP I-NP B-VP", "O I-NP I-NP I-VP", 2, 2, 2},
		{"I I O I", "I I O O", 2, 1, 1},
		{"B I B", "B I I", 2, 1, 0},
		{"U-A B-A I-A L-A U-A", "S-A B-A M-A E-A O", 3, 2, 2},
		{"B-A L-A I-A", "B-A I-A I-A", 2, 1, 0},
		{"Task Task Material 0", "Task Task O O", 2, 1, 1},
		{"O O", "O O", 0, 0, 0},
	} {
		var s Score
		s.Add(strings.Fields(c.gold), strings.Fields(c.found))
		if s.GoldChunks != c.golds || s.FoundChunks != c.founds || s.RightChunks != c.correct {
			t.Errorf("%s against %s: got %+v", c.found, c.gold, s)
		}
	}
}

func TestScoringAFile(t *testing.T) {
	m, err := NewModel(mustParse(t, "U%x[0,0]"), []string{"O", "I"}, 1, []string{"Uin"}, []float32{0, 1})
	if err != nil {
		t.Fatal(err)
	}
	const file = "in I O\nout O O\nin O O\n\nin I I\n"
	var s Score
	if err := s.AddFile(m, "f", strings.NewReader(file), 1); err != nil || s.Accuracy() != 0.75 || s.F1() != 0.8 {
		t.Errorf("got %+v, %v", s, err)
	}
	s = Score{}
	if err := s.AddFile(m, "f", strings.NewReader(file), -1); err != nil || s.Accuracy() != 0.5 || s.F1() != 0.5 {
		t.Errorf("by the last column, got %+v, %v", s, err)
	}
	wantError(t, s.AddFile(m, "f", strings.NewReader("\nin\n"), -1), "f:2: ", "need 2")
}
