package lexicon

import (
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"keymill/internal/doc"
	"keymill/internal/nlp/canonical"
)

// The lowest scores that are close enough.
const (
	// minClose allows little but other spellings. It is the default, since most phrases are in no lexicon.
	minClose = 0.9
	// minNear is for a mention and the lexicon of its type, which probably holds it.
	minNear = 0.7
	// minDistant is for a type whose labels show that such links are mostly right.
	minDistant = 0.35
)

// Linker gives mentions and keyphrases their concepts. It is safe for concurrent use.
type Linker struct {
	LinkerOptions
	ready    sync.Once
	concepts []target
	index    index
	// policies has how each type is linked, and under "" how keyphrases are.
	policies map[string]*policy
	recent   *lru.Cache[request, []candidate]
}

// LinkerOptions say what a Linker links to.
type LinkerOptions struct {
	// A lexicon that is named for one of Types serves that type alone, and any other serves all.
	Lexicons []Lexicon
	Types    []string
	// Taught is what a Tally gave.
	Taught []Lexicon
	// AllTaught allows the IDs of Taught that the lexicons lack.
	AllTaught bool
}

// target is a concept that can be linked to.
type target struct {
	*Concept
	// id is the one of its IDs that is reported.
	id     string
	source int32
	// taught counts the terms that labels gave it.
	taught int32
}

// policy is how the mentions of one type are linked. The sources are Lexicons, and then Taught.
type policy struct {
	mayUse []bool
	// ownLabels is the source that this type's labels taught, or -1.
	ownLabels int32
	// least is the lowest score that is close enough.
	least float32
}

type request struct {
	*policy
	phrase string
	// hasCapitals allows a name such as "WAS".
	hasCapitals bool
}

// NewLinker returns a linker that does its slow work when it is first used.
func NewLinker(o LinkerOptions) *Linker { return &Linker{LinkerOptions: o} }

func (l *Linker) serves(lexicon Lexicon, kind string) bool {
	isName := func(kind string) bool { return strings.EqualFold(kind, lexicon.Name) }
	return isName(kind) || !slices.ContainsFunc(l.Types, isName)
}

func (l *Linker) prepare() {
	l.index.numbers, l.index.families = map[string]int32{}, map[string][]int32{}
	l.index.names = make([]indexedName, 0, countNames(l.Lexicons)+countNames(l.Taught))
	l.recent, _ = lru.New[request, []candidate](1 << 16) // the size is positive
	l.policies = map[string]*policy{}
	for _, kind := range append([]string{""}, l.Types...) {
		s := &policy{make([]bool, len(l.Lexicons)+len(l.Taught)), -1, minClose}
		for i, lexicon := range l.Lexicons {
			if s.mayUse[i] = l.serves(lexicon, kind); s.mayUse[i] {
				l.policies[kind] = s
			}
			if kind != "" && strings.EqualFold(lexicon.Name, kind) {
				s.least = minNear
			}
		}
	}
	for i, lexicon := range l.Lexicons {
		hasCase := !lexicon.inCapitals()
		for j := range lexicon.Concepts {
			if c := &lexicon.Concepts[j]; c.ID != "" {
				l.concepts = append(l.concepts, target{Concept: c, id: c.ID, source: int32(i)})
				l.addNames(c, len(l.concepts)-1, i, hasCase)
			}
		}
	}
	examples := l.addTaught()
	l.index.finish(len(l.concepts))
	for s, list := range examples {
		l.calibrate(s, list)
	}
}

func (l *Linker) addNames(c *Concept, concept, source int, hasCase bool) {
	l.index.add(c.Name, origin{int32(concept), int32(source), true, hasCase && isSymbol(c.Name)})
	for _, name := range c.Synonyms {
		l.index.add(name, origin{int32(concept), int32(source), false, hasCase && isSymbol(name)})
	}
}

// Link sets the concept, or nil, of each keyphrase and mention that a lexicon
// serves. They must have their terms. Records share their concepts.
func (l *Linker) Link(r *doc.Record) {
	if len(r.Keyphrases)+len(r.Mentions) == 0 {
		return
	}
	l.ready.Do(l.prepare)
	// Each finding has its candidates, and a place for the choice.
	var lists [][]candidate
	var places []**doc.Concept
	add := func(kind, text, term string, place **doc.Concept) {
		if !slices.Contains(l.Types, kind) {
			kind = ""
		}
		if s := l.policies[kind]; s != nil {
			lists, places = append(lists, l.link(s, text, term)), append(places, place)
		}
	}
	for i, k := range r.Keyphrases {
		add("", k.Text, k.Term, &r.Keyphrases[i].Concept)
	}
	for i, m := range r.Mentions {
		add(m.Type, m.Text, m.Term, &r.Mentions[i].Concept)
	}
	named := map[int32]bool{}
	for _, list := range lists {
		if isExact(list) {
			named[list[0].concept] = true
		}
	}
	for i, list := range lists {
		*places[i] = choose(list, named)
	}
}

// link looks up the term, in which the document's abbreviations are spelt out. An exact
// name for the text as written wins in two cases: the text has several words and a capital,
// as "C9 deficiency" has, or it is an abbreviation whose term is far from any name.
func (l *Linker) link(s *policy, text, term string) []candidate {
	isAbbreviated := canonical.HasAbbreviation(text) || isSymbol(text)
	list := l.cached(request{s, term, isAbbreviated || canonical.HasAbbreviation(term)})
	if isAbbreviated && (list == nil || list[0].Score < 0.8) || strings.Contains(text, " ") && text != strings.ToLower(text) {
		if written := l.cached(request{s, text, isAbbreviated}); isExact(written) {
			return written
		}
	}
	return list
}

func (l *Linker) cached(r request) []candidate {
	list, found := l.recent.Get(r)
	if !found {
		list = l.candidates(r.phrase, r.least, r.policy, func(h hit) bool { return !h.isSymbol || r.hasCapitals })
		r.phrase = strings.Clone(r.phrase) // or it would keep its document in memory
		l.recent.Add(r, list)
	}
	return list
}
