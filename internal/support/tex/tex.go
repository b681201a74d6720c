// Package tex turns TeX into the words that it would print. It serves for the
// TeX left in titles and abstracts, for BibTeX fields, and for LaTeX papers.
package tex

import (
	"regexp"
	"strings"
)

const (
	// maxArgument is the longest argument or formula that is looked for, in bytes.
	// The text of a longer one is kept.
	maxArgument = 4000
	// maxUnclosed is how many arguments and formulas may lack an end before no
	// more ends are looked for. It keeps the time linear.
	maxUnclosed = 1000
)

// onlyInTeX matches what only TeX has: a command with an argument, a switch of font,
// an escaped character, an accent, or a formula. The dollars of "$5 to $10" and
// the backslashes of a Windows path are none of these.
var onlyInTeX = regexp.MustCompile(`\\[a-zA-Z]+\*?[{[]|\{\\[a-zA-Z]|\\[%&_(]|\\["'^~` + "`" + `]\{?\\?[a-zA-Z]|\$[^$]*\\[a-zA-Z][^$]*\$|\$[a-zA-Z_^{\d]([^$]{0,40}[^$\s(/–-])?\$(\D|$)`)

// Field returns the plain words of a title, an abstract or a keyword. One that
// shows no sign of TeX is returned as it is.
func Field(s string) string {
	if !strings.ContainsAny(s, `\$`) || !onlyInTeX.MatchString(s) {
		return s
	}
	return Plain(s)
}

// Plain returns the words of a fragment of TeX from which comments have been
// removed. It keeps line breaks, the arguments of commands that it does not know,
// and inline formulas. It drops citations, references and displayed formulas.
func Plain(s string) string {
	c := converter{rest: s}
	c.out.Grow(len(s))
	for c.rest != "" {
		c.step()
	}
	return c.out.String()
}

// Group returns the inside of the balanced braces or square brackets that s
// opens with, and what follows them.
func Group(s string) (inside, rest string, ok bool) {
	if s == "" || s[0] != '{' && s[0] != '[' {
		return "", s, false
	}
	depth := 0
	for i := 0; i < len(s) && depth >= 0; i++ {
		switch s[i] {
		case '\\':
			i++
			continue
		case '{':
			depth++
		case '}':
			depth--
		}
		if depth == 0 && (s[0] == '{' || s[i] == ']') {
			return s[1:i], s[i+1:], true
		}
	}
	return "", s, false
}

// Markup returns the length of the command that s opens with, including an
// argument that is not prose. It is 0 for a Letter. It serves for text whose
// offsets must not change.
func Markup(s string) int {
	name := commandName(s)
	if _, size := Letter(s); size > 0 || name == "" || !isLetter(name[0]) {
		return 0
	}
	c := converter{rest: s[1+len(name):]}
	if hidesArgument(name) || name == "begin" {
		c.skipArguments()
	}
	return len(s) - len(c.rest)
}

type converter struct {
	rest     string
	out      strings.Builder
	inMath   bool
	unclosed int
}

// ahead returns the text in which to look for the end of an argument or formula.
func (c *converter) ahead() string {
	if c.unclosed > maxUnclosed {
		return ""
	}
	return c.rest[:min(len(c.rest), maxArgument)]
}

func (c *converter) skip(prefix string) (found bool) {
	c.rest, found = strings.CutPrefix(c.rest, prefix)
	return found
}

// skipThrough passes over the text up to and including end, if it is near.
func (c *converter) skipThrough(end string) {
	if i := strings.Index(c.ahead(), end); i >= 0 {
		c.rest = c.rest[i+len(end):]
	} else {
		c.unclosed++
	}
	c.out.WriteByte(' ')
}

// argument takes the group that opens with the given bracket, if one is next.
func (c *converter) argument(open string) (string, bool) {
	if !strings.HasPrefix(c.rest, open) {
		return "", false
	}
	inside, _, ok := Group(c.ahead())
	if !ok {
		c.unclosed++
		return "", false
	}
	c.rest = c.rest[len(inside)+2:]
	return inside, true
}

func (c *converter) skipArguments() {
	c.skip("*")
	c.argument("[")
	c.argument("[")
	c.argument("{")
}

func (c *converter) step() {
	switch {
	case c.rest[0] == '\\':
		c.command()
	case c.skip("{"), c.skip("}"):
	case c.skip("~"):
		c.out.WriteByte(' ')
	case !c.inMath && c.skip("$$"):
		c.skipThrough("$$")
	case c.skip("$"):
		c.dollar()
	case c.inMath && (c.skip("_") || c.skip("^")): // H$_2$O is H2O
	case c.skip("---"):
		c.out.WriteString("—")
	case c.skip("--"):
		c.out.WriteString("–")
	case c.skip("``"):
		c.out.WriteString("“")
	case !c.inMath && c.skip("''"):
		c.out.WriteString("”")
	default:
		c.out.WriteByte(c.rest[0])
		c.rest = c.rest[1:]
	}
}

// dollar opens or closes a formula. A dollar with no partner is money.
func (c *converter) dollar() {
	if c.inMath || strings.Contains(c.ahead(), "$") {
		c.inMath = !c.inMath
		return
	}
	c.unclosed++
	c.out.WriteByte('$')
}

func (c *converter) command() {
	if letter, size := Letter(c.rest); size > 0 {
		c.out.WriteString(letter)
		c.rest = c.rest[size:]
		return
	}
	name := commandName(c.rest)
	c.rest = c.rest[1+len(name):]
	if symbol, ok := symbols[name]; ok {
		c.out.WriteString(symbol)
		return
	}
	switch {
	case name == "(", name == ")":
		c.inMath = name == "("
	case name == "[":
		c.skipThrough(`\]`)
	case name == `\`:
		c.argument("[")
		c.out.WriteByte(' ')
	case name == "begin":
		if environment, _ := c.argument("{"); displays[strings.TrimSuffix(environment, "*")] {
			c.skipThrough(`\end{` + environment + "}")
		} else {
			c.argument("[")
		}
	case name == "frac", name == "tfrac", name == "dfrac":
		if numerator, ok := c.argument("{"); ok && !strings.Contains(numerator, "frac") {
			c.out.WriteString(Plain("$"+numerator+"$") + "/")
		}
	case name == "texorpdfstring", name == "pdftooltip": // the second argument is not for the page
		if printed, ok := c.argument("{"); ok {
			c.out.WriteString(Plain(printed))
			c.rest = strings.TrimLeft(c.rest, " \t\r\n")
			c.argument("{")
		}
	case name == "hyperref":
		c.argument("[")
	case hidesArgument(name):
		c.skipArguments()
	case name != "" && !isLetter(name[0]):
		c.out.WriteString(name) // an escaped character
	case c.inMath && operators[name]:
		c.out.WriteString(" " + name + " ")
	case !strings.HasPrefix(c.rest, "{") && switches[name]:
		c.skip(" ")
	}
}

// commandName returns the name after the backslash that s opens with.
func commandName(s string) string {
	n := 1
	for n < len(s) && isLetter(s[n]) {
		n++
	}
	if n == 1 && len(s) > 1 && s[1] < 0x80 {
		n++
	}
	return s[1:n]
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
