package crfpp

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"keymill/internal/crf"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func written(write func(io.Writer, *crf.Model) error, m *crf.Model) []byte {
	var b bytes.Buffer
	return must(&b, write(&b, m)).Bytes()
}

// unsealed returns a binary model with no checksum, as CRF++ writes it.
func unsealed(m *crf.Model) []byte {
	data := written(Write, m)
	clear(data[len(data)-4*m.Size()-unitBytes:][:unitBytes])
	return data
}

// sampleModel's first rule ends as CRF++ leaves one from a file with CRLF.
func sampleModel() *crf.Model {
	template := must(crf.NewTemplate("t", []string{"U:%x[0,0] \r", "B"}))
	return must(crf.NewModel(template, []string{"X", "#"}, 3,
		[]string{"U:b \r", "B", "U:a \r", "U:\xff \r"}, []float32{-1, 1, 0.5, 0, 0, 0.25, 2, 0, 0, 0.125}))
}

const sampleText = "version: 100\ncost-factor: 1\nmaxid: 10\nxsize: 1\n\nX\n#\n\nU:%x[0,0] \r\nB\n\n2 B\n6 U:a \r\n0 U:b \r\n8 U:\xff \r\n\n" +
	"-1.0000000000000000\n1.0000000000000000\n0.5000000000000000\n0.0000000000000000\n0.0000000000000000\n" +
	"0.2500000000000000\n2.0000000000000000\n0.0000000000000000\n0.0000000000000000\n0.1250000000000000\n"

// lookUp searches as Darts does, with no check of bounds but Go's.
func lookUp(t []byte, attribute string) int {
	word := func(unit, field int) int { return int(int32(binary.LittleEndian.Uint32(t[8*unit+4*field:]))) }
	b := word(0, 0)
	for _, c := range []byte(attribute) {
		if word(b+int(c)+1, 1) != b {
			return -1
		}
		b = word(b+int(c)+1, 0)
	}
	if word(b, 1) != b || word(b, 0) >= 0 {
		return -1
	}
	return -word(b, 0) - 1
}

func TestTrieFindsItsKeysAndNoOthers(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, size := range []int{0, 1, 2, 30, 5000} {
		for _, alphabet := range []int{2, 26, 255} {
			word := func() string {
				b := make([]byte, 1+rng.IntN(14))
				for i := range b {
					b[i] = byte(255 - rng.IntN(alphabet))
				}
				return string(b)
			}
			var keys []key
			want := map[string]int{}
			for len(keys) < size {
				if w := word(); want[w] == 0 {
					keys = append(keys, key{w, len(keys)})
					want[w] = len(keys)
				}
			}
			built := must(buildTrie(slices.Clone(keys)))
			probes := []string{"", "\xff", word()}
			for _, k := range keys {
				probes = append(probes, k.attribute, k.attribute[:len(k.attribute)-1], k.attribute+"\xff", word())
			}
			for _, probe := range probes {
				if got := lookUp(built, probe); got != want[probe]-1 {
					t.Fatalf("%q gives %d, want %d", probe, got, want[probe]-1)
				}
			}
			listed := must(readTrie(built))
			slices.SortFunc(listed, func(a, b key) int { return a.offset - b.offset })
			if !slices.Equal(listed, keys) {
				t.Fatalf("%d keys read back as %d others", len(keys), len(listed))
			}
		}
	}
}

func TestAnAttributeOf100KB(t *testing.T) {
	long := "U" + strings.Repeat("x", 100_000)
	m := must(crf.NewModel(sampleModel().Template, []string{"X"}, 1, []string{long, long + "y"}, []float32{1, 2}))
	if got := must(Read("m", written(Write, m))); !slices.Equal(got.Attributes, m.Attributes) {
		t.Errorf("got %.20q", got.Attributes)
	}
}

func TestEveryFormGivesTheSameModel(t *testing.T) {
	for name, data := range map[string][]byte{
		"CRF++'s binary": unsealed(sampleModel()),
		"binary":         written(Write, sampleModel()),
		"text":           []byte(sampleText),
		"text, Windows":  []byte("\ufeff" + strings.ReplaceAll(sampleText+"\n", "\n", "\r\n")),
		"keymill":        sampleModel().Marshal(),
	} {
		m, err := Read(name, data)
		if err != nil {
			t.Fatal(err)
		}
		if got := string(written(WriteText, m)); got != sampleText {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	for _, data := range [][]byte{written(Write, sampleModel()), unsealed(sampleModel()), []byte(sampleText)} {
		for size := range data {
			if _, err := Read("my.model", data[:size]); err == nil || !strings.HasPrefix(err.Error(), "my.model:") {
				t.Fatalf("%d bytes of %d gave %v", size, len(data), err)
			}
		}
	}
}

func TestBadModelsSayWhatIsWrong(t *testing.T) {
	good := string(unsealed(sampleModel()))
	for data, want := range map[string]string{
		"\xc8" + good[1:]:                       "m: the CRF++ model has format version 200",
		good + "\x00":                           "damaged",
		good[:len(good)-4] + "\xff\xff\xff\xff": "NaN",
		"U00:%x[0,0]\n":                         "m: not a CRF++ model",
		strings.Replace(sampleText, ": 100", ": 200", 1): "m:1: the CRF++ model has format version 200",
		strings.Replace(sampleText, "0.25", "0,25", 1):   "m:22: expected a weight",
		strings.Replace(sampleText, "6 U", "4 U", 1):     "damaged",
		strings.Replace(sampleText, "X\n", "", 1):        "damaged",
		strings.Replace(sampleText, "U:b", "U:a", 1):     "m:14: ",
		strings.Replace(sampleText, "[0,0]", "[0,1]", 1): "no feature column 1",
	} {
		if _, err := Read("m", []byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEveryAlterationOfOurOwnFileIsAnError(t *testing.T) {
	data := written(Write, sampleModel())
	for i := range data {
		data[i] ^= 2
		if _, err := Read("m", data); err == nil {
			t.Fatalf("a change to byte %d went unseen", i)
		}
		data[i] ^= 2
	}
}

func FuzzRead(f *testing.F) {
	f.Add(unsealed(sampleModel()))
	f.Add([]byte(sampleText))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Read("m", data)
		if err != nil {
			return
		}
		rows := strings.Repeat("a ", m.Template.Columns()+1) + "\n"
		if err := NewFilter(m, Format{NBest: 2, Verbose: 1}, io.Discard).Tag("in", strings.NewReader(rows+rows)); err != nil {
			t.Fatal(err)
		}
	})
}
