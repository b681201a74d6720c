package scienceie

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"keymill/internal/crf"
	"keymill/internal/nn"
	"keymill/internal/recipe"
	"keymill/internal/recipe/mention"
	"keymill/internal/recipe/scienceie/spannet"
)

// A trial trains on most of a sample of the passages, and is scored on the rest.
// It chooses the CRF's cost and cutoff, trains the judge, and finds the types that are reported too seldom.
const (
	// maxTrialTokens bounds the sample, so a large corpus pays little for its trial.
	maxTrialTokens = 500_000
	heldOutShare   = 0.2
	// A corpus with fewer than minTrialMentions, or minTrialTokens, has too few to hold any out.
	minTrialMentions, minTrialTokens = 500, 5000
)

// trial is what the final training takes from a trial.
type trial struct {
	penalties penalties
	// network is nil if there was no trial.
	network []float32
	// favours holds the log odds to add to each type's score.
	favours []float32
}

// runTrial also sets the judge and the threshold, unless the corpus is too small.
func (t *training) runTrial(ctx context.Context) (trial, error) {
	none := trial{penalties: t.withSettings(penalties{defaultCost, defaultMinCount})}
	if t.Mentions < minTrialMentions || t.Tokens < minTrialTokens {
		return none, nil
	}
	var tried trial
	var spans recipe.Ref
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		tried.penalties, spans, err = t.choosePenalties(groupCtx)
		return err
	})
	group.Go(func() (err error) {
		_, trained := t.trialPassages()
		tried.network, err = t.trainNetwork(groupCtx, trialNetwork, trained, nil, t.descent(trained, t.trialPasses()))
		return err
	})
	var held heldOutCandidates
	err := group.Wait()
	if err == nil {
		held, err = t.findHeldOut(ctx, spans, tried.network)
	}
	if errors.Is(err, nn.ErrNoExamples) { // copies of a few passages may all fall on one side
		return none, nil
	} else if err != nil {
		return none, err
	}
	t.Judge = fitJudge(held.Verdicts)
	f1 := bestF1(t.Judge, held.Verdicts, len(held.Gold))
	t.Threshold = threshold(f1)
	tried.favours = t.favours(held)
	t.Note(fmt.Sprintf("a trial found held-out mentions with F1 %.2f, and chose the cost %g and the cutoff %d", f1, tried.penalties.cost, tried.penalties.minCount))
	return tried, nil
}

// maxFavour is the most by which a type's odds are multiplied. More costs other types' F1.
const maxFavour = 1.75

// favours raises the odds of each type that is reported far less often than it occurs,
// such as one whose edges are always in doubt. One threshold for all would lose it.
func (t *training) favours(held heldOutCandidates) []float32 {
	gold, reported := make([]float64, len(t.Types)), make([]float64, len(t.Types))
	for _, class := range held.Gold {
		gold[class]++
	}
	for _, v := range held.Verdicts {
		reported[v.Type] += float64(one(float64(v.score(t.Judge)) >= t.Threshold))
	}
	favours := make([]float32, len(t.Types))
	for i := range favours {
		favours[i] = float32(crf.Log(max(1, min(maxFavour, math.Sqrt(gold[i]/(reported[i]+1))))))
	}
	return favours
}

// trialPassages returns the passages that the trial is scored on, and those that it trains on.
func (t *training) trialPassages() (heldOut, trained selection) {
	share := min(1, maxTrialTokens/float64(t.Tokens))
	return selection{To: heldOutShare * share}, selection{From: heldOutShare * share, To: share}
}

// penalties are the span CRF's -c and -f.
type penalties struct {
	cost     float64
	minCount int
}

// choices returns what the trial tries. The user's own -c and -f replace its values. Where
// annotators disagree about edges, a low cost gives the best probabilities.
func (t *training) choices() (all []penalties) {
	for _, p := range []penalties{{0.05, 2}, {0.25, 2}, {2, 1}} {
		if p = t.withSettings(p); !slices.Contains(all, p) {
			all = append(all, p)
		}
	}
	return all
}

func (t *training) withSettings(p penalties) penalties {
	return penalties{cmp.Or(t.settings.Cost, p.cost), cmp.Or(t.settings.MinCount, p.minCount)}
}

// choosePenalties returns the penalties that give the held-out spans the best probabilities, and
// the CRF trained with them. It stops at the first choice that is worse, since later ones take longer.
func (t *training) choosePenalties(ctx context.Context) (best penalties, bestModel recipe.Ref, err error) {
	heldOut, trained := t.trialPassages()
	least := math.Inf(1)
	for i, p := range t.choices() {
		model, err := t.fitSpans(ctx, fmt.Sprintf("%s-trial-%d", spansFit, i+1), trained, p)
		if err != nil {
			return best, "", err
		}
		total := 0.0
		if err := mention.Collect(ctx, t, t.call(errorsStep(), heldOut, model), func(e float64) { total += e }); err != nil || total >= least {
			return best, bestModel, err
		}
		best, bestModel, least = p, model, total
	}
	return best, bestModel, nil
}

// errorsStep gives a CRF's squared error over all spans. It leaves out a constant: the number of mentions.
func errorsStep() recipe.Step {
	return documentStep("trial-errors", func(in *shard) ([]byte, error) {
		m, err := crf.UnmarshalModel(in.models[0])
		if err != nil {
			return nil, err
		}
		proposer, total := newProposer(m), 0.0
		in.eachPassage(func(l labelled) {
			for _, c := range proposer.propose(l.passage, nil) {
				if l.isKnown(c.Range) {
					total += float64(c.probability * (c.probability - float64(2*one(l.class(c.Range, in.Types) > 0))))
				}
			}
		})
		return json.Marshal(total)
	})
}

// heldOutCandidates is what candidatesStep writes.
type heldOutCandidates struct {
	Verdicts []verdict
	// Gold holds the type of each of the passages' mentions, candidate or not.
	Gold []int
}

// candidatesStep describes the candidates of the trial's CRF and network.
func candidatesStep() recipe.Step {
	return documentStep("trial-candidates", func(in *shard) ([]byte, error) {
		m, err := crf.UnmarshalModel(in.models[0])
		if err != nil {
			return nil, err
		}
		weights, err := in.Shape.Unmarshal(in.models[1])
		if err != nil {
			return nil, err
		}
		var out heldOutCandidates
		e := newEnsemble(&in.config, in.table, newProposer(m), [][]float32{weights}, nil)
		in.eachPassage(func(l labelled) {
			for _, s := range l.sentences {
				for _, m := range l.gold[s.index] {
					if l.covers(m.Type) {
						out.Gold = append(out.Gold, slices.Index(in.Types, m.Type))
					}
				}
			}
			e.vectors = func(*passage) []byte { return l.vectors }
			e.read(l.passage)
			e.eachCandidate(l.passage, func(r mention.Range, types, features []float32) {
				if class, guess := l.class(r, in.Types), likeliest(types); l.isKnown(r) && l.covers(in.Types[guess]) {
					out.Verdicts = append(out.Verdicts, verdict{slices.Clone(features), guess, types[guess], class > 0, class == 1+guess})
				}
			})
		})
		return json.Marshal(out)
	})
}

// findHeldOut returns the candidates that the trial's CRF and network find in the held-out passages.
func (t *training) findHeldOut(ctx context.Context, spans recipe.Ref, network []float32) (all heldOutCandidates, err error) {
	ref, err := t.Put(ctx, spannet.Marshal(network))
	if err != nil {
		return all, err
	}
	heldOut, _ := t.trialPassages()
	err = mention.Collect(ctx, t, t.withVectors(t.call(candidatesStep(), heldOut, spans, ref)), func(c heldOutCandidates) {
		all.Verdicts, all.Gold = append(all.Verdicts, c.Verdicts...), append(all.Gold, c.Gold...)
	})
	if err == nil && all.Gold == nil {
		err = nn.ErrNoExamples
	}
	return all, err
}
