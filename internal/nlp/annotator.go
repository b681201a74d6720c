// Package nlp fills in a document's linguistic annotation: tokens and
// sentences by rule, and the other layers with the models that it is handed.
package nlp

import (
	"fmt"
	"io/fs"

	"keymill/internal/doc"
)

// Annotator fills in annotation layers. It is safe for concurrent use.
type Annotator struct {
	models fs.FS
}

// New returns an Annotator that reads each of its models on first use.
func New(models fs.FS) *Annotator { return &Annotator{models} }

// Annotate fills in the layers of want that d lacks, and those that they depend on.
func (a *Annotator) Annotate(d *doc.Document, want doc.Layers) error {
	if want != 0 && !d.Layers.Has(doc.Tokens) {
		d.Sentences = tokenize(d.Text, d.Sections)
		d.Layers = doc.Tokens
	}
	if !d.Layers.Has(want) {
		return fmt.Errorf("no model for annotation layers %b", want&^d.Layers)
	}
	return nil
}

// Digest identifies the rules and models that produce the given layers.
func (a *Annotator) Digest(doc.Layers) string { return "1" }
