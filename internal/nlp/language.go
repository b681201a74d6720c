package nlp

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"keymill/internal/doc"
	"keymill/internal/support/wordset"
)

var (
	englishWords = wordset.Of(`the and with that from this these those which were been has have
		not but or it its their our they between than using into can after during`)
	// sharedWords are common in English and in another language, as "on" is in Finnish and "at" in Danish.
	sharedWords = wordset.Of(`of to for by was are is be had we at on may`)
	// foreignWords are common in a language of Latin script, and are not English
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
	// englishEndings holds the last two letters of 96% of the words in English abstracts. In
	// most other languages about half the words end otherwise, so those need no list of words.
	englishEndings = wordset.Of(`ad al am an ar as at ay be by ce ch ck cs ct cy de ds dy ea ed ee el em en ep er es et ew ex ey fy
		ge gh gs gy he hs ht hy ia ic id il in ir is it ke ks ld le ll ls lt ly ma me ms nd ne ng ns nt ny od of ol om on op or ot ow
		pe ps pt py rd re rk rm rn rs rt ry se sh sk sm ss st ta te th to ts ty ue ul um ur us ut ve we wn ws xt ys ze`)
)

// evidence counts the words that show a text's language.
type evidence struct {
	words, foreign int
	// accented counts the words with a Latin letter that English lacks, and
	// otherScript the words of other scripts, by their length.
	accented, otherScript int
	// running counts the lower-case words of running text, and unusual those that English would not spell so.
	running, unusual int
}

func (e *evidence) add(s doc.Sentence) {
	for i := range s {
		word := s[i].Word
		if !isASCII(word) {
			if n := countEastAsian(word); n > 0 {
				const charactersInAWord = 2
				e.otherScript += n / charactersInAWord
				e.words += n / charactersInAWord
				continue
			}
		}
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
		if isRunningText(s, i) {
			e.running++
			if isUnusual(word) {
				e.unusual++
			}
		}
	}
}

// isRunningText reports whether a lower-case word is next to another one, and not next to a semicolon.
// That leaves out lists of keywords and Latin names, and most symbols and units.
func isRunningText(s doc.Sentence, i int) bool {
	isPlain := func(word string) bool { return len(word) > 1 && isLowerWord(word) }
	if i == 0 || i == len(s)-1 {
		return false
	}
	before, after := s[i-1].Word, s[i+1].Word
	return isPlain(s[i].Word) && (isPlain(before) || isPlain(after)) && before != ";" && after != ";"
}

// isUnusual reports whether a word has an ending, or a pair of letters, that is rare in English.
func isUnusual(word string) bool {
	return !englishEndings[word[len(word)-2:]] || !isASCII(word) ||
		slices.ContainsFunc(rarePairs, func(pair string) bool { return strings.Contains(word, pair) })
}

var rarePairs = strings.Fields("aa ii uu yy kk ij ji ja aj oj kw kt tz zk sz cz wy yw gw kh")

func (e *evidence) addLetters(word string) {
	first, _ := utf8.DecodeRuneInString(word)
	switch length := utf8.RuneCountInString(word); {
	case unicode.Is(unicode.Latin, first):
		if length > 2 && unicode.IsLower(first) && strings.ContainsFunc(word, func(r rune) bool { return r >= 'À' && unicode.Is(unicode.Latin, r) }) {
			e.accented++
		}
	case length > 2 && !unicode.Is(unicode.Common, first) && !strings.ContainsFunc(word, func(r rune) bool { return r < utf8.RuneSelf }):
		e.otherScript += 1 + length/8 // Thai has no spaces
	}
}

// countEastAsian counts the Chinese, Japanese and Korean characters. A token may
// be a whole clause of them, with numbers and Latin abbreviations inside.
func countEastAsian(word string) (n int) {
	for _, r := range word {
		if unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul) {
			n++
		}
	}
	return n
}

// mayBeCommon reports whether a word is short and does not end a compound, as a function word would be.
func mayBeCommon(s doc.Sentence, i int) bool {
	return len(s[i].Word) <= 7 && (i == 0 || s[i-1].Word != "-")
}

// isForeign weighs the evidence against the count of common English words. So a
// text that comes with its English translation is not foreign.
func (e *evidence) isForeign(english int) bool {
	const enough, enoughUnusual = 3, 5
	return e.foreign >= enough && e.foreign > 4*english && 20*e.foreign > e.words ||
		e.accented >= enough && e.accented > 4*english && 10*e.accented > e.words ||
		e.unusual >= enoughUnusual && e.unusual > 5*english && 5*e.unusual > 2*e.running ||
		e.otherScript > 4*english && 3*e.otherScript > e.words
}

func isForeign(sentences ...doc.Sentence) bool {
	var e evidence
	for _, s := range sentences {
		e.add(s)
	}
	return e.isForeign(0) && e.isForeign(countEnglish(sentences)) // the first test is quick, and few texts pass it
}

// countEnglish counts the common English words. A shared one counts only once.
func countEnglish(sentences []doc.Sentence) (n int) {
	shared := map[string]bool{}
	for _, s := range sentences {
		for i := range s {
			switch word := strings.ToLower(s[i].Word); {
			case !mayBeCommon(s, i):
			case englishWords[word]:
				n++
			case sharedWords[word]:
				shared[word] = true
			}
		}
	}
	return n + len(shared)
}

// English drops the sentences that are clearly in another language, such as those of
// a translated abstract. It returns none, and false, if the text as a whole is in
// another language. A text with too few words to judge counts as English.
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
