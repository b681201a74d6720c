package scienceie

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"keymill/internal/crf"
	"keymill/internal/doc"
	"keymill/internal/nn"
	"keymill/internal/recipe"
	"keymill/internal/recipe/mention"
	"keymill/internal/recipe/scienceie/spannet"
	"keymill/internal/recipe/words"
	"keymill/internal/support/cache"
)

// stepVersion is shared by the steps that share their features.
const stepVersion = 10

// selection is the passages whose hashes lie from From up to To, between 0 and 1.
// The hash is of a passage's words. So copies of a passage stay together, and
// a corpus in one long document is divided as well as one in many.
type selection struct {
	From, To float64
	// AllLabelled adds every passage that people labelled.
	AllLabelled bool
}

var everyPassage = selection{To: 1}

func (s selection) holds(sentences []doc.Sentence) bool {
	var h uint32
	for _, sentence := range sentences {
		for _, t := range sentence {
			h = mention.Hash(h, t.Word)
		}
	}
	position := float64(rand.NewPCG(uint64(h), 0).Uint64()>>32) / (1 << 32)
	return s.From <= position && position < s.To
}

func vectorsStep() recipe.Step {
	return recipe.VectorsStep(name, func(d *doc.Document) (passages [][]doc.Sentence) {
		for _, sentences := range cutPassages(d) {
			passages = append(passages, sentences)
		}
		return passages
	})
}

// opened keeps the shared objects that steps have opened, since opening a large
// lexicon takes longer than reading a shard.
var opened = cache.New[any](3, time.Minute)

// openOnce returns what open makes of data, and keeps it for other tasks.
func openOnce[T any](data []byte, open func() (*T, error)) (*T, error) {
	digest := sha256.Sum256(data)
	value, err := opened.Get(string(digest[:]), func() (any, error) { return open() })
	return value.(*T), err
}

// setup is what every step over documents knows of a training.
type setup struct {
	config
	reader
	// Repeats is how often an epoch draws a passage that people labelled, if more than once.
	Repeats int
	// Partial is set if some labelled documents lack a type. Those that have all then count more.
	Partial bool
	// KeepsRelations is set if the network learns no relations.
	KeepsRelations bool
}

func openSetup(data []byte) (*setup, error) {
	return openOnce(data, func() (*setup, error) {
		s := &setup{}
		if err := json.Unmarshal(data, s); err != nil {
			return nil, err
		} else if s.Words != words.Checksum() {
			return nil, errors.New("this worker has another word table than the coordinator: run the same build everywhere")
		}
		s.reader = reader{words.Builtin(), recipe.Matchers(s.Lexicons)}
		return s, nil
	})
}

// shard is the input of a step over documents.
type shard struct {
	*setup
	selection
	docs []*doc.Document
	// vectors is what vectorsStep wrote, if the step was given it.
	vectors []byte
	// models are the shared objects after the setup.
	models [][]byte
}

// documentStep makes a step over a selection of passages.
func documentStep(suffix string, run func(*shard) ([]byte, error)) recipe.Step {
	return recipe.Step{Name: name + "-" + suffix, Version: stepVersion, Run: func(_ context.Context, in recipe.Input) ([]byte, error) {
		setup, err := openSetup(in.Shared[0])
		s := &shard{setup: setup, models: in.Shared[1:]}
		if err := errors.Join(err, json.Unmarshal(in.Params, &s.selection)); err != nil {
			return nil, err
		}
		for objects := range in.Shards {
			if s.docs, err = doc.Decode(objects[0]); len(objects) > 1 {
				s.vectors = objects[1]
			}
		}
		if err != nil {
			return nil, err
		}
		return run(s)
	}}
}

// labelled is a passage with all that training knows of it.
type labelled struct {
	*passage
	document *doc.Document
	// gold holds the document's mentions, and unknown its tokens with no known label, by sentence.
	gold    [][]mention.Mention
	unknown [][]bool
	pairs   *goldPairs
	vectors []byte
}

func (s *shard) eachPassage(visit func(labelled)) {
	vectors, width := s.vectors, s.Shape.Inputs-s.table.Dimensions()
	for _, d := range s.docs {
		l := labelled{document: d, gold: goldBySentence(d, recipe.GivenMentions), unknown: mention.UnknownTokens(d), pairs: newGoldPairs(d, &s.Scheme)}
		keep := func(sentences []doc.Sentence) bool {
			if size := width * countTokens(sentences); s.vectors != nil {
				l.vectors, vectors = vectors[:size], vectors[size:]
			}
			return s.AllLabelled && d.Annotated || s.holds(sentences)
		}
		for l.passage = range s.passages(d, keep) {
			visit(l)
		}
	}
}

// class is 0 for a range that is no mention, and otherwise one more than the index of its type.
func (l labelled) class(r mention.Range, types []string) int {
	if i := slices.IndexFunc(l.gold[r.Sentence], func(m mention.Mention) bool { return m.Range == r }); i >= 0 {
		return 1 + slices.Index(types, l.gold[r.Sentence][i].Type)
	}
	return 0
}

// covers reports whether the labels hold every mention of a type.
func (l labelled) covers(typ string) bool { return !slices.Contains(l.document.UnknownTypes, typ) }

// isKnown reports whether the labels say if a range is a mention.
func (l labelled) isKnown(r mention.Range) bool {
	return slices.Contains(l.unknown[r.Sentence][r.First:r.Limit], false)
}

// How often a document that labels every type counts, for the network and for the CRF, beside
// documents that label only some. In those, a teacher has guessed the rest.
const networkRepeats, crfRepeats = 3, 2

// repeats returns how often a document counts: often if it labels every type and others do not, or else once.
func (s *setup) repeats(d *doc.Document, often int) int {
	if s.Partial && d.Annotated && len(d.UnknownTypes) == 0 {
		return often
	}
	return 1
}

// columnsStep writes the span CRF's column file.
func columnsStep() recipe.Step {
	return documentStep("columns", func(in *shard) (file []byte, _ error) {
		in.eachPassage(func(l labelled) {
			for _, s := range l.sentences {
				if unknown := l.unknown[s.index]; slices.Contains(unknown, false) {
					rows := crf.AppendRows(nil, append(slices.Clip(s.columns), labelColumn(&s, l.gold[s.index], unknown)))
					file = append(file, bytes.Repeat(rows, in.repeats(l.document, crfRepeats))...)
				}
			}
		})
		return file, nil
	})
}

// pairsStep writes the linear pair classifier's column file.
func pairsStep() recipe.Step {
	return documentStep("pairs", func(in *shard) (file []byte, _ error) {
		names := pairClasses(&in.Scheme)
		in.eachPassage(func(l labelled) {
			for both, class := range l.pairs.in(l.passage) {
				file = crf.AppendRows(file, recipe.OneRow(append(both.cells[:], names[class])))
			}
		})
		return file, nil
	})
}

// examplesStep writes the network's examples, one for each passage.
func examplesStep() recipe.Step {
	return documentStep("examples", func(in *shard) (examples []byte, _ error) {
		in.eachPassage(func(l labelled) {
			var e spannet.Example
			describeTokens(&e.Passage, l.passage, in.table, l.vectors)
			for _, s := range l.sentences {
				for _, m := range l.gold[s.index] {
					e.Mentions, e.MentionClass = append(e.Mentions, l.span(m.Range)), append(e.MentionClass, int32(l.class(m.Range, in.Types)))
				}
				for _, isUnknown := range l.unknown[s.index] {
					e.Unknown = append(e.Unknown, byte(one(isUnknown)))
				}
			}
			for i, name := range in.Types {
				if !l.covers(name) {
					e.UnknownClasses = append(e.UnknownClasses, int32(1+i))
				}
			}
			if !in.KeepsRelations {
				for both, class := range l.pairs.in(l.passage) {
					e.Pairs, e.PairClass = append(e.Pairs, l.networkPair(both)), append(e.PairClass, int32(class))
				}
			}
			examples = nn.AppendExample(examples, max(in.repeats(l.document, networkRepeats), in.Repeats*one(l.document.Annotated)), e.Marshal())
		})
		return examples, nil
	})
}

// networkParams are those of networkStep.
type networkParams struct {
	spannet.Shape
	InputDropout, StateDropout float32
}

func networkStep() recipe.Step {
	return recipe.Step{Name: name + "-network", Version: stepVersion, Loss: func(in recipe.Input) (nn.Loss, error) {
		var p networkParams
		if err := json.Unmarshal(in.Params, &p); err != nil {
			return nil, err
		}
		return spannet.NewLoss(p.Shape, p.InputDropout, p.StateDropout), nil
	}}
}
