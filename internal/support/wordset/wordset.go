// Package wordset makes fixed sets of words from lists in the source.
package wordset

import "strings"

// Of returns the set of the words in a list, which white space separates.
func Of(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}
