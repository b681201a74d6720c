package rows

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"keymill/internal/format/split"
)

// probeRows is how many rows may lack the wanted fields before the whole file
// is refused. A wrong name is then one failure, and not a million.
const probeRows = 1000

var (
	errNoFields = errors.New("the row has no title, abstract or text")
	errColumns  = errors.New(`the object holds columns of titles and texts: save one object for each document, as pandas does with orient="records"`)
)

// JSON splits a file of JSON records.
func JSON(r io.Reader, o split.Options, emit func(split.Record) error) error {
	j := jsonRows{
		Options: o, emit: emit,
		plain: newOpenReader(usual, o), replies: newOpenReader(usual.withOwnIDs(), o), s2orc: NewReader(s2orc, o),
	}
	err := split.JSON(r, o.Encoding, j.add)
	if len(j.held) > 0 && (err == nil || j.found.text()) {
		return cmp.Or(j.release(), err)
	}
	return err
}

type jsonRows struct {
	split.Options
	emit                  func(split.Record) error
	plain, replies, s2orc *Reader
	// held has the first records, until they show the wanted fields.
	held               []split.Record
	found              found
	anyValid, released bool
}

func (j *jsonRows) add(raw split.Record) error {
	r := raw
	if r.Err == nil {
		r = j.parse(raw)
		r.Line = raw.Line
	}
	if j.released {
		return j.emit(r)
	}
	r.Data = bytes.Clone(r.Data)
	if j.held = append(j.held, r); len(j.held) == probeRows || j.found.check(j.Fields) == nil {
		return j.release()
	}
	return nil
}

func (j *jsonRows) release() error {
	held := j.held
	j.held, j.released = nil, true
	if !j.anyValid {
		return fmt.Errorf("not JSON Lines, which has one object on each line: line %d: %w", held[0].Line, held[0].Err)
	}
	err := j.found.check(j.Fields)
	for i := 0; i < len(held) && err == nil; i++ {
		err = j.emit(held[i])
	}
	return err
}

func (j *jsonRows) parse(raw split.Record) split.Record {
	object, err := split.ParseObject(raw.Data)
	if err != nil {
		j.anyValid = j.anyValid || raw.Data[0] == '[' && len(j.held) == 0 // the file is JSON, though not of documents
		return split.Record{Err: err}
	}
	j.anyValid = true
	reader := j.plain
	switch {
	case object.Get("messagetype") != nil && object.Get("message").Kind() == '{': // Crossref's reply for one work
		reader, object = j.replies, split.Members(object.Get("message"))
	case raw.InReply && linkedPaper(object) != nil:
		reader, object = j.replies, linkedPaper(object)
	case holdsColumns(object):
		j.found[Title] = true
		return split.Record{Err: errColumns}
	case object.Get("pmcid") != nil && object.Get("xmlurl") != nil && object.Get("abstract") == nil:
		return split.Record{Err: errNoFields} // what PubMed Central puts beside a paper's files
	case isS2ORC(object):
		reader = j.s2orc
	case raw.InReply, isCrossrefWork(object), object.Get("corpusid") != nil:
		reader = j.replies
	}
	r := read(reader, object)
	has := reader.found
	if reader == j.replies && isCrossrefWork(object) { // it leaves out a title that is empty
		has[Title] = true
	}
	if !has.text() {
		r.Err = errNoFields
	}
	if format, id, ok := j.Dialect(object); ok {
		r.Format, r.Data, r.Err, has[Text] = format, split.WithoutNaN(raw.Data), nil, true
		if j.Fields.ID == "" {
			r.ID = cmp.Or(id, r.ID)
		}
	} else if reader == j.s2orc {
		readAnnotated(object, r.Row)
	} else if r.Err == nil {
		for _, m := range object {
			reader.checkUnread(r.Row, m.Name, len(m.Value), func() string { return prose(m.Value) })
		}
	}
	for part := range has {
		j.found[part] = j.found[part] || has[part]
	}
	return r
}

func isCrossrefWork(o split.Object) bool {
	return o.Get("doi") != nil && o.Get("type") != nil && slices.ContainsFunc([]string{"issued", "indexed", "deposited", "created"}, func(date string) bool {
		return o.Get(date).Kind() == '{'
	})
}

// linkedPaper returns the paper in an entry of Semantic Scholar's citations or references.
func linkedPaper(entry split.Object) split.Object {
	if paper := entry.Get("citingpaper"); paper != nil {
		return split.Members(paper)
	}
	return split.Members(entry.Get("citedpaper"))
}

// holdsColumns reports whether an object has several titles, and as many abstracts or texts.
// One that has a single ID is a paper in several languages.
func holdsColumns(o split.Object) bool {
	titles := len(split.Members(o.Get("title")))
	return titles > 1 && o.Text("id")+o.Text("doi") == "" && (len(split.Members(o.Get("abstract"))) == titles || len(split.Members(o.Get("text"))) == titles)
}

func read(reader *Reader, object split.Object) split.Record {
	var err error
	isIn := func(part int, name string) bool { return slices.Contains(reader.schema[part], name) }
	r := reader.Record(func(name string) []string {
		values := object.All(name)
		if values == nil {
			return nil
		}
		list := []string{}
		for _, value := range values {
			if value.Kind() == '{' && (name == invertedAbstract || name == "indexedabstract") {
				return []string{string(value)}
			}
			// The keywords that come as objects are assigned by a machine.
			t := textList{headings: isIn(Text, name), noObjects: isIn(Keywords, name) || isIn(ID, name)}
			if t.add(value) {
				list = append(list, t.texts...)
			} else if name != description && (isIn(Title, name) || isIn(Abstract, name) || isIn(Text, name)) {
				// Any other field of a strange shape is no reason to lose the document.
				err = fmt.Errorf("the field %s is neither text nor a list of texts", name)
			}
		}
		return list
	})
	if subtitle := object.Get("subtitle"); subtitle.Kind() == '[' && len(subtitle) > len(`[""]`) { // Crossref's
		r.Row.Title = join([]string{r.Row.Title, prose(subtitle)}, ": ")
	}
	r.Err = cmp.Or(err, r.Err)
	return r
}

// textList gathers the texts in a JSON value.
type textList struct {
	texts []string
	// headings asks for the name of each section before its first paragraph.
	headings, noObjects bool
	section             string
	depth               int
}

// maxNesting is how deep a field's lists and objects may go.
const maxNesting = 8

// add takes null, a string, a number, an object that has a text or a name, or a
// list of those. A list gets an empty text at its end, so that a lone
// keyword is not split at its commas.
func (t *textList) add(value jsontext.Value) bool {
	if t.depth++; t.depth > maxNesting {
		return false
	}
	defer func() { t.depth-- }()
	switch value.Kind() {
	case '[':
		elements := split.Members(value)
		if elements == nil && len(value) > split.MaxMembers || len(t.texts) > split.MaxMembers {
			return false
		}
		for _, element := range elements {
			if !t.add(element.Value) {
				return false
			}
		}
		t.texts = append(t.texts, "")
	case '{':
		return !t.noObjects && t.addObject(split.Members(value))
	default:
		t.texts = append(t.texts, split.Text(value))
	}
	return true
}

func (t *textList) addObject(o split.Object) bool {
	if text := o.Get("text"); text != nil {
		if section := o.Text("section"); t.headings && section != t.section {
			t.texts, t.section = append(t.texts, section), section
		}
		return t.add(text)
	}
	person := join([]string{o.Text("given"), o.Text("first"), o.Text("family"), o.Text("last")}, " ")
	name := cmp.Or(o.Text("displayname"), o.Text("name"), person)
	t.texts = append(t.texts, name)
	return name != ""
}

// prose returns the strings that are values anywhere in a JSON value.
func prose(value jsontext.Value) string {
	var texts []string
	d := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for token, err := d.ReadToken(); err == nil; token, err = d.ReadToken() {
		if parent, length := d.StackIndex(d.StackDepth()); token.Kind() == '"' && (parent != '{' || length%2 == 0) {
			texts = append(texts, token.String())
		}
	}
	return strings.Join(texts, " ")
}
