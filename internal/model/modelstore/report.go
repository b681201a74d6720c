package modelstore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"keymill/internal/crf"
	"keymill/internal/model"
	"keymill/internal/model/builtin"
	"keymill/internal/recipe"
	"keymill/internal/store"
	"keymill/internal/store/registry"
)

// Report describes a model, for 'models show'.
type Report struct {
	Model     string    `json:"model"`
	Origin    string    `json:"origin"`
	Published time.Time `json:"published,omitzero"`
	Digest    string    `json:"digest"`
	Size      int       `json:"size"`
	*recipe.Bundle
	// About is a built-in model's data and scores.
	About string `json:"about,omitempty"`
	// Notes are kept beside the model: its cross-validation and holdout scores.
	Notes []string `json:"notes,omitempty"`
	// Concepts counts, for each lexicon, the concepts that the model links to.
	Concepts map[string]int `json:"concepts,omitempty"`
	Parts    []PartReport   `json:"parts"`
}

// PartReport has only a name and a size unless the part is a CRF.
type PartReport struct {
	Name      string          `json:"name"`
	Size      int             `json:"size"`
	Labels    []string        `json:"labels,omitempty"`
	Weights   int             `json:"weights,omitempty"`
	Strongest []FeatureReport `json:"strongest,omitempty"`
}

// FeatureReport is one of a CRF's strongest weights.
type FeatureReport struct {
	Attribute string  `json:"attribute"`
	Previous  string  `json:"previous,omitempty"`
	Label     string  `json:"label"`
	Weight    float32 `json:"weight"`
}

// Describe reports on a model, with that number of the strongest features of each CRF.
func Describe(ctx context.Context, s store.Store, ref string, features int) (*Report, error) {
	file, bundle, err := Load(ctx, s, ref)
	if err != nil {
		return nil, err
	}
	report := &Report{Model: file.Name, Origin: "a file", Digest: file.Digest(), Size: len(file.Bundle), Bundle: bundle}
	if file.Builtin {
		report.Origin, report.About = "built in", builtin.About(file.Name)
	}
	if v := file.Version; v != nil {
		report.Origin, report.Published = Origin(*v), v.Published
		if report.Notes, err = registry.Notes(ctx, s, *v); err != nil {
			return nil, err
		}
	}
	if report.Concepts, err = model.CountConcepts(bundle.Parts); err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	for _, name := range slices.Sorted(maps.Keys(bundle.Parts)) {
		part, err := describePart(name, bundle.Parts[name], features)
		if err != nil {
			return nil, fmt.Errorf("%s: part %s: %w", file.Name, name, err)
		}
		report.Parts = append(report.Parts, part)
	}
	return report, nil
}

func describePart(name string, data []byte, features int) (PartReport, error) {
	part := PartReport{Name: name, Size: len(data)}
	if !strings.HasSuffix(name, ".crf") {
		return part, nil
	}
	m, err := crf.UnmarshalModel(data)
	if err != nil {
		return part, err
	}
	part.Labels, part.Weights = m.Labels, m.Size()
	for _, f := range m.Strongest(features) {
		part.Strongest = append(part.Strongest, FeatureReport(f))
	}
	return part, nil
}

// Origin says how a version came into the store.
func Origin(v registry.Version) string {
	switch {
	case v.Digest == "":
		return "unknown: its entry is damaged"
	case v.Restores > 0:
		return fmt.Sprintf("rollback to %s@%d", v.Name, v.Restores)
	case v.Job != "":
		return "job " + v.Job
	}
	return "imported"
}
