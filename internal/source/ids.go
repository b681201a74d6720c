package source

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"path"
	"slices"
	"strconv"
	"strings"

	"keymill/internal/doc"
)

// Digest identifies a string or a document's content. At 128 bits, a table of
// them for a million documents stays small and no two collide.
type Digest [16]byte

// Sum returns the digest of a list of strings.
func Sum[T string | []byte](parts ...T) Digest {
	h := sha256.New()
	for _, p := range parts {
		h.Write(binary.AppendUvarint(nil, uint64(len(p))))
		h.Write([]byte(p))
	}
	return Digest(h.Sum(nil))
}

// Content returns the digest of an item's document, apart from its ID, source,
// year, kept fields and sidecar. The indexes of result folders rely on it.
func Content(item doc.Item) Digest {
	if r := item.Row; r != nil {
		parts := append([]string{r.Title, r.Abstract, r.Text, r.DOI, r.PMCID}, r.Keywords...)
		if item.Data != nil { // its labels
			parts = append(parts, string(item.Data))
		}
		return Sum(parts...)
	}
	format := strings.ToLower(path.Ext(item.Name))
	if o := item.Object; o != nil {
		return Sum(format, o.ETag, strconv.FormatInt(o.Size, 10))
	}
	return Sum([]byte(format), []byte(item.Problem), item.Data)
}

// name is what an ID is made from.
type name struct {
	// stem is the ID, if it is free: a path without its extension, or a row's id.
	stem, ext string
	// origin is the source of the file that is the document, or that holds the row.
	origin string
	// isRow is set if the file holds other documents too.
	isRow bool
}

// namer gives each document an ID that no earlier one has, and spots repeats.
type namer struct {
	// taken maps an ID to a checksum of its document's extension.
	taken map[Digest]uint32
	// seen has a digest of each document together with its file.
	seen map[Digest]struct{}
	// numbered counts, for each stem, the IDs such as x~2 that were made of it.
	numbered map[Digest]int
}

func newNamer() *namer {
	return &namer{taken: map[Digest]uint32{}, seen: map[Digest]struct{}{}, numbered: map[Digest]int{}}
}

// isRepeat reports whether the same content came from the same place before: an
// entry twice in a tarball, a file named twice, a repeated row.
func (m *namer) isRepeat(item doc.Item, n name) bool {
	content, row := Content(item), ""
	if n.isRow {
		row = n.stem
	}
	key := Sum(n.origin, row, string(content[:]), fmt.Sprint(item.PMIDVersion, item.Year, item.Fields))
	_, seen := m.seen[key]
	m.seen[key] = struct{}{}
	return seen
}

// hasOtherFormat reports whether an earlier file differs from this one in its extension alone.
func (m *namer) hasOtherFormat(n name) bool {
	return !n.isRow && !slices.Contains([]uint32{0, n.extSum()}, m.taken[Sum(validUTF8(n.stem))])
}

// assign takes the first free ID. After the stem, it tries to add the extension
// if that differs, then the nearest part of the input's name, and at last a number.
func (m *namer) assign(n name) string {
	id := validUTF8(n.stem)
	holder, taken := m.taken[Sum(id)]
	try := func(next string) {
		id = validUTF8(next)
		_, taken = m.taken[Sum(id)]
	}
	if taken && !n.isRow && holder != n.extSum() {
		try(n.stem + n.ext)
	}
	if taken {
		try(LongerID(n.stem, n.origin, n.isRow))
	}
	for taken {
		m.numbered[Sum(n.stem)]++
		try(n.stem + "~" + strconv.Itoa(m.numbered[Sum(n.stem)]+1))
	}
	m.taken[Sum(id)] = n.extSum()
	return id
}

// extSum is a checksum of the extension, and 0 if there is none.
func (n name) extSum() uint32 { return crc32.ChecksumIEEE([]byte(n.ext)) }

func validUTF8(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

// LongerID puts before a document's own ID the name that is above it in the path of
// its file: a row's file, or a paper's folder. Without such a name, it returns ownID.
func LongerID(ownID, file string, isRow bool) string {
	if !isRow {
		for range strings.Count(ownID, "/") + 1 {
			file = path.Dir(file)
		}
	}
	if parent := path.Base(file); strings.Trim(parent, "./-") != "" {
		return parent + "/" + ownID
	}
	return ownID
}
