package format

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"keymill/internal/format/export"
	"keymill/internal/format/split"
)

// refused are the exports that keymill does not read, and that would pass for a
// paper or a table. Each has a message that names the export to choose.
var refused = []*Format{
	refusal("WebAnno TSV", func(head string) bool { return strings.HasPrefix(head, "#FORMAT=WebAnno") },
		`the file is WebAnno TSV, which keymill does not read: export the project as "CoNLL 2002" or as BioC`),
	refusal("a list for people to read", isUntaggedList,
		`no line starts with a tag that keymill reads: export the records as RIS or, from PubMed, in the format "PubMed"`),
}

func refusal(name string, detect func(head string) bool, message string) *Format {
	refuse := func(io.Reader, split.Options, func(split.Record) error) error { return errors.New(message) }
	return &Format{Name: name, Detect: byHead(detect), AnyExtension: true, Split: refuse}
}

// untaggedList matches the lists of records that databases write for people to read.
// It takes milliseconds to compile, so that waits until a file needs it.
var untaggedList = sync.OnceValue(func() *regexp.Regexp {
	const (
		pubMed   = `(1: (?s:.*?)\s|1\. (?s:.*?)[\r\n])PMID:\s\d+[^\n]*\s+2[.:] `
		scopus   = `Scopus\s+EXPORT DATE:[^\r\n]*[\r\n]\s*[^@\s]`
		embase   = `((?s:.{0,1000})[\r\n])?RECORD 1\s+TITLE *[\r\n]`
		proQuest = `(?s:.{0,1000})_{20}\s+(?s:.*?)[\r\n]ProQuest document ID: `
		ovid     = `((?s:.*?)[\r\n])?<1> *[\r\n]+[A-Z][A-Za-z ]{2,40}[\r\n]+[ \t]+\S`
	)
	return regexp.MustCompile("^(" + strings.Join([]string{pubMed, scopus, embase, proQuest, ovid}, "|") + ")")
})

func isUntaggedList(head string) bool {
	has := func(mark string) bool { return strings.Contains(head, mark) }
	return slices.ContainsFunc([]string{"PMID:", "EXPORT DATE:", "RECORD 1", "ProQuest document ID:", "<1>"}, has) &&
		untaggedList().MatchString(head) && !export.RIS.Detect(head) && !export.MEDLINE.Detect(head)
}
