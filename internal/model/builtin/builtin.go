// Package builtin holds the models that are embedded in the programs.
package builtin

import (
	"bytes"
	"embed"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"keymill/internal/nlp"
	"keymill/internal/recipe"
	"keymill/internal/recipe/words"
)

//go:embed annotators models
var files embed.FS

const bundleExtension = ".keymill"

var annotator = sync.OnceValue(func() *nlp.Annotator {
	models, _ := fs.Sub(files, "annotators") // fails only for a malformed path
	return nlp.New(models)
})

// Annotator returns the annotator that the whole process shares.
func Annotator() *nlp.Annotator { return annotator() }

// Lexicon is the name and the recipe of the model that reports the plain
// matches of the lexicons that it is given. It has no weights, and so no file.
const Lexicon = "lexicon"

// Model returns the bundle of a built-in model, if there is one of that name.
func Model(name string) ([]byte, bool) {
	if name == Lexicon {
		bundle, err := (&recipe.Bundle{Recipe: Lexicon}).Encode()
		return bundle, err == nil
	}
	bundle, err := files.ReadFile("models/" + name + bundleExtension)
	return bundle, err == nil
}

// IsModel reports whether bundle is that of a built-in model.
func IsModel(bundle []byte) bool {
	return slices.ContainsFunc(Names(), func(name string) bool {
		if info, err := fs.Stat(files, "models/"+name+bundleExtension); err != nil || info.Size() != int64(len(bundle)) {
			return false
		}
		own, _ := Model(name)
		return bytes.Equal(own, bundle)
	})
}

// Names lists the built-in models in order.
func Names() []string {
	entries, _ := files.ReadDir("models") // embedded, so present
	names := []string{Lexicon}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), bundleExtension); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// About returns the text that says what a built-in model was trained on, and
// how it scores. It is empty for any other name.
func About(name string) string {
	text, _ := files.ReadFile("models/" + name + ".txt")
	return string(text)
}

// Standalone returns a built-in model with its own copy of the word table that
// the built-in models share. So the file opens in a later keymill too.
func Standalone(model []byte) ([]byte, error) {
	bundle, err := recipe.DecodeBundle(model)
	if err != nil {
		return nil, err
	}
	if _, found := bundle.Parts[words.Part]; !found && bundle.Recipe != Lexicon {
		bundle.Parts[words.Part] = words.BuiltinFile()
	}
	return bundle.Encode()
}
