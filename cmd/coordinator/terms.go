package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"keymill/internal/lexicon"
	"keymill/internal/output"
	"keymill/internal/results"
	"keymill/internal/support/wording"
	"keymill/internal/terms"
	"keymill/internal/web/page"
)

type termsFlags struct {
	top                         int
	by, format, html, vosviewer string
	find, lexicons, stop        []string
	rising, pairs               bool
	// topGiven says whether --top is on the command line.
	topGiven bool
}

func termsCommand(a *app) *cobra.Command {
	var f termsFlags
	cmd := &cobra.Command{
		Use:   "terms [flags] RESULTS...",
		Short: "Count, map and find the terms in extract's results",
		Long: `Count, map and find the terms in extract's results.

A term is a phrase together with its plural, its other spellings and the abbreviations
that the papers define for it. A paper counts once for each term that it has.

RESULTS is a file or folder that extract wrote, in any format, which may be on s3://,
or - for standard input.`,
		Example: `  coordinator terms results/
  coordinator terms --top 10 --by year results/
  coordinator terms --rising results/
  coordinator terms --find CVD --find "machine learning" results/
  coordinator terms --html terms.html --vosviewer map.json results/`,
		Args: needArguments("name a file or folder of extract's results, or - for standard input"),
		RunE: func(cmd *cobra.Command, args []string) error {
			f.topGiven = cmd.Flags().Changed("top")
			return f.run(cmd.Context(), a, args)
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&f.top, "top", 25, fmt.Sprintf("list `N` terms or pairs, or all if N is 0; if given, also the map's terms in place of %d", terms.DefaultMapTerms))
	flags.StringVar(&f.by, "by", "", "count by `FIELD` too: year, or one that extract --keep named")
	flags.StringArrayVar(&f.find, "find", nil, "list the documents that have the term of `PHRASE`, or with --by its counts; repeat it to ask for all")
	flags.BoolVar(&f.rising, "rising", false, "list the terms whose share of each year grows, and then those whose share fades")
	flags.BoolVar(&f.pairs, "pairs", false, "list the terms that go together, or with --find those that go with it")
	flags.StringArrayVar(&f.lexicons, "lexicon", nil, "count the synonyms in a thesaurus `FILE` as one term; may be repeated")
	flags.StringArrayVar(&f.stop, "stop", nil, "leave out the terms in `FILE`, one on each line; may be repeated")
	flags.StringVar(&f.format, "format", "", "table, jsonl or csv (default: table on a terminal, or jsonl)")
	flags.StringVar(&f.html, "html", "", "also write a page with a map, charts and a search box to `FILE`")
	flags.StringVar(&f.vosviewer, "vosviewer", "", "also write the map to `FILE`, as JSON for VOSviewer")
	return cmd
}

func (f *termsFlags) check(locations []string) error {
	if f.format = strings.ToLower(f.format); f.format == "" {
		f.format = string(output.JSONLines)
		if isTerminal(os.Stdout) {
			f.format = string(output.Table)
		}
	}
	switch {
	case !slices.Contains([]output.Format{output.Table, output.JSONLines, output.CSV}, output.Format(f.format)):
		return usagef("unknown format %q: choose table, jsonl or csv", f.format)
	case f.top < 0:
		return usagef("--top must be 0 or more")
	case slices.ContainsFunc(f.find, func(phrase string) bool { return strings.TrimSpace(phrase) == "" }):
		return usagef("--find needs a phrase")
	case f.rising && f.pairs:
		return usagef("choose --rising or --pairs")
	case f.pairs && f.by != "" || f.rising && f.by != "" && !strings.EqualFold(f.by, terms.Year):
		return usagef("--by does not go with --pairs, and --rising goes by the year")
	case f.html != "" && filepath.Clean(f.html) == filepath.Clean(f.vosviewer):
		return usagef("--html and --vosviewer need a file each")
	}
	inputs := slices.Concat(locations, f.lexicons, f.stop)
	return cmp.Or(checkExtension("--vosviewer", f.vosviewer, "map", ".json"),
		refuseOverwrite(f.html, inputs...), refuseOverwrite(f.vosviewer, inputs...), checkPagePath(f.html))
}

func (f *termsFlags) run(ctx context.Context, a *app, locations []string) error {
	if err := f.check(locations); err != nil {
		return err
	}
	// The index has few pointers, so collecting often costs little, and keeps the peak near its size.
	defer debug.SetGCPercent(debug.SetGCPercent(termsGCPercent))
	x, err := f.read(ctx, a, locations)
	if err != nil {
		return err
	}
	if err := f.checkField(a, x); err != nil {
		return err
	}
	if err := f.writeMap(ctx, a, x, locations); err != nil {
		return err
	}
	x.By = f.by // the page has counted by year, even without --by
	found := x.Find(f.find...)
	for i, phrase := range f.find {
		if len(found[i]) > 0 {
			continue
		}
		if guess := x.Suggest(phrase); guess != "" {
			a.tell("no document has the term %q; if it stands for %q, search for that", phrase, guess)
		} else {
			a.tell("no document has the term %q", phrase)
		}
	}
	eachFound := !slices.ContainsFunc(found, func(ids []terms.ID) bool { return len(ids) == 0 })
	if len(found) > 1 && eachFound && !f.rising && len(x.Documents(found, 1)) == 0 {
		a.tell("some documents have each of these terms, but none has them all")
	}
	return f.answer(a, x, found, termsPrinter{output.Format(f.format)})
}

const termsGCPercent = 25

func (f *termsFlags) answer(a *app, x *terms.Index, found [][]terms.ID, p termsPrinter) error {
	switch finding := len(found) > 0; {
	case f.pairs && finding:
		return p.pairs(x.Partners(found, f.top))
	case f.pairs:
		return p.pairs(x.Pairs(f.top))
	case f.rising && finding:
		return p.trends(x.Trends(slices.Concat(found...)))
	case f.rising:
		trends := x.Rising(f.top)
		if len(trends) == 0 {
			a.tell("no term rises or fades by more than chance")
		}
		return p.trends(trends)
	case finding && f.by != "":
		return p.counts(x.CountsOfAll(found))
	case finding && f.topGiven:
		return p.documents(x.Documents(found, f.top))
	case finding:
		return p.documents(x.Documents(found, 0))
	}
	top := x.Top(f.top)
	if filler := x.PassedOver(top); len(filler) > 0 {
		a.tell("passed over as filler: %s", wording.List(filler, len(filler)))
	}
	return p.counts(x.Counts(top))
}

func (f *termsFlags) read(ctx context.Context, a *app, locations []string) (*terms.Index, error) {
	var lexicons []lexicon.Lexicon
	for i, path := range slices.Concat(f.lexicons, f.stop) {
		l, err := lexicon.Read(path, a.encoding)
		if isEmptyStopList := i >= len(f.lexicons) && errors.Is(err, lexicon.ErrEmpty); err != nil && !isEmptyStopList {
			return nil, err
		}
		lexicons = append(lexicons, l)
	}
	c := terms.NewCollector(cmp.Or(f.by, terms.Year))
	reader := results.Reader{Stdin: os.Stdin, Record: c.Add, Skipped: func(name, why string) { a.tell("skipped %s: %s", name, why) }}
	repeated, err := reader.ReadPapers(ctx, locations)
	if err != nil {
		return nil, err
	} else if c.Len() == 0 {
		return nil, fmt.Errorf("no results in %s: 'coordinator extract' writes them", strings.Join(locations, ", "))
	}
	if repeated > 0 {
		a.tell("records left out because they came twice: %d", repeated)
	}
	return c.Index(lexicons[:len(f.lexicons)], lexicons[len(f.lexicons):]), nil
}

// checkField says if documents lack the field that the question needs.
func (f *termsFlags) checkField(a *app, x *terms.Index) error {
	totals, without := x.Totals()
	switch {
	case f.by == "" && !f.rising:
	case without == x.Len() && strings.EqualFold(x.By, terms.Year):
		return errors.New("no record has a year: the inputs gave none, or the results are from an older keymill and must be extracted again")
	case without == x.Len():
		return fmt.Errorf("no record has the field %q: choose from %s, or run extract again with --keep",
			f.by, strings.Join(append([]string{terms.Year}, x.Fields()...), ", "))
	case f.rising && len(totals) < 2:
		return errors.New("--rising needs documents of two years or more")
	case without > 0:
		a.tell("%d of %d documents have no %s, and count only in the totals", without, x.Len(), x.By)
	}
	return nil
}

// writeMap writes the page and VOSviewer's file, if they are wanted.
func (f *termsFlags) writeMap(ctx context.Context, a *app, x *terms.Index, locations []string) error {
	if f.html == "" && f.vosviewer == "" {
		return nil
	}
	size := terms.DefaultMapTerms
	if f.topGiven {
		size = f.top
	}
	m := x.Map(size)
	if f.html != "" {
		if err := writePage(ctx, f.html, page.NewTerms(x, m, locations, f.top, cmp.Or(f.find...))); err != nil {
			return err
		}
		a.tell("wrote %s", f.html)
	}
	if f.vosviewer == "" {
		return nil
	}
	data, err := m.VOSviewer()
	if err == nil {
		err = writeFile(ctx, f.vosviewer, data)
	}
	if err == nil {
		a.tell("wrote %s, with %s and %s", f.vosviewer, wording.Count(len(m.Items), "term"), wording.Count(len(m.Links), "link"))
	}
	return err
}
