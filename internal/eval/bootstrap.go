package eval

import (
	"math/rand/v2"
	"slices"
)

const resamples = 1000

// Interval is the 95% percentile bootstrap interval of the micro F1 of some
// documents. It is the same on every run.
func Interval(documents []Counts) [2]float64 {
	return percentiles(resampleF1(len(documents), Row{Documents: documents})[0])
}

// DifferenceInterval is the 95% paired bootstrap interval of a's micro F1 minus
// b's. Both hold the same documents in the same order.
func DifferenceInterval(a, b []Counts) [2]float64 {
	scores := resampleF1(len(a), Row{Documents: a}, Row{Documents: b})
	for i := range resamples {
		scores[0][i] -= scores[1][i]
	}
	return percentiles(scores[0])
}

// resampleF1 returns each row's F1 on the same resamples of n documents.
func resampleF1(n int, rows ...Row) [][]float64 {
	random := rand.New(rand.NewPCG(1, 2))
	scores := make([][]float64, len(rows))
	draws := make([]int32, n) // how often each document is in the resample
	for range resamples {
		clear(draws)
		for range n {
			draws[random.IntN(n)]++
		}
		for r, row := range rows {
			var correct, total int
			for i, c := range row.Documents {
				if row.positions != nil {
					i = int(row.positions[i])
				}
				correct, total = correct+int(draws[i])*c.Correct, total+int(draws[i])*(c.Predicted+c.Gold)
			}
			scores[r] = append(scores[r], ratio(2*correct, total))
		}
	}
	return scores
}

func percentiles(values []float64) [2]float64 {
	slices.Sort(values)
	const tail = resamples / 40
	return [2]float64{values[tail], values[resamples-1-tail]}
}
