package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"keymill/internal/doc"
	"keymill/internal/lexicon"
	"keymill/internal/model/builtin"
	"keymill/internal/recipe"
)

// The parts that a bundle of any recipe may have, each as lexicon.Encode writes it.
const (
	// ownPart has the concepts of the lexicons that the model was trained with.
	ownPart = "lexicons"
	// taughtPart has the terms to which its labels gave IDs.
	taughtPart = "taught-ids"
	// givenPart has the lexicons that it was given later.
	givenPart = "given-lexicons"
)

// ErrNoLexicon is the error of the built-in model "lexicon" until it is given one.
var ErrNoLexicon = errors.New("the model reports the matches of lexicons, and has been given none")

// Typed is an extractor that knows its types of mention.
type Typed interface{ MentionTypes() []string }

// KeepConcepts adds to a new model's parts its lexicons' concepts, and what a
// lexicon.Tally of its labels gave. An adapted model also keeps those of its base.
func KeepConcepts(parts recipe.Parts, s recipe.Settings, taught []lexicon.Lexicon) error {
	var own []lexicon.Lexicon
	for _, l := range s.Lexicons {
		if linkable := slices.DeleteFunc(slices.Clone(l.Concepts), func(c lexicon.Concept) bool { return c.ID == "" }); len(linkable) > 0 {
			own = append(own, lexicon.Lexicon{Name: l.Name, Concepts: linkable})
		}
	}
	if s.Base != nil {
		for _, name := range []string{ownPart, givenPart} {
			if part, found := s.Base.Parts[name]; found {
				parts[name] = part
			}
		}
		earlier, err := lexicon.Decode(s.Base.Parts[taughtPart])
		if err != nil {
			return err
		}
		taught = lexicon.Overlay(taught, earlier)
	}
	if own != nil {
		parts[ownPart] = lexicon.Encode(own)
	}
	if taught != nil {
		parts[taughtPart] = lexicon.Encode(taught)
	}
	return nil
}

// AddLexicons is WithLexicons for a bundle. With the lexicons inside it, they
// reach the workers, and count in the model's digest.
func AddLexicons(data []byte, lexicons []lexicon.Lexicon) ([]byte, error) {
	bundle, err := recipe.DecodeBundle(data)
	if err != nil {
		return nil, err
	}
	bundle.Parts[givenPart], bundle.EnglishOnly = lexicon.Encode(lexicons), bundle.EnglishOnly || builtin.IsModel(data)
	return bundle.Encode()
}

// CountConcepts returns the size of each lexicon that a bundle keeps, by its name.
func CountConcepts(parts recipe.Parts) (map[string]int, error) {
	own, errOwn := lexicon.Decode(parts[ownPart])
	given, errGiven := lexicon.Decode(parts[givenPart])
	counts := map[string]int{}
	for _, l := range slices.Concat(own, given) {
		counts[l.Name] += len(l.Concepts)
	}
	return counts, cmp.Or(errOwn, errGiven)
}

// openConcepts gives the model the lexicons in a bundle's parts.
func (m *Model) openConcepts(parts recipe.Parts) (*Model, error) {
	own, errOwn := lexicon.Decode(parts[ownPart])
	taught, errTaught := lexicon.Decode(parts[taughtPart])
	given, errGiven := lexicon.Decode(parts[givenPart])
	if err := cmp.Or(errOwn, errTaught, errGiven); err != nil {
		return nil, err
	}
	if m.taught = taught; own != nil {
		m.own = lexicon.NewLinker(lexicon.LinkerOptions{Lexicons: own, Types: m.types(), Taught: taught, AllTaught: true})
	}
	return m.WithLexicons(given)
}

func (m *Model) types() []string {
	if typed, ok := m.Extractor.(Typed); ok {
		return typed.MentionTypes()
	}
	return nil
}

// WithLexicons returns a model that links to lexicons. For the types that they
// serve, they take the place of the model's own.
func (m *Model) WithLexicons(lexicons []lexicon.Lexicon) (*Model, error) {
	if len(lexicons) == 0 {
		return m, nil
	}
	with := *m
	if _, matches := m.Extractor.(*matcher); matches {
		with.Extractor = newMatcher(lexicons)
		return &with, nil
	}
	for _, l := range lexicons {
		if !l.HasIDs() {
			return nil, fmt.Errorf(`the lexicon %s has no IDs to link to: give it the columns "id" and "name", or find its phrases with the model "lexicon"`, l.Name)
		}
	}
	with.given = lexicon.NewLinker(lexicon.LinkerOptions{Lexicons: lexicons, Types: m.types(), Taught: m.taught})
	return &with, nil
}

// Ready returns ErrNoLexicon if the model needs a lexicon and has none.
func (m *Model) Ready() error {
	if matches, ok := m.Extractor.(*matcher); ok && matches.lexicons == nil {
		return ErrNoLexicon
	}
	return nil
}

// link gives a record's findings their concepts, once they have their terms.
func (m *Model) link(r *doc.Record, o recipe.Options) {
	linkers := []*lexicon.Linker{m.own, m.given}
	if matches, ok := m.Extractor.(*matcher); ok && o.Given != recipe.GivenNothing {
		linkers = matches.linkers
	}
	for _, l := range linkers {
		if l != nil {
			l.Link(r)
		}
	}
}
