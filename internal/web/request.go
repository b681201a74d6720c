package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"keymill/internal/doc"
	"keymill/internal/format"
	"keymill/internal/format/textfile"
	"keymill/internal/model"
	"keymill/internal/output"
)

const (
	defaultModel = "keyphrases"
	maxTop       = 1000
	// maxSetting is the length of any field but the document's text.
	maxSetting = 1024
)

// request is one document, and what to do with it. Its fields come from the
// query, and then from a JSON body or a form.
type request struct {
	Text     string `json:"text"`
	Title    string `json:"title"`
	Abstract string `json:"abstract"`
	ID       string `json:"id"`
	Model    string `json:"model"`
	Top      int    `json:"top"`
	WithText bool   `json:"with_text"`
	Format   string `json:"format"`
	Encoding string `json:"encoding"`

	file     *upload
	lexicons []upload
	// batch is a body of JSON Lines, with a document on each line.
	batch []byte
}

func newRequest() request { return request{Model: defaultModel, Top: model.DefaultTop, Format: "json"} }

// read fills in as much as it can, also when it fails.
func (q *request) read(r *http.Request, body io.Reader) error {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return refuse(http.StatusBadRequest, "the query cannot be read: %.200s", err)
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if err := q.set(name, query.Get(name)); err != nil {
			return err
		}
	}
	if err := q.readBody(r.Header, body); err != nil {
		return explainBody(err)
	}
	return q.check()
}

func (q *request) readBody(header http.Header, body io.Reader) error {
	if coding := header.Get("Content-Encoding"); coding != "" && coding != "identity" {
		return refuse(http.StatusUnsupportedMediaType, "send the body uncompressed")
	}
	kind, params, _ := mime.ParseMediaType(header.Get("Content-Type"))
	switch kind {
	case "application/json":
		return q.readJSON(body)
	case jsonLinesType, "application/jsonl", "application/jsonlines", "application/x-jsonlines":
		data, err := io.ReadAll(body)
		q.batch = bytes.TrimPrefix(data, []byte(textfile.BOM))
		return err
	case "multipart/form-data":
		return q.readForm(multipart.NewReader(body, params["boundary"]))
	case "text/plain", "text/markdown", "application/pdf", "application/xml", "text/xml", "application/octet-stream":
		data, err := io.ReadAll(body)
		q.file, q.Encoding = &upload{data: data}, cmp.Or(q.Encoding, params["charset"])
		if kind == "application/pdf" || strings.HasSuffix(kind, "/xml") {
			q.file.name = "document." + path.Base(kind)
		}
		return err
	}
	return refuse(http.StatusUnsupportedMediaType,
		"the Content-Type is %.60q: it must be application/json, application/x-ndjson (a batch), multipart/form-data (curl -F), or that of the document, such as text/plain or application/pdf", kind)
}

func (q *request) readJSON(body io.Reader) error {
	data, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	if !utf8.Valid(data) {
		return errors.New("JSON must be UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte(textfile.BOM))))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(q)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return refuse(http.StatusBadRequest, "%s cannot be a JSON %.40s", cmp.Or(wrong.Field, "the body"), wrong.Value)
	}
	if err != nil && !errors.Is(err, io.EOF) { // check explains an empty body
		return err
	}
	if _, err := decoder.Token(); err != io.EOF {
		return refuse(http.StatusBadRequest, "send one document a request, or a batch as "+jsonLinesType)
	}
	return nil
}

func (q *request) readForm(form *multipart.Reader) error {
	for {
		part, err := form.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped one means a body that was cut short
			return nil
		} else if err != nil {
			return err
		}
		data, err := io.ReadAll(part)
		switch {
		case err != nil:
		case part.FormName() != "file" && part.FormName() != "lexicon":
			err = q.set(part.FormName(), string(data))
		case part.FileName() == "" && len(data) == 0: // a form in which no file was chosen
		case part.FormName() == "lexicon" && (part.FileName() == "" || len(part.FileName()) > maxSetting):
			err = refuse(http.StatusBadRequest, "send a lexicon as a file, as with curl -F lexicon=@terms.csv")
		case part.FormName() == "lexicon":
			q.lexicons = append(q.lexicons, upload{part.FileName(), data})
		case q.file != nil:
			err = refuse(http.StatusBadRequest, "send one document a request")
		default:
			q.file = &upload{part.FileName(), data}
		}
		if err != nil {
			return err
		}
	}
}

func (q *request) set(name, value string) (err error) {
	texts := map[string]*string{
		"text": &q.Text, "title": &q.Title, "abstract": &q.Abstract,
		"id": &q.ID, "model": &q.Model, "format": &q.Format, "encoding": &q.Encoding,
	}
	switch {
	case texts[name] != nil:
		*texts[name] = value
	case name == "top":
		q.Top, err = strconv.Atoi(strings.TrimSpace(value))
	case name == "with_text":
		q.WithText, err = strconv.ParseBool(cmp.Or(value, "true"))
	default:
		return refuse(http.StatusBadRequest, "unknown field %.40q", name)
	}
	if err != nil {
		return refuse(http.StatusBadRequest, "%s cannot be %.40q", name, value)
	}
	return nil
}

func explainBody(err error) error {
	if _, ok := errors.AsType[refusal](err); ok {
		return err
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return errBodyTooLarge
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return refuse(http.StatusRequestTimeout, "the upload took longer than the limit of %v", uploadTime)
	}
	return refuse(http.StatusBadRequest, "the body cannot be read: %.200s", err)
}

func (q *request) check() error {
	q.Model, q.Format = cmp.Or(strings.TrimSpace(q.Model), defaultModel), strings.ToLower(cmp.Or(q.Format, "json"))
	hasText := strings.TrimSpace(q.Text) != "" || strings.TrimSpace(q.Title+q.Abstract) != ""
	switch {
	case len(q.ID)+len(q.Model)+len(q.Format)+len(q.Encoding) > maxSetting || q.file != nil && len(q.file.name) > maxSetting:
		return refuse(http.StatusBadRequest, "an ID or a name is over the limit of %d bytes", maxSetting)
	case q.batch != nil && (hasText || q.Format != "json"):
		return refuse(http.StatusBadRequest, "a batch is JSON Lines in and out, so its query takes no text or format")
	case !hasText && len(bytes.TrimSpace(q.batch)) == 0 && (q.file == nil || q.file.name == "" && len(q.file.data) == 0):
		return refuse(http.StatusBadRequest, "there is nothing to read: give some text or a file")
	case q.file != nil && hasText:
		return refuse(http.StatusBadRequest, "give either text or a file, not both")
	case q.file != nil && len(q.file.data) == 0:
		return refuse(http.StatusUnprocessableEntity, "the file is empty")
	case q.Top < 1 || q.Top > maxTop:
		return refuse(http.StatusBadRequest, "top must be from 1 to %d", maxTop)
	case q.format().name == "":
		return refuse(http.StatusBadRequest, "format is json, csv, brat or pubtator, not %.40q", q.Format)
	case q.file != nil && !format.Known(q.file.innerName()):
		return refuse(http.StatusUnsupportedMediaType,
			"%.80q is not a document with one of the extensions %s; 'coordinator extract' also reads archives", q.file.name, strings.Join(format.Extensions(), " "))
	}
	if err := textfile.CheckEncoding(q.Encoding); err != nil {
		return refusal{http.StatusBadRequest, err}
	}
	return nil
}

// item returns the document as the command line would find it: an upload as a
// file, a text as a text file, and one with a title or abstract as a row.
func (q *request) item() doc.Item {
	item := doc.Item{ID: cmp.Or(q.ID, "document"), Source: "request"}
	switch {
	case q.file != nil:
		item.Name, item.Data = q.file.innerName(), q.file.data
		if q.file.name != "" {
			item.ID, item.Source = cmp.Or(q.ID, strings.TrimSuffix(item.Name, path.Ext(item.Name)), item.ID), q.file.name
		}
	case q.Title != "" || q.Abstract != "":
		item.Row = &doc.Row{Title: q.Title, Abstract: q.Abstract, Text: q.Text}
	default:
		item.Name, item.Data = "document.txt", []byte(q.Text)
	}
	return item
}

// replyFormat is a format in which the server can send a record.
type replyFormat struct {
	name, label, extension, mediaType string
	output                            output.Format
}

var replyFormats = []replyFormat{
	{"json", "JSON", ".json", "application/json", output.JSONLines},
	{"csv", "CSV", ".csv", "text/csv;charset=utf-8", output.CSV},
	{"brat", "brat", ".zip", "application/zip", output.Brat},
	{"pubtator", "PubTator", ".pubtator", "text/plain;charset=utf-8", output.PubTator},
}

// format returns the format that was asked for, or the zero one if it is unknown.
func (q *request) format() replyFormat {
	for _, f := range replyFormats {
		if f.name == q.Format {
			return f
		}
	}
	return replyFormat{}
}
