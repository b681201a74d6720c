package source

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"keymill/internal/format/archive"
)

// Filter chooses files by patterns, as path.Match has them and in any letter
// case. A pattern matches a file's name, or that of a folder or archive that
// holds it. One with slashes matches that many names in a row, and "**" any number.
type Filter struct {
	// Include, if not empty, leaves out the documents that match none of its patterns.
	Include []string
	// Exclude leaves out all that matches, even if it is included.
	Exclude []string
}

// Check returns an error for a malformed pattern.
func (f Filter) Check() error {
	for _, pattern := range slices.Concat(f.Include, f.Exclude) {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
			return fmt.Errorf("%q is not a pattern such as '*.xml' or 'drafts/*'", pattern)
		}
	}
	return nil
}

// excluded reports whether a file, folder or archive is to be left out.
func (l *lister) excluded(source string) bool { return l.matches(l.Filter.Exclude, source) }

// wanted reports whether a file is to be read for documents.
func (l *lister) wanted(source string) bool {
	return !l.excluded(source) && (len(l.Filter.Include) == 0 || source == Stdin || l.matches(l.Filter.Include, source))
}

func (l *lister) matches(patterns []string, source string) bool {
	if len(patterns) == 0 {
		return false
	}
	names := levels(source)
	// The folders above an input may start a match, but are none on their own.
	above := len(levels(l.current)) - 1
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matchesRun(levels(pattern), names, above) })
}

func levels(name string) []string {
	return slices.DeleteFunc(strings.Split(strings.ToLower(name), "/"), func(level string) bool { return level == "" || level == "." })
}

// matchesRun reports whether a pattern matches a run of names. The run must not end within the first above of them.
func matchesRun(pattern, names []string, above int) bool {
	// ends[i] is set if the pattern so far matches a run that ends before names[i].
	ends := slices.Repeat([]bool{true}, len(names)+1)
	for _, level := range pattern {
		next := make([]bool, len(ends))
		for i := range ends {
			switch {
			case level == "**":
				next[i] = ends[i] || i > 0 && next[i-1]
			case i > 0 && ends[i-1]:
				whole, _ := path.Match(level, names[i-1])
				inner, _ := path.Match(level, archive.TrimCompression(names[i-1]))
				next[i] = whole || inner
			}
		}
		ends = next
	}
	return slices.Contains(ends[min(max(above, 0)+1, len(ends)):], true)
}
