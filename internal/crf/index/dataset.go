package index

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync"

	"keymill/internal/crf"
	"keymill/internal/support/spool"
	"keymill/internal/support/wire"
)

const (
	// A Dataset cuts a shard once it has shardUses uses of attributes.
	shardUses = 1 << 19
	// A Dataset keeps heldBytes of shards in memory, and the rest in a temporary file.
	heldBytes = 256 << 20
)

var itemsFormat = wire.Format{Name: "keymill item shard", Version: Version}

// Dataset collects sequences of items, and counts their attributes as they come.
// It does for items what Count and Merger do for a template. Adding must not
// overlap with any other call, and the caller must Close it.
type Dataset struct {
	// Names lists the attributes in the order of their first appearance, as Labels does the labels.
	Names []string
	labelNumbers
	Sequences, Tokens int

	ids        map[string]uint32
	attributes []attributeTally
	// For each label, labelCounts counts its tokens, and transitions the labels that follow it.
	labelCounts []int
	transitions []labelTallies
	// vector holds the IDs of the dense vectors' elements.
	vector  []uint32
	longest int

	mu      sync.Mutex
	pending itemShard
	shards  []storedShard
	held    int
	file    spool.File
	closed  bool
}

type attributeTally struct {
	// count is the number of tokens that give the attribute a value other than 0,
	// and valued the number that give it neither 0 nor 1.
	count, valued    int
	squares, largest float64
	// token is the latest token to have the attribute, counted from 1, and place is
	// where the attribute is among the pending shard's.
	token, place int
	inVector     bool
	labels       labelTallies
}

// itemShard is sequences of items. A token has each attribute once, and its dense
// vector is among its attributes.
type itemShard struct {
	lengths, ends, ids []uint32
	values             []float32
	gold               []uint16
}

// storedShard is in data, or else at a place in the file.
type storedShard struct {
	data  []byte
	place int64
	size  int
}

// NewDataset returns an empty Dataset.
func NewDataset() *Dataset {
	return &Dataset{ids: map[string]uint32{}, labelNumbers: newLabelNumbers()}
}

// Intern returns an attribute's ID. IDs count from 0, in the order of the first calls.
func (d *Dataset) Intern(name string) uint32 {
	id, ok := d.ids[name]
	if !ok {
		id, name = uint32(len(d.Names)), strings.Clone(name)
		d.ids[name], d.Names, d.attributes = id, append(d.Names, name), append(grown(d.attributes, 1), attributeTally{})
	}
	return id
}

// Add copies a sequence into the Dataset. A sequence that is refused leaves no trace.
// A label may be crf.AnyLabel or crf.OneOf. An attribute gets a feature for each label
// of such a set, and none from a token with AnyLabel.
func (d *Dataset) Add(s *crf.Numbered) error { return d.add(s, false) }

// add is like Add, but if literal it takes every label as it is spelled, and none as a set.
func (d *Dataset) add(s *crf.Numbered, literal bool) error {
	if err := d.check(s, literal); err != nil || len(s.Ends) == 0 {
		return err
	}
	width := s.Width()
	for i := len(d.vector); i < width; i++ {
		d.vector = append(d.vector, d.Intern(crf.VectorAttribute(i)))
		d.attributes[d.vector[i]].inVector = true
	}
	p, from, previous := &d.pending, uint32(0), labelNumber{}
	for t, to := range s.Ends {
		label, first := d.number(s.Labels[t], literal), len(p.ids)
		for len(d.labelCounts) < len(d.Labels) {
			d.labelCounts, d.transitions = append(d.labelCounts, 0), append(d.transitions, nil)
		}
		d.Tokens++
		for _, member := range label.members {
			d.labelCounts[member]++
			for _, before := range previous.members {
				d.transitions[before].add(member, 1)
			}
		}
		for i := from; i < to; i++ {
			if id, value := s.IDs[i], 1.0; id != crf.Unknown {
				if len(s.Values) > 0 {
					value = s.Values[i]
				}
				for _, member := range label.members {
					d.attributes[id].labels.add(member, value)
				}
				d.use(id, float32(value))
			}
		}
		for i, value := range s.Vectors[t*width:][:width] {
			d.use(d.vector[i], value)
		}
		for i, id := range p.ids[first:] {
			d.attributes[id].add(float64(p.values[first+i]))
		}
		p.ends, p.gold, from, previous = append(p.ends, uint32(len(p.ids))), append(p.gold, label.number), to, label
	}
	p.lengths, d.Sequences, d.longest = append(p.lengths, uint32(len(s.Ends))), d.Sequences+1, max(d.longest, len(s.Ends))
	if len(p.ids)+len(p.ends) < shardUses {
		return nil
	}
	return d.cutShard()
}

func (d *Dataset) check(s *crf.Numbered, literal bool) error {
	switch {
	case d.closed:
		return errClosed
	case len(s.Labels) != len(s.Ends):
		return fmt.Errorf("there are %d labels for %d tokens", len(s.Labels), len(s.Ends))
	case len(s.IDs)+len(s.Vectors) > math.MaxInt32:
		return fmt.Errorf("it has more than %d attributes", math.MaxInt32)
	case d.Tokens > 0 && len(s.Ends) > 0 && s.Width() != len(d.vector):
		return fmt.Errorf("its vectors have %d numbers, but those before it have %d", s.Width(), len(d.vector))
	}
	if err := d.checkRoom(s.Labels, literal); err != nil {
		return err
	}
	return s.Check(len(d.Names))
}

var errClosed = errors.New("the dataset is closed")

// use gives the current token an attribute. If it has it already, the values add up.
func (d *Dataset) use(id uint32, value float32) {
	a, p := &d.attributes[id], &d.pending
	if a.token == d.Tokens {
		p.values[a.place] += value
		return
	}
	a.token, a.place = d.Tokens, len(p.ids)
	p.ids, p.values = append(p.ids, id), append(p.values, value)
}

func (a *attributeTally) add(value float64) {
	if value == 0 {
		return
	}
	if a.count++; value != 1 {
		a.valued++
	}
	if a.squares += float64(value * value); math.Abs(value) > a.largest {
		a.largest = math.Abs(value)
	}
}

// cutShard stores the pending sequences.
func (d *Dataset) cutShard() (err error) {
	p := &d.pending
	if len(p.lengths) == 0 {
		return nil
	}
	values := p.values
	if !slices.ContainsFunc(values, func(v float32) bool { return v != 1 }) {
		values = nil
	}
	data := itemsFormat.Start(4*(len(p.lengths)+len(p.ids)+len(values)) + 6*len(p.ends))
	data = wire.AppendArray(wire.AppendArray(wire.AppendArray(data, p.lengths), p.ends), p.ids)
	data = wire.AppendArray(wire.AppendArray(data, values), p.gold)
	s := storedShard{size: len(data)}
	if d.held+len(data) <= heldBytes {
		s.data, d.held = data, d.held+len(data)
	} else if s.place, err = d.file.Append(data); err != nil {
		return err
	}
	d.shards, *p = append(d.shards, s), itemShard{p.lengths[:0], p.ends[:0], p.ids[:0], p.values[:0], p.gold[:0]}
	return nil
}

// finishedShards cuts the pending shard, and returns them all.
func (d *Dataset) finishedShards() ([]storedShard, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return nil, errClosed
	}
	err := d.cutShard()
	return d.shards, err
}

func (d *Dataset) open(s storedShard) (itemShard, error) {
	if s.data == nil {
		s.data = make([]byte, s.size)
		if err := d.file.Read(s.data, s.place); err != nil {
			return itemShard{}, err
		}
	}
	r := itemsFormat.Open(s.data)
	shard := itemShard{wire.Array[uint32](r), wire.Array[uint32](r), wire.Array[uint32](r), wire.Array[float32](r), wire.Array[uint16](r)}
	return shard, r.Close()
}

// Each visits the sequences, with id(ID) in place of each attribute's ID. Their
// dense vectors are among their attributes.
func (d *Dataset) Each(id func(uint32) uint32, visit func(*crf.Numbered) error) error {
	shards, err := d.finishedShards()
	if err != nil {
		return err
	}
	var s crf.Numbered
	for _, stored := range shards {
		shard, err := d.open(stored)
		if err != nil {
			return err
		}
		token, use := 0, uint32(0)
		for _, length := range shard.lengths {
			s = crf.Numbered{Ends: s.Ends[:0], IDs: s.IDs[:0], Values: s.Values[:0], Labels: s.Labels[:0]}
			for last := token + int(length); token < last; token++ {
				for ; use < shard.ends[token]; use++ {
					s.IDs, s.Values = append(s.IDs, id(shard.ids[use])), append(s.Values, float64(shard.value(use)))
				}
				s.Ends, s.Labels = append(s.Ends, uint32(len(s.IDs))), append(s.Labels, d.name(shard.gold[token]))
			}
			if err := visit(&s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *itemShard) value(use uint32) float32 {
	if len(s.values) == 0 {
		return 1
	}
	return s.values[use]
}

// AddFile adds the sequences of an item file. Errors cite it by name.
func (d *Dataset) AddFile(name string, in io.Reader) error {
	r, bareLine := crf.NewItemReader(name, in, d.Intern), 0
	err := r.Each(func(s *crf.Numbered) error {
		if token := slices.Index(s.Labels, ""); token >= 0 {
			r.Line += token // for the error
			return errors.New("the line does not start with a label")
		}
		if d.Tokens == 0 && s.Ends[0] == 0 {
			bareLine = r.Line
		}
		if err := d.add(s, true); err != nil {
			return fmt.Errorf("%w; in an item file, the label comes first and tabs separate the fields", err)
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case d.Tokens == 0:
		return fmt.Errorf("%s:1: the training file is empty", name)
	case len(d.Names) == 0:
		return fmt.Errorf("%s: no line has an attribute: in an item file, the label comes first and tabs separate the fields", name)
	case bareLine > 0 && d.labelCounts[0] == 1:
		return fmt.Errorf("%s:%d: %.40q has no attribute and is no other line's label: an item file has no title or comments", name, bareLine, d.Labels[0])
	case len(d.Labels) == 1:
		return fmt.Errorf("%s: every line has the label %.40q: training needs two labels or more, in the first field", name, d.Labels[0])
	}
	return nil
}

// Close frees the sequences.
func (d *Dataset) Close() error {
	d.closed, d.shards, d.pending = true, nil, itemShard{}
	return d.file.Close()
}
