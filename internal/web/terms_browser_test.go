//go:build integration

package web

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"keymill/internal/doc"
	"keymill/internal/terms"
	"keymill/internal/web/page"
)

func TestTheTermsPageInABrowser(t *testing.T) {
	const markup = `</script><input autofocus onfocus="document.title='ran'">`
	p := openTab(t, startChromium(t))
	show := func(by string) {
		x := terms.NewIndex(by)
		for i, year := range []int{2018, 2020, 2020, 2020} {
			phrases := []doc.Keyphrase{{Text: "CVD", Term: "cardiovascular disease"}, {Text: "cohort studies"}, {Text: markup}}
			x.Add(&doc.Record{ID: fmt.Sprint(i), Title: markup, Year: year, Fields: map[string]string{"journal": fmt.Sprint("Journal ", i/3)},
				Keyphrases: phrases[:max(1, 3-i)]})
		}
		html, err := page.Render(page.NewTerms(x, []string{markup}, 2, ""))
		check(t, err)
		file := filepath.Join(t.TempDir(), "terms.html")
		check(t, os.WriteFile(file, html, 0o666))
		p.do(chromedp.Navigate("file://" + file))
		p.await("#detail h2", "cardiovascular disease")
		p.inspect("terms-by-" + by)
	}
	show("journal")
	p.expect("#detail .shares > :not(.meter)", "e.textContent", "Journal 0", "3", "Journal 1", "1")

	show(terms.Year)
	p.expect("#detail svg title", "e.textContent", "2018: 1 of 1 document", "2019: 0 of 0 documents", "2020: 3 of 3 documents")
	p.expect("#list bdi", "e.textContent", "cardiovascular disease", "cohort study")
	p.do(chromedp.Click("#more"))
	p.expect("#list bdi", "e.textContent", "cardiovascular disease", "cohort study", markup)
	p.expect("[onfocus]", "e.outerHTML")

	for _, c := range [][2]string{{"CVDs", "cardiovascular disease"}, {"Studies cohort", "cohort study"}} {
		p.each("#search", `(e.value = "", e.focus())`)
		p.press(c[0])
		p.expect("#list bdi, #detail h2", "e.textContent", c[1], c[1])
	}
	p.expect("#detail .id", "e.textContent", "1", "0")
	p.press("x")
	p.expect("#list-heading", "e.textContent", "0 matching terms")
}
