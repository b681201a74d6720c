package page

import (
	"html/template"
	"strconv"
	"strings"

	"keymill/internal/terms"
)

// A terms page holds at most so many terms, documents for each, documents in
// all, and values of the field. Then it stays within a few megabytes.
const (
	maxPageTerms     = 10_000
	maxTermDocuments = 50
	maxPageDocuments = 15_000
	maxPageValues    = 150
	maxNamedValues   = 20
)

// Terms is a page of the commonest terms, their counts by a field and their
// documents. Its script draws it from Data.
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

	By      string   `json:"by"`
	Ordered bool     `json:"ordered"`
	Values  []string `json:"values"`
	Totals  []int    `json:"totals"`
	// OtherValues counts the values that were left out.
	OtherValues int `json:"otherValues"`

	Terms  []pageTerm       `json:"terms"`
	Listed []terms.Document `json:"listed"`
}

type pageTerm struct {
	Term      string `json:"term"`
	Documents int    `json:"documents"`
	// By holds counts by their place in Values, and Listed places in the page's documents.
	By            map[int]int `json:"by,omitempty"`
	Listed        []int       `json:"listed,omitempty"`
	Abbreviations []string    `json:"abbreviations,omitempty"`
}

func (Terms) templateName() string { return "terms.html" }

// NewTerms lists the top terms at first, or all if top is 0.
func NewTerms(x *terms.Index, results []string, top int, search string) Terms {
	ids := x.Top(maxPageTerms)
	if top == 0 || top > len(ids) {
		top = len(ids)
	}
	d := termsData{Documents: x.Len(), Distinct: x.Terms(), Top: top, Search: search, By: x.By, Terms: []pageTerm{}}
	totals, _ := x.Totals()
	d.setValues(totals)
	abbreviations := x.Abbreviations(ids)
	for i, c := range x.Counts(ids) {
		t := pageTerm{Term: c.Term, Documents: c.Documents, By: map[int]int{}, Abbreviations: abbreviations[i]}
		for place, value := range d.Values {
			if n := c.By[value]; n > 0 {
				t.By[place] = n
			}
		}
		d.Terms = append(d.Terms, t)
	}
	d.listDocuments(x, ids)
	return Terms{strings.Join(results, ", "), d}
}

func (d *termsData) setValues(totals map[string]int) {
	d.Values, d.Ordered = terms.Values(totals)
	if len(d.Values) > 0 && d.Ordered && strings.EqualFold(d.By, terms.Year) { // a year without documents keeps its place on the axis
		first, _ := strconv.Atoi(d.Values[0])
		last, _ := strconv.Atoi(d.Values[len(d.Values)-1])
		d.Values = nil
		for year := max(first, last-maxPageValues+1); year <= last; year++ {
			d.Values = append(d.Values, strconv.Itoa(year))
		}
	} else if d.Ordered {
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

// listDocuments gives each term its first documents, the commonest terms first.
func (d *termsData) listDocuments(x *terms.Index, ids []terms.ID) {
	first := make([][]int, len(ids))
	for document, i := range x.Having(ids) {
		if len(first[i]) < maxTermDocuments {
			first[i] = append(first[i], document)
		}
	}
	places := map[int]int{}
	for i, documents := range first {
		for _, document := range documents {
			if _, listed := places[document]; !listed && len(places) < maxPageDocuments {
				places[document] = len(d.Listed)
				d.Listed = append(d.Listed, x.Document(document))
			}
			if place, listed := places[document]; listed {
				d.Terms[i].Listed = append(d.Terms[i].Listed, place)
			}
		}
	}
}

// Head holds the page's styles and script.
func (Terms) Head() (template.HTML, error) { return inlineHead("terms") }
