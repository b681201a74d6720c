// Package chunk finds the spans that a sequence of labels marks, by the rules
// of conlleval, the scorer of the CoNLL shared tasks.
package chunk

// Chunk is the tokens from First up to, and without, Limit. Its Type is empty
// if the labels have none ("B", "I").
type Chunk struct {
	First, Limit int
	Type         string
}

// Find returns the chunks of one sequence. Labels may be IO, BIO, BIOES, BILOU
// or BMES. An "I" that continues nothing starts a chunk. Any other label but
// "O" and "0" is taken as a type, and a run of it is a chunk.
func Find(labels []string) []Chunk {
	var chunks []Chunk
	open := false
	for i, label := range labels {
		role, typ := split(label)
		switch {
		case open && (role == 'I' || role == 'E') && typ == chunks[len(chunks)-1].Type:
			chunks[len(chunks)-1].Limit++
		case role != 'O':
			chunks = append(chunks, Chunk{i, i + 1, typ})
		}
		open = role == 'B' || role == 'I'
	}
	return chunks
}

// split returns a label's role, one of BIOES, and its type.
func split(label string) (role byte, typ string) {
	if label == "O" || label == "0" || label == "" {
		return 'O', ""
	}
	if len(label) == 1 || label[1] == '-' || label[1] == '_' {
		typ = label[min(2, len(label)):]
		switch label[0] {
		case 'B', 'I', 'E', 'S':
			return label[0], typ
		case 'M':
			return 'I', typ
		case 'L':
			return 'E', typ
		case 'U':
			return 'S', typ
		}
	}
	return 'I', label
}
