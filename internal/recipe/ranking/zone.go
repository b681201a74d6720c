package ranking

import (
	"slices"

	"keymill/internal/doc"
	"keymill/internal/featurize"
)

// Zone is a part of a paper in which occurrences are counted apart.
type Zone uint8

// The zones, and their number. Models of the first release depend on the order.
const (
	InTitle Zone = iota
	InAbstract
	InIntroduction
	InBody
	InConclusion
	InHeading
	InReferences
	Zones
)

// IsProse is false where words may be in capitals for the sake of layout.
func (z Zone) IsProse() bool { return z != InTitle && z != InHeading && z != InReferences }

// PassagesOf leaves out the matter around a paper, such as its acknowledgements.
func PassagesOf(d *doc.Document) []featurize.Passage {
	return slices.DeleteFunc(featurize.Passages(d), func(p featurize.Passage) bool { return p.Kind == doc.Front || p.Kind == doc.Back })
}

// ZoneOf returns the zone of a passage.
func ZoneOf(p featurize.Passage) Zone {
	switch {
	case p.Kind == doc.Title:
		return InTitle
	case p.Kind == doc.References:
		return InReferences
	case p.Heading:
		return InHeading
	case p.Kind == doc.Abstract:
		return InAbstract
	case p.Kind == doc.Introduction:
		return InIntroduction
	case p.Kind == doc.Conclusion:
		return InConclusion
	}
	return InBody
}
