package doc

// Layers is a set of annotation layers.
type Layers uint16

// The annotation layers. Each fills the Token fields named beside it.
const (
	Tokens   Layers = 1 << iota // Span, Word, and the division into sentences
	Tags                        // Tag
	Lemmas                      // Lemma
	Phrases                     // Phrase
	Chunks                      // Chunk
	Entities                    // Entity
	Parses                      // Head, Dep

	AllLayers = Parses<<1 - 1
)

// Has reports whether l includes every layer of want.
func (l Layers) Has(want Layers) bool { return l&want == want }

// Sentence is a run of at least one token.
type Sentence []Token

// Token is one word or mark. No field holds ASCII white space, so each can be
// a cell of a column file.
type Token struct {
	Span
	// Word is the plain spelling of the text in Span: ligatures expanded,
	// accents composed, soft hyphens dropped, a word broken over lines joined,
	// a sentence in capitals in ordinary case.
	Word   string
	Tag    string // Penn Treebank
	Lemma  string
	Phrase string // the noun phrase under its parent category ("S-NP"), or "x"
	Chunk  string // B-NP, I-NP, B-VP, I-VP or O
	Entity string // B-type, I-type or O
	Head   int    // position in the sentence, from 1; 0 is the root
	Dep    string
}
