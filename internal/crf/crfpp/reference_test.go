//go:build integration

package crfpp

import (
	"bytes"
	"compress/gzip"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"keymill/internal/testenv"
)

func reference(t *testing.T, name string) []byte {
	data := must(os.ReadFile(testenv.Data(t, "crfpp-reference/"+name)))
	if strings.HasSuffix(name, ".gz") {
		return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(data)))))
	}
	return data
}

// compareText wants the same text, but for numbers within the tolerance.
func compareText(t *testing.T, name string, got, want []byte, tolerance float64) {
	t.Helper()
	words := strings.NewReplacer("\t", " \t ", "\n", " \n ", "/", " / ")
	gots, wants := strings.Split(words.Replace(string(got)), " "), strings.Split(words.Replace(string(want)), " ")
	if len(gots) != len(wants) {
		t.Fatalf("%s: %d words, want %d", name, len(gots), len(wants))
	}
	for i := range gots {
		a, errA := strconv.ParseFloat(gots[i], 64)
		b, errB := strconv.ParseFloat(wants[i], 64)
		if gots[i] != wants[i] && (errA != nil || errB != nil || !(math.Abs(a-b) <= tolerance)) {
			t.Fatalf("%s: word %d is %q, want %q", name, i, gots[i], wants[i])
		}
	}
}

func TestOutputIsCRFTests(t *testing.T) {
	original := reference(t, "crfpp.model")
	for _, data := range [][]byte{original, reference(t, "crfpp.model.txt.gz"), written(Write, must(Read("m", original)))} {
		m := must(Read("m", data))
		for name, format := range map[string]Format{
			"tagged.txt": {}, "tagged-v1.txt": {Verbose: 1}, "tagged-v2.txt": {Verbose: 2}, "tagged-n3.txt": {NBest: 3},
		} {
			var got bytes.Buffer
			if err := NewFilter(m, format, &got).Tag("test.txt", bytes.NewReader(reference(t, "test.txt"))); err != nil {
				t.Fatal(err)
			}
			compareText(t, name, got.Bytes(), reference(t, name), 1e-5)
		}
	}
}

func TestFilesAreCRFLearns(t *testing.T) {
	original, text := reference(t, "crfpp.model"), reference(t, "crfpp.model.txt.gz")
	compareText(t, "the text model", written(WriteText, must(Read("m", original))), text, 1e-6)

	// Two builders lay a trie out differently. All else is the same.
	m := must(Read("m", text))
	got, weights := written(Write, m), 4*m.Size()
	const sizeField, trieStart = 24, 220
	if !bytes.Equal(got[:sizeField], original[:sizeField]) || !bytes.Equal(got[sizeField+4:trieStart], original[sizeField+4:trieStart]) ||
		!bytes.Equal(got[len(got)-weights:], original[len(original)-weights:]) {
		t.Error("the converted model differs from CRF++'s outside the trie")
	}
	for _, k := range keysOf(m) {
		if ours, theirs := lookUp(got[trieStart:], k.attribute), lookUp(original[trieStart:], k.attribute); ours != k.offset || theirs != k.offset {
			t.Fatalf("%q is at %d in our trie and %d in CRF++'s, want %d", k.attribute, ours, theirs, k.offset)
		}
	}
}
