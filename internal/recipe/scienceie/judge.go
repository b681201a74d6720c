package scienceie

import (
	"cmp"
	"math"
	"slices"

	"keymill/internal/crf"
	"keymill/internal/nn/layer"
	"keymill/internal/nn/vector"
	"keymill/internal/recipe/mention"
)

// The judge is a logistic regression that says whether a candidate is a mention.
// It learns from passages that the CRF and the network did not see, so it knows
// how far to trust each.

// judgeFeatures is the number of features that describeForJudge gives, and crfFeature the place of the CRF's probability.
const judgeFeatures, crfFeature = 27, 3

// opinion is what the two models make of a candidate.
type opinion struct {
	// The probabilities that it is a mention.
	crf, network float64
	// The network's probabilities of its edges, and of its types if it is a mention.
	starts, ends float32
	types        []float32
}

// logOddsUnit brings log odds into the range of the other features.
const logOddsUnit = 3

func logOdds(p float64) float64 {
	p = max(1e-4, min(1-1e-4, p))
	return crf.Log(p/(1-p)) / logOddsUnit
}

// defaultJudge takes the mean of the two models' log odds.
func defaultJudge() []float32 {
	weights := make([]float32, judgeFeatures)
	weights[0], weights[1] = 0.5*logOddsUnit, 0.5*logOddsUnit
	return weights
}

// describeForJudge sets f to the features of candidate i.
func (e *evidence) describeForJudge(f *mention.Features, i int, o *opinion) {
	c := &e.candidates[i]
	*f = (*f)[:0]
	f.Measure(logOdds(o.crf), logOdds(o.network), 1, o.crf, o.network, logCount(c.Len()), float64(slices.Max(o.types)))
	f.Measure(logOdds(c.starts), logOdds(c.ends), logOdds(float64(o.starts)), logOdds(float64(o.ends)))
	e.addNeighbours(f, i)
	e.addRepeats(f, i)
	// A short form is told how likely its long form is a mention, and the other way round.
	ofLong, isShort := e.longForms[e.phrase(i)]
	ofShort, isLong := e.shortForms[mention.Range{Sentence: c.Sentence, Limit: c.Limit}]
	f.Measure(float64(one(isShort)), float64(one(isLong && c.sentence.cell(abbreviationColumn, c.First) == longFirst)))
	f.Measure(2*ofLong-float64(one(isShort)), 2*ofShort-float64(one(isLong)))
}

// verdict is a held-out candidate, with the truth about it.
type verdict struct {
	Features []float32
	// Type is its likeliest type.
	Type                 int
	TypeProbability      float32
	IsMention, RightType bool
}

func (v *verdict) score(judge []float32) float32 {
	return layer.Sigmoid(vector.Dot(judge, v.Features)) * v.TypeProbability
}

const (
	// judgePenalty draws the weights towards defaultJudge's, where few candidates say otherwise.
	judgePenalty = 4
	judgeSweeps  = 100
)

func fitJudge(verdicts []verdict) []float32 {
	rows, labels := make([][]float32, len(verdicts)), make([]bool, len(verdicts))
	for i, v := range verdicts {
		rows[i], labels[i] = v.Features, v.IsMention
	}
	return fitLogistic(rows, labels, defaultJudge(), judgePenalty, judgeSweeps)
}

// fitLogistic returns the weights of a logistic regression, with a penalty on their
// squared distance from start. It takes Newton's steps, one weight at a time.
func fitLogistic(rows [][]float32, labels []bool, start []float32, penalty float32, sweeps int) []float32 {
	weights, columns := slices.Clone(start), vector.Matrix(len(start), len(rows))
	scores, misses, curvatures := make([]float32, len(rows)), make([]float32, len(rows)), make([]float32, len(rows))
	for i, row := range rows {
		for j, x := range row {
			columns[j][i] = x
		}
		scores[i] = vector.Dot(weights, row)
	}
	for range sweeps {
		for j, column := range columns {
			for i, score := range scores {
				p := layer.Sigmoid(score)
				misses[i], curvatures[i] = p-float32(one(labels[i])), p*(1-p)*column[i]
			}
			slope := vector.Dot(misses, column) + float32(penalty*(weights[j]-start[j]))
			step := max(-1, min(1, -slope/(vector.Dot(curvatures, column)+penalty)))
			weights[j] += step
			vector.AddScaled(scores, step, column)
		}
	}
	return weights
}

// bestF1 returns the highest F1 of spans and types that any threshold gives. gold is the number of gold mentions.
func bestF1(judge []float32, verdicts []verdict, gold int) (best float64) {
	byScore := func(a, b verdict) int { return cmp.Compare(b.score(judge), a.score(judge)) }
	right := 0
	for i, v := range slices.SortedStableFunc(slices.Values(verdicts), byScore) {
		right += one(v.RightType)
		best = max(best, 2*float64(right)/float64(i+1+gold))
	}
	return best
}

// threshold is the lowest probability at which reporting a mention raises F1. That
// is half of the best F1 (Lipton, Elkan and Naryanaswamy, 2014), so it is low
// for a corpus whose annotators disagree and near one half for a clean one.
func threshold(f1 float64) float64 { return max(0.1, math.Floor(f1*50)/100) }
