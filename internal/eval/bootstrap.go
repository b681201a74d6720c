package eval

import (
	"math/rand/v2"
	"slices"
)

const resamples = 1000

// Interval is the 95% percentile bootstrap interval of the micro F1 of some
// documents. It is the same on every run.
func Interval(documents []Counts) [2]float64 {
	return bootstrap(len(documents), func(sample []int) float64 {
		return sum(documents, sample).F1()
	})
}

// DifferenceInterval is the 95% paired bootstrap interval of a's micro F1 less
// b's. Both hold the same documents in the same order.
func DifferenceInterval(a, b []Counts) [2]float64 {
	return bootstrap(len(a), func(sample []int) float64 {
		return sum(a, sample).F1() - sum(b, sample).F1()
	})
}

func bootstrap(n int, statistic func(sample []int) float64) [2]float64 {
	random := rand.New(rand.NewPCG(1, 2))
	sample := make([]int, n)
	values := make([]float64, resamples)
	for i := range values {
		for j := range sample {
			sample[j] = random.IntN(n)
		}
		values[i] = statistic(sample)
	}
	slices.Sort(values)
	const tail = resamples / 40
	return [2]float64{values[tail], values[resamples-1-tail]}
}

func sum(documents []Counts, sample []int) Counts {
	var total Counts
	for _, i := range sample {
		total = total.Add(documents[i])
	}
	return total
}
