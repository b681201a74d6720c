package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"keymill/internal/eval"
	"keymill/internal/jobs"
	"keymill/internal/pipeline"
	"keymill/internal/store"
)

const maxFolds = 100

// crossValidate is 'train --folds'.
func (f *trainFlags) crossValidate(ctx context.Context, a *app, s store.Store, t pipeline.Training) error {
	var c pipeline.Comparison
	err := a.runJob(ctx, s, jobs.Request{Kind: "folds", Name: f.model}, os.Stderr, func(env *pipeline.Env, job *jobs.Job) (err error) {
		if c, err = env.CrossValidate(job, t, f.model, f.folds); err != nil || f.out == "" {
			return err
		}
		return writeFile(job.Context(), f.out, c.Predictions)
	})
	if err != nil {
		return err
	}
	table := newListing()
	table.row("SETTINGS", "F1 ("+c.Results[0].Pooled().Name+")", "95% INTERVAL", "SD OF FOLDS", "FOLDS")
	for _, v := range c.Results {
		scores, deviation := v.Scores()
		all := v.Pooled()
		interval := eval.Interval(all.Documents)
		fmt.Fprintf(table, "%s\t%.4f\t%.4f to %.4f\t%.4f\t%.3f\n", v.Name, all.Total().F1(), interval[0], interval[1], deviation, scores)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if c.WhyAlone != "" {
		fmt.Printf("There is nothing to compare with: %s.\n", c.WhyAlone)
	} else {
		printDifference(c.Results[1].Name, c.Results[0].Pooled(), c.Results[1].Pooled())
	}
	fmt.Printf("The out-of-fold predictions are in %s\n", cmp.Or(f.out, c.PredictionsAt))
	return f.conclude(a, c.Read)
}

func printDifference(name string, proposed, current eval.Row) {
	interval := eval.DifferenceInterval(proposed.Documents, current.Documents)
	verdict := "no clear difference"
	if interval[0] > 0 {
		verdict = "the new settings are better"
	} else if interval[1] < 0 {
		verdict = "the new settings are worse"
	}
	fmt.Printf("Paired difference from %s: %+.4f (95%% interval %+.4f to %+.4f): %s.\n",
		name, proposed.Total().F1()-current.Total().F1(), interval[0], interval[1], verdict)
}
