package source

import (
	"path"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format"
)

const sidecarExt = ".ann"

// takesSidecar reports whether a file is one whose offsets a .ann file can count.
func takesSidecar(f file) bool {
	kind := format.Of(f.path)
	return kind != nil && kind.TakesAnn
}

// annotated lists a text with its sidecar.
func (l *lister) annotated(text, ann file) {
	if !l.wanted(text.source) || l.lookingAhead || l.stopped() {
		l.skip(text.source, Filtered)
		return
	}
	item := doc.Item{Source: text.source, Name: path.Base(text.path), Object: text.object, HasAnn: true}
	var err error
	if text.size == 0 && l.FailEmpty {
		err = format.ErrEmpty
	} else if text.object == nil || text.size > MaxDocument {
		item.Data, err = text.read()
	}
	if err != nil {
		l.listFailure(text, err, false)
		return
	}
	if text.budget == nil {
		l.meter.passed += text.size
	}
	if item.Ann, err = ann.read(); err != nil {
		item.Problem = ann.source + ": " + explain(err)
	}
	l.emit(item, text.name())
}

// emptyText stands in for the text of a sidecar that has none.
func emptyText(ann file) file {
	ann.open, ann.size, ann.object = opened(strings.NewReader("")), 0, nil
	return ann
}
