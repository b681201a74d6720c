package index

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"keymill/internal/crf"
	"keymill/internal/doc"
)

// Build makes the Index from the Summary of all shards and from every merged
// partition, from which the rare attributes are gone already.
func Build(spec Spec, all Summary, parts [][]byte) (*Index, error) {
	if err := errors.Join(spec.check(), all.Check()); err != nil {
		return nil, err
	}
	if len(all.Labels) != len(spec.Labels) {
		return nil, errors.New("the shards were counted for other label columns")
	}
	x := &Index{Spec: spec, Sequences: all.Sequences, Tokens: all.Tokens, Longest: all.Longest, Size: newSize(spec.Template)}
	for _, labels := range all.Labels {
		names := make([]string, len(labels))
		for i, label := range labels {
			names[i] = string(label)
		}
		x.LabelNames = append(x.LabelNames, names)
	}
	tallies, err := x.readAttributes(parts)
	if err != nil {
		return nil, err
	}
	if len(tallies) == 0 {
		return nil, doc.Advise(fmt.Errorf("%s: no attribute of the template occurs often enough to be kept: lower the cutoff", spec.Template.Name), doc.SettingCutoff)
	}
	x.numberRows(tallies, x.shareRows(tallies))
	x.countCopies()
	x.Varying, x.Repeats = x.transitionsVary(), mostRepeats(spec.Template.Rules)
	return x, nil
}

// readAttributes fills in the names, in the order of first occurrence, and
// returns their tallies.
func (x *Index) readAttributes(parts [][]byte) ([]tally, error) {
	count, bytes, lastRule := 0, 0, 0
	for _, part := range parts {
		err := readTallies(part, func(name []byte, t tally) {
			count, bytes, lastRule = count+1, bytes+len(name), max(lastRule, t.rule())
		})
		if err != nil {
			return nil, err
		}
	}
	if count > math.MaxInt32 {
		return nil, doc.Advise(fmt.Errorf("%d attributes are too many: raise the cutoff", count), doc.SettingCutoff)
	}
	if lastRule >= len(x.Size) {
		return nil, errors.New("the shards were counted with another template")
	}
	unsorted, spelled := make([]tally, 0, count), names{make([]byte, 0, bytes), make([]uint64, 0, count)}
	for _, part := range parts {
		_ = readTallies(part, func(name []byte, t tally) { // the part was checked above
			unsorted = append(unsorted, t)
			spelled.append(name)
		})
	}
	tallies := make([]tally, count)
	x.names = names{make([]byte, 0, bytes), make([]uint64, 0, count)}
	order := sortedOrder(count, func(i int) uint64 { return unsorted[i].first })
	// Short loops let many of these scattered reads wait for memory together.
	for a, from := range order {
		tallies[a] = unsorted[from]
	}
	for some := range slices.Chunk(order, lookahead) {
		var found [lookahead][]byte
		for i, from := range some {
			found[i] = spelled.at(int(from))
		}
		for _, name := range found[:len(some)] {
			x.names.append(name)
		}
	}
	for a := range tallies {
		x.Size[tallies[a].rule()].Attributes++
	}
	return tallies, nil
}

// shareRows numbers the sets of attributes that occur at the same positions,
// and returns the first attribute of each. The members of a set start at the
// same token, so they are close in the list.
func (x *Index) shareRows(tallies []tally) (owners []uint32) {
	x.Row, owners = make([]uint32, len(tallies)), make([]uint32, 0, len(tallies))
	firstOfToken := 0
	for a := range tallies {
		t := &tallies[a]
		if a > 0 && t.token() != tallies[a-1].token() {
			firstOfToken = len(owners)
		}
		i := slices.IndexFunc(owners[firstOfToken:], func(owner uint32) bool {
			return tallies[owner].signature == t.signature && tallies[owner].count == t.count && x.names.at(int(owner))[0] == x.names.at(a)[0]
		})
		if i < 0 || x.Unshared {
			i, owners = len(owners)-firstOfToken, append(owners, uint32(a))
		}
		x.Row[a] = uint32(firstOfToken + i)
	}
	return owners
}

// numberRows orders the rows by section, then by the magnitude of their count,
// then by first occurrence. So the rows in constant use share the cache, and a
// sequence's own rare rows lie side by side.
func (x *Index) numberRows(tallies []tally, owners []uint32) {
	order := sortedOrder(len(owners), func(i int) uint64 {
		count, section := tallies[owners[i]].count, FrequentUnigrams
		if count < Frequent {
			section = RareUnigrams
		}
		if x.names.at(int(owners[i]))[0] == 'B' {
			section++
		}
		x.Rows[section]++
		return uint64(section<<6 | bits.LeadingZeros64(uint64(count)))
	})
	rows := make([]uint32, len(owners))
	x.Counts = make([]float32, len(owners))
	for row, set := range order {
		rows[set], x.Counts[row] = uint32(row), float32(tallies[owners[set]].count)
	}
	for a, set := range x.Row {
		x.Row[a] = rows[set]
	}
}

func (x *Index) transitionsVary() bool {
	bigrams := slices.DeleteFunc(slices.Clone(x.Template.Rules), func(r crf.Rule) bool { return !r.Bigram })
	rows := x.Rows[FrequentBigrams] + x.Rows[RareBigrams]
	return rows > 1 || rows == 1 && (len(bigrams) != 1 || len(bigrams[0].Cells) > 0)
}

// mostRepeats bounds how many rules can spell one attribute. Two rules can do so only
// if the opening text of one is a prefix of the other's.
func mostRepeats(rules []crf.Rule) (most int) {
	for _, longest := range rules {
		repeats := 0
		for _, rule := range rules {
			if strings.HasPrefix(longest.Text[0], rule.Text[0]) {
				repeats++
			}
		}
		most = max(most, repeats)
	}
	return most
}

// sortedOrder returns the numbers below n, stably sorted by key, which it calls
// once for each. It is a radix sort that skips the digits that all keys share.
func sortedOrder(n int, key func(int) uint64) []uint32 {
	const digitBits, digitMask = 11, 1<<11 - 1
	keys, order, differing := make([]uint64, n), make([]uint32, n), uint64(0)
	for i := range keys {
		keys[i], order[i] = key(i), uint32(i)
		differing |= keys[i] ^ keys[0]
	}
	nextKeys, nextOrder := make([]uint64, n), make([]uint32, n)
	for shift := 0; differing>>shift != 0; shift += digitBits {
		shift += bits.TrailingZeros64(differing >> shift)
		var starts [digitMask + 2]int
		for _, k := range keys {
			starts[k>>shift&digitMask+1]++
		}
		for digit := range digitMask {
			starts[digit+1] += starts[digit]
		}
		for i, k := range keys {
			to := &starts[k>>shift&digitMask]
			nextKeys[*to], nextOrder[*to] = k, order[i]
			*to++
		}
		keys, nextKeys, order, nextOrder = nextKeys, keys, nextOrder, order
	}
	return order
}
