package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"keymill/internal/pipeline"
	"keymill/internal/results"
	"keymill/internal/support/wording"
)

// summarize tells the user what became of the documents, and returns an error
// if too many failed. A few papers printed to standard output get no summary line.
func (f *extractFlags) summarize(a *app, x *pipeline.Extraction, direct bool) error {
	s, to := x.Summary, x.Output.Destination
	lines := slices.Concat(f.notes(), s.Notes, skippedLines(s.Skipped), failureLines(s, to), earlierRecordLines(s.Report))
	if s.Extracted > 0 && len(s.Unkept) > 0 {
		lines = append(lines, fmt.Sprintf("--keep: no document of this run has a value for %q", s.Unkept))
	}
	if to.Guessed && !s.Unchanged {
		lines = append(lines, to.Path+" holds JSON Lines, since its extension names no format: choose one with --format")
	}
	if !direct || to.Path != "" {
		lines = append(lines, summaryLine(s, to))
	}
	a.tellAll(lines)
	failed, total := len(s.Failures), s.Extracted+s.Covered+len(s.Failures)
	switch {
	case s.Unread > 0:
		return exitError{exitFailures, fmt.Errorf("%d of the input files could not be read to the end, so an unknown number of documents are missing", s.Unread)}
	case f.maxFailures.exceeded(failed, total):
		return exitError{exitFailures, fmt.Errorf("%d of %d documents failed, which is more than --max-failures allows (%s%%)", failed, total, &f.maxFailures)}
	}
	return nil
}

func skippedLines(skipped map[string][]string) (lines []string) {
	for _, why := range slices.Sorted(maps.Keys(skipped)) {
		sources := skipped[why]
		lines = append(lines, fmt.Sprintf("left %d empty (%s): %s", len(sources), why, wording.List(sources, len(sources))))
	}
	return lines
}

func failureLines(s pipeline.ExtractSummary, to results.Destination) (lines []string) {
	for i, failure := range s.Failures {
		if to.Folder && i == wording.MaxListed {
			return append(lines, fmt.Sprintf("%d more failures are in %s/failures.jsonl", len(s.Failures)-i, strings.TrimSuffix(to.Path, "/")))
		}
		lines = append(lines, "failed: "+describeFailure(failure))
	}
	return lines
}

func earlierRecordLines(r results.Report) (lines []string) {
	for _, c := range []struct {
		count int
		line  string
	}{
		{r.Gone, "earlier records kept whose input is gone or could not be read: %d (--prune removes those that are gone)"},
		{r.Others, "earlier records kept from inputs that this run did not name: %d"},
		{r.Renamed, "earlier records replaced under a new ID, because their documents were renamed or moved: %d"},
		{r.Repeated, "%d of the folder's records are of a paper that has another record: all stay, and 'coordinator terms' counts each paper once"},
		{r.Pruned, "earlier records removed by --prune: %d"},
		{r.Withdrawn, "earlier records removed because an input deletes them: %d"},
	} {
		if c.count > 0 {
			lines = append(lines, fmt.Sprintf(c.line, c.count))
		}
	}
	if r.Backups != "" {
		lines = append(lines, "the replaced CSV parts had no checksum that would show corrections, so copies are in "+r.Backups)
	}
	return lines
}

func summaryLine(s pipeline.ExtractSummary, to results.Destination) string {
	line := fmt.Sprintf("%d extracted", s.Extracted)
	if s.Resumed > 0 {
		line += fmt.Sprintf(" (%d reused from an interrupted run)", s.Resumed)
	}
	if s.Covered > 0 {
		line += fmt.Sprintf(", %d skipped as already done", s.Covered)
	}
	line += fmt.Sprintf(", %d failed", len(s.Failures))
	if s.Unchanged {
		line += "; " + to.Path + " is left as it was"
	} else if to.Path != "" {
		line += "; results in " + to.Path
	}
	return line
}
