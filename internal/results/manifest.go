package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strconv"

	"keymill/internal/output"
	"keymill/internal/source"
)

// A folder's own files.
const (
	manifestName = "manifest.json"
	failuresName = source.FailuresFile
	indexFolder  = source.IndexFolder
	// markerName is written before any result, so that the files of an
	// interrupted run can be told from a user's.
	markerName = indexFolder + "/README"
	markerText = "keymill keeps here a list of the documents in each part, so that a rerun can skip them.\n"
)

// folderVersion is the version of the manifest and the indexes. In version 1 an
// index had no header, and until version 3 it had no names, titles or public IDs.
const folderVersion = 3

// manifest describes a complete folder to its readers. A rerun relies on the
// indexes instead. It holds no date or job ID: the same run gives the same bytes.
type manifest struct {
	Version    int           `json:"keymill_manifest"`
	Format     output.Format `json:"format"`
	Model      string        `json:"model"`
	Extraction string        `json:"extraction_version"`
	Settings   string        `json:"settings"`
	Documents  int           `json:"documents"`
	Failures   int           `json:"failures"`
	Parts      []partInfo    `json:"parts"`
	// Types are those of a brat folder, for its annotation.conf.
	Types *output.BratTypes `json:"types,omitempty"`
}

type partInfo struct {
	// Name is the part's file. A brat part has none: only its index exists.
	Name      string `json:"name"`
	Documents int    `json:"documents"`
	Bytes     int64  `json:"bytes,omitempty"`
}

// readManifest returns an empty manifest if the folder has none.
func readManifest(p storage) (m manifest, err error) {
	data, err := p.read(manifestName)
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	} else if err != nil {
		return m, err
	}
	err = json.Unmarshal(data, &m)
	if m.Version > folderVersion {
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

// partName holds a part's place in the order, how often it has been rewritten
// without some of its records, and its format.
type partName struct {
	number, rewrites int
	format           output.Format
}

var partPattern = regexp.MustCompile(`^part-(\d{6})(?:-r([1-9]\d{0,8}))?\.(jsonl|csv|brat)$`)

func parsePartName(name string) (n partName, ok bool) {
	m := partPattern.FindStringSubmatch(name)
	if m == nil {
		return n, false
	}
	n.number, _ = strconv.Atoi(m[1])
	n.rewrites, _ = strconv.Atoi(m[2])
	n.format = output.Format(m[3])
	return n, true
}

func (n partName) String() string {
	if n.rewrites == 0 {
		return fmt.Sprintf("part-%06d.%s", n.number, n.format)
	}
	return fmt.Sprintf("part-%06d-r%d.%s", n.number, n.rewrites, n.format)
}

const indexExt = ".index"

// file returns where the part's records lie. Those of brat wait there until they are unpacked.
func (n partName) file() string {
	if n.format == output.Brat {
		return indexFolder + "/" + n.String()
	}
	return n.String()
}

func (n partName) index() string { return indexFolder + "/" + n.String() + indexExt }
