package xmltree

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
)

func outline(n Node) string {
	if n.IsText() {
		return n.Text()
	}
	s := "<" + n.Name() + " " + n.Attr("k") + ">"
	for child := range n.Children() {
		s += outline(child)
	}
	return s + "</>"
}

func TestTreeAgreesWithEncodingXML(t *testing.T) {
	const source = `<!DOCTYPE a [<!-- it's > --><!ELEMENT a ANY>]><x:a kk="1" k = 'v>"w'>t &lt;&#945;&#x3b2;<b/><!-- <c> --><?pi <d>?><b k="2" ><![CDATA[<&amp;>]]></b ></x:a>`
	var want string
	for decoder := xml.NewDecoder(strings.NewReader(source)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			value := ""
			if len(token.Attr) > 0 {
				value = token.Attr[len(token.Attr)-1].Value
			}
			want += "<" + token.Name.Local + " " + value + ">"
		case xml.EndElement:
			want += "</>"
		case xml.CharData:
			want += string(token)
		}
	}
	tree, err := Parse([]byte(source), "")
	if err != nil {
		t.Fatal(err)
	}
	if got := outline(tree.Root()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEntitiesAndEncodings(t *testing.T) {
	for source, want := range map[string]string{
		"<a>&alpha;&ndash;&nbsp;&amp;lt; R&D</a>":                               "α–\u00a0&lt; R&D",
		"<a>x&notaname;y</a>":                                                   "x y",
		`<!DOCTYPE a [<!ENTITY b "&beta;"><!ENTITY c "&b;&b;">]><a>&c;</a>`:     "ββ",
		`<!DOCTYPE a [<!ENTITY f SYSTEM "xmltree_test.go">]><a>[&f;]</a>`:       "[]",
		"<?xml version='1.0' encoding='ISO-8859-1'?><a>caf\xe9</a>":             "café",
		"<?xml version=\"1.0\" encoding=\"UTF-16\"?><a>saved again: café</a>\n": "saved again: café",
	} {
		if tree, err := Parse([]byte(source), ""); err != nil {
			t.Errorf("%s: %v", source, err)
		} else if got := tree.Root().Text(); got != want {
			t.Errorf("%s: got %q", source, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	laughs := `<!DOCTYPE a [<!ENTITY e0 "ha">`
	for i := 1; i < 40; i++ {
		laughs += fmt.Sprintf(`<!ENTITY e%d "&e%d;&e%[2]d;">`, i, i-1)
	}
	wide := `<!DOCTYPE a [<!ENTITY e "` + strings.Repeat("x", 1e4) + `">]><a>` + strings.Repeat("&e;", 1e3) + "</a>"
	for source, want := range map[string]string{
		laughs + "]><a>&e39;</a>":         "expand past the limit",
		wide:                              "expand past the limit",
		strings.Repeat("<a>", MaxDepth+1): "deeper than the limit",
		"<a>\n<b></a>":                    "line 2: the XML is malformed: </a> closes <b>",
		"<a><b>text":                      "truncated",
		`<a><b k="`:                       "truncated",
		"<a/><a/>":                        "second root",
		"":                                "no XML element",
	} {
		if _, err := Parse([]byte(source), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", source, err, want)
		}
	}
}
