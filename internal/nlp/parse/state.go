package parse

import (
	"keymill/internal/doc"
	"keymill/internal/nlp/feature"
)

// The moves of the arc-hybrid system, numbered as the model's labels.
const (
	shift = iota // push the next word
	left         // pop a word, whose head is the next word
	right        // pop a word, whose head is the one beneath it
	moveCount
)

// node is a word and the dependents found for it so far. Node 0 stands for any
// word that is not there, and the one past the last word for the root.
type node struct {
	form, tag feature.Key
	head      int
	// The two outermost dependents on each side, outermost first, and their number.
	lefts, rights         [2]int
	leftCount, rightCount int
	// depth counts the brackets that are open after this word; verbs and
	// commas count those up to it.
	depth, verbs, commas int
}

// state is a sentence in mid-parse.
type state struct {
	nodes []node
	stack []int
	next  int
}

func (p *state) reset(s doc.Sentence) {
	p.nodes, p.stack, p.next = append(p.nodes[:0], node{}), p.stack[:0], 1
	var n node
	for i := range s {
		n.form, n.tag = feature.Form(s[i].Word), feature.Of(s[i].Tag)
		switch s[i].Tag {
		case "-LRB-":
			n.depth++
		case "-RRB-":
			n.depth = max(n.depth-1, 0)
		case "VBZ", "VBP", "VBD", "MD":
			n.verbs++
		case ",", ":":
			n.commas++
		}
		p.nodes = append(p.nodes, n)
	}
	n.form, n.tag = 1, 1
	p.nodes = append(p.nodes, n)
}

func (p *state) root() int { return len(p.nodes) - 1 }

func (p *state) done() bool { return p.next == p.root() && len(p.stack) == 0 }

// top returns the word that lies depth places down the stack.
func (p *state) top(depth int) int {
	if depth >= len(p.stack) {
		return 0
	}
	return p.stack[len(p.stack)-1-depth]
}

// at returns the node at a position that may lie outside the sentence.
func (p *state) at(i int) *node {
	if i < 0 || i >= len(p.nodes) {
		i = 0
	}
	return &p.nodes[i]
}

// legal reports which moves can lead to a tree with one root.
func (p *state) legal() [moveCount]bool {
	more := p.next < p.root()
	return [moveCount]bool{shift: more, left: len(p.stack) == 1 || more && len(p.stack) > 1, right: len(p.stack) > 1}
}

func (p *state) apply(move int) {
	switch move {
	case shift:
		p.stack = append(p.stack, p.next)
		p.next++
		return
	case left:
		p.attach(p.top(0), p.next)
	case right:
		p.attach(p.top(0), p.top(1))
	}
	p.stack = p.stack[:len(p.stack)-1]
}

// attach adds a dependent beyond those that head has on that side.
func (p *state) attach(dependent, head int) {
	p.nodes[dependent].head = head
	if h := &p.nodes[head]; dependent < head {
		h.lefts = [2]int{dependent, h.lefts[0]}
		h.leftCount++
	} else {
		h.rights = [2]int{dependent, h.rights[0]}
		h.rightCount++
	}
}

// loadParse makes the state the finished parse that s holds.
func (p *state) loadParse(s doc.Sentence) {
	p.reset(s)
	for i := len(s); i > 0; i-- {
		if s[i-1].Head > i {
			p.attach(i, s[i-1].Head)
		}
	}
	for i := 1; i <= len(s); i++ {
		if head := s[i-1].Head; head > 0 && head < i {
			p.attach(i, head)
		}
	}
}

// best returns the allowed move with the highest score.
func best(scores *feature.Scores, allowed [moveCount]bool) int {
	choice := -1
	for move, ok := range allowed {
		if ok && (choice < 0 || scores[move] > scores[choice]) {
			choice = move
		}
	}
	return choice
}
