package index

import "slices"

// Selection says which pairs of an attribute and a label, and which pairs of
// labels, get a weight. These are CRFsuite's rules. Such a pair is called a feature.
type Selection struct {
	// MinFreq drops a feature whose values in the data add up to less.
	MinFreq float64
	// AllStates and AllTransitions also take the pairs that never occur.
	AllStates, AllTransitions bool
}

// Feature is a weight of an attribute.
type Feature struct {
	// Place is as in crf.Weight.
	Place uint32
	// Count is the number of tokens that have both the attribute and the label.
	Count float32
}

// labelTallies counts the labels that occur with one attribute, or after one label. They
// are in the order of their first appearance, so a search soon finds the common ones.
type labelTallies []labelTally

type labelTally struct {
	label uint16
	// sum adds up the values, which CRFsuite calls a feature's frequency. count is how many were not 0.
	sum   float64
	count int
}

func (tallies *labelTallies) add(label uint16, value float64) {
	i := slices.IndexFunc(*tallies, func(t labelTally) bool { return t.label == label })
	if i < 0 {
		i, *tallies = len(*tallies), append(*tallies, labelTally{label: label})
	}
	t := &(*tallies)[i]
	if t.sum += value; value != 0 {
		t.count++
	}
}

// features returns those that reach MinFreq, in order, with places that start at first.
// With unseen, the labels that never occurred are candidates too.
func (s Selection) features(tallies labelTallies, first, labels int, unseen bool) (features []Feature) {
	if seen := tallies; unseen {
		tallies = make(labelTallies, labels)
		for label := range tallies {
			tallies[label].label = uint16(label)
		}
		for _, t := range seen {
			tallies[t.label] = t
		}
	}
	for _, t := range tallies {
		if t.sum >= s.MinFreq {
			features = append(features, Feature{uint32(first + int(t.label)), float32(t.count)})
		}
	}
	slices.SortFunc(features, func(a, b Feature) int { return int(a.Place) - int(b.Place) })
	return features
}

func (d *Dataset) stateFeatures(s Selection, a *attributeTally) (features []Feature) {
	if !a.inVector {
		return s.features(a.labels, 0, len(d.Labels), s.AllStates && a.token > 0)
	}
	for label, count := range d.labelCounts {
		features = append(features, Feature{uint32(label), float32(float64(count) * float64(a.count) / float64(d.Tokens))})
	}
	return features
}

func (d *Dataset) transitionFeatures(s Selection) (features []Feature) {
	for previous := range d.Labels {
		features = append(features, s.features(d.transitions[previous], previous*len(d.Labels), len(d.Labels), s.AllTransitions)...)
	}
	return features
}
