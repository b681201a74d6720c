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
// and references, unless the corpus has mentions in sections of those kinds.
func (s *Scheme) Prose(d *doc.Document) *doc.Document {
	prose := *d
	prose.Sentences = slices.DeleteFunc(slices.Clone(d.Sentences), func(sentence doc.Sentence) bool {
		kind := sectionAt(d, sentence[0].Start)
		return (kind == doc.Front || kind == doc.Back || kind == doc.References) && !slices.Contains(s.Sections, int(kind))
	})
	return &prose
}
