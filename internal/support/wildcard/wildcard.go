// Package wildcard expands * and ? in arguments, which the shells of Windows leave to programs.
package wildcard

import (
	"path/filepath"
	"strings"
	"unicode"
)

// Expand replaces each argument that has * or ? by the files that it matches, if there are any.
func Expand(args []string) (expanded []string) {
	for _, arg := range args {
		matches := []string{arg}
		if first := strings.IndexAny(arg, "*?"); first >= 0 {
			folder, _ := filepath.Split(arg[:first])
			if found, _ := filepath.Glob(strings.ReplaceAll(folder, "[", "[[]") + inAnyCase(arg[len(folder):])); found != nil {
				matches = found
			}
		}
		expanded = append(expanded, matches...)
	}
	return expanded
}

// inAnyCase turns *.pdf into *.[pP][dD][fF]. A bracket is an ordinary character on Windows.
func inAnyCase(pattern string) string {
	var b strings.Builder
	for _, r := range pattern {
		if unicode.IsLetter(r) || r == '[' {
			b.WriteString("[" + string(unicode.ToLower(r)) + string(unicode.ToUpper(r)) + "]")
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
