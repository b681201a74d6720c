package results

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"keymill/internal/doc"
	"keymill/internal/source"
	"keymill/internal/support/spool"
)

// ReadPapers reads each location as Read does, but hands on only one record of
// each paper, whatever the order of the records. It returns how many it left out.
// It reads twice, so that it need not hold the records.
func (r Reader) ReadPapers(ctx context.Context, locations []string) (repeated int, err error) {
	pipes := make([]spool.File, len(locations))
	for i, location := range locations {
		defer pipes[i].Close()
		if source.IsPipe(location) {
			if err := r.copyPipe(&pipes[i], location); err != nil {
				return 0, fmt.Errorf("results %s: %w", location, err)
			}
		}
	}
	readAll := func(r Reader) error {
		for i, location := range locations {
			if source.IsPipe(location) {
				location, r.Stdin = source.Stdin, pipes[i].Contents()
			}
			if err := r.Read(ctx, location); err != nil {
				return err
			}
		}
		return nil
	}
	var all []*candidate
	note := func(record *doc.Record) { all = append(all, newCandidate(record, len(all))) }
	if err := readAll(Reader{Record: note, Skipped: r.Skipped}); err != nil {
		return 0, err
	}
	counted, read := chooseRecords(all), 0
	all = nil
	err = readAll(Reader{Skipped: func(_, _ string) {}, Record: func(record *doc.Record) {
		if read < len(counted) && counted[read] {
			r.Record(record)
		} else {
			repeated++
		}
		read++
	}})
	if err == nil && read != len(counted) {
		err = errors.New("the results changed while they were read: wait for extract to end")
	}
	return repeated, err
}

func (r Reader) copyPipe(to io.Writer, location string) error {
	from := r.Stdin
	if location != source.Stdin {
		pipe, err := os.Open(location)
		if err != nil {
			return err
		}
		defer pipe.Close()
		from = pipe
	}
	_, err := io.Copy(to, from)
	return err
}

// candidate is a record that may be the one that counts for its paper.
type candidate struct {
	paper
	// findings and names are digests of the record's bytes. The names come last
	// in a tie, since they depend on the order of past runs.
	findings, names key
	length, at      int32
}

func newCandidate(r *doc.Record, at int) *candidate {
	var phrases []string
	for _, k := range r.Keyphrases {
		phrases = append(phrases, k.Text)
	}
	for _, m := range r.Mentions {
		phrases = append(phrases, m.Text)
	}
	slices.Sort(phrases)                                      // formats differ in their order, and in whether they repeat one
	found := keyOf(append(slices.Compact(phrases), "end")...) // so that no phrases have a key too
	c := &candidate{paper: paperOf(r), names: keyOf(r.ID, r.Source), length: int32(cmp.Or(r.TextLength, len(r.Text))), at: int32(at)}
	c.idAndPhrases, c.findings = keyOf(r.ID).and(found), keyOf(fmt.Sprint(r.Digest, found, r.Year, r.Fields, c.ids))
	return c
}

// chooseRecords marks, in the order of reading, the record of each paper that has the longest text.
func chooseRecords(all []*candidate) []bool {
	slices.SortFunc(all, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(b.length, a.length), cmp.Compare(a.findings, b.findings), cmp.Compare(a.names, b.names))
	})
	papers := make([]*paper, len(all))
	for i, c := range all {
		papers[i] = &c.paper
	}
	counted := make([]bool, len(all))
	for i, first := range firstOfEachPaper(papers) {
		counted[all[i].at] = first
	}
	return counted
}
