package python

import (
	"fmt"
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

func FuzzLabelledSequence(f *testing.F) {
	seed, _ := msgp.AppendIntf(nil, []any{[]any{map[string]any{"a": map[string]any{"b": 1}}, []string{"c"}, "word"}, []string{"A", "B", "C"}})
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		r := sequenceReader{number: func([]byte) uint32 { return 0 }}
		rest, err := r.labelled(data, func(label []byte) string { return string(label) })
		if err == nil && (len(rest) >= len(data) || len(r.Labels) != len(r.Ends) || len(r.IDs) != len(r.Values) || !slices.IsSorted(r.Ends)) {
			t.Errorf("%+v, with %d bytes left", r.Numbered, len(rest))
		}
	})
}
