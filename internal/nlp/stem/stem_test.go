package stem

import (
	"slices"
	"strconv"
	"sync"
	"testing"

	"keymill/internal/doc"
)

func TestTheTwoAlgorithmsDiffer(t *testing.T) {
	porter, porter2 := NewPorter(), NewPorter2()
	for _, c := range [][3]string{
		{"Ponies", "poni", "poni"},
		{"generalizations", "gener", "general"},
		{"dying", "dy", "die"},
	} {
		for range 2 {
			if a, b := porter.Word(c[0]), porter2.Word(c[0]); a != c[1] || b != c[2] {
				t.Errorf("%s: got %q and %q, want %q and %q", c[0], a, b, c[1], c[2])
			}
		}
	}
}

func TestPhraseIgnoresTypography(t *testing.T) {
	s := NewPorter()
	for _, phrase := range []string{"Web-Services  filtering", "web–service\u00a0ﬁl\u00adters"} {
		if got := s.Phrase(phrase); got != "web-servic filter" {
			t.Errorf("%q gave %q", phrase, got)
		}
	}
}

func TestStemmedKeysAreNotStemmedTwice(t *testing.T) {
	s := NewPorter()
	plain := s.Key(doc.Key{Variants: []string{"decision trees"}})
	stemmed := s.Key(doc.Key{Variants: []string{"decis tree"}, Stemmed: true})
	if !slices.Equal(plain, stemmed) {
		t.Errorf("%q differs from %q", plain, stemmed)
	}
}

func TestMemoStaysBoundedUnderConcurrentUse(t *testing.T) {
	s := &Stemmer{algorithm: func(w string) string { return w }, memo: map[string]string{}}
	var wg sync.WaitGroup
	for g := range 2 {
		wg.Go(func() {
			for i := g; i < maxRemembered+100; i += 2 {
				if w := strconv.Itoa(i); s.Word(w) != w {
					t.Errorf("%s gave another word's stem", w)
				}
			}
		})
	}
	wg.Wait()
	if len(s.memo) > maxRemembered {
		t.Errorf("the memo holds %d words", len(s.memo))
	}
}

func FuzzWord(f *testing.F) {
	for _, w := range []string{"eeds", "ion", "'s'", "ies", "ǅ"} {
		f.Add(w)
	}
	porter, porter2 := NewPorter(), NewPorter2()
	f.Fuzz(func(t *testing.T, w string) {
		if w != "" && (porter.Word(w) == "" || porter2.Word(w) == "") {
			t.Errorf("%q has an empty stem", w)
		}
	})
}
