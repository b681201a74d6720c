// Package latex reads a paper from its LaTeX sources, as arXiv gives them. It
// finds the paper's parts and expands its macros; package tex gives the words.
// It runs no TeX, and reads no file but those that it is handed.
package latex

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/outline"
	"keymill/internal/format/textfile"
	"keymill/internal/support/tex"
	"keymill/internal/support/wordset"
)

var inputenc = regexp.MustCompile(`\\usepackage\s*\[(latin\d|ansinew|cp\d+|applemac)\]\s*\{inputenc\}`)

// encodings gives the usual names of inputenc's options.
var encodings = map[string]string{"ansinew": "windows-1252", "applemac": "macintosh", "latin9": "iso-8859-15"}

// Parse reads one file, or what Bundle has made of several. It returns the
// names of the inputs that it lacks. The encoding is for sources that declare none.
func Parse(data []byte, encoding string) (d *doc.Document, missing []string, err error) {
	if len(data) > MaxBytes {
		return nil, nil, fmt.Errorf("the LaTeX sources are larger than the limit of %d MiB", MaxBytes>>20)
	}
	source, err := textfile.Decode(data, encoding)
	if err != nil { // the bytes at fault may be in comments, or in a declared encoding
		data = withoutComments(data)
		if m := inputenc.FindSubmatch(data); m != nil {
			encoding = cmp.Or(encodings[string(m[1])], string(m[1]))
		}
		var again error
		if source, again = textfile.Decode(data, encoding); again != nil {
			return nil, nil, err
		}
	}
	if source, err = expand(string(withoutComments([]byte(source)))); err != nil {
		return nil, nil, err
	}
	r := reader{scanner: scanner{rest: source}, printing: !strings.Contains(source, `\begin{document}`)}
	for r.rest != "" {
		if r.write(r.text()); r.rest != "" {
			r.step(r.command())
		}
	}
	r.flush()
	d, err = r.Document()
	return d, r.missing, err
}

var (
	levels = map[string]int{"part": 1, "chapter": 1, "section": 2, "subsection": 3, "subsubsection": 4, "paragraph": 5, "subparagraph": 5, "bmhead": 2}
	titles = wordset.Of(`title Title icmltitle TITLE`)
	// parts are the commands and environments that hold one part of a paper.
	parts = map[string]doc.SectionKind{
		"abstract": doc.Abstract, "Abstract": doc.Abstract, "ABSTRACT": doc.Abstract, "abst": doc.Abstract, "sciabstract": doc.Abstract,
		"keywords": doc.KeywordBlock, "keyword": doc.KeywordBlock, "Keywords": doc.KeywordBlock, "KEYWORDS": doc.KeywordBlock,
		"IEEEkeywords": doc.KeywordBlock, "icmlkeywords": doc.KeywordBlock, "kwd": doc.KeywordBlock,
		"acknowledgments": doc.Back, "acknowledgements": doc.Back, "acknowledgement": doc.Back, "acknowledgment": doc.Back,
		"acks": doc.Back, "ack": doc.Back, "thebibliography": doc.References,
	}
	// verbatim environments hold no commands, and no prose.
	verbatim = wordset.Of(`verbatim Verbatim lstlisting minted comment filecontents filecontents* CCSXML`)
	omitted  = wordset.Of(`figure table wrapfigure wraptable sidewaysfigure sidewaystable teaserfigure deluxetable longtable tabular tabularx
		tikzpicture tikzcd picture algorithm algorithmic listing icmlauthorlist IEEEbiography IEEEbiographynophoto graphicalabstract
		equation align alignat flalign eqnarray gather multline displaymath IEEEeqnarray`)
	// droppedArguments counts each command's first arguments that are not prose.
	droppedArguments = func() map[string]int {
		counts := map[string]int{"resizebox": 2, "definecolor": 3, "addcontentsline": 3, "crefname": 3, "Crefname": 3}
		for name := range wordset.Of(`author authors affiliation affil affiliations address institute institution date ead fntext cortext tnotetext
			pacs PACS MSC JEL subjclass ccsdesc preprint journal received accepted revised shorttitle shortauthors titlerunning authorrunning
			icmltitlerunning correspondingauthor altaffiliation caption marginpar todo documentclass documentstyle usepackage pagestyle
			thispagestyle pagenumbering scalebox raisebox parbox hypersetup graphicspath phantom hphantom vphantom newcounter subtitle
			lstinputlisting includepdf bibinfo bibfield urlstyle selectlanguage href Thanks titlenote authornote`) {
			counts[name] = 1
		}
		for name := range wordset.Of(`setlength addtolength setcounter addtocounter rule markboth fontsize newtheorem icmlaffiliation icmlcorrespondingauthor`) {
			counts[name] = 2
		}
		return counts
	}()
	// environmentArguments counts the arguments after \begin{name}.
	environmentArguments = map[string]int{"thebibliography": 1, "minipage": 1, "multicols": 1, "spacing": 1, "list": 2, "adjustwidth": 2}
)

func knownEnvironment(name string) bool {
	return parts[name] != doc.Body || verbatim[name] || omitted[strings.TrimSuffix(name, "*")] || name == "document"
}

func knownCommand(name string) bool {
	return levels[name] > 0 || titles[name] || parts[name] != doc.Body || droppedArguments[name] > 0 ||
		name == "begin" || name == "bibitem" || name == "newblock" || name == "item" || name == "sep" || name == "and"
}

// reader finds the parts of a paper whose macros have been expanded.
type reader struct {
	scanner
	outline.Paper
	missing []string
	// printing is false in the preamble and after the document's end.
	printing bool
	// pending is the TeX since the last heading, and kind the part that it is in.
	pending strings.Builder
	kind    doc.SectionKind
}

func (r *reader) write(s string) {
	if r.printing || r.kind != doc.Body {
		r.pending.WriteString(s)
	}
}

func (r *reader) step(name string) {
	switch {
	case name == "begin":
		r.begin(r.argument())
	case name == "end":
		if environment := r.argument(); environment == "document" || parts[environment] != doc.Body {
			r.open(doc.Body)
			r.printing = r.printing && environment != "document"
		}
	case levels[name] > 0 && r.printing:
		r.options()
		if r.flush(); r.kind != doc.Abstract || levels[name] <= levels["section"] {
			r.kind = doc.Body
		}
		r.Add(outline.Block{Text: words(r.argument()), Level: levels[name], Kind: r.kind})
	case titles[name]:
		r.options()
		r.Title = cmp.Or(r.Title, words(r.argument()))
	case parts[name] != doc.Body:
		r.part(parts[name])
	case name == "bibitem", name == "item":
		r.options()
		if r.flush(); name == "bibitem" {
			r.argument()
		}
	case name == "bibinfo" && strings.HasPrefix(r.rest, "{title}"):
		r.argument()
		r.write(`\bibtitle`)
	case name == "input", name == "include", name == "subfile":
		if file := r.fileName(); r.printing && file != "" {
			r.missing = append(r.missing, file)
		}
	case name == "[":
		r.through(`\]`)
		r.write(" " + outline.Formula("") + " ")
	case name == "footnote", name == "thanks": // it may be longer than tex looks ahead, or hold paragraphs
		r.options()
		r.argument()
	default:
		r.other(name)
	}
}

var dimension = regexp.MustCompile(`^\s*=?\s*-?[\d.]+\s*(pt|em|ex|mm|cm|in|mu)\b( ?(plus|minus) ?[\d.]+\w+)*`)

// pointer matches the commands whose argument is a key or an address.
var pointer = regexp.MustCompile(`(?i)cite|ref$|^label$|^url$`)

// other drops a command that is about layout or is no prose, and leaves any other to package tex.
func (r *reader) other(name string) {
	n := droppedArguments[name]
	if n == 0 {
		if strings.HasSuffix(name, "skip") || strings.HasSuffix(name, "sep") || name == "kern" || name == "parindent" {
			r.rest = r.rest[len(dimension.FindString(r.rest[:min(len(r.rest), 60)])):]
			return
		}
		if next := r.afterSpace(); strings.HasPrefix(next, "{") && pointer.MatchString(name) {
			r.rest = next // so that tex takes the key for the command's argument
		}
		r.write(`\` + name)
	}
	for range n {
		r.options()
		r.group('{')
	}
}

func (r *reader) begin(environment string) {
	switch {
	case environment == "document":
		r.printing = true
	case verbatim[environment] || omitted[strings.TrimSuffix(environment, "*")]:
		r.through(`\end{` + environment + "}")
		r.write(" " + outline.Formula("") + " ")
	case parts[environment] != doc.Body:
		r.open(parts[environment])
	}
	r.group('[')
	for range environmentArguments[environment] {
		r.argument()
	}
}

// part reads a command such as \keywords. Astronomy & Astrophysics gives \abstract five arguments.
func (r *reader) part(kind doc.SectionKind) {
	outer := r.kind
	r.options()
	text, ok := r.group('{')
	if r.open(kind); !ok && kind != doc.KeywordBlock { // it runs to the next section
		return
	}
	for ; ok; text, ok = r.group('{') {
		if r.pending.WriteString(text + "\n\n"); kind != doc.Abstract {
			break
		}
	}
	r.open(outer)
}

func (r *reader) open(kind doc.SectionKind) {
	r.flush()
	r.kind = kind
}

var (
	blankLine     = regexp.MustCompile(`\n[ \t]*\n`)
	keywordBreaks = regexp.MustCompile(`\\(sep|and|quad|qquad)\b|\$\\(cdot|bullet)\$|\\textperiodcentered|\s---?\s`)
)

// flush turns the pending TeX into blocks.
func (r *reader) flush() {
	source := r.pending.String()
	r.pending.Reset()
	switch r.kind {
	case doc.KeywordBlock:
		r.Add(outline.Block{Text: words(keywordBreaks.ReplaceAllString(source, "; ")), Kind: r.kind})
	case doc.References:
		r.reference(source)
	default:
		for _, paragraph := range blankLine.Split(tex.Plain(source), -1) {
			if text := tidy(paragraph); strings.Trim(text, "…[] ") != "" {
				r.Add(outline.Block{Text: text, Kind: r.kind})
			}
		}
	}
}

// reference reads an entry of a bibliography. BibTeX's styles mark its title,
// or make that its second block.
func (r *reader) reference(source string) {
	title := ""
	if _, marked, found := strings.Cut(source, `\bibtitle`); found {
		title = (&scanner{rest: marked}).argument()
	} else if blocks := strings.Split(source, `\newblock`); len(blocks) > 1 {
		title = blocks[1]
	} else if _, quoted, found := strings.Cut(source, "``"); found {
		title, _, _ = strings.Cut(quoted, "''")
	} else if !strings.Contains(source, `\csname`) { // which is in the preamble of a style
		r.Add(outline.Block{Text: words(source), Kind: doc.References})
	}
	r.Add(outline.ReferenceTitle(strings.Trim(words(title), "“”,. ")))
}

func words(source string) string { return tidy(tex.Plain(source)) }

var (
	emptyBrackets = regexp.MustCompile(` ?\([ ,;]*\)`)
	looseMark     = regexp.MustCompile(` ([.,;:)])( |$)`)
)

// tidy closes the gaps that citations leave.
func tidy(text string) string {
	return looseMark.ReplaceAllString(emptyBrackets.ReplaceAllString(doc.OneLine(text), ""), "$1$2")
}
