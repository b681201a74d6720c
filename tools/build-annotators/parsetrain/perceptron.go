package parsetrain

import (
	"slices"

	"keymill/internal/nlp/feature"
	"keymill/tools/build-annotators/weights"
)

// perceptron is an averaged perceptron. It uses only integers, so that
// training gives the same model on every processor.
type perceptron struct {
	labels []string
	// rows gives where a feature's weights start.
	rows    map[feature.Key]int32
	weights []int32
	// timed sums each update times its step: the average is weights - timed/steps.
	timed []int64
	steps int64
}

func newPerceptron(labels []string) *perceptron {
	return &perceptron{labels: labels, rows: map[feature.Key]int32{}}
}

func (p *perceptron) score(scores *feature.Scores, keys []feature.Key) {
	p.steps++
	clear(scores[:len(p.labels)])
	for _, key := range keys {
		if row, ok := p.rows[key]; ok {
			for label, weight := range p.weights[row:][:len(p.labels)] {
				scores[label] += weight
			}
		}
	}
}

func (p *perceptron) update(keys []feature.Key, right, wrong int) {
	for _, key := range keys {
		row, ok := p.rows[key]
		if !ok {
			row = int32(len(p.weights))
			p.rows[key] = row
			p.weights = append(p.weights, make([]int32, len(p.labels))...)
			p.timed = append(p.timed, make([]int64, len(p.labels))...)
		}
		p.weights[int(row)+right]++
		p.weights[int(row)+wrong]--
		p.timed[int(row)+right] += p.steps
		p.timed[int(row)+wrong] -= p.steps
	}
}

// encode returns the averaged weights as a table, in quarters of an update,
// without the features whose weights differ by less than floor quarters.
func (p *perceptron) encode(floor int) []byte {
	const unit = 4
	rows := map[feature.Key][]int8{}
	for key, start := range p.rows {
		row := make([]int8, len(p.labels))
		for label := range row {
			i := int(start) + label
			average := unit * (int64(p.weights[i])*p.steps - p.timed[i]) / p.steps
			row[label] = int8(min(max(average, -127), 127))
		}
		if int(slices.Max(row))-int(slices.Min(row)) >= floor {
			rows[key] = row
		}
	}
	return weights.Encode(p.labels, rows)
}
