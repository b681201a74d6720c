package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"keymill/internal/jobs"
	"keymill/internal/jobs/progress"
	"keymill/internal/lexicon"
	"keymill/internal/model/modelstore"
	"keymill/internal/output"
	"keymill/internal/pipeline"
	"keymill/internal/recipe"
	"keymill/internal/results"
	"keymill/internal/store"
)

type extractFlags struct {
	inputFlags
	model, format, out, given string
	top                       int
	keep, lexicons            []string
	withText, prune           bool
	maxFailures               percent
}

func extractCommand(a *app) *cobra.Command {
	var f extractFlags
	cmd := &cobra.Command{
		Use:   "extract [flags] INPUT...",
		Short: "Pull keyphrases out of papers",
		Long: `Pull keyphrases out of papers.

INPUT is a file, a folder, an archive, an s3:// prefix, or - for standard input.

` + readableKinds() + `

A document that cannot be read fails alone, and is listed with its cause. Run again
after an interruption, the command goes on where it stopped. If --out is a folder,
it skips the documents whose results are there already, and a record leaves the
folder only when a newer one replaces it, or with --prune.`,
		Example: `  coordinator extract paper.pdf
  coordinator extract --top 5 --out keywords.csv papers/
  coordinator extract --out results/ --max-failures 1 archive.tar.gz
  coordinator extract --model scienceie --format brat --out pred/ papers/
  coordinator extract --model biomedical --lexicon Disease=mondo.obo papers/
  coordinator extract --model lexicon --lexicon thesaurus.ttl --out matches.csv papers/`,
		Args: needArguments("name a file, folder, archive or s3:// prefix to read, or - for standard input"),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), a, args) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.model, "model", "keyphrases", "`MODEL` to use: a built-in one, NAME, NAME@N or a file")
	flags.StringArrayVar(&f.lexicons, "lexicon", nil, "link what the model finds to the concepts in `[NAME=]FILE`; a NAME that is a type serves that type alone; may be repeated")
	flags.IntVar(&f.top, "top", 15, "length of a ranked list")
	flags.StringVar(&f.format, "format", "", "table, jsonl, csv, brat or pubtator (default: by --out's extension, or table on a terminal, or jsonl)")
	flags.StringVar(&f.out, "out", "", "`PATH` of a file or folder for the results, which may be on s3:// (default: standard output)")
	flags.StringVar(&f.given, "given", "", "take spans or mentions from each document's labels")
	flags.BoolVar(&f.withText, "with-text", false, "add to each JSON record the text that its offsets count")
	flags.StringSliceVar(&f.keep, "keep", nil, "copy the input's column or `FIELD` into each record; repeat it, or list several with commas")
	flags.BoolVar(&f.prune, "prune", false, "remove from the --out folder every record whose document is not in these inputs")
	flags.Var(&f.maxFailures, "max-failures", "share of the documents that may fail before the exit status is 3")
	f.addFlags(flags)
	return cmd
}

// percent is a flag's value, with or without its sign.
type percent float64

func (p *percent) Type() string   { return "percent" }
func (p *percent) String() string { return strconv.FormatFloat(float64(*p), 'g', -1, 64) }

// exceeded reports whether part is a larger share of total than p.
func (p *percent) exceeded(part, total int) bool {
	return 100*float64(part) > float64(*p)*float64(total)
}

func (p *percent) Set(s string) error {
	value, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(s, "%")), 64)
	if inRange := 0 <= value && value <= 100; err != nil || !inRange {
		return errors.New("not a percentage from 0 to 100")
	}
	*p = percent(value)
	return nil
}

// request checks the command line, and fills in all but the model.
func (f *extractFlags) request(a *app, inputs []string) (r pipeline.ExtractRequest, err error) {
	to, err := results.Choose(f.format, f.out, isTerminal(os.Stdout))
	given := recipe.Given(strings.ToLower(f.given))
	switch {
	case err != nil:
		return r, usage(err)
	case f.top < 1:
		return r, usagef("--top must be 1 or more")
	case given != recipe.GivenNothing && given != recipe.GivenSpans && given != recipe.GivenMentions:
		return r, usagef("--given is spans or mentions, not %q", f.given)
	case f.withText && (to.Format == output.CSV || to.Format == output.Table):
		return r, usagef("--with-text needs --format jsonl: %s output has no room for a text", to.Format)
	case f.prune && !to.Folder:
		return r, usagef("--prune needs --out to name a folder: any other output is written anew")
	case slices.Contains(f.keep, ""):
		return r, usagef("--keep needs the name of a field")
	}
	r.Options = pipeline.ExtractOptions{
		Options: recipe.Options{Top: f.top, Given: given}, Encoding: a.encoding, WithText: f.withText || to.Format.NeedsText(),
	}
	for _, name := range f.keep {
		if !slices.Contains(r.Options.Keep, name) {
			r.Options.Keep = append(r.Options.Keep, name)
		}
	}
	r.Output = results.Options{Destination: to, Stdout: os.Stdout, Inputs: inputs, Prune: f.prune}
	r.List, r.Preview = f.lister(a, inputs), f.another().lister(a, inputs)
	return r, nil
}

func (f *extractFlags) run(ctx context.Context, a *app, inputs []string) error {
	r, err := f.request(a, inputs)
	if err != nil {
		return err
	}
	for _, argument := range f.lexicons {
		_, path := lexicon.SplitArgument(argument)
		if err := refuseOverwrite(f.out, path); err != nil {
			return err
		}
	}
	s, err := a.openStore(ctx)
	if err != nil {
		return err
	}
	if r.File, err = modelstore.Resolve(ctx, s, f.model); err != nil {
		return err
	}
	if r.File, err = r.File.WithLexicons(f.lexicons, a.encoding); err != nil {
		return err
	}
	if r.Model, err = modelstore.Open(ctx, s, r.File.Bundle, a.hub()); err != nil {
		return fmt.Errorf("model %s: %w", r.File.Name, err)
	} else if err := r.Model.Ready(); err != nil {
		return usagef("%w: add --lexicon FILE", err)
	}
	if r.Model.Ranked && r.Options.Given != recipe.GivenNothing {
		return usagef("--given needs a model of typed mentions, such as scienceie, and %s ranks keyphrases", r.File.Name)
	}
	x, err := pipeline.OpenExtraction(ctx, r)
	if errors.Is(err, context.Canceled) {
		return jobs.ErrInterrupted
	} else if err != nil {
		return err
	}
	defer x.Close()
	// Under "| head", end the job in good order instead of dying at the write.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	direct := x.Small && a.nats == ""
	if err = a.runExtraction(ctx, s, x, direct); errors.Is(err, syscall.EPIPE) && r.Output.Path == "" {
		return nil
	} else if errors.Is(err, jobs.ErrInterrupted) && !direct {
		return fmt.Errorf("%w: run the same command again to go on from here", err)
	} else if err != nil {
		return err
	}
	return f.summarize(a, x, direct)
}

// runExtraction runs a job on the workers or, if direct, extracts with no record, progress or store.
func (a *app) runExtraction(ctx context.Context, s store.Store, x *pipeline.Extraction, direct bool) error {
	request := jobs.Request{Kind: "extract", Name: x.File.Name}
	if direct {
		job, _ := jobs.Start(ctx, nil, request) // only a store can fail
		return job.Finish(x.RunHere(job, a.threads))
	}
	var log io.Writer = os.Stderr
	if x.Output.Path == "" && isTerminal(os.Stdout) {
		log = progress.Plain(log) // a bar would draw over the results
	}
	var closedPipe error
	err := a.runJob(ctx, s, request, log, func(env *pipeline.Env, job *jobs.Job) error {
		err := x.RunOnWorkers(env, job)
		if errors.Is(err, syscall.EPIPE) && x.Output.Path == "" { // the reader has seen enough, which is no failure
			closedPipe, err = err, jobs.ErrInterrupted
		}
		return err
	})
	return cmp.Or(closedPipe, err)
}
