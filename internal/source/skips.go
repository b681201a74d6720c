package source

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"keymill/internal/doc"
)

const maxNamedFiles = 20

// Skips counts the files that were skipped for each reason, and names the first.
type Skips map[Reason]*skippedFiles

type skippedFiles struct {
	count int
	names []string
}

// Add serves as Options.Skipped.
func (s *Skips) Add(name string, why Reason) {
	if *s == nil {
		*s = Skips{}
	}
	if (*s)[why] == nil {
		(*s)[why] = &skippedFiles{}
	}
	files := (*s)[why]
	if files.count++; files.count <= maxNamedFiles {
		files.names = append(files.names, doc.Printable(name))
	}
}

// Notes returns a printable line for each reason.
func (s Skips) Notes() []string {
	var lines []string
	for _, why := range slices.Sorted(maps.Keys(s)) {
		files := s[why]
		line := fmt.Sprintf("skipped %d (%s): %s", files.count, why, strings.Join(files.names, ", "))
		if more := files.count - len(files.names); more > 0 {
			line += fmt.Sprintf(" and %d more", more)
		}
		lines = append(lines, line)
	}
	return lines
}
