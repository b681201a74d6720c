package encoder

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The files of a model, as transformers saves them.
const (
	configFile          = "config.json"
	weightsFile         = "model.safetensors"
	tokenizerFile       = "tokenizer.json"
	vocabularyFile      = "vocab.txt" // read only where there is no tokenizerFile
	tokenizerConfigFile = "tokenizer_config.json"
)

// ErrNeedsConversion means that a model lacks files that transformers can write for it.
var ErrNeedsConversion = errors.New("load it in Python's transformers, save it to a folder with save_pretrained, and copy its vocab.txt or tokenizer.json there")

func lacks(file string) error { return fmt.Errorf("it has no %s: %w", file, ErrNeedsConversion) }

// DefaultLayers asks for the number of layers that suits most corpora.
const DefaultLayers = -1

// UsualLayers is that number. docs/guides/training.md has the measurement.
const UsualLayers = 4

// config is what matters in config.json. DistilBERT has names of its own.
type config struct {
	Type             string  `json:"model_type"`
	Hidden           int     `json:"hidden_size"`
	Dim              int     `json:"dim"`
	Inner            int     `json:"intermediate_size"`
	HiddenDim        int     `json:"hidden_dim"`
	Heads            int     `json:"num_attention_heads"`
	NHeads           int     `json:"n_heads"`
	Layers           int     `json:"num_hidden_layers"`
	NLayers          int     `json:"n_layers"`
	HiddenActivation string  `json:"hidden_act"`
	Activation       string  `json:"activation"`
	Positions        int     `json:"max_position_embeddings"`
	PositionType     string  `json:"position_embedding_type"`
	Padding          int     `json:"pad_token_id"`
	Epsilon          float32 `json:"layer_norm_eps"`

	file []byte
}

// readConfig checks that a folder's model can be run with the given number of layers.
func readConfig(folder string, layers int) (c config, h header, err error) {
	c.Padding = 1
	if c.file, err = readJSON(folder, configFile, &c); errors.Is(err, fs.ErrNotExist) {
		return c, h, errors.New("it has no " + configFile + ", so it is not a model that transformers saved")
	} else if err != nil {
		return c, h, err
	}
	if c.Type == "" && c.Hidden > 0 {
		c.Type = "bert" // as in the first models, such as BioBERT
	}
	total := cmp.Or(c.Layers, c.NLayers)
	if layers == DefaultLayers {
		layers = min(total, UsualLayers)
	}
	h = header{
		Hidden: cmp.Or(c.Hidden, c.Dim), Inner: cmp.Or(c.Inner, c.HiddenDim), Heads: cmp.Or(c.Heads, c.NHeads),
		Layers: layers, Window: min(maxWindow, c.Positions-c.firstPosition()), Epsilon: cmp.Or(c.Epsilon, 1e-12),
	}
	switch activation := cmp.Or(c.HiddenActivation, c.Activation, "gelu"); {
	case !slices.Contains([]string{"bert", "roberta", "distilbert"}, c.Type):
		err = fmt.Errorf("its type is %q, and keymill runs bert, roberta and distilbert", c.Type)
	case !strings.HasPrefix(activation, "gelu"):
		err = fmt.Errorf("its activation is %q, and keymill runs gelu", activation)
	case cmp.Or(c.PositionType, "absolute") != "absolute":
		err = fmt.Errorf("its positions are %q, and keymill runs absolute ones", c.PositionType)
	case layers > total:
		err = fmt.Errorf("it has %d layers, and %d were asked for", total, layers)
	case !h.valid() || c.Padding < 0:
		err = errors.New("the sizes in its " + configFile + " are missing or impossible")
	}
	return c, h, err
}

// firstPosition is the row of the first piece's position. RoBERTa counts from after its padding ID.
func (c config) firstPosition() int {
	if c.Type == "roberta" {
		return c.Padding + 1
	}
	return 0
}

// readJSON decodes a file into v, and also returns its bytes.
func readJSON(folder, name string, v any) ([]byte, error) {
	data, err := os.ReadFile(filepath.Join(folder, name))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return nil, fmt.Errorf("its %s is truncated or damaged: %w", name, err)
	}
	return data, nil
}

// maxPieces is far above any vocabulary.
const maxPieces = 1 << 21

func readTokenizer(folder string) (tokenizerSpec, error) {
	var file struct {
		Normalizer struct {
			Type         string
			Lowercase    bool
			StripAccents *bool `json:"strip_accents"`
		}
		PreTokenizer struct{ Type string } `json:"pre_tokenizer"`
		Model        struct {
			Vocab  json.RawMessage
			Merges []merge
		}
	}
	if _, err := readJSON(folder, tokenizerFile, &file); errors.Is(err, fs.ErrNotExist) {
		return readVocabulary(folder)
	} else if err != nil {
		return tokenizerSpec{}, err
	}
	n, merges := file.Normalizer, file.Model.Merges
	isWordPiece := n.Type == "BertNormalizer" && merges == nil
	isByteLevel := n.Type == "" && file.PreTokenizer.Type == "ByteLevel" && len(merges) > 0
	var ids map[string]int
	if !isWordPiece && !isByteLevel || json.Unmarshal(file.Model.Vocab, &ids) != nil {
		return tokenizerSpec{}, errors.New("its tokenizer is neither BERT's WordPiece nor RoBERTa's byte-level BPE")
	}
	spec := tokenizerSpec{Lowercase: n.Lowercase, StripAccents: *cmp.Or(n.StripAccents, &n.Lowercase)}
	for piece, id := range ids {
		if id < 0 || id >= maxPieces {
			return spec, fmt.Errorf("its %s has the impossible ID %d", tokenizerFile, id)
		}
		spec.Pieces = append(spec.Pieces, make([]string, max(0, id+1-len(spec.Pieces)))...)
		spec.Pieces[id] = max(spec.Pieces[id], piece)
	}
	for _, m := range merges {
		spec.Merges = append(spec.Merges, string(m))
	}
	return spec, nil
}

// merge is two pieces with a space between. Newer files hold it as a list.
type merge string

func (m *merge) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(m))
	}
	var pair []string
	err := json.Unmarshal(data, &pair)
	*m = merge(strings.Join(pair, " "))
	return err
}

// readVocabulary reads BERT's older files.
func readVocabulary(folder string) (tokenizerSpec, error) {
	text, err := os.ReadFile(filepath.Join(folder, vocabularyFile))
	if errors.Is(err, fs.ErrNotExist) {
		return tokenizerSpec{}, lacks(tokenizerFile)
	} else if err != nil {
		return tokenizerSpec{}, err
	}
	var pieces []string
	for line := range strings.Lines(string(text)) {
		pieces = append(pieces, strings.TrimRight(line, "\r\n"))
	}
	// BioBERT and SciBERT are published without settings, so their pieces must show whether they are cased.
	settings := struct {
		Lowercase    bool  `json:"do_lower_case"`
		StripAccents *bool `json:"strip_accents"`
	}{Lowercase: !slices.ContainsFunc(pieces, isCapitalised)}
	if _, err := readJSON(folder, tokenizerConfigFile, &settings); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return tokenizerSpec{}, err
	}
	return tokenizerSpec{Pieces: pieces, Lowercase: settings.Lowercase, StripAccents: *cmp.Or(settings.StripAccents, &settings.Lowercase)}, nil
}

// isCapitalised is true of "The", and false of "the" and "[CLS]".
func isCapitalised(piece string) bool { return piece != "" && 'A' <= piece[0] && piece[0] <= 'Z' }
