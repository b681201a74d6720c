package results

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"keymill/internal/doc"
	"keymill/internal/output"
	"keymill/internal/source"
)

// indexHeader is the first line of a part's index. The entries follow, a line each.
type indexHeader struct {
	Version int `json:"keymill_index"`
	// Settings are those of the run that made the records.
	Settings  string `json:"settings"`
	Documents int    `json:"documents"`
	// Bytes and Checksum describe the part's file as it was written.
	Bytes    int64  `json:"bytes,omitempty"`
	Checksum string `json:"checksum,omitempty"`
	// Types are the brat types that had been written by the end of the part.
	Types *output.BratTypes `json:"types,omitempty"`
}

// entry describes one record of a part.
type entry struct {
	// Record has all that the record says of its document, and none of its findings.
	// Only for brat, whose files have no place for them, does it have the kept fields.
	doc.Record
	// Name is the document's own ID, if the record has a longer one.
	Name string `json:"name,omitempty"`
	// Origin is the absolute name of the file in which the document was last seen.
	Origin string `json:"origin"`
	// Row is set unless it was the whole file, and Nameless if a line number is all its name.
	Row      bool `json:"row,omitempty"`
	Nameless bool `json:"nameless,omitempty"`
	fingerprint
	// LegacyDigest is what versions 1 and 2 had for a fingerprint.
	LegacyDigest string `json:"digest,omitempty"`
	// Revision and Update are those of a source.Revision, on PubMed's own records.
	Revision int32 `json:"revision,omitempty"`
	Update   int32 `json:"update,omitempty"`
	// Unsettled is as in record. It need not be set in a part that no manifest has named yet.
	Unsettled bool `json:"unsettled,omitempty"`
	// Size is the record's length in the part.
	Size int `json:"size,omitempty"`

	// File is a brat document's path without an extension. TextSum and AnnSum are the
	// digests of its two files as they were written. The text is the first TextSize bytes of the record.
	File     string `json:"file,omitempty"`
	TextSum  string `json:"text,omitempty"`
	AnnSum   string `json:"ann,omitempty"`
	TextSize int    `json:"text_size,omitempty"`
}

// readIndex returns the header and the entries of a part's index. The header
// of a version 1 index holds only the number of documents.
func readIndex(from storage, name partName) (h indexHeader, entries []entry, err error) {
	data, err := from.read(name.index())
	if err != nil {
		return h, nil, err
	}
	first, rest, _ := bytes.Cut(data, []byte("\n"))
	if json.Unmarshal(first, &h) != nil || h.Version == 0 {
		h, rest = indexHeader{Version: 1, Documents: bytes.Count(data, []byte("\n"))}, data
	}
	if h.Version > folderVersion {
		return h, nil, fmt.Errorf("%s is from a newer keymill (format %d)", name.index(), h.Version)
	}
	for line := range bytes.Lines(rest) {
		var e entry
		if json.Unmarshal(line, &e) != nil || e.Size < 0 || e.TextSize < 0 || e.TextSize > e.Size {
			return h, nil, errNoIndex(name)
		}
		entries = append(entries, e)
	}
	if len(entries) != h.Documents {
		return h, nil, errNoIndex(name)
	}
	return h, entries, nil
}

// upgrade fills in the entries of version 1 or 2 from what they have, and from the
// records in their part's file. A brat part has none.
func upgrade(ctx context.Context, entries []entry, file []byte) {
	var records []*doc.Record
	err := output.Decoder(func(r *doc.Record) { records = append(records, r) }).Decode(ctx, "", bytes.NewReader(file))
	for i := range entries {
		e := &entries[i]
		raw, _ := strconv.ParseUint(e.LegacyDigest[:min(16, len(e.LegacyDigest))], 16, 64)
		e.Raw, e.Content, e.Origin = key(raw), key(raw), withoutLine(e.Origin)
		if e.Revision > 0 {
			e.PMID = e.ID
		}
		if err == nil && len(records) == len(entries) {
			r := records[i]
			e.Source, e.Title, e.DOI, e.PMCID, e.Year = r.Source, r.Title, r.DOI, r.PMCID, r.Year
			e.Row = withoutLine(r.Source) != r.Source
			continue
		}
		stem, _, _ := strings.Cut(path.Base(e.ID), "~")
		e.Row = !strings.HasPrefix(path.Base(e.Origin)+".", stem+".")
		if _, doi, ok := strings.Cut("/"+e.ID, "/10."); ok { // exports name their records by DOI
			e.DOI = "10." + doi
		}
	}
}

func errNoIndex(name partName) error {
	return fmt.Errorf("keymill cannot tell what %s holds, because %s is missing or damaged, and will not replace it: "+
		"restore that index, which a copy may have left behind, or choose another folder", name, name.index())
}

func (p *part) writeIndex(to storage, entries []entry) error {
	var b bytes.Buffer
	err := output.WriteJSONLine(&b, p.indexHeader)
	for i := range entries {
		err = cmp.Or(err, output.WriteJSONLine(&b, &entries[i]))
	}
	if err != nil {
		return err
	}
	return to.write(p.name.index(), b.Bytes(), true)
}

func digest(parts ...[]byte) string {
	sum := source.Sum(parts...)
	return hex.EncodeToString(sum[:])
}
