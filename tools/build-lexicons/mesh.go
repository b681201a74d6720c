package main

import (
	"compress/gzip"
	"io"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"

	"keymill/internal/lexicon"
)

// headings are MeSH's, with the tree numbers of each ID.
type headings struct {
	lexicon.Lexicon
	trees map[string][]string
}

// readMeSH reads the columns id, name and tree_numbers.
func readMeSH(path string) headings {
	file, err := os.Open(path)
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	content, err := gzip.NewReader(file)
	if err != nil {
		log.Fatal(err)
	}
	table, err := io.ReadAll(content)
	if err != nil {
		log.Fatal(err)
	}
	h := headings{read(path), map[string][]string{}}
	for line := range strings.Lines(string(table)) {
		if cells := strings.Split(strings.TrimSpace(line), "\t"); len(cells) == 3 {
			h.trees[cells[0]] = strings.Split(cells[2], "|")
		}
	}
	return h
}

// isNewOrOfKind reports whether a heading has no tree number, or is a substance where chemicals are wanted.
func (h headings) isNewOrOfKind(id string, branch *regexp.Regexp) bool {
	isSubstance := slices.ContainsFunc(h.trees[id], func(number string) bool { return number[0] == 'D' })
	return h.trees[id] == nil || isSubstance && branch == chemicalTree
}

// namesIn returns the headings in a branch, without their IDs.
func (h headings) namesIn(branch *regexp.Regexp) (names []lexicon.Concept) {
	for _, c := range h.Concepts {
		if slices.ContainsFunc(h.trees[c.ID], branch.MatchString) {
			names = append(names, lexicon.Concept{Name: inTextOrder(c.Name)})
		}
	}
	return names
}

// inTextOrder turns "Receptors, Dopamine" into "Dopamine Receptors".
func inTextOrder(heading string) string {
	parts := strings.Split(heading, ", ")
	slices.Reverse(parts)
	return strings.Join(parts, " ")
}
