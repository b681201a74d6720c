// Package sequence labels each token of a sentence with a trained CRF: tags,
// chunks, phrases and entities. It defines their features, for training too.
//
// It decodes in place of crf.Tagger because every document passes through it.
// It never builds an attribute's name, and it drops unlikely labels early.
package sequence

import (
	"math"
	"slices"
	"strings"

	"keymill/internal/nlp/feature"
)

// Unit is the stored form of a CRF weight of 1.
const Unit = 12

const (
	// pathBeam is how far a partial path may trail the best and be extended.
	pathBeam = 6 * Unit
	// forbidden is the weight of a transition that would make a label meaningless.
	forbidden = -1000 * Unit
)

// TransitionKey names the feature "the label before is previous".
func TransitionKey(previous string) feature.Key { return feature.Of("after " + previous) }

// chain is a CRF's weights.
type chain struct {
	*feature.Table
	// all lists every label's number.
	all []uint8
	// transitions is indexed by previous label. Its last row starts a sentence.
	transitions []feature.Scores
}

func decodeChain(data []byte) (chain, error) {
	table, err := feature.Decode(data)
	if err != nil {
		return chain{}, err
	}
	c := chain{Table: table, transitions: make([]feature.Scores, len(table.Labels)+1)}
	for i, previous := range append(slices.Clone(c.Labels), "") {
		table.Add(&c.transitions[i], []feature.Key{TransitionKey(previous)})
		for j, label := range c.Labels {
			if kind, ok := strings.CutPrefix(label, "I-"); ok && previous != label && previous != "B-"+kind {
				c.transitions[i][j] = forbidden
			}
		}
	}
	for i := range c.Labels {
		c.all = append(c.all, uint8(i))
	}
	return c, nil
}

// allowed narrows candidates to the label that a token has already, if the
// model knows it.
func (c *chain) allowed(candidates []uint8, given string) []uint8 {
	if given != "" {
		if i := slices.Index(c.Labels, given); i >= 0 {
			return c.all[i : i+1]
		}
	}
	return candidates
}

// lattice is Viterbi search with a beam.
type lattice struct {
	nodes []node
	// column is where the latest token's nodes start, and best is the best of them.
	column, best int
}

// A node is the best path that ends in one label at one token.
type node struct {
	score, previous int32
	label           uint8
}

func (l *lattice) reset(c *chain) {
	l.nodes = append(l.nodes[:0], node{label: uint8(len(c.Labels))})
	l.column, l.best = 0, 0
}

// advance adds a token:
//
//	score(label) = scores[label] + max over previous of score(previous) + transition(previous, label)
func (l *lattice) advance(c *chain, candidates []uint8, scores *feature.Scores) {
	nodes, end := l.nodes, len(l.nodes)
	previous := nodes[l.column:end]
	top := int32(math.MinInt32 / 2)
	for _, label := range candidates {
		score, from := int32(math.MinInt32), 0
		for i, p := range previous {
			if s := p.score + c.transitions[p.label][label]; s > score {
				score, from = s, i
			}
		}
		if score += scores[label]; score >= top-pathBeam {
			top = max(top, score)
			nodes = append(nodes, node{score, int32(l.column + from), label})
		}
	}
	kept := nodes[:end]
	for _, n := range nodes[end:] {
		if n.score -= top; n.score >= -pathBeam {
			if n.score == 0 {
				l.best = len(kept)
			}
			kept = append(kept, n)
		}
	}
	l.nodes, l.column = kept, end
}

// backtrack yields the position and label of each token on the best path, last first.
func (l *lattice) backtrack(length int, yield func(position int, label uint8)) {
	n := l.nodes[l.best]
	for i := length - 1; i >= 0; i-- {
		yield(i, n.label)
		n = l.nodes[n.previous]
	}
}
