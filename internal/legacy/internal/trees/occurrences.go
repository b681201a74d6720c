package trees

import (
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/featurize"
	"keymill/internal/recipe/ranking"
)

// surroundings describes the passage around an occurrence.
type surroundings struct {
	ownWork    bool
	titleShare float32
}

func surroundingsOf(words []*word) surroundings {
	var shapes shape
	var titled int32
	for _, w := range words {
		shapes |= w.shape
		titled += one(w.zones&(1<<ranking.InTitle) != 0 && w.shape&(substantial|barred) == substantial)
	}
	return surroundings{shapes&ownWork != 0, ratio(titled, int32(len(words))+5)}
}

// record adds the occurrence at units start to end, inclusive.
func (p *pool) record(c *candidate, passage int32, s surroundings, units []unit, start, end int) {
	z := p.zones[passage]
	o := ranking.Occurrence{Passage: passage, Start: units[start].start, End: units[end].end}
	position := min(p.before[passage]+int32(start), p.length)
	if c.count == 0 {
		c.order, c.first, c.firstWhole, c.firstInBody = p.occurred, p.length, p.length, p.length
		p.occurred++
	}
	c.count++
	c.inZone[z]++
	if z != ranking.InReferences {
		c.first, c.last = min(c.first, position), position
		c.stretches |= 1 << (16 * int64(position) / int64(p.length+1))
		c.early += one(position < earlyWords)
	}
	if section := int32(p.passages[passage].Section); section != c.lastSection {
		c.sections, c.lastSection = c.sections+1, section
	}
	if z > ranking.InAbstract {
		c.firstInBody = min(c.firstInBody, position)
	}
	c.ofOwnWork += one(s.ownWork)
	c.titleShares += s.titleShare
	c.loose += one(opensLoosely(units[start:end+1], p.passages[passage].Tokens))
	left := start == 0 || !units[start-1].class.modifies()
	right := end+1 == len(units) || !units[end].runsOnInto(&units[end+1]) && !isInterrupted(units[end+1:], p.passages[passage].Tokens)
	c.leftWhole += one(left)
	c.rightWhole += one(right)
	if left && right {
		c.whole, c.firstWhole = c.whole+1, min(c.firstWhole, position)
		c.wholeInLead += one(z <= ranking.InAbstract)
		c.wholeInTitle += one(z == ranking.InTitle)
		c.wholeEarly += one(position < earlyWords)
	}
	nominal := isNominal(units[start:end+1], p.passages[passage].Tokens, right)
	c.nominal += one(nominal)
	o.Modifier = !nominal || !right && units[end].isCompound()
	c.occurrences = append(c.occurrences, o)
	if z.IsProse() {
		c.capitalised += one(start > 0 && units[start].shape&units[end].shape&capitalised != 0)
	}
	c.recordNeighbours(&p.passages[passage], o, right)
}

// opensLoosely reports whether a phrase's first word may be no part of a term, as in "interesting
// interplay". So it is in "determining carrier mobility", unless an article shows that it is no verb.
func opensLoosely(phrase []unit, tokens doc.Sentence) bool {
	first := phrase[0]
	if len(phrase) == 1 || first.isCompound() {
		return false
	}
	if first.class == gerund && len(phrase) > 2 {
		return first.start == 0 || !slices.Contains([]string{"DT", "JJ", "POS", "PRP$"}, tokens[first.start-1].Tag)
	}
	return first.class != noun && (first.shape&vague != 0 || tokens[first.start].Tag == "JJR")
}

// isNominal reports whether an occurrence could stand alone as a noun phrase.
func isNominal(phrase []unit, tokens doc.Sentence, rightWhole bool) bool {
	first, last := phrase[0], phrase[len(phrase)-1]
	switch {
	case last.class == symbol:
		return rightWhole // "vitamin D"
	case len(phrase) == 1 && last.end-last.start > 3:
		return rightWhole // "drop-on-demand"
	case len(phrase) == 1 && !rightWhole && last.shape&acronym == 0 && (last.isCompound() || last.shape&capitalised != 0):
		return false // the "high-order" of "high-order mesh", the "Kalman" of "Kalman filter"
	case len(phrase) == 1 && last.class == gerund && int(last.end) < len(tokens):
		return rightWhole && !slices.Contains([]string{"DT", "JJ", "PRP$", "TO"}, tokens[last.end].Tag) // a verb has an object
	case len(phrase) > 1 && last.class == adjective && phrase[len(phrase)-2].class == noun:
		return false // "kinetics consistent with"
	case last.class == adjective && rightWhole && first.start > 0 && int(last.end) < len(tokens):
		// The tagger takes some rare nouns for adjectives: "of antimony in".
		before, after := tokens[first.start-1].Tag, tokens[last.end].Tag
		return (before == "DT" || before == "IN") && (after == "IN" || after == "." || after == "VBZ" || after == "VBD")
	}
	return last.class == noun || last.class == gerund
}

func (c *candidate) recordNeighbours(passage *featurize.Passage, o ranking.Occurrence, rightWhole bool) {
	if !rightWhole {
		return
	}
	tokens := passage.Tokens
	c.plural += one(strings.HasSuffix(tokens[o.End-1].Tag, "S"))
	if int(o.End) < len(tokens) {
		switch next := &tokens[o.End]; next.Tag {
		case "VBZ", "VBP", "MD":
			c.subject++
		case ",", "CC":
			c.listed++
		case "-LRB-", ":":
			c.explained++
		case "IN":
			c.beforeOf += one(next.Word == "of")
		}
	} else if s := passage.Sentence; s[len(s)-1].End > tokens[o.End-1].End {
		c.cited++ // only a citation or a formula cuts a sentence short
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

func one(b bool) int32 {
	if b {
		return 1
	}
	return 0
}
