package terms

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"keymill/internal/nlp/canonical"
)

// joiner sorts variants into terms. It is a union-find: a term is the root of a tree of variants.
type joiner struct {
	*Collector
	parent []ID
	// uses counts the documents that have each variant.
	uses []int32
	// byKey has a variant for each canonical.Key. It holds the keys' hashes, as there may be millions.
	byKey map[uint64]ID
}

func newJoiner(c *Collector) *joiner {
	n := c.variants.ends.len
	j := &joiner{c, make([]ID, n), make([]int32, n), c.variants.byHash}
	clear(j.byKey) // the collector has no more use for its table
	c.variants.byHash = nil
	for id := range c.postings.between(0, c.postings.len) {
		j.uses[id]++
	}
	for id := range ID(n) {
		j.parent[id] = id
	}
	return j
}

func (j *joiner) variantCount() ID { return ID(len(j.parent)) }

func (j *joiner) root(id ID) ID {
	for j.parent[id] != id {
		j.parent[id] = j.parent[j.parent[id]]
		id = j.parent[id]
	}
	return id
}

func (j *joiner) join(a, b ID) {
	a, b = j.root(a), j.root(b)
	j.parent[max(a, b)] = min(a, b)
}

// joinAs joins a variant to all others that can be spelt as a phrase.
func (j *joiner) joinAs(id ID, phrase string) {
	key := hash(canonical.Key(phrase))
	if other, found := j.byKey[key]; found {
		j.join(id, other)
	} else {
		j.byKey[key] = id
	}
}

// joinSpellings joins by canonical.Key, and then by the abbreviations that the corpus defines.
func (j *joiner) joinSpellings() {
	for id := range j.variantCount() {
		phrase := j.variant(id).phrase()
		j.joinAs(id, phrase)
		if strings.HasSuffix(phrase, "ics") && strings.Contains(phrase, " ") { // "visual analytic" is a piece of "visual analytics"
			j.joinAs(id, strings.TrimSuffix(phrase, "s"))
		}
	}
	own, shared := j.longForms(j.definitions())
	for id := range j.variantCount() {
		phrase := j.variant(id).phrase()
		if long, changed := spellOut(phrase, own); changed {
			j.joinAs(id, long)
			long, _ = spellOut(phrase, shared)
			j.joinAs(id, long)
		}
	}
	j.byKey = nil
}

// meaning is a term that an abbreviation stands for, and how many documents say so.
type meaning struct {
	term   ID
	phrase string
	votes  int
}

func commonestFirst(a, b meaning) int {
	return cmp.Or(cmp.Compare(b.votes, a.votes), cmp.Compare(a.phrase, b.phrase))
}

// meanings lists the meanings of each abbreviation, by its key, the commonest first.
func (j *joiner) meanings() map[string][]meaning {
	all := map[string][]meaning{}
	for id := range j.variantCount() {
		v := j.variant(id)
		if v.long == "" || strings.Contains(v.text, " ") || len(v.text) > 2 && !canonical.HasAbbreviation(v.text) {
			continue
		}
		short := canonical.Key(v.text)
		if i := slices.IndexFunc(all[short], func(m meaning) bool { return m.term == j.root(id) }); i >= 0 {
			all[short][i].votes += int(j.uses[id])
			all[short][i].phrase = min(all[short][i].phrase, v.long)
		} else {
			all[short] = append(all[short], meaning{j.root(id), v.long, int(j.uses[id])})
		}
	}
	for _, meanings := range all {
		slices.SortFunc(meanings, commonestFirst)
	}
	return all
}

// definitions returns the meaning of each abbreviation that has a clear one in the
// corpus. On the way it joins long forms that are wordings of one name.
func (j *joiner) definitions() map[string]meaning {
	uses := make([]int32, j.variantCount())
	for id := range j.variantCount() {
		uses[j.root(id)] += j.uses[id]
	}
	undefined := func(short string) int {
		if id, found := j.byKey[hash(short)]; found {
			return int(uses[id])
		}
		return 0
	}
	chosen := map[string]meaning{}
	for short, meanings := range j.meanings() {
		first, agreeing, total := meanings[0], 0, 0
		for i, m := range meanings {
			total += m.votes
			if i > 0 && !areWordings(short, first.phrase, m.phrase) {
				continue
			}
			// One paper's odd definition must not swallow a common term.
			if agreeing += m.votes; 4*m.votes >= int(uses[m.term]) {
				j.join(first.term, m.term)
			}
		}
		// Nor may it decide the meaning of every "AI" or "UK".
		oftenDefined := 10*agreeing >= undefined(short) || agreeing > 1 && len(strings.TrimSuffix(short, "^")) > 2
		if 5*agreeing >= 4*total && oftenDefined {
			chosen[short] = first
		}
	}
	return chosen
}

// longForms returns each abbreviation's own long form, and the one that it shares with the
// other abbreviations of its term. The shared one joins "long COVID" to "long COVID-19".
func (j *joiner) longForms(defined map[string]meaning) (own, shared map[string]string) {
	ofTerm := map[ID]string{}
	for _, m := range slices.SortedFunc(maps.Values(defined), commonestFirst) {
		ofTerm[j.root(m.term)] = cmp.Or(ofTerm[j.root(m.term)], m.phrase)
	}
	own, shared = map[string]string{}, map[string]string{}
	for short, m := range defined {
		own[short], shared[short] = m.phrase, ofTerm[j.root(m.term)]
	}
	return own, shared
}

// areWordings reports whether two long forms of an abbreviation are the same name. They are if
// they share four words. Two are enough if one form only adds words to the other, as
// "coronavirus disease 2019" does, or if the abbreviation is too long to be ambiguous.
func areWordings(short, a, b string) bool {
	shared, fewest := sharedWords(a, b)
	return shared >= 4 || shared >= 2 && (shared == fewest || len(short) > 6)
}

// sharedWords counts the words that two phrases have in common, and those of the shorter.
func sharedWords(a, b string) (shared, fewest int) {
	shorter, longer := canonical.Parts(a), canonical.Parts(b)
	if len(shorter) > len(longer) {
		shorter, longer = longer, shorter
	}
	for _, word := range shorter {
		if slices.ContainsFunc(longer, func(other string) bool { return canonical.Fold(word) == canonical.Fold(other) }) {
			shared++
		}
	}
	return shared, len(shorter)
}

// maxShortParts is how many parts an abbreviation may have, as "SARS-CoV-2" has three.
const maxShortParts = 3

// spellOut replaces the abbreviations in a phrase by their long forms.
func spellOut(phrase string, defined map[string]string) (long string, changed bool) {
	if len(defined) == 0 || !strings.ContainsFunc(phrase, unicode.IsUpper) {
		return phrase, false
	}
	parts := canonical.Parts(phrase)
	for i := 0; i < len(parts); i++ {
		mayStart := len(parts[i]) == 1 || strings.ContainsFunc(parts[i], unicode.IsUpper) // "t-SNE", but not "long COVID"
		for end := min(i+maxShortParts, len(parts)); mayStart && end > i; end-- {
			if long, found := defined[canonical.Key(strings.Join(parts[i:end], "-"))]; found {
				parts, changed = slices.Replace(parts, i, end, long), true
				break
			}
		}
	}
	return strings.Join(parts, " "), changed && !hasSign(phrase)
}

// hasSign is true of "CD4- cell", which would lose its sign if it were cut into parts.
func hasSign(phrase string) bool { return strings.Contains(phrase+" ", "- ") }

// joinByName joins the terms that get the same name, and returns the names. Where the
// variants of a term get several, it has the commonest. The name "" is none.
func (j *joiner) joinByName(nameOf func(variant) string) map[ID]string {
	votes := map[ID]map[string]int{}
	for id := range j.variantCount() {
		if name := nameOf(j.variant(id)); name != "" {
			if votes[j.root(id)] == nil {
				votes[j.root(id)] = map[string]int{}
			}
			votes[j.root(id)][name] += int(j.uses[id])
		}
	}
	terms := map[string]ID{}
	for term, names := range votes {
		name := commonest(names)
		if other, found := terms[name]; found {
			j.join(term, other)
		}
		terms[name] = term
	}
	names := map[ID]string{}
	for name, term := range terms {
		names[j.root(term)] = name
	}
	return names
}

// commonest returns the string with the most votes. Of several, it is the last in byte
// order, which puts lower case before capitals and a hyphen before a space.
func commonest(votes map[string]int) string {
	return slices.MaxFunc(slices.Collect(maps.Keys(votes)), func(a, b string) int {
		return cmp.Or(cmp.Compare(votes[a], votes[b]), cmp.Compare(a, b))
	})
}

// label returns the commonest spelling among a term's variants, in its commonest letter case.
// An abbreviation counts for its long form wherever a paper has defined it.
func (j *joiner) label(variants []ID) string {
	spellings, cases := map[string]int{}, map[string]int{}
	for _, id := range variants {
		spellings[strings.ToLower(j.variant(id).phrase())] += int(j.uses[id])
	}
	spelling := commonest(spellings)
	for _, id := range variants {
		switch v := j.variant(id); {
		case strings.ToLower(v.phrase()) != spelling:
		case v.long != "": // a record's term has lost the paper's letter case
			cases[v.long] += 0
		case v.text == spelling: // titles and the starts of sentences add capitals, and nothing takes them away
			cases[v.text] += 2 * int(j.uses[id])
		default:
			cases[v.text] += int(j.uses[id])
		}
	}
	return commonest(cases)
}
