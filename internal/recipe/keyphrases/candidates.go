package keyphrases

import (
	"strings"

	"keymill/internal/doc"
	"keymill/internal/featurize"
	"keymill/internal/recipe/ranking"
)

const (
	maxUnits = 5
	// earlyWords is how far into a text a phrase that occurs once is still considered.
	earlyWords = 1200
	none       = -1
)

// candidate is a phrase with its variants, and what its occurrences have in common.
type candidate struct {
	hash uint64
	// pattern holds the classes of its units where it first occurs.
	pattern [maxUnits]class
	units   uint8
	shape   shape
	// The occurrences are a list through pool.next.
	firstOccurrence, lastOccurrence int32
	first, last                     int32 // positions in words

	count  int32
	inZone [zones]int32
	early  int32
	// sections counts the sections that hold it, and stretches has a bit for each sixteenth of the text.
	sections, lastSection int32
	stretches             uint16
	// These count the occurrences that no modifier precedes, that no noun follows, and both.
	leftWhole, rightWhole, whole int32
	// These count occurrences by their form and their neighbours.
	nominal, capitalised, plural, definite, indefinite, afterPreposition, listed, introduced, subject int32

	// prefix and suffix are the candidates that lack its last and its first unit.
	prefix, suffix int32
	// extensions counts the candidates that are one unit longer, and
	// commonestExtension the occurrences of the commonest.
	extensions, commonestExtension int32
	// short is its abbreviation, and long what it abbreviates.
	short, long int32
}

// pool holds a text's candidates.
type pool struct {
	*text
	all         []candidate
	byHash      map[uint64]int32
	occurrences []ranking.Occurrence
	next        []int32
	// kept are the candidates that are worth scoring, in order of first occurrence.
	kept []*candidate
}

func newPool(t *text) *pool {
	p := &pool{text: t}
	if !ranking.HasProse(t.passages) {
		return p
	}
	size := int(t.length)
	p.all, p.byHash = make([]candidate, 0, 64+size/2), make(map[uint64]int32, size/2)
	p.occurrences, p.next = make([]ranking.Occurrence, 0, size), make([]int32, 0, size)
	var units []unit
	for i, passage := range t.passages {
		units = appendUnits(units[:0], passage.Tokens, t.words[i])
		p.addPassage(int32(i), units)
	}
	for i := range p.all {
		c := &p.all[i]
		for _, part := range [2]int32{c.prefix, c.suffix} {
			if part != none {
				p.all[part].extensions++
				p.all[part].commonestExtension = max(p.all[part].commonestExtension, c.count)
			}
		}
		if c.worthScoring() {
			p.kept = append(p.kept, c)
		}
	}
	return p
}

func (c *candidate) worthScoring() bool {
	inText := c.count - c.inZone[inReferences]
	switch {
	case c.nominal == 0 || inText == 0:
		return false
	case c.inZone[inTitle]+c.inZone[inAbstract] > 0 || c.short != none:
		return true
	case c.units == 1:
		return c.count >= 3
	}
	return c.count >= 2 || c.first < earlyWords && c.rightWhole > 0
}

// addPassage adds each run of units that could be a noun phrase or a part of one.
func (p *pool) addPassage(passage int32, units []unit) {
	// ending[n] is the candidate of n units that ends at this unit, and previous[n] at the one before.
	var ending, previous [maxUnits + 1]int32
	for n := range ending {
		ending[n] = none
	}
	for end := range units {
		previous = ending
		l, links, sum := noLetters(), 0, shape(0)
		for n := 1; n <= maxUnits; n++ {
			ending[n] = none
		}
		if last := units[end].class; last == outside || last == link || last == possessive {
			continue
		}
		for start := end; start >= 0 && end-start < maxUnits; start-- {
			u, n := &units[start], end-start+1
			if u.class == link {
				links++
			}
			if u.class == outside || links > 1 {
				break
			}
			l, sum = u.then(l), sum|u.shape
			if u.class == link || u.class == possessive || !hasSubstance(units[start:end+1]) || u.class == symbol && u.shape&number != 0 {
				continue
			}
			at := p.find(l.hash, units[start:end+1], sum)
			if c := &p.all[at]; c.count == 0 {
				c.prefix, c.suffix = previous[n-1], ending[n-1]
			}
			ending[n] = at
			p.record(at, passage, units, start, end)
		}
		p.findAbbreviation(passage, units[end].end, ending[1:])
	}
}

// hasSubstance is false of formula debris, which has symbols side by side or nothing else.
func hasSubstance(units []unit) bool {
	symbols := 0
	for _, u := range units {
		if u.class == symbol {
			symbols++
		}
	}
	return symbols == 0 || symbols == 1 && len(units) > 1
}

func (p *pool) find(hash uint64, units []unit, sum shape) int32 {
	at, ok := p.byHash[hash]
	if !ok {
		at = int32(len(p.all))
		p.byHash[hash] = at
		p.all = append(p.all, candidate{hash: hash, units: uint8(len(units)), shape: sum, lastSection: none, prefix: none, suffix: none, short: none, long: none})
		for i, u := range units {
			p.all[at].pattern[i] = u.class
		}
	}
	return at
}

// record adds the occurrence at units start to end, inclusive.
func (p *pool) record(at, passage int32, units []unit, start, end int) {
	c, z := &p.all[at], p.zones[passage]
	o := ranking.Occurrence{Passage: passage, Start: units[start].start, End: units[end].end}
	position := min(p.before[passage]+int32(start), p.length)
	if here := int32(len(p.occurrences)); c.count == 0 {
		c.firstOccurrence, c.lastOccurrence, c.first = here, here, p.length
	} else {
		p.next[c.lastOccurrence], c.lastOccurrence = here, here
	}
	p.occurrences, p.next = append(p.occurrences, o), append(p.next, none)
	c.count++
	c.inZone[z]++
	if z != inReferences {
		c.first, c.last = min(c.first, position), position
		c.stretches |= 1 << (16 * int64(position) / int64(p.length+1))
		c.early += one(position < earlyWords)
	}
	if section := int32(p.passages[passage].Section); section != c.lastSection {
		c.sections, c.lastSection = c.sections+1, section
	}
	last := units[end].class
	left := start == 0 || !units[start-1].class.modifies()
	right := end+1 == len(units) || units[end+1].class != noun
	c.leftWhole += one(left)
	c.rightWhole += one(right)
	c.whole += one(left && right)
	c.nominal += one(last == noun || last == gerund || last == symbol && right || last == adjective && o.End-o.Start > 1 && start == end)
	if z != inTitle && z != inHeading && z != inReferences {
		c.capitalised += one(start > 0 && units[start].shape&units[end].shape&capitalised != 0)
	}
	c.recordNeighbours(p.passages[passage].Tokens, o, right)
}

func (c *candidate) recordNeighbours(tokens doc.Sentence, o ranking.Occurrence, rightWhole bool) {
	if !rightWhole {
		return
	}
	c.plural += one(strings.HasSuffix(tokens[o.End-1].Tag, "S"))
	if int(o.End) < len(tokens) {
		switch next := &tokens[o.End]; next.Tag {
		case "VBZ", "VBP", "MD":
			c.subject++
		case ",", "CC":
			c.listed++
		}
	}
	if o.Start == 0 {
		return
	}
	switch before := &tokens[o.Start-1]; before.Word {
	case "the", "The":
		c.definite++
	case "a", "an", "A", "An":
		c.indefinite++
	case "called", "named", "termed", "new", "novel", "proposed", "our", "Our", "using", "via", "on", `"`, "“":
		c.introduced++
	default:
		c.afterPreposition += one(before.Tag == "IN")
	}
}

func (c class) modifies() bool { return c == noun || c == adjective }

func one(b bool) int32 {
	if b {
		return 1
	}
	return 0
}

// findAbbreviation looks for "(SVM)" at a token, and pairs it with the shortest
// of the candidates that end there that spells it out.
func (p *pool) findAbbreviation(passage, at int32, ending []int32) {
	tokens, words := p.passages[passage].Tokens, p.words[passage]
	if int(at)+2 >= len(tokens) || tokens[at].Word != "(" || words[at+1].shape&(acronym|debris|barred) != acronym || !strings.Contains("),;", tokens[at+2].Word) {
		return
	}
	short := words[at+1]
	for _, long := range ending {
		if long == none || !spellsOut(p.tokens(p.occurrences[p.all[long].lastOccurrence]), tokens[at+1].Word) {
			continue
		}
		if s := p.find(short.hash, []unit{{class: noun}}, short.shape); s != long {
			p.all[long].short, p.all[s].long = s, long
		}
		return
	}
}

// spellsOut reports whether a phrase starts with an abbreviation's first letter
// and holds the others in order.
func spellsOut(phrase doc.Sentence, abbreviation string) bool {
	rest := strings.ToLower(strings.TrimSuffix(abbreviation, "s"))
	if !strings.EqualFold(phrase[0].Word[:1], rest[:1]) {
		return false
	}
	for _, t := range phrase {
		for _, letter := range []byte(strings.ToLower(t.Word)) {
			if rest != "" && rest[0] == letter {
				rest = rest[1:]
			}
		}
	}
	return rest == ""
}

func (p *pool) tokens(o ranking.Occurrence) doc.Sentence {
	return p.passages[o.Passage].Tokens[o.Start:o.End]
}

// appendWords appends the words of a candidate's first occurrence, but for hyphens and "of".
func (p *pool) appendWords(words []*word, c *candidate) []*word {
	o := p.occurrences[c.firstOccurrence]
	for _, w := range p.words[o.Passage][o.Start:o.End] {
		if !featurize.IsHyphen(w.stem) && (w.stem != "of" || o.End-o.Start == 1) {
			words = append(words, w)
		}
	}
	return words
}

func (p *pool) occurrencesOf(c *candidate) []ranking.Occurrence {
	all := make([]ranking.Occurrence, 0, c.count)
	for at := c.firstOccurrence; at != none; at = p.next[at] {
		all = append(all, p.occurrences[at])
	}
	return all
}
