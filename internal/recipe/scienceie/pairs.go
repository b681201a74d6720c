package scienceie

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"keymill/internal/nlp"
	"keymill/internal/nlp/feature"
	"keymill/internal/recipe/mention"
)

// maxGap is how many tokens may lie between related mentions.
const maxGap = 40

// pairable reports whether two mentions of one sentence, the first coming
// first, are put to the pair classifier.
func pairable(a, b mention.Range) bool { return a.Limit <= b.First && b.First-a.Limit <= maxGap }

// pairColumns is the number of cells that describePair returns.
const pairColumns = 26

var (
	pairColumnNames = strings.Fields(`link gap opening closing distance list before after abbreviation
		shapes tags types first-head second-head same-head depth first-class
		between second-class next previous verb earlier-verb first-link last-link first-list`)
	// The linear classifier reads each column, and these combinations of two.
	pairCombinations = strings.Fields(`link/after link/before link/list link/tags link/types gap/shapes gap/after
		distance/abbreviation distance/same-head distance/depth opening/closing
		between/list between/types between/closing between/first-link between/last-link between/verb between/first-list
		verb/last-link earlier-verb/first-link before/last-link types/last-link types/first-link`)
	// The network reads these.
	networkPairColumns = findPairColumns(strings.Fields(`link gap opening closing distance list abbreviation
		types same-head depth between verb first-link last-link`))
)

func findPairColumns(names []string) (columns []int) {
	for _, name := range names {
		columns = append(columns, slices.Index(pairColumnNames, name))
	}
	return columns
}

// pairTemplate makes the pair classifier a linear model: a CRF over one row.
func pairTemplate() (template string) {
	for c, name := range pairColumnNames {
		template += fmt.Sprintf("U%s:%%x[0,%d]\n", name, c)
	}
	template += "Ubias\n"
	for _, both := range pairCombinations {
		c := findPairColumns(strings.Split(both, "/"))
		template += fmt.Sprintf("U%s:%%x[0,%d]/%%x[0,%d]\n", strings.ReplaceAll(both, "/", "-"), c[0], c[1])
	}
	return template
}

// describePair returns the cells of a pair, in the order of
// pairColumnNames. The ranges in all are the sentence's mentions.
func describePair(s *sentence, a, b mention.Range, typeA, typeB string, all []mention.Range) [pairColumns]string {
	gap := skeleton(s, a.Limit, b.First)
	link, list := withoutList(gap)
	headA, headB := s.head(a), s.head(b)
	depth := 0
	for i := a.Limit; i < b.First; i++ {
		depth += one(s.word(i) == "(") - one(s.word(i) == ")")
	}
	between := 0
	for _, r := range all {
		between += one(r.First >= a.Limit && r.Limit <= b.First)
	}
	short := func(parts []string, most int) string {
		if len(parts) > most {
			return "long"
		}
		return "~" + strings.Join(parts, "~")
	}
	return [...]string{
		short(link, 5),
		short(gap, 3),
		short(link[:min(2, len(link))], 2),
		short(link[max(0, len(link)-2):], 2),
		digit(bits.Len(uint(b.First - a.Limit))),
		list,
		s.word(s.governor(a.First)),
		s.word(b.Limit),
		digit(abbreviates(s, b, a)) + digit(abbreviates(s, a, b)),
		s.cell(shapeColumn, headA) + "~" + s.cell(shapeColumn, headB),
		s.tag(headA) + "~" + s.tag(headB),
		typeA + "~" + typeB,
		s.word(headA),
		s.word(headB),
		digit(one(strings.TrimSuffix(s.word(headA), "s") == strings.TrimSuffix(s.word(headB), "s")) + one(phrase(s.tokens, a) == phrase(s.tokens, b))),
		digit(max(-1, min(1, depth)) + 1),
		s.cell(mediumColumn, headA),
		digit(min(4, between)),
		s.cell(mediumColumn, headB),
		s.word(a.Limit),
		s.word(s.governor(b.First)),
		s.lastVerb(a.Limit, b.First),
		s.lastVerb(0, a.First),
		short(link[:min(1, len(link))], 1),
		short(link[max(0, len(link)-1):], 1),
		short(gap[:min(2, len(gap))], 2),
	}
}

// lastVerb returns the first five letters, as a stem, of the last verb from first up to limit.
func (s *sentence) lastVerb(first, limit int) string {
	for i := limit - 1; i >= first; i-- {
		if strings.HasPrefix(s.tag(i), "V") {
			return feature.FirstRunes(s.word(i), 5)
		}
	}
	return "_"
}

const nounPhrase = "NP"

// skeleton returns the words from first to limit, without articles and
// citations, and with NP for each noun phrase.
func skeleton(s *sentence, first, limit int) []string {
	var parts []string
	for i := first; i < limit; i++ {
		word, tag := s.word(i), s.tag(i)
		if word == "[" {
			if n := slices.Index(s.columns[wordColumn][i:limit], "]"); n > 0 {
				i += n
				continue
			}
		}
		switch {
		case word == "the" || word == "a" || word == "an":
			continue
		case tag == "CC" || tag == "," || tag == "-LRB-" || tag == "-RRB-" || tag == "WDT" || tag == "FW" || word == "such" || word == "other":
		case strings.HasSuffix(s.cell(chunkColumn, i), nounPhrase):
			word = nounPhrase
		}
		if n := len(parts); word == nounPhrase && n > 0 && parts[n-1] == nounPhrase {
			continue
		} else if word == ")" && n >= 3 && parts[n-3] == nounPhrase && parts[n-2] == "(" && parts[n-1] == nounPhrase {
			parts = parts[:n-2] // "NP (NP)" is one item
			continue
		}
		parts = append(parts, word)
	}
	return parts
}

// withoutList strips from a gap the earlier items of a list that the second
// mention is in, so that "such as NP, NP and" reads "such as". It also strips
// what is left of the first mention's own phrase. It says what it stripped.
func withoutList(gap []string) (link []string, stripped string) {
	isItem := func(part string) bool { return part == nounPhrase || part == "," || part == "and" || part == "or" }
	limit := len(gap)
	for limit > 0 && isItem(gap[limit-1]) {
		limit--
	}
	if limit == 0 {
		return gap[max(0, len(gap)-2):], "only"
	}
	first := 0
	if len(gap) > 3 && slices.Equal(gap[:3], []string{"(", nounPhrase, ")"}) && limit > 3 {
		first = 3
	}
	if gap[first] == "," {
		first++
	}
	if limit == len(gap) {
		return gap[first:limit], "none"
	}
	return gap[first:limit], gap[len(gap)-1]
}

// abbreviates is 3 if short stands for exactly long, 2 if for the end of it, 1
// if it only looks like a short form, and 0 otherwise.
func abbreviates(s *sentence, short, long mention.Range) int {
	initials := nlp.ShortFormLetters(s.tokens[short.First:short.Limit])
	if len(initials) == 0 {
		return 0
	}
	first, ok := nlp.LongForm(s.tokens[long.First:long.Limit], initials)
	return 1 + one(ok) + one(ok && first == 0)
}
