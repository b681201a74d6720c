package pipeline

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"slices"

	"keymill/internal/doc"
	"keymill/internal/format"
	"keymill/internal/format/keys"
	"keymill/internal/support/wording"
)

// labeller skips the items that plainly have no labels, so that they need not
// be parsed, and finds the keys of the others.
type labeller struct {
	// wantsNone admits every item, to be read as unlabelled text.
	wantsNone bool
	ranked    bool
	keys      *keys.Set
	// owners holds the source of the document that each entry of keys went to.
	owners []string

	// inline is set once a document has come whose own file may hold labels.
	inline bool

	skipped    int
	skippedIDs []string // the first few
}

func newLabeller(ranked bool, set *keys.Set) *labeller {
	l := &labeller{ranked: ranked, keys: set}
	if set != nil {
		l.owners = make([]string, len(set.Entries))
	}
	return l
}

// what names the labels that a document may lack.
func (l *labeller) what() string {
	switch {
	case l.keys != nil:
		return "keys"
	case l.ranked:
		return "keywords"
	case l.inline:
		return "labels"
	}
	return ".ann file"
}

// admit reports whether an item may have labels.
func (l *labeller) admit(item doc.Item) (bool, error) {
	labelled := l.wantsNone || l.ranked || format.Labelled(item)
	l.inline = l.inline || labelled && !item.HasAnn
	if l.keys != nil {
		i, found := l.keys.Find(item.ID, item.Source)
		if found {
			if owner := l.owners[i]; owner != "" && owner != item.Source {
				entry := l.keys.Entries[i]
				return false, fmt.Errorf("%s: %q could mean %s or %s: give its folder or extension", entry.Place, entry.ID, owner, item.Source)
			}
			l.owners[i] = item.Source
		}
		labelled = found && len(l.keys.Entries[i].Keys) > 0
	}
	if labelled || item.Problem != "" {
		return true, nil
	}
	if l.skipped++; l.skipped <= wording.MaxListed {
		l.skippedIDs = append(l.skippedIDs, item.ID)
	}
	return false, nil
}

// keysOf returns each item's keys, or nil if there is no key file.
func (l *labeller) keysOf(items []doc.Item) [][]doc.Key {
	if l.keys == nil {
		return nil
	}
	all := make([][]doc.Key, len(items))
	for n, item := range items {
		if i, found := l.keys.Find(item.ID, item.Source); found {
			all[n] = l.keys.Entries[i].Keys
		}
	}
	return all
}

// unmatched describes the rows of the key file that no document claimed.
func (l *labeller) unmatched() []string {
	var rows []string
	for i, owner := range l.owners {
		if owner == "" {
			rows = append(rows, fmt.Sprintf("%s (%s)", l.keys.Entries[i].ID, l.keys.Entries[i].Place))
		}
	}
	return rows
}

// labelledItems yields the items that l admits and that are in the sample.
func (c Corpus) labelledItems(ctx context.Context, l *labeller) iter.Seq2[doc.Item, error] {
	return func(yield func(doc.Item, error) bool) {
		last, err := c.lastInSample(ctx, newLabeller(l.ranked, l.keys))
		if err != nil {
			yield(doc.Item{}, err)
			return
		}
		for item, err := range c.List(ctx, c.Options) {
			admitted := false
			if err == nil {
				admitted, err = l.admit(item)
			}
			if (err != nil || admitted && shuffleKey(item.ID) <= last) && !yield(item, err) {
				return
			}
		}
	}
}

// lastInSample returns the highest shuffleKey that is in the sample.
func (c Corpus) lastInSample(ctx context.Context, l *labeller) (uint64, error) {
	if c.Sample == 0 {
		return math.MaxUint64, nil
	}
	var order []uint64
	for item, err := range (Corpus{List: c.List, Options: c.Options}).labelledItems(ctx, l) {
		if err != nil {
			return 0, err
		}
		order = append(order, shuffleKey(item.ID))
	}
	if len(order) <= c.Sample {
		return math.MaxUint64, nil
	}
	slices.Sort(order)
	return order[c.Sample-1], nil
}

// shuffleKey puts documents in an order that looks random and is the same in every
// run. Samples and folds are stretches of that order.
func shuffleKey(id string) uint64 {
	sum := sha256.Sum256([]byte("lot " + id))
	return binary.LittleEndian.Uint64(sum[:])
}
