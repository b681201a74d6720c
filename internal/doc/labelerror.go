package doc

import (
	"errors"
	"fmt"
	"path"
	"strings"
)

// LabelError says what is wrong with a gold label.
type LabelError struct {
	// Source is the document's. It is left empty in a cache, since the corpus may move.
	Source string
	// AnnLine is the line of the .ann file beside the document. It is 0 if the
	// labels are in the document's own record, and WholeAnn for the whole file.
	AnnLine int
	Cause   string
}

// WholeAnn is the AnnLine of an error that belongs to no one line.
const WholeAnn = -1

func (e LabelError) Error() string { return e.At(e.Source) }

// At returns the message with its file and line, given the document's source.
func (e LabelError) At(source string) string {
	if e.AnnLine != 0 && !strings.EqualFold(path.Ext(source), ".ann") {
		source = strings.TrimSuffix(source, path.Ext(source)) + ".ann"
	}
	if e.AnnLine > 0 {
		source += fmt.Sprint(":", e.AnnLine)
	}
	return source + ": " + e.Cause
}

// AsLabelError returns the LabelError in err, or else one with err's text.
func AsLabelError(err error) LabelError {
	if e, ok := errors.AsType[LabelError](err); ok {
		return e
	}
	return LabelError{Cause: err.Error()}
}
