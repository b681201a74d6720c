package web

import (
	"context"
	_ "embed"
	"encoding/json"
	"net/http"
	"strconv"

	"keymill/internal/jobs"
	"keymill/internal/output"
	"keymill/internal/pipeline"
)

//go:embed openapi.json
var openAPI string

const defaultJobs = 50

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
	type answer struct {
		model string
		file  []byte
	}
	format := q.format()
	a, err := work(r.Context(), s.limits, func(ctx context.Context) (answer, error) {
		x, err := s.extract(ctx, &q)
		if err != nil {
			return answer{}, err
		}
		if q.WithText || format.output == output.Brat {
			x.record.Text = x.document.Text
		}
		file, err := output.Single(format.output, &x.record)
		return answer{x.model, file}, err
	})
	if err != nil {
		return err
	}
	w.Header().Set("Keymill-Model", a.model)
	return write(w, http.StatusOK, format.mediaType, a.file)
}

func (s *Server) apiModels(w http.ResponseWriter, r *http.Request) error {
	models, err := pipeline.ListModels(r.Context(), s.Store)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, models)
}

func (s *Server) apiJobs(w http.ResponseWriter, r *http.Request) error {
	records, _, err := s.listJobs(r)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, records)
}

// listJobs returns the newest jobs, as many as the query's limit.
func (s *Server) listJobs(r *http.Request) (records []jobs.Record, limit int, err error) {
	limit = defaultJobs
	if text := r.URL.Query().Get("limit"); text != "" {
		if limit, err = strconv.Atoi(text); err != nil || limit < 0 {
			return nil, 0, refuse(http.StatusBadRequest, "limit is a number of jobs, or 0 for all")
		}
	}
	records, err = jobs.List(r.Context(), s.Store, limit)
	return records, limit, err
}

func (s *Server) apiJob(w http.ResponseWriter, r *http.Request) error {
	job, _, err := jobs.Find(r.Context(), s.Store, r.PathValue("id"))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, job)
}

// apiCancel answers 202, since the job's coordinator has yet to notice.
func (s *Server) apiCancel(w http.ResponseWriter, r *http.Request) error {
	top, err := jobs.Cancel(r.Context(), s.Store, r.PathValue("id"))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusAccepted, top)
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
