package page

import (
	"testing"

	"keymill/internal/jobs"
)

func TestACurveFillsItsPlot(t *testing.T) {
	for want, objectives := range map[string][]float64{
		"52.0,10.0 172.0,60.0 292.0,110.0 ": {10000, 100, 1}, // logarithmic
		"52.0,10.0 172.0,85.0 292.0,110.0 ": {4, 1, 0},
		"52.0,110.0 292.0,110.0 ":           {7, 7},
		"52.0,110.0 ":                       {7},
	} {
		var curve []jobs.Point
		for i, objective := range objectives {
			curve = append(curve, jobs.Point{Iteration: i + 5, Objective: objective})
		}
		if got := newChart(curve).Points; got != want {
			t.Errorf("%v is drawn as %s, want %s", objectives, got, want)
		}
	}
}
