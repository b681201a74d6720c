package index

import (
	"errors"
	"math"
	"math/bits"
	"slices"

	"keymill/internal/crf"
)

// Items is the part of an Index that only a Dataset gives it.
//
// An attribute is evaluated in one of three ways. Most have a row with a weight for
// every label, in which the trainer holds those that are not features at zero. A
// rare attribute with few features has a row in section Singles for each of them.
// One that many tokens give a value is a column of a dense matrix.
type Items struct {
	// Attributes has an element for each of the Index's attributes.
	Attributes []ItemAttribute
	// Features is the number of features.
	Features int

	dataset *Dataset
	shards  []storedShard
	sets    [][]uint16
	// numbers holds the Index's number for each ID of the Dataset, or -1.
	numbers []int32
}

// ItemAttribute describes an attribute that has features.
type ItemAttribute struct {
	// Features are in the order of their places.
	Features []Feature
	// Count is the number of tokens that have it, and MeanSquare that of their values.
	Count, MeanSquare float32
	// Unit is a power of two. Shards hold the values divided by it, which brings them
	// within ±1, so that their gradients have the same bounds as with values of 1.
	Unit float32
	// InVector is set for an element of the dense vectors.
	InVector bool

	dense bool
}

// Index chooses the features, and gives them rows. If unshared, every attribute
// has a whole row and a Unit of 1, as the online algorithms need. The Index uses
// the Dataset until the last shard is compiled.
func (d *Dataset) Index(selection Selection, unshared bool) (*Index, error) {
	shards, err := d.finishedShards()
	if err != nil {
		return nil, err
	}
	if d.Tokens == 0 {
		return nil, errors.New("the training data is empty")
	}
	if len(d.Labels) == 0 {
		return nil, errors.New("no token of the training data has a known label")
	}
	x := &Index{
		Spec: Spec{Unshared: unshared}, Shape: Shape{Repeats: 1}, LabelNames: [][]string{slices.Clone(d.Labels)},
		Sequences: d.Sequences, Tokens: d.Tokens, Longest: d.longest,
		Items: &Items{dataset: d, shards: shards, sets: d.allowed(), numbers: make([]int32, len(d.Names))},
	}
	var name []byte
	for id := range d.attributes {
		features, tally := d.stateFeatures(selection, &d.attributes[id]), &d.attributes[id]
		x.Items.numbers[id], x.Items.Features = -1, x.Items.Features+len(features)
		// An attribute whose values are all 0 has features, but their weights stay at zero.
		if len(features) > 0 && (tally.count > 0 || tally.inVector) {
			x.Items.numbers[id], name = int32(len(x.Items.Attributes)), append(append(name[:0], crf.StatePrefix...), d.Names[id]...)
			x.addItemAttribute(name, features, tally)
		}
	}
	if features := d.transitionFeatures(selection); len(features) > 0 {
		edges := d.Tokens - d.Sequences
		x.Items.Features += len(features)
		x.addItemAttribute([]byte(crf.Transitions), features, &attributeTally{count: edges, squares: float64(edges), largest: 1})
	}
	x.numberItemRows()
	return x, nil
}

func (x *Index) addItemAttribute(name []byte, features []Feature, tally *attributeTally) {
	a := ItemAttribute{Features: features, Count: float32(tally.count), MeanSquare: 1, Unit: 1, InVector: tally.inVector}
	if tally.count > 0 {
		a.MeanSquare = float32(min(tally.squares/float64(tally.count), math.MaxFloat32))
	}
	if tally.count > 0 && !x.Unshared {
		const leastExponent = -20
		fraction, exponent := math.Frexp(tally.largest)
		if fraction == 0.5 {
			exponent--
		}
		a.Unit = float32(math.Ldexp(1, max(exponent, leastExponent)))
	}
	// From a quarter of the tokens on, a column costs less than looking up rows.
	a.dense = !x.Unshared && (tally.inVector || tally.valued > 0 && 4*tally.count >= x.Tokens)
	x.names.append(name)
	x.Items.Attributes = append(grown(x.Items.Attributes, 1), a)
}

// numberItemRows orders the rows as numberRows does, with the dense ones first.
func (x *Index) numberItemRows() {
	attributes, labels := x.Items.Attributes, len(x.LabelNames[0])
	rows := make([]uint32, len(attributes))
	order := sortedOrder(len(attributes), func(i int) uint64 {
		a, section := &attributes[i], FrequentUnigrams
		if rows[i] = 1; a.dense {
			x.Dense++
			x.Rows[section]++
			return 0
		}
		if a.Count < Frequent {
			section = RareUnigrams
		}
		if x.names.at(i)[0] == 'B' {
			section++
		} else if section == RareUnigrams && labels > 2 && !x.Unshared && a.cheaperAsSingles(labels) {
			section, rows[i] = Singles, uint32(len(a.Features))
		}
		x.Rows[section] += int(rows[i])
		return uint64(section<<7 | bits.LeadingZeros64(uint64(a.Count)))
	})
	x.Row = make([]uint32, len(attributes))
	row := uint32(0)
	for _, a := range order {
		x.Row[a], row = row, row+rows[a]
	}
}

// cheaperAsSingles reports whether an attribute has so few features and uses that
// handling each weight apart costs less than the optimiser's work on a whole row.
func (a *ItemAttribute) cheaperAsSingles(labels int) bool {
	return len(a.Features) <= 1+labels/8 && int(a.Count)*len(a.Features) <= 2*labels
}

// IsSingle reports whether a row is in section Singles.
func (s *Shape) IsSingle(row uint32) bool { return int(row) >= s.Total()-s.Rows[Singles] }

// Shards returns the number of shards.
func (items *Items) Shards() int { return len(items.shards) }

// CompileItems returns one of the Dataset's shards as a Shard, in bytes.
func (x *Index) CompileItems(shard int) ([]byte, error) {
	in, err := x.Items.dataset.open(x.Items.shards[shard])
	if err != nil {
		return nil, err
	}
	tokens, firstSingle := len(in.ends), uint32(x.Total()-x.Rows[Singles])
	s := Shard{
		Shape: x.Shape, Lengths: in.lengths, Labels: []int{len(x.LabelNames[0])}, Gold: [][]uint16{in.gold}, Sets: [][][]uint16{x.Items.sets},
		Unigrams: make([]uint16, tokens), Bigrams: make([]uint16, tokens), Matrix: make([]float32, tokens*x.Dense),
		Uses: make([]uint32, 0, max(0, len(in.ids)-tokens*x.Dense)),
	}
	use := uint32(0)
	for token, end := range in.ends {
		for ; use < end; use++ {
			number, value := x.Items.numbers[in.ids[use]], in.value(use)
			if number < 0 || value == 0 {
				continue
			}
			a, row := &x.Items.Attributes[number], x.Row[number]
			switch value /= a.Unit; {
			case a.dense:
				s.Matrix[token*x.Dense+int(row)] = value
			case row >= firstSingle:
				for k, f := range a.Features {
					s.Singles.add(row+uint32(k), value)
					s.SingleLabels = append(s.SingleLabels, uint16(f.Place))
				}
			case value == 1 && s.Unigrams[token] < maxRules:
				s.Uses = append(s.Uses, row)
				s.Unigrams[token]++
			default:
				s.Valued.add(row, value)
			}
		}
		s.Valued.endToken()
		s.Singles.endToken()
	}
	return s.marshal(), nil
}
