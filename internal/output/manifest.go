package output

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strconv"

	"keymill/internal/doc"
	"keymill/internal/source"
)

// A folder's own files.
const (
	manifestName = "manifest.json"
	failuresName = "failures.jsonl"
	indexFolder  = source.IndexFolder
	// claimName is written before anything else, so that the files of an
	// interrupted run can be told from a user's.
	claimName = indexFolder + "/README"
	claimText = "keymill keeps here a list of the documents in each part, so that a rerun can skip them.\n"
)

const manifestVersion = 1

// manifest describes a complete folder. It holds no date or job ID: the same
// run gives the same bytes.
type manifest struct {
	Version   int    `json:"keymill_manifest"`
	Format    Format `json:"format"`
	Model     string `json:"model"`
	Settings  string `json:"settings"`
	Documents int    `json:"documents"`
	Failures  int    `json:"failures"`
	Parts     []part `json:"parts"`
	// Types are those of a brat folder, for its annotation.conf.
	Types *bratTypes `json:"types,omitempty"`
}

// part is a run of documents. Its index lists them.
type part struct {
	// Name is the part's file. In a brat folder it has none: only its index exists.
	Name      string `json:"name"`
	Documents int    `json:"documents"`
	Bytes     int64  `json:"bytes,omitempty"`
}

// partPattern matches a part's name: its place in the order, how often it has
// been rewritten without some of its documents, and its format.
var partPattern = regexp.MustCompile(`^part-(\d{6})(?:-r(\d+))?\.(jsonl|csv|brat)$`)

func partName(number, revision int, format Format) string {
	if revision == 0 {
		return fmt.Sprintf("part-%06d.%s", number, format)
	}
	return fmt.Sprintf("part-%06d-r%d.%s", number, revision, format)
}

func (p part) place() (number, revision int) {
	m := partPattern.FindStringSubmatch(p.Name)
	number, _ = strconv.Atoi(m[1])
	revision, _ = strconv.Atoi(m[2])
	return number, revision
}

const indexExt = ".index"

func (p part) index() string { return indexFolder + "/" + p.Name + indexExt }

// readManifest returns an empty manifest if the folder has none.
func readManifest(p place) (m manifest, err error) {
	data, err := p.read(manifestName)
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	} else if err != nil {
		return m, err
	}
	return parseManifest(data)
}

func parseManifest(data []byte) (m manifest, err error) {
	err = json.Unmarshal(data, &m)
	if m.Version > manifestVersion {
		return m, fmt.Errorf("its %s is from a newer keymill (format %d)", manifestName, m.Version)
	}
	damaged := err != nil || m.Version < 1
	for _, p := range m.Parts {
		damaged = damaged || !partPattern.MatchString(p.Name)
	}
	if damaged {
		return m, fmt.Errorf("its %s is damaged or not keymill's: remove it, or choose another folder", manifestName)
	}
	return m, nil
}

// entry is a line of a part's index.
type entry struct {
	ID string `json:"id"`
	// Origin is the document's source, made absolute.
	Origin string `json:"origin"`
	Digest string `json:"digest"`
	// Size is the record's length in the part.
	Size int `json:"size,omitempty"`
	// File is a brat document's path without an extension. Text and Ann are
	// the digests of its two files as they were written.
	File string `json:"file,omitempty"`
	Text string `json:"text,omitempty"`
	Ann  string `json:"ann,omitempty"`
}

// readIndex returns nothing for an index that is absent or damaged, whose
// documents are then extracted again.
func readIndex(from place, p part) ([]entry, error) {
	data, err := from.read(p.index())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return parseIndex(data, p.Documents), nil
}

func parseIndex(data []byte, documents int) (entries []entry) {
	lines := json.NewDecoder(bytes.NewReader(data))
	for {
		var e entry
		err := lines.Decode(&e)
		if errors.Is(err, io.EOF) && len(entries) == documents {
			return entries
		}
		if err != nil || e.Size < 0 {
			return nil
		}
		entries = append(entries, e)
	}
}

// Fingerprint identifies the content of an item that has not been fetched.
func Fingerprint(item doc.Item) string {
	content := source.Content(item)
	return digest(content[:], item.Ann)
}

func digest(parts ...[]byte) string {
	sum := source.Sum(parts...)
	return hex.EncodeToString(sum[:])
}
