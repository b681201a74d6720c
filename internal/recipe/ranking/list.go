package ranking

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"keymill/internal/doc"
	"keymill/internal/featurize"
)

// DefaultTop is the length of a list when recipe.Options gives none.
const DefaultTop = 15

// Occurrence is tokens Start to End, exclusive, of the passage at a position.
type Occurrence struct {
	Passage, Start, End int32
	// Modifier marks a form that cannot stand alone: "elastic" among the variants of "elasticity",
	// or "molecular-dynamics" among those of "molecular dynamics".
	Modifier bool
}

// Phrase is an entry of a list: every occurrence of its variants, in order.
type Phrase struct {
	Score       float64
	Occurrences []Occurrence
}

// List spells out phrases, which are in their final order. keepsCapital says
// whether a word is a name, where the text does not show it.
func List(d *doc.Document, passages []featurize.Passage, phrases []Phrase, keepsCapital func(doc.Token) bool) []doc.Keyphrase {
	list := make([]doc.Keyphrase, len(phrases))
	offsets, s := doc.NewOffsets(d.Text), speller{passages: passages, keepsCapital: keepsCapital}
	for i, p := range phrases {
		list[i] = doc.Keyphrase{Text: s.spell(p.Occurrences), Score: math.Round(p.Score*1e4) / 1e4}
		for _, o := range p.Occurrences {
			tokens := s.tokens(o)
			list[i].Spans = append(list[i].Spans, [2]int{offsets.Point(tokens[0].Start), offsets.Point(tokens[len(tokens)-1].End)})
		}
	}
	return list
}

// TaggedAsName reports whether the tagger took a word for a name.
func TaggedAsName(t doc.Token) bool { return strings.HasPrefix(t.Tag, "NNP") }

// speller chooses how to write a phrase.
type speller struct {
	passages     []featurize.Passage
	keepsCapital func(doc.Token) bool
	// running holds the words whose letter case is their own. It is made on first use.
	running map[string]bool
}

func (s *speller) tokens(o Occurrence) doc.Sentence {
	return s.passages[o.Passage].Tokens[o.Start:o.End]
}

// isProse is false where words may be in capitals for the sake of layout.
func isProse(p featurize.Passage) bool {
	return !p.Heading && p.Kind != doc.Title && p.Kind != doc.References && p.Kind != doc.Front
}

// spell returns the commonest spelling in running text, the earliest on a tie.
// A phrase that only opens sentences or stands in titles loses the capitals
// that it owes to its place.
func (s *speller) spell(occurrences []Occurrence) string {
	votes, best := map[string]int{}, ""
	anyAlone := slices.ContainsFunc(occurrences, func(o Occurrence) bool { return !o.Modifier })
	for _, o := range occurrences {
		if o.Modifier && anyAlone {
			continue
		}
		p, tokens := s.passages[o.Passage], s.tokens(o)
		var text string
		vote := 2
		switch {
		case !isProse(p):
			text, vote = s.fromTitle(tokens), 1
		case o.Start == 0 && !isName(tokens):
			text = join(tokens, 1, s.ownCase)
		default:
			text = join(tokens, 0, nil)
		}
		if votes[text] += vote; votes[text] > votes[best] {
			best = text
		}
	}
	return best
}

// fromTitle spells words that may owe their capitals to a title. The tagger
// takes many of those for names, but a name seldom ends a phrase of plain words.
func (s *speller) fromTitle(tokens doc.Sentence) string {
	text, last := join(tokens, len(tokens), s.ownCase), tokens[len(tokens)-1].Word
	head, kept := strings.CutSuffix(text, last)
	if kept && isName(tokens) && s.ownCase(tokens[0]) != tokens[0].Word && !s.running[last] {
		return head + strings.ToLower(last)
	}
	return text
}

// isName is true of "Oxygen Transport Membranes", whose first capital is as much its own as the last.
func isName(tokens doc.Sentence) bool {
	last := tokens[len(tokens)-1].Word
	return len(tokens) > 1 && len(last) > 2 && last[0] >= 'A' && last[0] <= 'Z' && last[1:] == strings.ToLower(last[1:])
}

// join writes the tokens, the first n of them through recase.
func join(tokens doc.Sentence, n int, recase func(doc.Token) string) string {
	var b strings.Builder
	for i, t := range tokens {
		// A hyphen may be followed by a line break, which is not a space.
		if i > 0 && t.Start > tokens[i-1].End && !featurize.IsHyphen(tokens[i-1].Word) {
			b.WriteByte(' ')
		}
		if i < n {
			b.WriteString(recase(t))
		} else {
			b.WriteString(t.Word)
		}
	}
	return b.String()
}

// ownCase writes a word as running text has it, or else asks keepsCapital.
func (s *speller) ownCase(t doc.Token) string {
	first, size := utf8.DecodeRuneInString(t.Word)
	if !unicode.IsUpper(first) || size == len(t.Word) {
		return t.Word
	}
	if s.running == nil {
		s.running = make(map[string]bool, min(4*len(s.passages), 1<<12))
		for _, p := range s.passages {
			for i := 1; i < len(p.Tokens) && isProse(p); i++ {
				s.running[p.Tokens[i].Word] = true
			}
		}
	}
	lower := strings.ToLower(t.Word)
	capitalised := t.Word[size:] == strings.ToLower(t.Word[size:])
	inLower := s.running[lower] || s.running[lower+"s"] || s.running[strings.TrimSuffix(lower, "s")]
	switch {
	case capitalised && inLower:
		return lower
	case s.running[t.Word]:
		return t.Word
	case inLower, capitalised && !s.keepsCapital(t) && !strings.ContainsAny(t.Word, "0123456789"):
		return lower
	}
	return t.Word
}
