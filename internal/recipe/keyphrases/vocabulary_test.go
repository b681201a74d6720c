package keyphrases

import (
	"fmt"
	"testing"
)

func TestAFullVocabularyForgetsRareWordsAndKeepsOneTermForAStem(t *testing.T) {
	v := newVocabulary()
	common := v.word("models")
	for i := range 3 * maxWords {
		v.word(fmt.Sprint("rare", i))
		v.word("models")
		if v.reset(); len(v.words) > maxWords || len(v.terms) > maxWords {
			t.Fatalf("it holds %d words and %d terms", len(v.words), len(v.terms))
		}
	}
	if v.word("models") != common || v.word("Model").term != common.term {
		t.Error("the common word was forgotten, or its singular has another term")
	}
}
