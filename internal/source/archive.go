package source

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// entry places a member of an archive below it, however its name tries to climb out.
func (l *lister) entry(archive file, name string) (f file, wanted bool) {
	name = path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))[1:]
	f = file{path: name, source: archive.source + "/" + name, depth: archive.depth, budget: archive.budget}
	if !archive.explicit {
		f.path = archive.stem() + "/" + name
	}
	return f, !l.passOver(name, f.source)
}

func (l *lister) tar(archive file, r io.Reader) error {
	in := bufio.NewReaderSize(r, 64<<10)
	if head, _ := in.Peek(tarBlock); isGzip(head) { // as from "tar czf x.tar"
		z, err := gzip.NewReader(in)
		if err != nil {
			return err
		}
		in = bufio.NewReaderSize(archive.budget.output(z), 64<<10)
	}
	files := l.newGroup(false)
	err := l.tarEntries(archive, in, files)
	if isFatal(err) {
		return err
	}
	if err := files.flush(); err != nil {
		return err
	}
	return err
}

func (l *lister) tarEntries(archive file, r *bufio.Reader, files *group) error {
	entries := tar.NewReader(endless{r})
	for {
		if err := l.ctx.Err(); err != nil {
			return fatal{err}
		}
		h, err := entries.Next()
		if errors.Is(err, io.EOF) {
			if more, err := nextTarball(r); !more {
				return err
			}
			entries = tar.NewReader(endless{r})
			continue
		}
		if err != nil {
			return err
		}
		if h.Typeflag == tar.TypeDir || h.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		f, wanted := l.entry(archive, h.Name)
		switch {
		case !wanted:
		case h.Typeflag == tar.TypeLink && h.Linkname == h.Name:
			l.skip(f.source, Repeated)
		case h.Typeflag == tar.TypeLink || h.Typeflag == tar.TypeSymlink:
			l.skip(f.source, Link)
		default:
			f.size, f.fleeting, f.open = h.Size, true, opened(tarContent(h, entries, f.budget))
			if err := files.add(f); err != nil {
				return err
			}
		}
		if err := archive.budget.err(); err != nil {
			return err
		}
	}
}

// nextTarball passes over what follows a tarball's end mark, up to another that
// was joined to it with cat, or to the very end, where a decompressor checks its sum.
func nextTarball(r *bufio.Reader) (found bool, err error) {
	for {
		block, err := r.Peek(tarBlock)
		switch {
		case errors.Is(err, io.EOF):
			return false, nil
		case err != nil:
			return false, err
		case isTar(block):
			return true, nil
		}
		_, _ = r.Discard(tarBlock) // buffered already
	}
}

// endless makes the end of a stream an error. A tarball ends with a mark, but
// archive/tar also accepts one that was cut short between two entries.
type endless struct{ io.Reader }

func (e endless) Read(p []byte) (int, error) {
	n, err := e.Reader.Read(p)
	if errors.Is(err, io.EOF) {
		if n > 0 {
			return n, nil
		}
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// tarContent charges a sparse file to the budget: its holes are compression too.
func tarContent(h *tar.Header, r io.Reader, b *budget) io.Reader {
	if h.Typeflag == tar.TypeGNUSparse || h.PAXRecords["GNU.sparse.major"] != "" || h.PAXRecords["GNU.sparse.size"] != "" {
		return b.output(r)
	}
	return r
}

func (l *lister) zip(archive file, r io.Reader) error {
	at, ok := r.(io.ReaderAt)
	if !ok || archive.size < 0 { // a zip file's table of contents is at its end
		data, err := readAtMost(r, archive.size, maxHeld, "zip file, which must fit in memory when it comes from a stream,")
		if err != nil {
			return err
		}
		at, archive.size = bytes.NewReader(data), int64(len(data))
	}
	z, err := zip.NewReader(at, archive.size)
	if err != nil {
		return fmt.Errorf("not a zip file, or one that is cut short (%w)", err)
	}
	z.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor())
	slices.SortStableFunc(z.File, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
	files := l.newGroup(true)
	for _, member := range z.File {
		if member.Mode().IsDir() {
			continue
		}
		f, wanted := l.entry(archive, member.Name)
		switch {
		case !wanted:
		case member.Mode()&fs.ModeSymlink != 0:
			l.skip(f.source, Link)
		default:
			f.size, f.open = int64(min(member.UncompressedSize64, 1<<62)), zipContent(member, f.budget)
			if err := files.add(f); err != nil {
				return err
			}
		}
		if err := archive.budget.err(); err != nil {
			return err
		}
	}
	return files.flush()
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

func (l *lister) gzip(f file, r io.Reader) error {
	in := bufio.NewReaderSize(r, 64<<10)
	if head, _ := in.Peek(tarBlock); isTar(head) { // a browser has decompressed it, and kept its name
		return l.decompressed(f, in)
	}
	z, err := gzip.NewReader(in)
	if err != nil {
		return err
	}
	return l.decompressed(f, z)
}

func (l *lister) zstd(f file, r io.Reader) error {
	z, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxHeld))
	if err != nil {
		return err
	}
	defer z.Close()
	return l.decompressed(f, z)
}

func (l *lister) bzip2(f file, r io.Reader) error { return l.decompressed(f, bzip2.NewReader(r)) }

// decompressed lists what a compressed file holds: x.txt for x.txt.gz.
func (l *lister) decompressed(f file, r io.Reader) error {
	inner := f
	inner.path, inner.size, inner.object = f.stem(), -1, nil
	inner.open = opened(f.budget.output(r))
	if slices.Contains([]string{".tgz", ".tzst", ".tbz2"}, f.ext()) {
		inner.path += ".tar"
	}
	if l.opener(inner.ext()) == nil && !l.Known(path.Base(inner.path)) && (f.explicit || inner.ext() == "") {
		return l.unnamed(inner)
	}
	return l.visit(inner)
}
