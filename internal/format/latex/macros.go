package latex

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"keymill/internal/support/wordset"
)

// maxMacroDepth is how deep macros may use one another. A deeper use is dropped.
const maxMacroDepth = 30

// macro is a command that the paper defines.
type macro struct {
	parameters int
	// optional is the default of the first parameter, if that may be left out.
	optional *string
	body     string
	// active is set while the macro expands. Without conditionals, one that uses itself would never end.
	active bool
}

// expander replaces a paper's own macros with what they stand for, and removes
// their definitions.
type expander struct {
	scanner
	macros   map[string]*macro
	acronyms map[string]string
	out      strings.Builder
	depth    int
	// spent counts the bytes that macros have stood for.
	spent int
}

func expand(source string) (string, error) {
	e := expander{macros: map[string]*macro{}, acronyms: map[string]string{}}
	if e.run(source); e.spent > MaxBytes {
		return "", fmt.Errorf("the macros expand beyond the limit of %d MiB", MaxBytes>>20)
	}
	return e.out.String(), nil
}

func (e *expander) run(source string) {
	outer := e.rest
	for e.rest = source; e.rest != "" && e.spent <= MaxBytes; {
		if e.out.WriteString(e.text()); e.rest != "" {
			e.step(e.command())
		}
	}
	e.rest = outer
}

var (
	definers     = wordset.Of(`newcommand renewcommand providecommand DeclareRobustCommand DeclareMathOperator`)
	acronymUsers = wordset.Of(`gls Gls glspl Glspl acrshort acrlong acrfull ac acs acl acf acp Ac`)
	conditional  = regexp.MustCompile(`\\(if[a-zA-Z]*|fi|else)\b`)
)

func (e *expander) step(name string) {
	switch {
	case definers[name]:
		e.rest = strings.TrimPrefix(e.rest, "*")
		e.define(e.argument(), e.definition())
	case name == "def", name == "gdef", name == "edef", name == "xdef":
		e.def()
	case name == "let":
		alias := e.argument()
		e.rest = strings.TrimPrefix(strings.TrimLeft(e.rest, " "), "=")
		e.let(alias, e.argument())
	case name == "newenvironment", name == "renewenvironment":
		e.rest = strings.TrimPrefix(e.rest, "*")
		environment := e.argument()
		if begin, end := e.definition(), e.argument(); !knownEnvironment(environment) {
			e.macros["begin "+environment], e.macros["end "+environment] = begin, &macro{body: end}
		}
	case name == "begin", name == "end":
		environment, _ := e.group('{')
		if m := e.macros[name+" "+environment]; m != nil {
			e.use(m)
		} else if e.out.WriteString(`\` + name + "{" + environment + "}"); name == "begin" && verbatim[environment] {
			e.through(`\end{` + environment + "}")
			e.out.WriteString(`\end{` + environment + "}")
		}
	case name == "verb" && len(e.rest) > 1 && e.rest[0] < 0x80:
		delimiter := e.rest[:1]
		e.rest = e.rest[1:]
		code := e.through(delimiter)
		e.out.WriteString(strings.Map(withoutSpecials, code))
	case name == "iffalse":
		e.skipBranch()
	case name == "newacronym", name == "acrodef", name == "acro":
		e.defineAcronym(name)
	case acronymUsers[name] && e.macros[name] == nil:
		e.options()
		key := e.argument()
		if short, defined := e.acronyms[key]; defined {
			key = short
		}
		e.use(&macro{body: key})
	case e.macros[name] != nil:
		e.use(e.macros[name])
	default:
		e.out.WriteString(`\` + name)
	}
}

func withoutSpecials(r rune) rune {
	if strings.ContainsRune(`\{}$`, r) {
		return ' '
	}
	return r
}

// definition reads what follows the name in \newcommand.
func (e *expander) definition() *macro {
	m := &macro{}
	if count, ok := e.group('['); ok {
		n, _ := strconv.Atoi(strings.TrimSpace(count))
		m.parameters = min(max(n, 0), 9)
		if value, ok := e.group('['); ok {
			m.optional = &value
		}
	}
	m.body = e.argument()
	return m
}

// def reads TeX's own definition. One whose parameters have delimiters is passed over.
func (e *expander) def() {
	name := e.argument()
	brace := strings.IndexByte(e.rest[:min(len(e.rest), 100)], '{')
	if brace < 0 {
		return
	}
	parameters := strings.TrimSpace(e.rest[:brace])
	e.rest = e.rest[brace:]
	if body := e.argument(); strings.HasPrefix("#1#2#3#4#5#6#7#8#9", parameters) {
		e.define(name, &macro{parameters: len(parameters) / 2, body: body})
	}
}

func (e *expander) let(alias, original string) {
	if m := e.macros[strings.TrimPrefix(original, `\`)]; m != nil {
		e.define(alias, new(*m))
	} else {
		e.define(alias, &macro{body: original})
	}
}

// define keeps the meaning of the commands that show a paper's parts. It passes
// over a macro that reaches into LaTeX's internals, which is about layout.
func (e *expander) define(command string, m *macro) {
	name := strings.TrimPrefix(strings.TrimSpace(command), `\`)
	if !knownCommand(name) && !strings.Contains(m.body, `\@`) {
		e.macros[name] = m
	}
}

// defineAcronym reads \newacronym{key}{short}{long} and \acro{key}[short]{long}.
func (e *expander) defineAcronym(command string) {
	e.options()
	key := e.argument()
	if short, ok := e.group('['); ok {
		e.acronyms[key] = short
	} else if command == "newacronym" {
		e.acronyms[key] = e.argument()
	}
	e.argument()
}

func (e *expander) use(m *macro) {
	var replacements []string
	for i := range m.parameters {
		var value string
		if i > 0 || m.optional == nil {
			value = e.argument()
		} else if given, ok := e.group('['); ok {
			value = given
		} else {
			value = *m.optional
		}
		e.spent += len(value) * strings.Count(m.body, "#"+strconv.Itoa(i+1))
		replacements = append(replacements, "#"+strconv.Itoa(i+1), value)
	}
	// Only the body may not use the macro again. An argument may: \emph{a \emph{b}}.
	if e.spent += len(m.body) + 16; m.active && m.parameters == 0 || e.depth == maxMacroDepth || e.spent > MaxBytes {
		return
	}
	body := m.body
	if replacements != nil {
		body = strings.NewReplacer(replacements...).Replace(body)
	}
	// The braces keep a command before or at the end of the body from joining the next word.
	if strings.TrimSpace(body) != "" && isLetter(body[0]) {
		e.out.WriteString("{}")
	}
	m.active, e.depth = true, e.depth+1
	e.run(body)
	m.active, e.depth = false, e.depth-1
	if e.rest != "" && isLetter(e.rest[0]) {
		e.out.WriteString("{}")
	}
}

// skipBranch passes over the text of an \iffalse.
func (e *expander) skipBranch() {
	for rest, depth := e.rest, 1; e.unclosed <= maxUnclosed; {
		at := conditional.FindStringIndex(rest)
		if at == nil {
			e.unclosed += 10 // this search is slower than the others
			return
		}
		switch name := rest[at[0]+1 : at[1]]; {
		case name == "fi", name == "else" && depth == 1:
			depth--
		case name != "else" && name != "iff" && name != "ifthenelse":
			depth++
		}
		if rest = rest[at[1]:]; depth == 0 {
			e.rest = rest
			return
		}
	}
}
