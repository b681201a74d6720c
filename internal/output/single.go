package output

import (
	"archive/zip"
	"bytes"
	"io"
	"maps"
	"path"
	"slices"
	"time"

	"keymill/internal/doc"
	"keymill/internal/format/brat"
	"keymill/internal/format/textfile"
)

// Single returns a whole file that holds one record. For brat, which needs the
// record's Text, that is a zip archive of a folder's files.
func Single(format Format, r *doc.Record) ([]byte, error) {
	if format == Brat {
		return bratArchive(r)
	}
	o := Options{Destination: Destination{Format: format}, Ranked: r.Keyphrases != nil, Fields: slices.Sorted(maps.Keys(r.Fields))}
	b := bytes.NewBuffer(o.header())
	err := o.encode(b, r)
	return b.Bytes(), err
}

// WriteCSV writes a table of text as extract writes its CSV: for Excel, and
// with no cell that it would run as a formula.
func WriteCSV(w io.Writer, rows [][]string) error {
	b := bytes.NewBufferString(textfile.BOM)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = textCell(oneLine(cell))
		}
		if err := writeCSV(b, cells); err != nil {
			return err
		}
	}
	_, err := b.WriteTo(w)
	return err
}

// WriteJSONLine writes a value as extract writes a record.
func WriteJSONLine(w io.Writer, v any) error {
	var b bytes.Buffer
	if err := writeJSONLine(&b, v); err != nil {
		return err
	}
	_, err := b.WriteTo(w)
	return err
}

// BaseName returns a name for a document's files that any system accepts.
func BaseName(id string) string { return path.Base(fileNames{}.forID(id)) }

func bratArchive(r *doc.Record) ([]byte, error) {
	types := newBratFiles(nil).types
	types.note(r)
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for _, file := range []struct {
		name string
		data []byte
	}{
		{BaseName(r.ID) + textExt, []byte(r.Text)},
		{BaseName(r.ID) + annExt, brat.Marshal(*r)},
		{confName, types.configuration()},
	} {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: file.name, Method: zip.Deflate, Modified: time.Now()})
		if err != nil {
			return nil, err
		}
		if _, err := w.Write(file.data); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return b.Bytes(), err
}
