package encoder

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"keymill/internal/doc"
	"keymill/internal/nlp/encoder/encodertest"
	"keymill/internal/support/wire"
)

// sentences makes a sentence of each line, and a token of each word.
func sentences(text string) []doc.Sentence {
	var all []doc.Sentence
	for line := range strings.Lines(text) {
		var s doc.Sentence
		for i, word := range strings.Fields(line) {
			s = append(s, doc.Token{Span: doc.Span{Start: 2 * i, End: 2*i + 1}, Word: word})
		}
		all = append(all, s)
	}
	return all
}

func relativeError(got []float32, want []float64) float64 {
	var miss, size float64
	for i, w := range want {
		miss, size = miss+math.Pow(float64(got[i])-w, 2), size+w*w
	}
	return math.Sqrt(miss / size)
}

// isolate keeps a test from the user's caches and settings.
func isolate(t testing.TB) {
	for _, variable := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData", "HF_HOME"} {
		t.Setenv(variable, t.TempDir())
	}
	for _, variable := range []string{"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN", "HF_TOKEN_PATH", "HF_HUB_DISABLE_PROGRESS_BARS", FolderVariable} {
		t.Setenv(variable, "")
	}
}

func tinyFolder(t testing.TB, seed uint64) string {
	folder := filepath.Join(t.TempDir(), "tiny")
	if err := encodertest.Write(folder, seed); err != nil {
		t.Fatal(err)
	}
	return folder
}

func tinyModel(t testing.TB, layers int) (*Model, []byte) {
	_, file, err := convert(tinyFolder(t, 1), layers, "")
	if err != nil {
		t.Fatal(err)
	}
	m, err := Open(file)
	if err != nil {
		t.Fatal(err)
	}
	return m, file
}

// textbookBERT runs the tiny encoder in float64, one number at a time.
func textbookBERT(ids []int, layers int) [][]float64 {
	w := encodertest.Weights(1)
	each := func(x [][]float64, columns int, f func(i, j int) float64) [][]float64 {
		out := make([][]float64, len(x))
		for i := range out {
			for j := range columns {
				out[i] = append(out[i], f(i, j))
			}
		}
		return out
	}
	sum := func(n int, f func(k int) float64) (total float64) {
		for k := range n {
			total += f(k)
		}
		return total
	}
	linear := func(x [][]float64, name string) [][]float64 {
		return each(x, len(w[name+".weight"]), func(i, j int) float64 {
			return float64(w[name+".bias"][0][j]) + sum(len(x[i]), func(k int) float64 { return x[i][k] * float64(w[name+".weight"][j][k]) })
		})
	}
	const hidden, size = encodertest.Hidden, encodertest.Hidden / encodertest.Heads
	standardize := func(x [][]float64) [][]float64 {
		return each(x, hidden, func(i, j int) float64 {
			mean := sum(hidden, func(k int) float64 { return x[i][k] }) / hidden
			return (x[i][j] - mean) / math.Sqrt(sum(hidden, func(k int) float64 { return (x[i][k] - mean) * (x[i][k] - mean) })/hidden)
		})
	}
	norm := func(x [][]float64, name string) [][]float64 {
		x = standardize(x)
		return each(x, hidden, func(i, j int) float64 {
			return x[i][j]*float64(w[name+".LayerNorm.weight"][0][j]) + float64(w[name+".LayerNorm.bias"][0][j])
		})
	}
	plus := func(x, y [][]float64) [][]float64 {
		return each(x, hidden, func(i, j int) float64 { return x[i][j] + y[i][j] })
	}
	x, lastNorm := each(make([][]float64, len(ids)), hidden, func(i, j int) float64 {
		return float64(w["embeddings.word_embeddings.weight"][ids[i]][j] + w["embeddings.position_embeddings.weight"][i][j] + w["embeddings.token_type_embeddings.weight"][0][j])
	}), "embeddings"
	for l := range layers {
		p := "encoder.layer." + strconv.Itoa(l) + "."
		x = norm(x, lastNorm)
		q, k, v := linear(x, p+"attention.self.query"), linear(x, p+"attention.self.key"), linear(x, p+"attention.self.value")
		mixed := each(x, hidden, func(i, j int) float64 {
			weight := func(key int) float64 {
				return math.Exp(sum(size, func(d int) float64 { return q[i][j/size*size+d] * k[key][j/size*size+d] }) / math.Sqrt(size))
			}
			return sum(len(x), func(key int) float64 { return weight(key) * v[key][j] }) / sum(len(x), weight)
		})
		x = norm(plus(x, linear(mixed, p+"attention.output.dense")), p+"attention.output")
		wide := linear(x, p+"intermediate.dense")
		wide = each(x, encodertest.Inner, func(i, j int) float64 { return wide[i][j] * (1 + math.Erf(wide[i][j]/math.Sqrt2)) / 2 })
		x, lastNorm = plus(x, linear(wide, p+"output.dense")), p+"output"
	}
	return standardize(x)
}

func TestVectorsAreThoseOfATextbookBERT(t *testing.T) {
	var ids []int
	for _, piece := range strings.Fields("[CLS] the c ##a ##f ##e of t ##i ##o ##2 - [UNK] . [SEP]") {
		ids = append(ids, slices.Index(encodertest.Pieces(), piece))
	}
	for layers := range encodertest.Layers + 1 {
		m, _ := tinyModel(t, layers)
		got, states := m.Encode(sentences("The Café\nof TiO2-β .")), textbookBERT(ids, layers)[1:]
		for i, pieces := range []int{1, 4, 1, 6, 1} {
			want := make([]float64, encodertest.Hidden)
			for _, state := range states[:pieces] {
				for j := range want {
					want[j] += state[j] / float64(pieces)
				}
			}
			if states = states[pieces:]; !(relativeError(got.Row(i), want) < 0.03) {
				t.Errorf("%d layers, token %d: the relative error is %.3f", layers, i, relativeError(got.Row(i), want))
			}
		}
	}
}

// CI runs this with plain Go and on arm64 too. If it fails after a change that
// was meant, raise Version.
func TestSameBitsEverywhere(t *testing.T) {
	m, file := tinyModel(t, 2)
	vectors := m.Encode(sentences(strings.Repeat("the growth of 25 thin films , by atomic layer deposition .\n", 3)))
	if got := [2]uint32{crc32.ChecksumIEEE(file), crc32.ChecksumIEEE(wire.Bytes(vectors.Data))}; got != [2]uint32{0xe110cfc, 0x867779ae} {
		t.Errorf("the checksums of the file and the vectors are %#x", got)
	}
}

func TestWindowsHoldEveryWordOnceAndKeepSentencesWhole(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		const limit = 40
		longest := 1 + r.IntN(30)
		var words []word
		for range r.IntN(12) {
			for i := range 1 + r.IntN(longest) {
				words = append(words, word{slices.Repeat([]int{len(words)}, 1+r.IntN(4)), i == 0})
			}
		}
		next := 0
		for _, window := range windows(words, limit) {
			size := 0
			for _, w := range window {
				if size += len(w.pieces); w.pieces[0] != next {
					t.Fatalf("word %d came in the place of %d", w.pieces[0], next)
				}
				next++
			}
			if size > limit || 4*longest <= limit/2 && !window[0].startsSentence {
				t.Fatalf("a window of %d pieces starts with %+v", size, window[0])
			}
		}
		if next != len(words) {
			t.Fatalf("the windows hold %d of %d words", next, len(words))
		}
	}
}

func TestEveryTokenOfAnyTextGetsAVector(t *testing.T) {
	m, _ := tinyModel(t, 1)
	text := strings.Repeat("a1 ", 300) + strings.Repeat("x-", 5000) + " \u200b \xff\n"
	got := m.Encode(sentences(text))
	for i := range len(strings.Fields(text)) {
		if top := slices.Max(got.Row(i)); !(top > 0 && top < 7) {
			t.Fatalf("token %d has the vector %v", i, got.Row(i))
		}
	}
	if m.Encode(nil).Rows != 0 {
		t.Error("no text gave vectors")
	}
}

func TestHalfPrecisionIsRead(t *testing.T) {
	for _, c := range []struct {
		kind safetensors.DType
		bits uint16
		want float32
	}{{safetensors.F16, 0xc100, -2.5}, {safetensors.F16, 1, 0x1p-24}, {safetensors.F16, 0, 0}, {safetensors.BF16, 0xc020, -2.5}} {
		if got := decoder(c.kind)(binary.LittleEndian.AppendUint16(nil, c.bits)); got != c.want {
			t.Errorf("%s %#x is %v, want %v", c.kind, c.bits, got, c.want)
		}
	}
}

func TestABadFolderGetsOneClearMessage(t *testing.T) {
	isolate(t)
	replace := func(old, with string) func([]byte) []byte {
		return func(data []byte) []byte { return bytes.Replace(data, []byte(old), []byte(with), 1) }
	}
	remove := func([]byte) []byte { return nil }
	for _, c := range []struct {
		file   string
		change func([]byte) []byte
		want   string
	}{
		{configFile, remove, "has no config.json"},
		{configFile, replace("}", ""), "config.json is truncated"},
		{configFile, replace(`"bert"`, `"gpt2"`), `its type is "gpt2"`},
		{configFile, replace("{", `{"hidden_act":"relu",`), `its activation is "relu"`},
		{configFile, replace(`"num_hidden_layers":2`, `"num_hidden_layers":1`), "it has 1 layers, and 2"},
		{configFile, replace(":40", ":80"), "does not fit the configuration"},
		{configFile, replace(`heads":2`, `heads":0`), "impossible"},
		{weightsFile, remove, "save_pretrained"},
		{weightsFile, func(data []byte) []byte { return data[:len(data)-1] }, "truncated"},
		{weightsFile, func([]byte) []byte { return []byte("version https://git-lfs.github.com/spec/v1\n") }, "truncated"},
		{weightsFile, replace("layer.1.output.dense.bias", "layer.7.output.dense.bias"), "layer.1.output.dense.bias in its model.safetensors is missing"},
		{weightsFile, func(data []byte) []byte { return append(data[:len(data)-4], 0xff, 0xff, 0xff, 0xff) }, "not finite"},
		{vocabularyFile, remove, "has no tokenizer.json"},
		{vocabularyFile, replace("[CLS]", "x"), "lacks [CLS]"},
		{tokenizerFile, func([]byte) []byte { return []byte(`{"model":{"type":"Unigram","vocab":[["a",0]]}}`) }, "neither"},
	} {
		folder := tinyFolder(t, 1)
		path := filepath.Join(folder, c.file)
		data, _ := os.ReadFile(path)
		if data = c.change(data); data == nil {
			os.Remove(path)
		} else if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
		if _, _, err := Import(t.Context(), folder, 2, Hub{}); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("want one line with %q, got %v", c.want, err)
		}
	}
}

func FuzzOpen(f *testing.F) {
	_, file := tinyModel(f, 1)
	f.Add(file)
	f.Add(file[:len(file)/2])
	f.Fuzz(func(_ *testing.T, file []byte) {
		if m, err := Open(file); err == nil {
			m.Encode(sentences("the end ."))
		}
	})
}

func FuzzTensors(f *testing.F) {
	const header = `{"a":{"dtype":"F16","shape":[2,2],"data_offsets":[0,8]}}`
	f.Add(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+"12345678"...))
	f.Fuzz(func(_ *testing.T, file []byte) {
		if t, err := openTensors(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file)))); err == nil {
			t.matrix("a", 2, 2)
		}
	})
}
