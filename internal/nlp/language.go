package nlp

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"keymill/internal/doc"
	"keymill/internal/support/wordset"
)

var (
	englishWords = wordset.Of(`the of and to with for that from by this these those which was were are is be been has have
		had not but or it its their we our they at on between than using into can may after during`)
	// foreignWords are common in a language of Latin script and are no English
	// words or symbols. The languages are French, German, Spanish, Portuguese,
	// Italian, Dutch, the Scandinavian ones, Polish, Czech, Romanian, Turkish and Indonesian.
	foreignWords = wordset.Of(`le la les de des du une un est sont dans pour avec qui que sur aux au nous cette ces été ont à en
		der das und ist von mit für zur zum bei eine einer eines ein nicht wird werden wurde wurden auf sich dem im zu durch
		el los las del con por para una se como más fue entre sobre
		da dos em uma não foi foram são com ao na
		di della delle dei degli nel nella che il gli sono è
		het een van voor zijn werd niet naar bij
		och att för är på av og til af det som
		się jest oraz przez dla że jsou při pro și în cu
		ve bir için ile bu olarak yang dan dengan untuk ini pada dari dalam adalah`)
)

// evidence counts the words that show a text's language.
type evidence struct {
	words, foreign int
	// accented counts the words with a Latin letter that English lacks, and
	// otherScript the words of other scripts, by their length.
	accented, otherScript int
}

func (e *evidence) add(s doc.Sentence) {
	for i := range s {
		word := s[i].Word
		if !startsWith(word, unicode.IsLetter) {
			continue
		}
		e.words++
		// A word with a capital does not count: "La" and "Van" are in English papers too.
		if word[0] >= 'a' && mayBeCommon(s, i) && foreignWords[word] {
			e.foreign++
		}
		if !isASCII(word) {
			e.addLetters(word)
		}
	}
}

func (e *evidence) addLetters(word string) {
	first, _ := utf8.DecodeRuneInString(word)
	switch length := utf8.RuneCountInString(word); {
	case unicode.Is(unicode.Latin, first):
		if length > 2 && unicode.IsLower(first) && strings.ContainsFunc(word, func(r rune) bool { return r >= 'À' && unicode.Is(unicode.Latin, r) }) {
			e.accented++
		}
	case length > 2 && !unicode.Is(unicode.Common, first) && !strings.ContainsFunc(word, func(r rune) bool { return r < utf8.RuneSelf }):
		e.otherScript += 1 + length/8 // Chinese and Japanese have no spaces
	}
}

// mayBeCommon is true of a short word that is not the end of a compound.
func mayBeCommon(s doc.Sentence, i int) bool {
	return len(s[i].Word) <= 7 && (i == 0 || s[i-1].Word != "-")
}

// isForeign weighs the evidence against so many common English words. It is
// false of a text with its English translation.
func (e *evidence) isForeign(english int) bool {
	const enough = 3
	return e.foreign >= enough && e.foreign > 4*english && 20*e.foreign > e.words ||
		e.accented >= enough && e.accented > 4*english && 10*e.accented > e.words ||
		e.otherScript > 4*english && 3*e.otherScript > e.words
}

func isForeign(sentences ...doc.Sentence) bool {
	var e evidence
	for _, s := range sentences {
		e.add(s)
	}
	return e.isForeign(0) && e.isForeign(countEnglish(sentences)) // the first test is quick, and few texts pass it
}

func countEnglish(sentences []doc.Sentence) (n int) {
	for _, s := range sentences {
		for i := range s {
			if mayBeCommon(s, i) && englishWords[strings.ToLower(s[i].Word)] {
				n++
			}
		}
	}
	return n
}

// English returns the sentences that are not plainly in another language, such
// as those of a translated abstract. It returns none, and false, if the text as a
// whole is in another language. One with too few words to tell is English.
func English(sentences []doc.Sentence) (english []doc.Sentence, ok bool) {
	english = make([]doc.Sentence, 0, len(sentences))
	clearlyEnglish := 0
	for _, s := range sentences {
		if isClearlyEnglish(s) {
			clearlyEnglish++
		} else if isForeign(s) {
			continue
		}
		english = append(english, s)
	}
	if 2*clearlyEnglish <= len(sentences) && isForeign(sentences...) {
		return nil, false
	}
	return english, true
}

// isClearlyEnglish is a quick test that most English sentences pass, so that they skip the full one.
func isClearlyEnglish(s doc.Sentence) bool {
	found := 0
	for i := 0; i < len(s) && found < 2; i++ {
		switch s[i].Word {
		case "the", "The", "of", "and", "with", "that", "were", "was", "We":
			found++
		}
	}
	return found == 2
}
