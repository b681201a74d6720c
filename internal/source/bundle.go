package source

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"

	"keymill/internal/format"
	"keymill/internal/format/archive"
)

// The limits on an archive that is one paper. arXiv takes sources of up to 50 MB.
const (
	maxBundleFiles = 1000
	maxBundleBytes = 64 << 20
	// An archive that starts with more papers than this is a collection.
	maxBundleOthers = 32
)

// members takes the files of an archive, and holds them back for as long as
// they may all be parts of one paper, such as its LaTeX sources and figures.
type members struct {
	*group
	outer file

	parts []file
	bytes int64
	// kind is the format whose Bundle to ask, once a file has its extension.
	kind *format.Format
	// others counts the papers and archives before that file.
	others int
	// released is set once the archive is known to be a collection.
	released bool
}

func (l *lister) newMembers(outer file, sorted bool) *members {
	return &members{group: l.newGroup(sorted), outer: outer}
}

func (m *members) add(f file) {
	switch kind := format.Of(f.path); {
	case kind != nil && kind.Bundle != nil:
		m.kind = kind
	case m.kind == nil && (kind != nil && f.ext() != ".pdf" || archive.Of(f.path) != nil): // a PDF may be a figure
		m.others++
	}
	if m.released || len(m.parts) == maxBundleFiles || f.size > maxBundleBytes-m.bytes || m.others > maxBundleOthers {
		m.release()
		m.group.add(f)
		return
	}
	if m.bytes += f.size; f.streamed {
		f = f.loaded()
	}
	m.parts = append(m.parts, f)
}

// release lists the files that were held back, each on its own.
func (m *members) release() {
	for i, f := range m.parts {
		m.group.add(f)
		m.parts[i] = file{} // to free its bytes
	}
	m.parts, m.released = nil, true
}

// finish lists what is held at the archive's end. Whole is false if it broke off.
func (m *members) finish(whole bool) {
	if whole && !m.released && m.kind != nil && !m.lookingAhead && slices.ContainsFunc(m.parts, m.isWantedSource) {
		if data, ok := m.bundle(); ok {
			for _, f := range m.parts {
				if format.Of(f.path) != m.kind {
					m.skip(f.source, Part)
				}
			}
			paper := m.outer
			paper.path, paper.size, paper.object = paper.stem()+m.kind.Extensions[0], int64(len(data)), nil
			m.document(paper, m.kind.Name, bytes.NewReader(data))
			return
		}
	}
	m.release()
	m.flush()
}

func (m *members) isWantedSource(f file) bool {
	return format.Of(f.path) == m.kind && m.wanted(f.source)
}

func (m *members) bundle() (data []byte, ok bool) {
	names, byName := make([]string, len(m.parts)), map[string]file{}
	for i, f := range m.parts {
		names[i] = strings.TrimPrefix(f.source, m.outer.source+"/")
		byName[names[i]] = f
	}
	return m.kind.Bundle(names, func(name string) ([]byte, error) {
		f, found := byName[path.Clean(name)]
		if !found {
			return nil, fs.ErrNotExist
		}
		return f.read()
	})
}
