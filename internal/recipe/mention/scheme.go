package mention

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/recipe"
)

// maxTypes bounds the types of mention, and those of relation. More than this
// is a corpus whose type field holds something else, such as ontology IDs.
const maxTypes = 200

// Scheme is the types that a corpus is annotated with, each list in name order.
type Scheme struct {
	Types     []string       `json:"types"`
	Relations []RelationType `json:"relations"`
	// Mentions and Tokens count those of the corpus.
	Mentions int `json:"mentions"`
	Tokens   int `json:"tokens,omitempty"`
	// Nested is set if one mention in a hundred, or more, lies inside another.
	Nested bool `json:"nested,omitempty"`
	// Sections lists the kinds of section in which it has mentions.
	Sections []int `json:"sections"`
	// OneTypePerPhrase is set if a phrase mostly keeps its type within a
	// document. It does not where types are roles, such as cause and effect.
	OneTypePerPhrase bool `json:"one_type_a_phrase"`
}

// RelationType is one type of relation.
type RelationType struct {
	Name      string `json:"name"`
	Symmetric bool   `json:"symmetric,omitempty"`
	// Backward is set when the first argument mostly comes later in the text
	// than the second, as with Hyponym-of in "metals such as iron".
	Backward bool `json:"backward,omitempty"`
	// Arguments lists, in order, the types of mention that it has been seen to
	// join: the first's, a space, and the second's.
	Arguments []string `json:"arguments"`
}

// Joins reports whether the corpus has this relation from one type to another.
func (r RelationType) Joins(from, to string) bool {
	return slices.ContainsFunc(r.Arguments, func(pair string) bool {
		a, b, _ := strings.Cut(pair, " ")
		return a == from && b == to || r.Symmetric && a == to && b == from
	})
}

// labelCounts counts the labels of some documents.
type labelCounts struct {
	// Mentions counts mentions by their type, and Sections by the kind of their section.
	Mentions map[string]int
	Sections map[int]int
	// Repeats counts the mentions whose text was a mention earlier in their
	// document, and Changes those of them whose type was another then.
	Repeats, Changes int
	// Inner counts the mentions that lie inside a longer one.
	Inner, Tokens int
	// A relation is counted by its type under each of these three that applies.
	Relations, Symmetric, Backward map[string]int
	// Arguments counts relations with their arguments' types, by keys such as "Hyponym-of Material Material".
	Arguments map[string]int
	// Documents are a shard's, in order.
	Documents []documentTypes
}

func add[K comparable](total, counts map[K]int) {
	for key, n := range counts {
		total[key] += n
	}
}

// documentTypes lists the types of one document's mentions, each once.
type documentTypes struct {
	ID    string
	Types []string
}

func newLabelCounts() labelCounts {
	return labelCounts{
		Mentions: map[string]int{}, Sections: map[int]int{},
		Relations: map[string]int{}, Symmetric: map[string]int{}, Backward: map[string]int{}, Arguments: map[string]int{},
	}
}

// CountLabelsStep is the step that FindScheme runs. Each recipe lists its own.
func CountLabelsStep(recipeName string) recipe.Step {
	return recipe.Step{Name: recipeName + "-label-counts", Version: 6, Run: countLabels}
}

func countLabels(_ context.Context, in recipe.Input) ([]byte, error) {
	c := newLabelCounts()
	err := in.EachDocument(func(d *doc.Document) {
		gold, types := Gold(d), map[string]bool{}
		for _, m := range gold {
			if m.Len() > 0 {
				types[m.Type] = true
				c.Mentions[m.Type]++
				c.Sections[int(sectionAt(d, m.Span.Start))]++
			}
		}
		c.Documents = append(c.Documents, documentTypes{d.ID, slices.Sorted(maps.Keys(types))})
		c.countRepeatsAndNesting(d)
		for _, s := range d.Sentences {
			c.Tokens += len(s)
		}
		for _, r := range d.Relations {
			if gold[r.From].Len() == 0 || gold[r.To].Len() == 0 {
				continue
			}
			c.Relations[r.Type]++
			c.Arguments[r.Type+" "+gold[r.From].Type+" "+gold[r.To].Type]++
			if r.Symmetric {
				c.Symmetric[r.Type]++
			} else if gold[r.From].Span.Start > gold[r.To].Span.Start {
				c.Backward[r.Type]++
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(c)
}

func (c *labelCounts) countRepeatsAndNesting(d *doc.Document) {
	latest, outer := map[string]string{}, Range{}
	for _, m := range Given(d, recipe.GivenMentions) {
		text := strings.ToLower(d.Text[m.Span.Start:m.Span.End])
		if earlier, ok := latest[text]; ok {
			if c.Repeats++; earlier != m.Type {
				c.Changes++
			}
		}
		latest[text] = m.Type
		if !outer.Contains(m.Range) {
			outer = m.Range
		} else if outer != m.Range {
			c.Inner++
		}
	}
}

// countShards returns the counts of each shard.
func countShards(ctx context.Context, e recipe.Engine, recipeName string, docs recipe.Dataset) (shards []labelCounts, err error) {
	call := recipe.Call{Step: CountLabelsStep(recipeName), Over: []recipe.Dataset{docs}}
	err = Collect(ctx, e, call, func(c labelCounts) { shards = append(shards, c) })
	return shards, err
}

// FindScheme finds the scheme of a corpus.
func FindScheme(ctx context.Context, e recipe.Engine, recipeName string, docs recipe.Dataset) (*Scheme, error) {
	shards, err := countShards(ctx, e, recipeName, docs)
	if err != nil {
		return nil, err
	}
	total := newLabelCounts()
	for _, c := range shards {
		add(total.Mentions, c.Mentions)
		add(total.Sections, c.Sections)
		total.Repeats, total.Changes = total.Repeats+c.Repeats, total.Changes+c.Changes
		total.Inner, total.Tokens = total.Inner+c.Inner, total.Tokens+c.Tokens
		add(total.Relations, c.Relations)
		add(total.Symmetric, c.Symmetric)
		add(total.Backward, c.Backward)
		add(total.Arguments, c.Arguments)
	}
	return total.scheme()
}

func (c labelCounts) scheme() (*Scheme, error) {
	if len(c.Mentions) == 0 {
		return nil, errors.New("the corpus has no labels: none of its documents holds a mention")
	}
	if len(c.Mentions) > maxTypes || len(c.Relations) > maxTypes {
		return nil, fmt.Errorf("the corpus has %d types of mention and %d of relation, and the limit is %d of each",
			len(c.Mentions), len(c.Relations), maxTypes)
	}
	s := &Scheme{Types: slices.Sorted(maps.Keys(c.Mentions)), Sections: slices.Sorted(maps.Keys(c.Sections))}
	s.OneTypePerPhrase = 10*c.Changes <= c.Repeats
	for _, name := range slices.Sorted(maps.Keys(c.Relations)) {
		n := c.Relations[name]
		s.Relations = append(s.Relations, RelationType{Name: name, Symmetric: 2*c.Symmetric[name] > n, Backward: 2*c.Backward[name] > n})
	}
	for _, key := range slices.Sorted(maps.Keys(c.Arguments)) {
		name, pair, _ := strings.Cut(key, " ")
		r := &s.Relations[s.Relation(name)]
		r.Arguments = append(r.Arguments, pair)
	}
	for _, n := range c.Mentions {
		s.Mentions += n
	}
	s.Tokens, s.Nested = c.Tokens, 100*c.Inner >= s.Mentions
	return s, nil
}

// MentionTypes makes an extractor that embeds its scheme a model.Typed.
func (s *Scheme) MentionTypes() []string { return s.Types }

// Relation returns the index of a type of relation, or -1.
func (s *Scheme) Relation(name string) int {
	return slices.IndexFunc(s.Relations, func(r RelationType) bool { return r.Name == name })
}
