package parse

import (
	"maps"
	"math/rand/v2"
	"slices"

	"keymill/internal/doc"
	"keymill/internal/nlp/feature"
)

const (
	headEpochs, headFloor         = 7, 14
	relationEpochs, relationFloor = 4, 7
)

// shuffled yields the sentences in a new but repeatable order for each epoch.
func shuffled(sentences []doc.Sentence, epochs int, yield func(epoch int, s doc.Sentence)) {
	random := rand.New(rand.NewPCG(1, 2))
	for epoch := range epochs {
		for _, i := range random.Perm(len(sentences)) {
			yield(epoch, sentences[i])
		}
	}
}

// TrainHeadFinder learns to find heads from sentences with tags and heads. After
// the first epoch it follows its own mistakes, so as to learn to recover from
// them (Goldberg and Nivre, 2013).
func TrainHeadFinder(sentences []doc.Sentence) []byte {
	model := newPerceptron([]string{shift: "shift", left: "left", right: "right"})
	var (
		p      state
		keys   []feature.Key
		scores feature.Scores
	)
	shuffled(sentences, headEpochs, func(epoch int, s doc.Sentence) {
		for p.reset(s); !p.done(); {
			keys = p.moveFeatures(keys)
			model.score(&scores, keys)
			move, correct := best(&scores, p.legal()), best(&scores, p.cheapest(s))
			if move != correct {
				model.update(keys, correct, move)
			}
			if epoch == 0 {
				move = correct
			}
			p.apply(move)
		}
	})
	return model.encode(headFloor)
}

// cheapest reports which legal moves put the fewest arcs of gold out of reach.
func (p *state) cheapest(gold doc.Sentence) [moveCount]bool {
	head := func(word int) int {
		if h := gold[word-1].Head; h != 0 {
			return h
		}
		return p.root()
	}
	var cost [moveCount]int
	for _, word := range p.stack {
		if head(word) == p.next {
			cost[shift]++
		}
		if p.next < p.root() && word != p.top(0) && head(p.next) == word {
			cost[shift]++
		}
	}
	if s0 := p.top(0); s0 != 0 {
		for word := p.next; word < p.root(); word++ {
			if head(word) == s0 {
				cost[left]++
				cost[right]++
			}
		}
		if head(s0) > p.next || head(s0) == p.top(1) {
			cost[left]++
		}
		if head(s0) >= p.next {
			cost[right]++
		}
	}
	moves, least := p.legal(), len(p.nodes)
	for move, ok := range moves {
		if ok {
			least = min(least, cost[move])
		}
	}
	for move := range moves {
		moves[move] = moves[move] && cost[move] == least
	}
	return moves
}

// TrainRelationLabeller learns to name arcs from sentences with tags, heads and relations.
func TrainRelationLabeller(sentences []doc.Sentence) []byte {
	seen := map[string]bool{}
	for _, s := range sentences {
		for _, t := range s {
			if t.Head != 0 {
				seen[t.Dep] = true
			}
		}
	}
	labels := slices.Sorted(maps.Keys(seen))
	model := newPerceptron(labels)
	var (
		p      state
		keys   []feature.Key
		scores feature.Scores
	)
	shuffled(sentences, relationEpochs, func(_ int, s doc.Sentence) {
		p.loadParse(s)
		for i := range s {
			if s[i].Head == 0 {
				continue
			}
			keys = p.relationFeatures(keys, i+1)
			model.score(&scores, keys)
			if guess := highest(scores[:len(labels)]); labels[guess] != s[i].Dep {
				model.update(keys, slices.Index(labels, s[i].Dep), guess)
			}
		}
	})
	return model.encode(relationFloor)
}
