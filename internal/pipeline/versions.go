package pipeline

import (
	"crypto/sha256"
	"fmt"

	"keymill/internal/crf/fit"
	"keymill/internal/crf/index"
	"keymill/internal/doc"
	"keymill/internal/model/builtin"
	"keymill/internal/store"
)

// A stage's version is part of the key of all that it writes, and goes up
// whenever the same input would give another output. TestStageOutputsArePinned
// fails until it does. The annotators, the index, the trainer and each recipe's
// steps have versions of their own.
const (
	// readVersion covers the parsing of an item into a document.
	readVersion = 3
	// extractVersion covers the making of a record from an annotated document.
	extractVersion = 3
	// protocolVersion covers the messages between a coordinator and its workers.
	protocolVersion = 4
)

// ExtractionVersion is the same for builds that make the same record of a
// document, given the same model and options.
func ExtractionVersion() string {
	return fmt.Sprintf("%d.%d.%s", readVersion, extractVersion, builtin.Annotator().RulesVersion())
}

// StagesVersion is the same for builds whose stages all write the same bytes.
// A coordinator gives tasks only to workers that share it.
func StagesVersion() string {
	hash := sha256.New()
	fmt.Fprintln(hash, protocolVersion, ExtractionVersion(), builtin.Annotator().Digest(doc.AllLayers), index.Version, fit.Version)
	for _, step := range allSteps() {
		fmt.Fprintln(hash, step.Name, step.Version)
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
}

// key names the output of a stage. The parts are all that determines it: the
// stage's version, its settings, and the keys of its inputs.
func key(prefix, stage string, parts ...any) string {
	return store.Key(prefix+"/"+stage, parts...)
}
