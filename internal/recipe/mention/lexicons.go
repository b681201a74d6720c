package mention

import (
	"keymill/internal/featurize"
	"keymill/internal/recipe"
)

// Lexicons make the match columns of a user's lexicons.
func Lexicons(lexicons []recipe.Lexicon) []*featurize.Matcher {
	var matchers []*featurize.Matcher
	for _, l := range lexicons {
		matchers = append(matchers, featurize.NewLexicon(l.Phrases))
	}
	return matchers
}

// ColumnNames returns the names of a recipe's own columns, then the lexicons'.
func ColumnNames(lexicons []recipe.Lexicon, own ...string) []string {
	for _, l := range lexicons {
		own = append(own, l.Name)
	}
	return own
}
