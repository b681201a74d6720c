package mention

import (
	"slices"
	"sort"

	"keymill/internal/doc"
)

func sectionAt(d *doc.Document, offset int) doc.SectionKind {
	i := sort.Search(len(d.Sections), func(i int) bool { return d.Sections[i].End > offset })
	if i == len(d.Sections) || d.Sections[i].Start > offset {
		return doc.Body
	}
	return d.Sections[i].Kind
}

// Prose returns d without the sentences of its author lines, acknowledgements
// and references, unless the corpus has mentions in sections of those kinds. It
// also leaves out sentences that are all clutter, such as copyright notices.
func (s *Scheme) Prose(d *doc.Document) *doc.Document {
	prose := *d
	prose.Sentences = slices.DeleteFunc(slices.Clone(d.Sentences), func(sentence doc.Sentence) bool {
		kind := sectionAt(d, sentence[0].Start)
		if kind == doc.Front || kind == doc.Back || kind == doc.References {
			return !slices.Contains(s.Sections, int(kind))
		}
		i := sort.Search(len(d.Clutter), func(i int) bool { return d.Clutter[i].End >= sentence[len(sentence)-1].End })
		return i < len(d.Clutter) && d.Clutter[i].Start <= sentence[0].Start
	})
	return &prose
}
