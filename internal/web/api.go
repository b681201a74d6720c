package web

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"net/http"
	"strconv"

	"keymill/internal/jobs"
	"keymill/internal/model/modelstore"
	"keymill/internal/output"
	"keymill/internal/web/page"
)

//go:embed openapi.json
var openAPI string

const defaultJobs, failuresPerPage = 50, 1000

func apiDescription(w http.ResponseWriter, _ *http.Request) error {
	return write(w, http.StatusOK, "application/json", []byte(openAPI))
}

func (s *Server) apiExtract(w http.ResponseWriter, r *http.Request) error {
	body, leave, err := s.limits.admit(w, r)
	if err != nil {
		return err
	}
	defer leave()
	q := newRequest()
	if err := q.read(r, body); err != nil {
		return err
	}
	if q.batch != nil {
		return s.extractBatch(w, r, &q)
	}
	format, name := q.format(), ""
	q.WithText = q.WithText || format.output.NeedsText()
	file, err := work(r.Context(), s.limits, func(ctx context.Context) ([]byte, error) {
		x, err := s.extract(ctx, &q)
		if name = x.model; err != nil {
			return nil, err
		}
		return output.Single(format.output, &x.record)
	})
	if err != nil {
		return err
	}
	w.Header().Set("Keymill-Model", name)
	return write(w, http.StatusOK, format.mediaType, file)
}

// asJSON makes a handler that answers with what get returns.
func asJSON(status int, get func(*http.Request) (any, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		value, err := get(r)
		if err != nil {
			return err
		}
		return writeJSON(w, status, value)
	}
}

func (s *Server) apiModels(r *http.Request) (any, error) {
	return modelstore.List(r.Context(), s.Store)
}

// listJobs returns the newest jobs, as many as the query's limit.
func (s *Server) listJobs(r *http.Request) (page.Jobs, error) {
	limit, err := queryCount(r, "limit", defaultJobs)
	if err != nil {
		return page.Jobs{}, err
	}
	records, err := jobs.List(r.Context(), s.Store, limit)
	return page.Jobs{Records: records, Store: s.Store.String(), More: limit > 0 && len(records) == limit}, err
}

func (s *Server) apiJobs(r *http.Request) (any, error) {
	list, err := s.listJobs(r)
	return list.Records, err
}

func (s *Server) apiFailures(r *http.Request) (any, error) {
	failures, err := s.listFailures(r)
	return failures.Listed, err
}

func (s *Server) apiJob(r *http.Request) (any, error) {
	job, _, err := jobs.Find(r.Context(), s.Store, r.PathValue("id"))
	return job, err
}

// listFailures returns a page of a job's failed documents, after the query's skip.
func (s *Server) listFailures(r *http.Request) (f page.Failures, err error) {
	f = page.Failures{Listed: []jobs.Failure{}, PerPage: failuresPerPage}
	if f.Skipped, err = queryCount(r, "skip", 0); err != nil {
		return f, err
	}
	if _, f.Job, err = jobs.Find(r.Context(), s.Store, r.PathValue("id")); err != nil {
		return f, err
	}
	for failure, err := range jobs.Failures(r.Context(), s.Store, f.Job, f.Skipped) {
		if err != nil || len(f.Listed) == f.PerPage {
			return f, err
		}
		f.Listed = append(f.Listed, failure)
	}
	return f, nil
}

func queryCount(r *http.Request, name string, fallback int) (int, error) {
	n, err := strconv.Atoi(cmp.Or(r.URL.Query().Get(name), strconv.Itoa(fallback)))
	if err != nil || n < 0 {
		return 0, refuse(http.StatusBadRequest, "%s must be a whole number, 0 or more", name)
	}
	return n, nil
}

// apiCancel is answered with 202, since the job's coordinator has yet to notice.
func (s *Server) apiCancel(r *http.Request) (any, error) {
	return jobs.Cancel(r.Context(), s.Store, r.PathValue("id"))
}

func writeJSON(w http.ResponseWriter, status int, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return write(w, status, "application/json", append(data, '\n'))
}

// write never fails: a client that has gone cannot be told so.
func write(w http.ResponseWriter, status int, mediaType string, body []byte) error {
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body)
	return nil
}
