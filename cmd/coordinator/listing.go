package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"keymill/internal/doc"
)

// commandGroup is a command that only has subcommands. Alone, it runs the first.
func commandGroup(name, short, example string, subcommands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{Use: name, Short: short, Example: example, Args: cobra.NoArgs, RunE: subcommands[0].RunE}
	group.Flags().AddFlagSet(subcommands[0].Flags())
	group.AddCommand(subcommands...)
	return group
}

// listing prints aligned columns of text that may come from users.
type listing struct{ *tabwriter.Writer }

func newListing(w io.Writer) listing { return listing{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

func (l listing) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = doc.Printable(fmt.Sprint(cell))
	}
	fmt.Fprintln(l, strings.Join(texts, "\t"))
}

// field prints a name and its value, unless that is empty.
func (l listing) field(name, value string) {
	if value != "" {
		l.row(name+":", value)
	}
}

// section starts a new set of columns, under a heading.
func (l listing) section(heading string) { fmt.Fprintf(l, "\n%s:\n", doc.Printable(heading)) }

// text prints lines under a heading, unless there are none.
func (l listing) text(heading, text string) {
	if text != "" {
		l.section(heading)
	}
	for line := range strings.Lines(text) {
		l.row(strings.TrimRight(line, "\r\n"))
	}
}

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func localTime(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Local().Format(time.DateTime)
}

func byteSize[N int | int64](n N) string {
	size, unit := float64(n)/1e3, 0
	for ; size >= 999.95 && unit < 3; unit++ {
		size /= 1e3
	}
	return fmt.Sprintf("%.1f %cB", size, "kMGT"[unit])
}
