package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"keymill/internal/doc"
)

// listing prints aligned columns of text that may come from users.
type listing struct{ *tabwriter.Writer }

func newListing() listing { return listing{tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)} }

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

// withJSON gives a command the flag --json, which show obeys.
func (a *app) withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.asJSON, "json", false, "print JSON")
	return cmd
}

// show prints a value as JSON, or as list lays it out.
func show[T any](a *app, value T, list func(listing, T)) error {
	if a.asJSON {
		return printJSON(value)
	}
	out := newListing()
	list(out, value)
	return out.Flush()
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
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
