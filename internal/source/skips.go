package source

import (
	"fmt"
	"maps"
	"slices"

	"keymill/internal/doc"
	"keymill/internal/support/wording"
)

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
	if files.count++; files.count <= wording.MaxListed {
		files.names = append(files.names, doc.Printable(name))
	}
}

// Notes returns a printable line for each reason.
func (s Skips) Notes() []string {
	var lines []string
	for _, why := range slices.Sorted(maps.Keys(s)) {
		files := s[why]
		lines = append(lines, fmt.Sprintf("skipped %d (%s): %s", files.count, why, wording.List(files.names, files.count)))
	}
	return lines
}
