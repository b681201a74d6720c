package page

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"keymill/internal/jobs"
)

// The plot's edges, in the units of the view box in job.html.
const plotLeft, plotRight, plotTop, plotBottom = 52.0, 292.0, 10.0, 110.0

// Chart is an objective by iteration.
type Chart struct {
	Points            string
	EndX, EndY        string
	High, Middle, Low string
	First, Last       jobs.Point
	// Logarithmic is set unless a value is 0 or less, since an objective
	// falls by orders of magnitude at first.
	Logarithmic bool
}

func newChart(curve []jobs.Point) *Chart {
	if len(curve) == 0 {
		return nil
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, p := range curve {
		low, high = min(low, p.Objective), max(high, p.Objective)
	}
	c := &Chart{High: short(high), Middle: short((high + low) / 2), Low: short(low), First: curve[0], Last: curve[len(curve)-1], Logarithmic: low > 0}
	scale := func(y float64) float64 { return y }
	if c.Logarithmic {
		scale, c.Middle = math.Log, short(math.Sqrt(high*low))
	}
	var points strings.Builder
	for _, p := range curve {
		x := plotLeft + (plotRight-plotLeft)*share(float64(p.Iteration), float64(c.First.Iteration), float64(c.Last.Iteration))
		y := plotBottom - (plotBottom-plotTop)*share(scale(p.Objective), scale(low), scale(high))
		c.EndX, c.EndY = fmt.Sprintf("%.1f", x), fmt.Sprintf("%.1f", y)
		points.WriteString(c.EndX + "," + c.EndY + " ")
	}
	c.Points = points.String()
	return c
}

// share says how far x lies on the way from one value to another.
func share(x, from, to float64) float64 {
	if from == to {
		return 0
	}
	return (x - from) / (to - from)
}

// short writes three digits, with a suffix for thousands.
func short(x float64) string {
	unit := 0
	for ; math.Abs(x) >= 999.5 && unit < 3; unit++ {
		x /= 1e3
	}
	return strconv.FormatFloat(x, 'g', 3, 64) + []string{"", "k", "M", "G"}[unit]
}
