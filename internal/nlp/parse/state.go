package parse

import (
	"keymill/internal/doc"
	"keymill/internal/nlp/feature"
)

// The moves of the arc-hybrid system, numbered as the model's labels.
const (
	Shift = iota // push the next word
	Left         // pop a word, whose head is the next word
	Right        // pop a word, whose head is the one beneath it
	MoveCount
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

// State is a sentence that is being parsed. Words are numbered from 1.
type State struct {
	nodes []node
	// Stack holds the words that have no head yet, and Next is the first word not read.
	Stack []int
	Next  int
}

// Reset starts on a sentence.
func (p *State) Reset(s doc.Sentence) {
	p.nodes, p.Stack, p.Next = append(p.nodes[:0], node{}), p.Stack[:0], 1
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

// Root is the number that stands for the root.
func (p *State) Root() int { return len(p.nodes) - 1 }

// Head returns a word's head, which is 0 for the root.
func (p *State) Head(word int) int { return p.nodes[word].head % p.Root() }

// Done reports whether every word has a head.
func (p *State) Done() bool { return p.Next == p.Root() && len(p.Stack) == 0 }

// Top returns the word that lies depth places down the stack.
func (p *State) Top(depth int) int {
	if depth >= len(p.Stack) {
		return 0
	}
	return p.Stack[len(p.Stack)-1-depth]
}

// at returns the node at a position that may lie outside the sentence.
func (p *State) at(i int) *node {
	if i < 0 || i >= len(p.nodes) {
		i = 0
	}
	return &p.nodes[i]
}

// Legal reports which moves can lead to a tree with one root.
func (p *State) Legal() [MoveCount]bool {
	more := p.Next < p.Root()
	return [MoveCount]bool{Shift: more, Left: len(p.Stack) == 1 || more && len(p.Stack) > 1, Right: len(p.Stack) > 1}
}

// Apply makes a legal move.
func (p *State) Apply(move int) {
	switch move {
	case Shift:
		p.Stack = append(p.Stack, p.Next)
		p.Next++
		return
	case Left:
		p.attach(p.Top(0), p.Next)
	case Right:
		p.attach(p.Top(0), p.Top(1))
	}
	p.Stack = p.Stack[:len(p.Stack)-1]
}

// attach adds a dependent beyond those that head has on that side.
func (p *State) attach(dependent, head int) {
	p.nodes[dependent].head = head
	if h := &p.nodes[head]; dependent < head {
		h.lefts = [2]int{dependent, h.lefts[0]}
		h.leftCount++
	} else {
		h.rights = [2]int{dependent, h.rights[0]}
		h.rightCount++
	}
}

// LoadParse makes the state the finished parse that s holds.
func (p *State) LoadParse(s doc.Sentence) {
	p.Reset(s)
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

// Best returns the allowed move with the highest score.
func Best(scores *feature.Scores, allowed [MoveCount]bool) int {
	choice := -1
	for move, ok := range allowed {
		if ok && (choice < 0 || scores[move] > scores[choice]) {
			choice = move
		}
	}
	return choice
}
