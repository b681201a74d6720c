// Package page turns results, jobs and evaluations into HTML. A user's text
// reaches a page only through html/template, or through highlight.
package page

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"strings"
	"sync"
	"time"

	"keymill/internal/jobs"
	"keymill/internal/jobs/progress"
	"keymill/internal/support/version"
	"keymill/internal/support/wording"
)

//go:embed templates static
var files embed.FS

// Page is the data of one page.
type Page interface{ templateName() string }

// Problem is a page that only says what went wrong.
type Problem struct{ Heading, Message string }

// SignIn asks for the token, and then leads to the path Next.
type SignIn struct {
	Next    string
	Refused bool
}

func (Problem) templateName() string { return "problem.html" }
func (SignIn) templateName() string  { return "sign-in.html" }

// frame is what the top of every page needs.
type frame struct{ Title, Section string }

var (
	plainTemplates    = sync.OnceValue(func() *template.Template { return parseTemplates(false) })
	signedInTemplates = sync.OnceValue(func() *template.Template { return parseTemplates(true) })
)

func parseTemplates(signedIn bool) *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"frame":    func(title, section string) frame { return frame{title, section} },
		"signedIn": func() bool { return signedIn },
		"resume":   progress.ResumeCommand,
		"class":    func(c jobs.Condition) string { return strings.ReplaceAll(string(c), " ", "-") },
		"version":  version.String,
		"count":    wording.Count[int],
		"percent":  func(x float64) string { return fmt.Sprintf("%.1f", 100*x) },
		"title":    progress.Title,
		"describe": progress.Describe,
		"duration": progress.Duration,
		"command":  progress.CommandLine,
		"clock":    func(t time.Time) string { return t.Local().Format("2 Jan 15:04:05 MST") },
		"shortID":  func(r jobs.Record) string { return r.ID[max(0, len(r.ID)-8):] },
	}).ParseFS(files, "templates/*.html"))
}

// Render returns a page's HTML.
func Render(p Page) ([]byte, error) { return render(plainTemplates(), p) }

// RenderSignedIn is Render with a button to sign out.
func RenderSignedIn(p Page) ([]byte, error) { return render(signedInTemplates(), p) }

func render(templates *template.Template, p Page) ([]byte, error) {
	var b bytes.Buffer
	err := templates.ExecuteTemplate(&b, p.templateName(), p)
	return b.Bytes(), err
}

// Static serves the pages' style, script and icon at /static/{file}.
func Static() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".js") {
			w.Header().Set("Content-Type", "text/javascript; charset=utf-8") // Windows' registry may say text/plain
		}
		http.ServeFileFS(w, r, files, "static/"+r.PathValue("file"))
	})
}
