package web

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"keymill/internal/doc"
	"keymill/internal/format"
	"keymill/internal/output"
	"keymill/internal/support/parallel"
)

const jsonLinesType = "application/x-ndjson"

// recordLine is a record in the answer to a batch.
type recordLine struct {
	doc.Record
	Warnings []string `json:"warnings,omitempty"`
}

// failedLine takes the place of a record in the answer to a batch.
type failedLine struct {
	ID     string `json:"id"`
	Source string `json:"source"`
	apiError
}

// batchLine is one document of a batch. Its number counts from 1.
type batchLine struct {
	number int
	data   []byte
}

// extractBatch answers each line of a batch with a line, in order and as soon as it can.
func (s *Server) extractBatch(w http.ResponseWriter, r *http.Request, q *request) error {
	m, name, err := s.model(r.Context(), q)
	if err != nil {
		return err
	}
	lines := func(yield func(batchLine) bool) {
		number := 0
		for line := range bytes.Lines(q.batch) {
			if number++; len(bytes.TrimSpace(line)) > 0 && !yield(batchLine{number, line}) {
				return
			}
		}
	}
	answer := func(line batchLine) []byte {
		var warnings []string
		item := format.FromJSON(line.data, strconv.Itoa(line.number), nil, func(err error) { warnings = append(warnings, err.Error()) })
		item.Source = fmt.Sprint("request:", line.number)
		record, err := work(r.Context(), s.limits, func(ctx context.Context) ([]byte, error) {
			_, record, err := s.extractItem(ctx, m, item, q)
			if err != nil {
				return nil, err
			}
			var b bytes.Buffer
			err = output.WriteJSONLine(&b, recordLine{record, warnings})
			return b.Bytes(), err
		})
		if err != nil {
			record, _ = json.Marshal(failedLine{item.ID, item.Source, apiError{err.Error(), statusOf(err)}}) // strings and a number
			record = append(record, '\n')
		}
		return record
	}
	w.Header().Set("Keymill-Model", name)
	w.Header().Set("Content-Type", jsonLinesType)
	for line := range parallel.InOrder(s.Threads, lines, answer) {
		// The server's deadline is for one document, and a batch takes as long as it has lines.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(uploadTime))
		if _, gone := w.Write(line); gone != nil || r.Context().Err() != nil {
			break
		}
	}
	return nil
}
