package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keymill/internal/format/keys"
	"keymill/internal/format/textfile"
	"keymill/internal/lexicon"
	"keymill/internal/pipeline"
	"keymill/internal/recipe"
	"keymill/internal/recipe/catalog"
	"keymill/internal/source"
)

// corpusFlags say how a labelled corpus becomes columns, for train and featurize.
type corpusFlags struct {
	inputFlags
	recipe, keys, template string
	keyForm                keys.Form
	lexicons               []string
	sample                 int
	maxFailures            percent
	// settings has what train's own flags set.
	settings recipe.Settings
	// rawInputs lists train's --unlabelled.
	rawInputs inputFlags
}

func (c *corpusFlags) addFlags(cmd *cobra.Command) {
	var names []string
	for _, r := range catalog.All() {
		names = append(names, r.Name)
	}
	flags := cmd.Flags()
	flags.StringVar(&c.recipe, "recipe", "", "the `method`: "+strings.Join(names, ", "))
	flags.StringVar(&c.keys, "keys", "", "`PATH` of the gold keyphrases for a ranked recipe (default: each paper's own keywords)")
	addKeyFlags(flags, &c.keyForm)
	flags.StringVar(&c.template, "template", "", "a CRF++ template `FILE`, or the name of a built-in one")
	flags.StringArrayVar(&c.lexicons, "lexicon", nil, "mark the names in `NAME=FILE` as a feature, and link to its concepts if it has IDs; may be repeated")
	flags.IntVar(&c.sample, "sample", 0, "use only `N` documents, the same ones in every run")
	flags.Var(&c.maxFailures, "max-failures", "`PERCENT` of documents that may fail before the exit status is 3")
	c.inputFlags.addFlags(flags)
	_ = cmd.RegisterFlagCompletionFunc("recipe", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}

// training reads the files that the flags name, so that a mistake in any of
// them shows before the work starts.
func (c *corpusFlags) training(a *app, inputs []string) (t pipeline.Training, err error) {
	if t.Recipe, err = catalog.Find(c.recipe); err != nil {
		return t, usage(err)
	}
	switch {
	case c.keys != "" && !t.Recipe.Ranked:
		return t, usagef("the %s recipe learns from labelled spans, and takes no --keys", t.Recipe.Name)
	case c.keys == "" && c.keyForm != keys.Form{}:
		return t, usagef("--key-separator and --keys-stemmed describe the file of --keys, and there is none")
	case c.sample < 0:
		return t, usagef("--sample must be a number of documents")
	case c.sample > 0 && slices.Contains(inputs, source.Stdin):
		return t, usagef("--sample reads its input twice, so it cannot read standard input")
	}
	t.Settings = c.settings
	if t.Settings.Lexicons, err = c.readLexicons(a); err != nil {
		return t, err
	}
	if t.Settings.Template, err = c.readTemplate(a, t.Recipe, t.Settings); err != nil {
		return t, err
	}
	if len(inputs) == 0 {
		return t, nil
	}
	t.Corpus = c.corpus(a, inputs)
	t.Corpus.Options, t.Corpus.Sample = source.Options{Sidecars: !t.Recipe.Ranked, Exclude: c.keys}, c.sample
	if c.keys != "" {
		t.Corpus.Keys, err = keys.Read(c.keys, a.encoding, c.keyForm)
	}
	return t, err
}

// files returns the paths of all that the command reads.
func (c *corpusFlags) files(inputs []string) []string {
	paths := append([]string{c.keys, c.template}, inputs...)
	for _, flag := range c.lexicons {
		_, path, _ := strings.Cut(flag, "=")
		paths = append(paths, path)
	}
	return paths
}

func (c *corpusFlags) readLexicons(a *app) ([]recipe.Lexicon, error) {
	var lexicons []recipe.Lexicon
	for _, flag := range c.lexicons {
		name, path, found := strings.Cut(flag, "=")
		if !found || !lexicon.IsName(name) {
			return nil, usagef("--lexicon %s: write NAME=FILE, with a NAME of letters and digits", flag)
		}
		if slices.ContainsFunc(lexicons, func(l recipe.Lexicon) bool { return l.Name == name }) {
			return nil, usagef("two lexicons are named %s", name)
		}
		read, err := lexicon.Read(path, a.encoding)
		if err != nil {
			return nil, err
		}
		lexicons = append(lexicons, recipe.Lexicon{Name: name, Phrases: read.Phrases(), Concepts: read.Concepts})
	}
	return lexicons, nil
}

// readTemplate returns the template's text, with its line ends made plain.
func (c *corpusFlags) readTemplate(a *app, r recipe.Recipe, s recipe.Settings) (string, error) {
	if c.template == "" {
		return r.Templates[r.Name], nil
	} else if text, builtin := r.Templates[c.template]; builtin {
		return text, nil
	}
	data, err := os.ReadFile(c.template)
	if err != nil {
		return "", fmt.Errorf("%w (the built-in templates of %s are %s)", err, r.Name, strings.Join(slices.Sorted(maps.Keys(r.Templates)), ", "))
	}
	text, err := textfile.Decode(data, a.encoding)
	if err != nil {
		return "", fmt.Errorf("%s: %w", c.template, err)
	}
	return r.CheckTemplate(c.template, text, s)
}

// conclude lists what was skipped or failed, and returns an error if too much failed.
func (c *corpusFlags) conclude(a *app, read pipeline.Read) error {
	a.tellAll(append(c.notes(), c.rawInputs.notes()...))
	a.tellFailures(read.Failures)
	if failed := len(read.Failures); c.maxFailures.exceeded(failed, read.Documents) {
		return exitError{exitFailures, fmt.Errorf("finished without %d of %d documents, which is more than --max-failures %g allows", failed, read.Documents, c.maxFailures)}
	}
	return nil
}

// addKeyFlags adds the flags that state the form of a key file.
func addKeyFlags(flags *pflag.FlagSet, form *keys.Form) {
	flags.Func("key-separator", "the `CHAR` that separates the keys in a cell or line of a key file, or \"tab\" (default: guessed)", func(char string) error {
		if char == `\t` || strings.EqualFold(char, "tab") {
			char = "\t"
		} else if char == `\n` {
			char = "\n"
		}
		if form.Separator = char; utf8.RuneCountInString(char) != 1 {
			return errors.New("give one character, such as ';'")
		}
		return nil
	})
	flags.BoolFunc("keys-stemmed", "the keys are Porter stems already; --keys-stemmed=false says they are not (default: guessed)", func(value string) error {
		stemmed, err := strconv.ParseBool(value)
		form.Stemmed = &stemmed
		return err
	})
}
