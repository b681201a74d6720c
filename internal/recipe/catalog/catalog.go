// Package catalog lists the recipes.
package catalog

import (
	"fmt"
	"strings"

	"keymill/internal/recipe"
	"keymill/internal/recipe/bhaskar"
	"keymill/internal/recipe/keyphrases"
	"keymill/internal/recipe/ntnu"
	"keymill/internal/recipe/scienceie"
)

// All returns every recipe.
func All() []recipe.Recipe {
	return []recipe.Recipe{keyphrases.Recipe(), bhaskar.Recipe(), ntnu.Recipe(), scienceie.Recipe()}
}

// Find returns the recipe of that name.
func Find(name string) (recipe.Recipe, error) {
	var names []string
	for _, r := range All() {
		if strings.EqualFold(r.Name, name) {
			return r, nil
		}
		names = append(names, r.Name)
	}
	return recipe.Recipe{}, fmt.Errorf("no recipe is named %q: the recipes are %s", name, strings.Join(names, ", "))
}
