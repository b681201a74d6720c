package page

import (
	"fmt"
	"html/template"
	"slices"
	"strconv"
	"strings"

	"keymill/internal/nlp/canonical"
	"keymill/internal/terms"
)

// These limits keep a terms page within a few megabytes.
const (
	maxPageTerms     = 10_000
	maxPageDocuments = 15_000
	// maxPageListings is the most that the terms' lists of documents hold in all.
	maxPageListings = 400_000
	// maxTermDocuments applies only where there are more than maxPageDocuments.
	maxTermDocuments = 50
	maxPageValues    = 150
	maxNamedValues   = 20
)

// drawnLinks is how many links of each term the map draws, and neighbours how many it names for a chosen term.
const (
	drawnLinks = 3
	neighbours = 10
)

// Terms is a page of the commonest terms, their map, their counts by a field and
// their documents. Its script draws it from Data.
type Terms struct {
	Results string
	Data    termsData
}

type termsData struct {
	// Documents and Distinct count all that were read, on the page or not.
	Documents int `json:"documents"`
	Distinct  int `json:"distinct"`
	// Top is how many terms are listed at first, and Search what the search box holds.
	Top    int    `json:"top"`
	Search string `json:"search"`
	// Respellings are those of canonical.Fold.
	Respellings []string `json:"respellings"`

	By      string   `json:"by"`
	Ordered bool     `json:"ordered"`
	Values  []string `json:"values"`
	Totals  []int    `json:"totals"`
	// OtherValues counts the values that were left out, and Without the documents that have none.
	OtherValues int `json:"otherValues"`
	Without     int `json:"without"`

	Terms  []pageTerm       `json:"terms"`
	Listed []terms.Document `json:"listed"`

	// Links joins terms by their places, on a map of MapSize.
	Links   [][2]int `json:"links"`
	MapSize [2]int   `json:"mapSize"`
}

type pageTerm struct {
	Term      string `json:"term"`
	Documents int    `json:"documents"`
	// Names holds the other spellings that find it, and Abbreviations those to show.
	Names         []string `json:"names,omitempty"`
	Abbreviations []string `json:"abbreviations,omitempty"`
	// By holds counts by their place in Values.
	By map[int]int `json:"by,omitempty"`
	// Listed holds places in the page's documents, each as the step from the last.
	Listed []int `json:"listed,omitempty"`
	// Trend and Z are set unless it is steady.
	Trend string  `json:"trend,omitempty"`
	Z     float64 `json:"z,omitempty"`
	// Item and Neighbours are set for a term on the map. Those are places in Terms.
	Item       *terms.Item `json:"item,omitempty"`
	Neighbours []int       `json:"neighbours,omitempty"`
}

func (Terms) templateName() string { return "terms.html" }

// NewTerms lists the top terms at first, or all if top is 0.
func NewTerms(x *terms.Index, m terms.Map, results []string, top int, search string) Terms {
	d := termsData{Documents: x.Len(), Distinct: x.Terms(), Search: search, Respellings: canonical.Respellings, By: x.By, Terms: []pageTerm{}}
	ids := x.Top(maxPageTerms)
	counts := x.Counts(ids)
	if x.Len() <= maxPageDocuments {
		ids = ids[:termsThatFit(counts, m, ids)]
	}
	if d.Top = top; top == 0 || top > len(ids) {
		d.Top = len(ids)
	}
	var totals map[string]int
	totals, d.Without = x.Totals()
	d.setValues(totals)
	for i, names := range x.Names(ids) {
		t := pageTerm{Term: counts[i].Term, Documents: counts[i].Documents, By: map[int]int{}}
		t.setNames(names)
		for place, value := range d.Values {
			if n := counts[i].By[value]; n > 0 {
				t.By[place] = n
			}
		}
		d.Terms = append(d.Terms, t)
	}
	for i, trend := range x.Trends(ids) {
		if trend.Direction != terms.Steady && !x.IsFiller(ids[i]) {
			d.Terms[i].Trend, d.Terms[i].Z = trend.Direction, trend.Z
		}
	}
	d.listDocuments(x, ids)
	d.setMap(m, ids)
	return Terms{strings.Join(results, ", "), d}
}

// termsThatFit returns how many terms the page can hold with all their documents. Those of the map are always among them.
func termsThatFit(counts []terms.Count, m terms.Map, ids []terms.ID) (n int) {
	for listings := 0; n < len(counts) && listings < maxPageListings; n++ {
		listings += counts[n].Documents
	}
	if len(m.Items) > 0 {
		n = max(n, slices.Index(ids, m.Items[len(m.Items)-1].ID)+1)
	}
	return n
}

// setNames adds the plurals, so that the script needs no grammar, and drops the names that it could not tell apart.
func (t *pageTerm) setNames(names []string) {
	key := func(name string) string { return fmt.Sprint(canonical.Fold(name), canonical.HasAbbreviation(name)) }
	seen := map[string]bool{key(t.Term): true}
	for _, name := range names {
		if !seen[key(name)] && canonical.HasAbbreviation(name) && !strings.Contains(name, " ") && 2*len(name) < len(t.Term) {
			t.Abbreviations = append(t.Abbreviations, name)
		}
		for _, form := range append(canonical.Plurals(name), name) {
			if !seen[key(form)] {
				seen[key(form)], t.Names = true, append(t.Names, form)
			}
		}
	}
}

func (d *termsData) setValues(totals map[string]int) {
	d.Values, d.Ordered = terms.Values(totals)
	if d.Ordered && strings.EqualFold(d.By, terms.Year) {
		d.Values = withGaps(d.Values)
	}
	if d.Ordered {
		d.Values = d.Values[max(0, len(d.Values)-maxPageValues):]
	} else {
		d.Values = d.Values[:min(len(d.Values), maxNamedValues)]
	}
	d.OtherValues = len(totals)
	for _, value := range d.Values {
		if d.Totals = append(d.Totals, totals[value]); totals[value] > 0 {
			d.OtherValues--
		}
	}
}

// withGaps gives the years without documents a place on the axis. A long run of them gets only one.
func withGaps(years []string) (axis []string) {
	const longestGap = 3
	previous := 0
	for i, value := range years {
		year, _ := strconv.Atoi(value)
		if i > 0 && year-previous-1 > longestGap {
			axis = append(axis, "…")
		} else if i > 0 {
			for empty := previous + 1; empty < year; empty++ {
				axis = append(axis, strconv.Itoa(empty))
			}
		}
		axis, previous = append(axis, value), year
	}
	return axis
}

// listDocuments gives each term its documents. If the page cannot hold all, the commonest terms get their first ones.
func (d *termsData) listDocuments(x *terms.Index, ids []terms.ID) {
	first := make([][]int, len(ids))
	for document, i := range x.Having(ids) {
		if x.Len() <= maxPageDocuments || len(first[i]) < maxTermDocuments {
			first[i] = append(first[i], document)
		}
	}
	places := map[int]int{}
	for i, documents := range first {
		var listed []int
		for _, number := range documents {
			if _, found := places[number]; !found && len(places) < maxPageDocuments {
				places[number] = len(d.Listed)
				document := x.Document(number)
				if document.Title != "" { // the source is shown only in its place
					document.Source = ""
				}
				d.Listed = append(d.Listed, document)
			}
			if place, found := places[number]; found {
				listed = append(listed, place)
			}
		}
		slices.Sort(listed)
		for j := len(listed) - 1; j > 0; j-- {
			listed[j] -= listed[j-1]
		}
		d.Terms[i].Listed = listed
	}
}

func (d *termsData) setMap(m terms.Map, ids []terms.ID) {
	d.MapSize = [2]int{terms.MapWidth, terms.MapHeight}
	places := make([]int, len(m.Items))
	for i, item := range m.Items {
		places[i] = slices.Index(ids, item.ID)
		d.Terms[places[i]].Item = &item
	}
	for _, l := range m.Strongest(drawnLinks) {
		d.Links = append(d.Links, [2]int{places[l.From], places[l.To]})
	}
	for _, l := range m.Links {
		for _, ends := range [][2]int{{l.From, l.To}, {l.To, l.From}} {
			if t := &d.Terms[places[ends[0]]]; len(t.Neighbours) < neighbours {
				t.Neighbours = append(t.Neighbours, places[ends[1]])
			}
		}
	}
}

// Head holds the page's styles and script.
func (Terms) Head() template.HTML { return inlineHead("terms") }
