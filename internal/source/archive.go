package source

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"keymill/internal/format"
	"keymill/internal/format/archive"
	"keymill/internal/format/split"
)

// containerOf returns the kind of archive that a file is, or nil. First bytes
// overrule a name, but many formats are zip files under a name of their own.
func containerOf(f file, head []byte) *archive.Kind {
	named, detected := archive.Of(f.path), archive.Detect(head)
	switch {
	case named != nil && named.Decompress != nil && detected == nil && len(head) > 1 && format.Known(f.stem()):
		return nil // decompressed already
	case named == nil && detected == archive.Zip && !format.HasExtension(f.path) && format.Detect(f.path, head, true, split.Options{}).ByExtension:
		return nil // a workbook or a Word file
	case named != nil, f.chosen() && !format.HasExtension(f.path):
		return cmp.Or(detected, named)
	case detected != nil && detected.Decompress != nil && (format.Known(f.path) || f.explicit), detected == archive.Tar && f.decompressed:
		return detected
	}
	return nil
}

// container lists what an archive or a compressed file holds. Its error is why it could not be read to its end.
func (l *lister) container(f file, kind *archive.Kind, r io.Reader) error {
	if f.depth++; f.depth > MaxDepth {
		return fmt.Errorf("archives are nested deeper than the limit of %d", MaxDepth)
	}
	if kind.Name == "zstd" {
		if f.zstdDepth++; f.zstdDepth > maxZstdDepth {
			return fmt.Errorf("zstd files are nested deeper than the limit of %d", maxZstdDepth)
		}
	}
	f.path = archive.TrimCompression(f.path)
	switch kind {
	case archive.Tar:
		return l.tar(f.withExtension(kind.Extensions), r)
	case archive.Zip:
		// A zip file's table of contents is at its end.
		return split.WithFile(r, func(whole split.File) error { return l.zip(f.withExtension(kind.Extensions), whole) })
	}
	inner, err := kind.Decompress(bufio.NewReaderSize(r, 64<<10))
	if err != nil {
		return err
	}
	defer inner.Close()
	f.size, f.object, f.head, f.decompressed, f.open = -1, nil, nil, true, opened(f.budget.output(inner))
	l.visit(f)
	return nil
}

// entry places a member of an archive below it, however its name tries to climb out.
func (l *lister) entry(outer file, name string) (f file, wanted bool) {
	name = path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))[1:]
	f = file{path: name, source: outer.source + "/" + name, depth: outer.depth, zstdDepth: outer.zstdDepth, budget: outer.budget}
	if !outer.explicit {
		f.path = outer.stem() + "/" + name
	}
	return f, !l.passOver(name, f.source)
}

func (l *lister) tar(outer file, stream io.Reader) (err error) {
	files := l.newMembers(outer, false)
	defer func() { files.finish(err == nil) }()
	r := bufio.NewReaderSize(stream, 64<<10)
	for entries := tar.NewReader(withoutEOF(r)); !l.stopped() && outer.budget.err() == nil; {
		h, err := entries.Next()
		if errors.Is(err, io.EOF) {
			if more, err := nextTarball(r); !more {
				return err
			}
			entries = tar.NewReader(withoutEOF(r))
			continue
		}
		if err != nil {
			return err
		}
		if h.Typeflag == tar.TypeDir || h.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		switch f, wanted := l.entry(outer, h.Name); {
		case !wanted:
		case h.Typeflag == tar.TypeLink && h.Linkname == h.Name:
			l.skip(f.source, Repeated)
		case h.Typeflag == tar.TypeLink || h.Typeflag == tar.TypeSymlink:
			l.skip(f.source, Link)
		default:
			f.size, f.streamed, f.open = h.Size, true, opened(tarContent(h, entries, f.budget))
			files.add(f)
		}
	}
	return cmp.Or(l.err, outer.budget.err())
}

// nextTarball passes over what follows a tarball's end mark, up to another that
// was joined to it with cat, or to the very end, where a decompressor checks its sum.
func nextTarball(r *bufio.Reader) (found bool, err error) {
	for {
		block, err := r.Peek(archive.TarBlock)
		switch {
		case errors.Is(err, io.EOF):
			return false, nil
		case err != nil:
			return false, err
		case archive.Tar.Detect(block):
			return true, nil
		}
		_, _ = r.Discard(archive.TarBlock) // buffered already
	}
}

// withoutEOF makes the end of a stream an error. A tarball ends with a mark, but
// archive/tar also accepts one that was cut short between two entries.
func withoutEOF(r io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		if errors.Is(err, io.EOF) && n > 0 {
			err = nil
		} else if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		return n, err
	})
}

// tarContent charges a sparse file to the budget: its holes are compression too.
func tarContent(h *tar.Header, r io.Reader, b *budget) io.Reader {
	if h.Typeflag == tar.TypeGNUSparse || h.PAXRecords["GNU.sparse.major"] != "" || h.PAXRecords["GNU.sparse.size"] != "" {
		return b.output(r)
	}
	return r
}

func (l *lister) zip(outer file, whole split.File) error {
	left := freeContents + outer.budget.read + max(outer.budget.size, 0) // for the table of contents
	z, err := zip.NewReader(readerAtFunc(func(p []byte, offset int64) (int, error) {
		if left -= int64(len(p)); left < 0 {
			return 0, errManyEntries
		}
		return whole.ReadAt(p, offset)
	}), whole.Size())
	if left = math.MaxInt64; errors.Is(err, errManyEntries) {
		return err
	} else if err != nil {
		return fmt.Errorf("not a zip file, or one that is cut short (%w)", err)
	}
	z.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor())
	slices.SortStableFunc(z.File, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
	files := l.newMembers(outer, true)
	for _, member := range z.File {
		if member.Mode().IsDir() {
			continue
		}
		switch f, wanted := l.entry(outer, member.Name); {
		case !wanted:
		case member.Mode()&fs.ModeSymlink != 0:
			l.skip(f.source, Link)
		default:
			f.size, f.open = int64(min(member.UncompressedSize64, 1<<62)), zipContent(member, f.budget)
			files.add(f)
		}
		if err = outer.budget.err(); err != nil || l.stopped() {
			break
		}
	}
	files.finish(err == nil)
	return err
}

func zipContent(member *zip.File, b *budget) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) {
		const encrypted = 1
		if member.Flags&encrypted != 0 {
			return nil, errors.New("the zip file is protected by a password")
		}
		r, err := member.Open()
		if err != nil {
			return nil, err
		}
		return struct {
			io.Reader
			io.Closer
		}{b.output(r), r}, nil
	}
}
