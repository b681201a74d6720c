package python

import (
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/tinylib/msgp/msgp"
)

func TestFeaturesAreNamedAsInCRFsuite(t *testing.T) {
	type dict = map[string]any
	data, err := msgp.AppendIntf(nil, []any{
		dict{"a": "b"}, dict{"n": 2.5}, dict{"no": false}, []string{"x", "y"}, dict{"p": dict{"q": []string{"r", "s"}}}, dict{},
	})
	if err != nil {
		t.Fatal(err)
	}
	var names, got []string
	r := sequenceReader{number: func(name []byte) uint32 {
		names = append(names, string(name))
		return uint32(len(names) - 1)
	}}
	if rest, err := r.sequence(data); err != nil || len(rest) > 0 {
		t.Fatalf("%d bytes are left: %v", len(rest), err)
	}
	for i, id := range r.IDs {
		got = append(got, fmt.Sprint(names[id], "=", r.Values[i]))
	}
	want := []string{"a:b=1", "n=2.5", "no=0", "x=1", "y=1", "p:q:r=1", "p:q:s=1"}
	if !slices.Equal(got, want) || !slices.Equal(r.Ends, []uint32{1, 2, 3, 5, 7, 7}) {
		t.Errorf("got %q, with the tokens ending at %v", got, r.Ends)
	}
}

func TestRecentFeaturesAreReadAsNewOnesAre(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	text := func() string { // texts that differ in their length, or in one byte anywhere
		name := make([]byte, 1+random.IntN(34))
		name[random.IntN(len(name))] = byte(random.IntN(3))
		return string(name)
	}
	plain, remembering := sequenceReader{number: crc32.ChecksumIEEE}, newSequenceReader(crc32.ChecksumIEEE)
	for range 3000 {
		var tokens []any
		for range 20 {
			values := []any{text(), text(), true, false, 0, 7, -3, 300, random.Float64(), []string{text()}, map[string]any{text(): 1}}
			if random.IntN(100) == 0 {
				values[0] = math.NaN()
			}
			tokens = append(tokens, map[string]any{text(): values[random.IntN(len(values))]}, []string{text()})
		}
		data, _ := msgp.AppendIntf(nil, tokens)
		_, wantErr := plain.sequence(data)
		if _, err := remembering.sequence(data); fmt.Sprint(err) != fmt.Sprint(wantErr) || !reflect.DeepEqual(remembering.Numbered, plain.Numbered) {
			t.Fatalf("%q gives %v, %v, want %v, %v", tokens, remembering.Numbered, err, plain.Numbered, wantErr)
		}
	}
}

func FuzzLabelledSequence(f *testing.F) {
	seed, _ := msgp.AppendIntf(nil, []any{[]any{map[string]any{"a": map[string]any{"b": 1}}, []string{"c"}, "word"}, []string{"A", "B", "C"}})
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		r := newSequenceReader(func([]byte) uint32 { return 0 })
		rest, err := r.labelled(data, func(label []byte) string { return string(label) })
		if err == nil && (len(rest) >= len(data) || len(r.Labels) != len(r.Ends) || len(r.IDs) != len(r.Values) || !slices.IsSorted(r.Ends)) {
			t.Errorf("%+v, with %d bytes left", r.Numbered, len(rest))
		}
	})
}
