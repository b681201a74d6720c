package latex

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Limits on the sources of one paper.
const (
	// MaxBytes bounds them with their inputs in place, and what their macros expand to.
	MaxBytes = 32 << 20
	// maxInputDepth is how deep \input may nest. TeX itself stops at 15.
	maxInputDepth = 15
)

var (
	class = regexp.MustCompile(`\\document(?:class|style)\s*(?:\[[^\]]*\])?\s*\{([^}]*)\}`)
	input = regexp.MustCompile(`\\(?:input|include|subfile|usepackage|bibliography)\s*\{([^{}]*)\}|\\input\s+([\w./-]+)|\\(?:sub)?import\*?\s*\{([^{}]*)\}\s*\{([^{}]*)\}`)
	// accompanying matches the names of the files that authors send along with a paper.
	accompanying = regexp.MustCompile(`(?i)supp|appendi|(^|[^a-z])(si|sm|esm)([^a-z]|$)|response|rebuttal|reply|cover|letter`)
	documentExt  = regexp.MustCompile(`(?i)\.(pdf|txt|md|n?xml|docx|html?|jsonl|ris|nbib|t?gz|tar|zip)$`)
	packingNote  = regexp.MustCompile(`(?i)readme|licen[sc]e|manifest`)
)

// Detect reports whether a text starts as a LaTeX file does.
func Detect(head string) bool {
	if !strings.HasPrefix(head, "%") && !strings.HasPrefix(head, `\`) {
		return false
	}
	text := withoutComments([]byte(head))
	rest := bytes.TrimSpace(text)
	// A publisher's template may open with pages of comments. Plain TeX has no class.
	return len(rest) == 0 && len(head) > 8<<10 && strings.Contains(head, `\`) && strings.Contains(head, "%%") || bytes.HasPrefix(rest, []byte(`\`)) && (class.Match(text) || plainTeX.Match(rest))
}

var plainTeX = regexp.MustCompile(`^\\(input|magnification|def|font)\b`)

// withoutComments removes each % with the rest of its line, as TeX does. It
// works on bytes, so a comment may be in any encoding.
func withoutComments(source []byte) []byte {
	source = bytes.ReplaceAll(bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	out := make([]byte, 0, len(source))
	joined := false
	for line := range bytes.Lines(bytes.TrimPrefix(source, []byte("\uFEFF"))) {
		if joined {
			if line = bytes.TrimLeft(line, " \t"); len(line) > 0 && line[0] == '\n' {
				out = append(out, '\n') // a blank line ends the paragraph all the same
			}
		}
		end := commentStart(line)
		if out, joined = append(out, line[:end]...), end < len(line); joined && endsInCommand.Match(out[max(0, len(out)-40):]) {
			out = append(out, ' ')
		}
	}
	return out
}

var endsInCommand = regexp.MustCompile(`\\[a-zA-Z]+$`)

func commentStart(line []byte) int {
	for i := 0; i < len(line); i++ {
		switch rest := line[i:min(len(line), i+500)]; {
		case line[i] == '%' && !inAddress(line, i):
			return i
		case line[i] != '\\':
		case bytes.HasPrefix(rest, []byte(`\verb`)) && len(rest) > 6 && !isLetter(rest[5]):
			i += 6 + bytes.IndexByte(rest[6:], rest[5])
		default:
			i++
		}
	}
	return len(line)
}

// inAddress reports whether the % at i lies inside the braces of a URL, where it starts no comment.
func inAddress(line []byte, i int) bool {
	before := line[max(0, i-500):i]
	return bytes.Contains(before[bytes.LastIndexAny(before, " }")+1:], []byte("://"))
}

// Bundle returns a paper's main file with its inputs, its own packages and its
// bibliography in place, and then any supplements. It reports false if the
// files are not the sources of one paper.
func Bundle(names []string, read func(name string) ([]byte, error)) (source []byte, ok bool) {
	p := project{read: read, used: map[string]bool{}}
	var mains []string
	for _, name := range names {
		if !isSource(name) {
			continue
		}
		// Figures and chapters may have a class of their own.
		if data, err := read(name); err == nil {
			if m := class.FindSubmatch(withoutComments(data)); m != nil && string(m[1]) != "standalone" && string(m[1]) != "subfiles" {
				mains = append(mains, name)
			}
		}
	}
	main, ok := chooseMain(mains)
	if !ok {
		return nil, false
	}
	for _, name := range slices.Concat([]string{main}, mains) {
		if !p.used[name] && (name == main || accompanying.MatchString(path.Base(name))) {
			p.main = name
			p.include(name, 0)
		}
	}
	return p.out, !p.isAmongPapers(names, main)
}

func isSource(name string) bool {
	ext := strings.ToLower(path.Ext(name))
	return ext == ".tex" || ext == ".ltx"
}

func stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// chooseMain picks the paper, and not a supplement or a template's sample.
func chooseMain(mains []string) (string, bool) {
	papers := slices.Clone(mains)
	for _, other := range []*regexp.Regexp{accompanying, sample} {
		if len(papers) > 1 {
			papers = slices.DeleteFunc(papers, func(name string) bool { return other.MatchString(path.Base(name)) })
		}
	}
	if len(papers) != 1 {
		return "", false
	}
	return papers[0], true
}

var sample = regexp.MustCompile(`(?i)sample|template|example|bare_|guide|instruction`)

// project gathers the sources of a paper.
type project struct {
	read func(name string) ([]byte, error)
	main string
	used map[string]bool
	open []string
	out  []byte
	// spent counts the bytes that have been read, however few of them were kept.
	spent int
}

// include appends a file, and reports whether there is one.
func (p *project) include(name string, depth int) bool {
	data, err := p.read(name)
	// A package that reaches into LaTeX's internals is a publisher's, and defines no words.
	if err != nil || path.Ext(name) == ".sty" && bytes.Contains(data, []byte(`\@`)) {
		return false
	}
	if p.used[name], p.spent = true, p.spent+len(data)+100; p.spent > 2*MaxBytes || depth > maxInputDepth || slices.Contains(p.open, name) {
		return false
	}
	p.open = append(p.open, name)
	defer func() { p.open = p.open[:len(p.open)-1] }()
	text, _, _ := bytes.Cut(withoutComments(data), []byte(`\endinput`))
	if _, body, found := bytes.Cut(text, []byte(`\begin{document}`)); found && depth > 0 && class.Match(text) {
		text, _, _ = bytes.Cut(body, []byte(`\end{document}`))
	}
	done := 0
	for _, at := range input.FindAllIndex(text, -1) {
		p.out, done = append(p.out, text[done:at[0]]...), at[1]
		command := string(text[at[0]:at[1]])
		if !slices.ContainsFunc(p.candidates(command, name), func(file string) bool { return p.include(file, depth+1) }) {
			p.out = append(p.out, command...)
		}
	}
	p.out = append(append(p.out, text[done:]...), '\n')
	return true
}

// candidates lists the files that a command may mean. from is the file that holds the command.
func (p *project) candidates(command, from string) []string {
	m := input.FindStringSubmatch(command)
	name := path.Join(m[3], strings.Trim(m[1]+m[2]+m[4], `" `))
	switch {
	case strings.HasPrefix(command, `\bibliography`):
		return []string{stem(p.main) + ".bbl"}
	case strings.HasPrefix(command, `\usepackage`):
		return []string{path.Join(path.Dir(p.main), name+".sty")}
	}
	var files []string
	for _, folder := range []string{path.Dir(p.main), path.Dir(from)} {
		files = append(files, path.Join(folder, name+".tex"), path.Join(folder, name))
	}
	return files
}

// isAmongPapers reports whether the documents that the sources never mention
// outnumber the other files, so that the archive is a collection.
func (p *project) isAmongPapers(names []string, main string) bool {
	balance := 0
	for _, name := range names {
		switch base := path.Base(stem(name)); {
		case name == main, packingNote.MatchString(base):
		case documentExt.MatchString(name) && stem(name) != stem(main) && !p.mentions(base):
			balance++
		default:
			balance--
		}
	}
	return balance > 0
}

func (p *project) mentions(base string) bool {
	return slices.ContainsFunc([]string{"{" + base + "}", "/" + base + "}", base + ".pdf", base + ".txt"}, func(form string) bool {
		return bytes.Contains(p.out, []byte(form))
	})
}
