package web

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/jobs"
	"keymill/internal/model/modelstore"
	"keymill/internal/output"
	"keymill/internal/web/page"
)

const htmlType = "text/html; charset=utf-8"

func (s *Server) render(r *http.Request, p page.Page) ([]byte, error) {
	if s.sessionID(r) != "" {
		return page.RenderSignedIn(p)
	}
	return page.Render(p)
}

func (s *Server) writePage(w http.ResponseWriter, r *http.Request, status int, p page.Page) error {
	html, err := s.render(r, p)
	if err != nil {
		return err
	}
	return write(w, status, htmlType, html)
}

// asPage makes a handler that answers with the page that get returns.
func asPage[P page.Page](s *Server, get func(*http.Request) (P, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		p, err := get(r)
		if err != nil {
			return err
		}
		return s.writePage(w, r, http.StatusOK, p)
	}
}

func (s *Server) tryPage(r *http.Request) (page.Try, error) {
	q := newRequest()
	q.Model = cmp.Or(r.URL.Query().Get("model"), q.Model)
	return s.tryForm(r.Context(), &q)
}

// tryForm returns the page with its form filled in from a request.
func (s *Server) tryForm(ctx context.Context, q *request) (page.Try, error) {
	models, err := modelstore.List(ctx, s.Store)
	form := page.Try{Text: q.Text, Model: q.Model, Encoding: q.Encoding, Top: q.Top, MaxTop: maxTop, MaxBytes: maxBody, Accept: strings.Join(uploadExtensions(), ",")}
	for _, m := range models {
		switch {
		case m.Builtin && m.Current:
			form.Builtin = append(form.Builtin, m.Name)
		case m.Current:
			form.Stored = append(form.Stored, m.Name)
		case !m.Builtin:
			form.Older = append(form.Older, m.String())
		}
	}
	slices.Reverse(form.Older)
	return form, err
}

// tryExtract answers with the whole page, so the form works without a script.
// What goes wrong is shown below the form, which keeps the user's text.
func (s *Server) tryExtract(w http.ResponseWriter, r *http.Request) error {
	body, leave, err := s.limits.admit(w, r)
	if err != nil {
		return err
	}
	defer leave()
	q := newRequest()
	problem := q.read(r, body)
	ctx, cancel := context.WithTimeout(r.Context(), storeTime)
	defer cancel()
	form, err := s.tryForm(ctx, &q)
	if err != nil {
		return err
	}
	if problem == nil {
		var html []byte
		html, problem = work(r.Context(), s.limits, func(ctx context.Context) ([]byte, error) { return s.resultPage(r.WithContext(ctx), &q, form) })
		if problem == nil {
			return write(w, http.StatusOK, htmlType, html)
		}
	}
	failed := form // a copy, since work that has overrun may still read form
	failed.Problem = problem.Error()
	if doc.SettingOf(problem) == doc.SettingEncoding {
		failed.Problem += "; choose the file's encoding above"
	}
	if len(failed.Text) > maxText {
		failed.Text = ""
	}
	return s.writePage(w, r, s.failureStatus(w, r, problem), failed)
}

// resultPage carries the downloads inside it, so the server keeps nothing of a document.
func (s *Server) resultPage(r *http.Request, q *request, form page.Try) ([]byte, error) {
	if q.file == nil {
		q.Text = strings.ReplaceAll(q.Text, "\r\n", "\n") // a form adds the returns
	}
	x, err := s.extract(r.Context(), q)
	if err != nil {
		return nil, err
	}
	x.record.Text = x.document.Text
	form.Result = page.NewResult(x.document, x.record, x.model)
	for _, f := range replyFormats {
		file, err := output.Single(f.output, &x.record)
		if err != nil {
			return nil, err
		}
		form.Result.Offer(f.label, output.BaseName(x.record.ID)+f.extension, f.mediaType, file)
	}
	return s.render(r, form)
}

// jobPage shows the whole family of a job, as it is cancelled as a whole.
func (s *Server) jobPage(r *http.Request) (page.Job, error) {
	_, top, err := jobs.Find(r.Context(), s.Store, r.PathValue("id"))
	return page.Job{Record: top, Store: s.Store.String()}, err
}

func (s *Server) cancelJob(w http.ResponseWriter, r *http.Request) error {
	top, err := jobs.Cancel(r.Context(), s.Store, r.PathValue("id"))
	if err != nil {
		return err
	}
	http.Redirect(w, r, "/jobs/"+top.ID, http.StatusSeeOther)
	return nil
}
