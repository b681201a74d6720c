package page

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"html/template"
	"slices"
	"strconv"
	"strings"

	"keymill/internal/doc"
)

// Try is the form for one document, with its result or its problem.
type Try struct {
	Text, Model, Encoding string
	Top, MaxTop, MaxBytes int
	// Accept lists the extensions that the file picker offers.
	Accept string
	// The models to choose from: built-in names, the store's names, and older versions.
	Builtin, Stored, Older []string

	Result  *Result
	Problem string
}

func (Try) templateName() string { return "try.html" }

// Encodings are those that the form offers for a file.
func (Try) Encodings() []string {
	return strings.Fields("utf-8 windows-1252 macintosh utf-16le utf-16be windows-1250 windows-1251 shift_jis euc-kr gb18030 big5")
}

// Choice is one group of the list of models.
type Choice struct {
	Label  string
	Models []string
}

// Choices returns the groups that have a model.
func (t Try) Choices() []Choice {
	all := []Choice{{"Built in", t.Builtin}, {"Yours", t.Stored}, {"Older versions", t.Older}}
	return slices.DeleteFunc(all, func(c Choice) bool { return len(c.Models) == 0 })
}

// Result is a record laid out: lists of what was found, beside the marked text.
type Result struct {
	Name, Model string
	Words       int
	Ranked      bool
	Keyphrases  []Entry
	Mentions    int
	Types       []TypeList
	Relations   []Link
	Text        template.HTML
	Downloads   []Download
}

// Entry is a phrase in a list. Key finds its marks, of which Target is the first.
type Entry struct {
	Text, Key, Target string
	Score             float64
	Count             int
	Concept           *doc.Concept
}

// TypeList holds the distinct phrases of one type of mention.
type TypeList struct {
	Name, Class string
	Entries     []*Entry
}

// Link is a relation in a list. Its Key also labels both its ends in the text.
type Link struct {
	Key, Target, Type, From, To string
	Score                       float64
	Symmetric                   bool
}

// Download is a file that the page carries inside it.
type Download struct {
	Label, Name string
	Href        template.HTMLAttr
}

// NewResult lays out what a model found in a document.
func NewResult(d *doc.Document, record doc.Record, model string) *Result {
	r := &Result{Name: record.Source, Model: model, Ranked: record.Keyphrases != nil, Mentions: len(record.Mentions)}
	for range strings.FieldsSeq(d.Text) {
		r.Words++
	}
	offsets := doc.NewOffsets(d.Text)
	marks := slices.Concat(headings(d), r.listKeyphrases(record, offsets, len(d.Text)), r.listMentions(record, offsets))
	r.Text = highlight(d.Text, marks)
	return r
}

// Offer adds a download.
func (r *Result) Offer(label, name, mediaType string, data []byte) {
	href := `href="data:` + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data) + `"`
	r.Downloads = append(r.Downloads, Download{label, name, template.HTMLAttr(href)})
}

func headings(d *doc.Document) (marks []mark) {
	for _, s := range d.Sections {
		span := s.Span
		if s.Kind != doc.Title {
			line, _, _ := strings.Cut(d.Text[s.Start:s.End], "\n")
			at := strings.Index(line, s.Heading)
			if s.Heading == "" || at < 0 {
				continue
			}
			span.End = s.Start + at + len(s.Heading)
		}
		marks = append(marks, mark{Span: span, class: headingClass})
	}
	return marks
}

// listKeyphrases shows, of phrases that overlap, the one with the best rank.
// The others are covered until they are chosen.
func (r *Result) listKeyphrases(record doc.Record, offsets doc.Offsets, length int) (marks []mark) {
	shown := make([]bool, length)
	for i, k := range record.Keyphrases {
		rank := strconv.Itoa(i + 1)
		e := Entry{Text: doc.OneLine(k.Text), Key: "k" + rank, Target: "k" + rank, Score: k.Score, Count: len(k.Spans), Concept: k.Concept}
		for n, span := range k.Spans {
			m := mark{Span: byteSpan(offsets, span), class: "phrase", label: rank, keys: []string{e.Key}}
			if slices.Contains(shown[m.Start:m.End], true) {
				m.class += " covered"
			} else {
				for at := m.Start; at < m.End; at++ {
					shown[at] = true
				}
			}
			if n == 0 {
				m.id = e.Target
			}
			marks = append(marks, m)
		}
		r.Keyphrases = append(r.Keyphrases, e)
	}
	return marks
}

func (r *Result) listMentions(record doc.Record, offsets doc.Offsets) []mark {
	r.Types = typeLists(record.Mentions)
	marks := make([]mark, len(record.Mentions))
	position := map[string]int{}
	entries := map[[2]string]*Entry{}
	for i, m := range record.Mentions {
		list := &r.Types[slices.IndexFunc(r.Types, func(t TypeList) bool { return t.Name == m.Type })]
		id, phrase := "m"+strconv.Itoa(i+1), [2]string{m.Type, strings.ToLower(doc.OneLine(m.Text))}
		e := entries[phrase]
		if e == nil {
			e = &Entry{Text: doc.OneLine(m.Text), Key: id, Target: id, Concept: m.Concept}
			entries[phrase], list.Entries = e, append(list.Entries, e)
		}
		e.Count, e.Score = e.Count+1, max(e.Score, m.Score)
		marks[i] = mark{Span: byteSpan(offsets, [2]int{m.Start, m.End}), class: "typed " + list.Class, label: m.Type, id: id, keys: []string{e.Key}}
		position[m.ID] = i
	}
	for _, list := range r.Types {
		slices.SortStableFunc(list.Entries, func(a, b *Entry) int { return cmp.Compare(b.Count, a.Count) })
	}
	// Directed relations have the IDs that they get in a brat file, where symmetric ones have none.
	numbers := map[string]int{}
	for _, rel := range record.Relations {
		letter := "R"
		if rel.Symmetric {
			letter = "S"
		}
		numbers[letter]++
		from, to, key := position[rel.From], position[rel.To], letter+strconv.Itoa(numbers[letter])
		for _, end := range []int{from, to} {
			marks[end].label += " · " + key
			marks[end].keys = slices.Insert(marks[end].keys, 0, key)
		}
		r.Relations = append(r.Relations, Link{
			Key: key, Target: marks[from].id, Type: rel.Type, Score: rel.Score, Symmetric: rel.Symmetric,
			From: doc.OneLine(record.Mentions[from].Text), To: doc.OneLine(record.Mentions[to].Text),
		})
	}
	return marks
}

// hues is how many colours style.css has for types.
const hues = 7

// typeLists gives each type a colour. ScienceIE's three keep theirs in every document.
func typeLists(mentions []doc.Mention) []TypeList {
	var names []string
	for _, m := range mentions {
		names = append(names, m.Type)
	}
	slices.Sort(names)
	order := []string{"Material", "Process", "Task"}
	var lists []TypeList
	for _, name := range slices.Compact(names) {
		if !slices.Contains(order, name) {
			order = append(order, name)
		}
		lists = append(lists, TypeList{Name: name, Class: fmt.Sprintf("hue%d", slices.Index(order, name)%hues)})
	}
	return lists
}
