// Package archive is the table of containers and compressions.
package archive

import (
	"bytes"
	"compress/bzip2"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Kind is a container of files, or a compression of one.
type Kind struct {
	Name string
	// Extensions has the usual one first. A compression's others that start
	// with ".t", such as ".tgz", stand for a compressed tarball.
	Extensions []string
	// Detect recognises a file's first bytes.
	Detect func(head []byte) bool
	// Decompress is nil for a container.
	Decompress func(io.Reader) (io.ReadCloser, error)
}

// TarBlock is the size of a tarball's headers, and enough to detect any kind.
const TarBlock = 512

const maxZstdWindow = 512 << 20

// The two containers.
var (
	Tar = &Kind{Name: "tar", Extensions: []string{".tar"}, Detect: func(head []byte) bool { return len(head) >= TarBlock && string(head[257:262]) == "ustar" }}
	Zip = &Kind{Name: "zip", Extensions: []string{".zip"}, Detect: startsWith("PK\x03\x04")}
)

// Kinds lists all that keymill opens. A tarball starts with a file's name,
// which may look like anything, so it is tried first.
var Kinds = []*Kind{
	Tar,
	Zip,
	{"gzip", []string{".gz", ".tgz"}, startsWith("\x1f\x8b"), func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }},
	{"bzip2", []string{".bz2", ".tbz2"}, regexp.MustCompile(`^BZh[1-9]1AY&SY`).Match, func(r io.Reader) (io.ReadCloser, error) {
		return io.NopCloser(bzip2.NewReader(r)), nil
	}},
	{"zstd", []string{".zst", ".zstd", ".tzst"}, startsWith("\x28\xb5\x2f\xfd"), func(r io.Reader) (io.ReadCloser, error) {
		z, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		return z.IOReadCloser(), err
	}},
}

func startsWith(magic string) func([]byte) bool {
	return func(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }
}

// Of returns the kind that a file's extension names, or nil.
func Of(name string) *Kind {
	return find(func(k *Kind) bool { return slices.Contains(k.Extensions, strings.ToLower(path.Ext(name))) })
}

// Detect returns the kind that a file's first bytes show, or nil.
func Detect(head []byte) *Kind { return find(func(k *Kind) bool { return k.Detect(head) }) }

func find(matches func(*Kind) bool) *Kind {
	if i := slices.IndexFunc(Kinds, matches); i >= 0 {
		return Kinds[i]
	}
	return nil
}

// TrimCompression returns the name of what a compressed file holds: x.txt for
// x.txt.gz, and x.tar for x.tgz. Any other name stays as it is.
func TrimCompression(name string) string {
	if k := Of(name); k == nil || k.Decompress == nil {
		return name
	}
	ext := path.Ext(name)
	if strings.EqualFold(ext[:2], ".t") {
		return strings.TrimSuffix(name, ext) + ".tar"
	}
	return strings.TrimSuffix(name, ext)
}
