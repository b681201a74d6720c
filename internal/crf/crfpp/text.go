package crfpp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"keymill/internal/crf"
)

// WriteText writes the text model of crf_learn -t. It has five blocks with blank
// lines between them: a header, the labels, the templates, each attribute after
// the index of its first weight, and the weights.
func WriteText(w io.Writer, m *crf.Model) error {
	out := bufio.NewWriterSize(w, 64<<10) // keeps its first error for Flush
	fmt.Fprintf(out, "version: %d\ncost-factor: 1\nmaxid: %d\nxsize: %d\n\n%s\n\n%s\n",
		version, m.Size(), columnsOf(m), strings.Join(m.Labels, "\n"), m.Template)
	keys := keysOf(m)
	slices.SortFunc(keys, func(a, b key) int { return strings.Compare(a.attribute, b.attribute) })
	for _, k := range keys {
		fmt.Fprintf(out, "%d %s\n", k.offset, k.attribute)
	}
	line := []byte{'\n'}
	_, _ = out.Write(line)
	for _, weight := range m.Weights() {
		line = append(strconv.AppendFloat(line[:0], float64(weight), 'f', 16, 64), '\n')
		_, _ = out.Write(line)
	}
	return out.Flush()
}

// The blocks of a text model, in their order.
const (
	headerBlock = iota
	labelBlock
	ruleBlock
	keyBlock
	weightBlock
)

// textModel holds the blocks of a text model.
type textModel struct {
	// block is the one that is being read.
	block         int
	header        map[string]int
	labels, rules []string
	keys          []key
	weights       []float32
}

func readText(name string, data []byte) (*crf.Model, error) {
	// The first line shows whether lines end in CRLF. Elsewhere a carriage return can be part of a rule.
	if first, _, _ := bytes.Cut(data, []byte("\n")); bytes.HasSuffix(first, []byte("\r")) {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}
	t, number := &textModel{header: map[string]int{}}, 0
	for line := range bytes.Lines(data) {
		number++
		if err := t.add(string(line)); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, number, err)
		}
	}
	if len(t.labels) == 0 || len(t.weights) != t.header["maxid"] {
		return nil, fmt.Errorf("%s:%d: %w: it has %d labels and %d weights, and its maxid is %d",
			name, number, errDamaged, len(t.labels), len(t.weights), t.header["maxid"])
	}
	m, err := assemble(t.rules, t.labels, t.header["xsize"], t.keys, t.weights)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}

// add reads a line, with its line end.
func (t *textModel) add(line string) error {
	switch line, whole := strings.CutSuffix(line, "\n"); {
	case line == "" || t.block > weightBlock && strings.TrimSpace(line) == "":
		t.block++
	case !whole:
		return fmt.Errorf("%w: its last line has no end", errDamaged)
	case t.block == headerBlock && !strings.HasPrefix(line, "cost-factor:"):
		name, text, _ := strings.Cut(line, ":")
		value, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
		if err != nil {
			return fmt.Errorf("expected a header line such as \"maxid: 120\", not %.40q", line)
		}
		t.header[name] = int(value)
		return checkVersion(t.header["version"])
	case t.block == labelBlock:
		t.labels = append(t.labels, line)
	case t.block == ruleBlock:
		t.rules = append(t.rules, line)
	case t.block == keyBlock:
		text, attribute, _ := strings.Cut(line, " ")
		offset, err := strconv.ParseUint(text, 10, 31)
		if err != nil || attribute == "" {
			return fmt.Errorf("expected a weight's index and an attribute, not %.40q", line)
		}
		if last := len(t.keys) - 1; last >= 0 && t.keys[last].attribute == attribute {
			return errors.New("the attribute of the line before comes again")
		}
		t.keys = append(t.keys, key{attribute, int(offset)})
	case t.block == weightBlock:
		weight, err := strconv.ParseFloat(strings.TrimSpace(line), 64)
		if err != nil {
			return fmt.Errorf("expected a weight, not %.40q", line)
		}
		t.weights = append(t.weights, float32(weight))
	case t.block > weightBlock:
		return fmt.Errorf("%w: there is more after its weights", errDamaged)
	}
	return nil
}
