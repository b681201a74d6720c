package index

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"keymill/internal/crf"
	"keymill/internal/crf/crftest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The rules include two that share a name, and two that always occur together.
const template = "U0:%x[0,0]\nU1:%x[-2,0]%x[1,0]\nU2:%x[0,1]\nU2:%x[1,1]\nU3:%x[0,0]/\nU\nB\nB1:%x[-1,1]"

func newSpec(template string) Spec {
	return Spec{Template: must(crf.ParseTemplate("template", []byte(template))), Features: 2, Labels: []int{2, 3}}
}

func randomSequences(n int) (sequences [][][]string) {
	r := rand.New(rand.NewPCG(1, 1))
	// Joined, different pairs of these give the same attribute.
	odd := []string{"a", "aa", "aaa", "_B-1", ":", "#", `\`, "no\u00a0break", "\xff\xfe"}
	for range n {
		columns := make([][]string, 4)
		for range 1 + r.IntN(12) {
			word := odd[r.IntN(len(odd))]
			if r.IntN(2) == 0 {
				word = fmt.Sprint(r.IntN(1 + r.IntN(500)))
			}
			for c, cell := range []string{word, odd[r.IntN(3)], odd[4+r.IntN(5)], odd[r.IntN(2)]} {
				columns[c] = append(columns[c], cell)
			}
		}
		sequences = append(sequences, columns)
	}
	return sequences
}

func cut(sequences [][][]string, shards int) [][]byte {
	files := make([][]byte, shards)
	for i, columns := range sequences {
		file := &files[i*shards/len(sequences)]
		*file = crf.AppendRows(*file, columns)
	}
	return files
}

// build runs the steps as workers would, with summaries passing through JSON.
func build(spec Spec, files [][]byte, partitions, cutoff int) (*Index, Histogram, error) {
	var all Summary
	mergers := make([]Merger, partitions)
	for i, file := range files {
		summary, parts, err := Count(spec, fmt.Sprint("file", i), i, file, partitions)
		if err != nil {
			return nil, nil, err
		}
		var received Summary
		must(0, json.Unmarshal(must(json.Marshal(summary)), &received))
		if err := all.Add(received); err != nil {
			return nil, nil, err
		}
		for p := range parts {
			must(0, mergers[p].Add(parts[p]))
		}
	}
	var parts [][]byte
	var histogram Histogram
	for p := range mergers {
		parts, histogram = append(parts, mergers[p].Bytes(cutoff)), append(histogram, mergers[p].Histogram()...)
	}
	x, err := Build(spec, all, parts)
	if err == nil {
		x, err = Unmarshal(x.Marshal())
	}
	return x, histogram, err
}

// positions lists where each attribute occurs, by spelling every one out.
func positions(spec Spec, sequences [][][]string) map[string][]int {
	found, token := map[string][]int{}, 0
	for _, columns := range sequences {
		for t := range columns[0] {
			for _, rule := range spec.Template.Rules {
				if name := crftest.Attribute(rule, columns, t); t > 0 || !rule.Bigram {
					found[name] = append(found[name], token)
				}
			}
			token++
		}
	}
	return found
}

func TestRowsAreTheDistinctSetsOfPositions(t *testing.T) {
	spec, sequences := newSpec(template), randomSequences(500)
	for _, cutoff := range []int{1, 3} {
		x, histogram, err := build(spec, cut(sequences, 3), 4, cutoff)
		if err != nil {
			t.Fatal(err)
		}
		want := positions(spec, sequences)
		maps.DeleteFunc(want, func(_ string, at []int) bool { return len(at) < cutoff })
		if !slices.Equal(slices.Sorted(slices.Values(x.Attributes())), slices.Sorted(maps.Keys(want))) {
			t.Fatalf("cutoff %d: %d attributes, want %d", cutoff, len(x.Row), len(want))
		}

		shard, used := must(OpenShard(must(x.Compile("all", cut(sequences, 1)[0])))), map[uint32][]int{}
		uses := shard.Uses
		for token := range shard.Unigrams {
			n := shard.Unigrams[token] + shard.Bigrams[token]
			for _, row := range uses[:n] {
				used[row] = append(used[row], token)
			}
			uses = uses[n:]
		}
		sets, weights := map[string]bool{}, 0
		for name, at := range want {
			row := x.Row[x.Find([]byte(name))]
			frequent := int(row) < x.Rows[FrequentUnigrams]+x.Rows[FrequentBigrams]
			if !slices.Equal(used[row], at) || frequent != (len(at) >= Frequent) || int(x.Counts[row]) != len(at) {
				t.Fatalf("cutoff %d: %q occurs at %v, but its row %d is used at %v", cutoff, name, at, row, used[row])
			}
			sets[fmt.Sprint(name[0], at)], weights = true, weights+crf.Width(name, 5)
		}
		if x.Total() != len(sets) || x.Size.Weights(5) != weights || histogram.Size(spec.Template, cutoff).Weights(5) != weights {
			t.Errorf("cutoff %d: %d rows and %d weights, want %d and %d", cutoff, x.Total(), x.Size.Weights(5), len(sets), weights)
		}
		if got := histogram.Cutoff(spec.Template, 5, 1, weights); got != cutoff {
			t.Errorf("the cutoff for %d weights is %d, want %d", weights, got, cutoff)
		}
		for target, column := range spec.Labels {
			if got, want := x.LabelNames[target][shard.Gold[target][0]], sequences[0][column][0]; got != want || !slices.IsSorted(x.LabelNames[target]) {
				t.Errorf("target %d has the labels %q, and starts with %q, want %q", target, x.LabelNames[target], got, want)
			}
		}
	}
}

func TestIndexDoesNotDependOnShardsPartitionsOrSpacing(t *testing.T) {
	spec, sequences := newSpec(template), randomSequences(100)
	marshal := func(files [][]byte, partitions int) []byte {
		x, _, err := build(spec, files, partitions, 1)
		return must(x, err).Marshal()
	}
	clean := cut(sequences, 1)
	messy := strings.NewReplacer("\n\n", " \r\n  \r\n\r\n", "\n", " \r\n", "\t", "  ").Replace(string(clean[0]))
	for name, got := range map[string][]byte{
		"many shards":  marshal(cut(sequences, 7), 5),
		"empty shards": marshal(cut(sequences, 150), 2),
		"messy":        marshal([][]byte{nil, []byte("\ufeff" + strings.TrimRight(messy, " \r\n"))}, 1),
	} {
		if !bytes.Equal(got, marshal(clean, 1)) {
			t.Errorf("%s: the index differs", name)
		}
	}
}

func TestBadTrainingDataIsNamed(t *testing.T) {
	const good = "a b X Y\nc d Y X\n"
	for _, c := range []struct {
		template string
		files    []string
		cutoff   int
		want     string
	}{
		{template, []string{good, good + "e X Y\n"}, 1, "file1:3: the row has 3 columns"},
		{template, []string{good, "\na b X Y Z\n"}, 1, "file1:2: the row has 5 columns, but file0:1 has 4"},
		{template, []string{"a b X\n"}, 1, "file0:1: the label is in column 3"},
		{"U\nU1:%x[0,2]", []string{good}, 1, "template:2: there is no feature column 2"},
		{template, []string{"\n \n"}, 1, "file0:1: the training data is empty"},
		{template, []string{"\na b X O\nc d Y O\n"}, 1, `file0:2: every row from here on has the label "O"`},
		{template, []string{good}, 9, "lower the cutoff"},
		{strings.Repeat("U\n", 3000), []string{good}, 1, "has 3000 rules"},
	} {
		var files [][]byte
		for _, file := range c.files {
			files = append(files, []byte(file))
		}
		if _, _, err := build(newSpec(c.template), files, 2, c.cutoff); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestSizesPassThirtyTwoBits(t *testing.T) {
	spec := newSpec("U0:%x[0,0]\nB1:%x[0,0]")
	histogram := Histogram{{0, 1, 3e9}, {1, 1, 2e9}, {1, 5e9, 1}}
	if got := histogram.Size(spec.Template, 1).Weights(10); got != 3e10+2e11+100 {
		t.Errorf("got %d weights", got)
	}
	if got := histogram.Cutoff(spec.Template, 10, 1, 99); got != 5e9+1 {
		t.Errorf("got the cutoff %d", got)
	}
}

func TestNewerFormatIsNamed(t *testing.T) {
	newer := indexFormat
	newer.Version++
	if _, err := Unmarshal(newer.Start(0)); err == nil || !strings.Contains(err.Error(), "version") {
		t.Errorf("got %v", err)
	}
}

func FuzzStoredForms(f *testing.F) {
	spec, files := newSpec(template), cut(randomSequences(2), 1)
	summary, parts, err := Count(spec, "file", 0, files[0], 1)
	x := must(Build(spec, must(summary, err), parts))
	for _, data := range [][]byte{parts[0], x.Marshal(), must(x.Compile("file", files[0]))} {
		for i := 0; i < len(data); i += 11 {
			changed := slices.Clone(data)
			changed[i] ^= 1 << (i % 8)
			f.Add(changed)
			f.Add(data[:i])
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = OpenShard(data)
		read, readErr := Unmarshal(data)
		built, buildErr := Build(spec, summary, [][]byte{data})
		if readErr != nil {
			read, readErr = built, buildErr
		}
		if readErr != nil {
			return
		}
		// Whatever is accepted must be safe to use.
		if shard, err := read.Compile("file", files[0]); err == nil {
			_, shardErr := OpenShard(shard)
			_, indexErr := Unmarshal(read.Marshal())
			if err := errors.Join(shardErr, indexErr); err != nil {
				t.Error(err)
			}
		}
	})
}
