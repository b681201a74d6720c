package encoder

import (
	"errors"
	"regexp"
	"strings"
	"unicode"

	library "github.com/sugarme/tokenizer"
	"github.com/sugarme/tokenizer/model/bpe"
	"github.com/sugarme/tokenizer/model/wordpiece"
	"github.com/sugarme/tokenizer/pretokenizer"
	"github.com/sugarme/tokenizer/util"
	unicodenorm "golang.org/x/text/unicode/norm"
)

// tokenizerSpec describes BERT's WordPiece or RoBERTa's byte-level BPE.
type tokenizerSpec struct {
	// Pieces is the vocabulary, by ID.
	Pieces []string
	// Merges is nil for WordPiece.
	Merges                  []string
	Lowercase, StripAccents bool
}

// tokenizer splits words into pieces. The library does the splitting. Its
// normalisers are not used, because they end the process on some Unicode text.
type tokenizer struct {
	tokenizerSpec
	model library.Model
	// first and last are the pieces at a window's edges.
	first, last, unknown int
}

func newTokenizer(spec tokenizerSpec) (*tokenizer, error) {
	t, ids := &tokenizer{tokenizerSpec: spec}, make(map[string]int, len(spec.Pieces))
	for id, piece := range spec.Pieces {
		ids[piece] = id
	}
	delete(ids, "")
	var err error
	special := [...]string{"[CLS]", "[SEP]", "[UNK]"}
	if spec.Merges == nil {
		t.model, err = wordpiece.New(ids, util.NewParams(nil))
	} else {
		special = [...]string{"<s>", "</s>", "<unk>"}
		t.model, err = bpe.New(ids, spec.Merges, nil, &special[2], nil, nil)
	}
	for i, field := range [...]*int{&t.first, &t.last, &t.unknown} {
		var found bool
		if *field, found = ids[special[i]]; !found {
			return nil, errors.New("its vocabulary lacks " + special[i])
		}
	}
	return t, err
}

// maxWordBytes is how much of a token is read. It is more than maxWordPieces cover.
const maxWordBytes = 400

// split returns at least one piece.
func (t *tokenizer) split(word string, afterSpace bool) []int {
	word = strings.ToValidUTF8(word[:min(len(word), maxWordBytes)], "")
	var parts []string
	if t.Merges == nil {
		parts = t.bertParts(word)
	} else {
		parts = byteLevelParts(word, afterSpace)
	}
	var ids []int
	for _, part := range parts {
		pieces, _ := t.model.Tokenize(part) // fails only without the unknown piece
		for _, piece := range pieces {
			ids = append(ids, piece.Id)
		}
	}
	if ids == nil {
		return []int{t.unknown}
	}
	return ids
}

// bertParts cleans a word as BERT does, and sets each mark and Chinese character apart.
func (t *tokenizer) bertParts(word string) []string {
	if t.StripAccents {
		word = unicodenorm.NFD.String(word)
	}
	if t.Lowercase {
		word = strings.ToLower(word)
	}
	var spaced strings.Builder
	for _, r := range word {
		switch {
		case r == unicode.ReplacementChar || unicode.Is(unicode.C, r) || t.StripAccents && unicode.Is(unicode.Mn, r):
		case unicode.IsPunct(r) || r <= unicode.MaxASCII && unicode.IsSymbol(r) || r >= 0x3400 && unicode.Is(unicode.Han, r):
			spaced.WriteString(" " + string(r) + " ")
		default:
			spaced.WriteRune(r)
		}
	}
	return strings.Fields(spaced.String())
}

// byteLevelPart is GPT-2's pattern, for text with no space but at its start.
var byteLevelPart = regexp.MustCompile(`'(?:s|t|re|ve|m|ll|d)| ?\pL+| ?\pN+| ?[^\s\pL\pN]+`)

// byteLevelParts spells each part of a word with one visible character for each byte.
func byteLevelParts(word string, afterSpace bool) []string {
	if afterSpace {
		word = " " + word
	}
	parts := byteLevelPart.FindAllString(word, -1)
	for i, part := range parts {
		var spelled strings.Builder
		for _, b := range []byte(part) {
			spelled.WriteString(pretokenizer.BytesChar[b])
		}
		parts[i] = spelled.String()
	}
	return parts
}
