package results

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/archive"
	"keymill/internal/format/brat"
	"keymill/internal/output"
	"keymill/internal/source"
)

// Reader reads back what extract wrote, in any format and by any release. Its
// records have what that format keeps: one from CSV, for example, has no offsets.
type Reader struct {
	Stdin io.Reader
	// Record is called for each record, in order.
	Record func(*doc.Record)
	// Skipped is told of each file in a folder that is left out, and why.
	Skipped func(name, why string)
}

// Read reads a file, a folder with all below it, either of them on s3://, or
// standard input.
func (r Reader) Read(ctx context.Context, location string) error {
	if location == source.Stdin {
		return output.Decoder(r.Record).Decode(ctx, "standard input", r.Stdin)
	}
	if base := path.Base(filepath.ToSlash(location)); base == manifestName || base == failuresName || base == output.ConfName {
		return nil // a shell pattern has named a folder's every file
	}
	p, name, err := locate(ctx, location)
	if err != nil {
		return fmt.Errorf("results %s: %w", location, err)
	}
	defer p.close()
	if name == "" {
		return folderReader{Reader: r, storage: p, ctx: ctx, location: strings.TrimSuffix(location, "/") + "/"}.readAll()
	}
	if path.Ext(name) == output.AnnExt {
		return folderReader{Reader: r, storage: p, location: strings.TrimSuffix(location, name)}.readBrat(looseBrat(name))
	}
	file, err := openExisting(ctx, location) // not through p, as it may be a pipe or a link
	if err != nil {
		return err
	}
	defer file.Close()
	return output.Decoder(r.Record).Decode(ctx, location, file)
}

// locate returns a folder and "", or the folder and name of a file. It makes nothing.
func locate(ctx context.Context, location string) (p storage, name string, err error) {
	if !source.IsS3(location) {
		info, err := os.Stat(location)
		if err != nil {
			return nil, "", errors.Unwrap(err)
		}
		if !info.IsDir() {
			location, name = filepath.Dir(location), filepath.Base(location)
		}
		root, err := os.OpenRoot(location)
		return directory{root: root}, name, err
	}
	if _, key, _ := strings.Cut(location[len("s3://"):], "/"); key != "" && !strings.HasSuffix(key, "/") {
		b, name, err := splitObject(ctx, location, false)
		if err != nil {
			return nil, "", err
		}
		if files, err := b.list("", false); err != nil || files[name] > 0 {
			return b, name, err
		}
	}
	p, err = openBucket(ctx, location, false)
	return p, "", err
}

// folderReader reads the results in one folder of a storage.
type folderReader struct {
	Reader
	storage
	ctx context.Context
	// dir is the folder's name in the storage, and location the user's name for it. Each is empty or ends in a slash.
	dir, location string
}

func (f folderReader) read(name string) ([]byte, error) { return f.storage.read(f.dir + name) }

// readAll reads the files below the folder. Where a manifest lies, it says which count.
func (f folderReader) readAll() error {
	files, err := f.list("", true)
	if err != nil {
		return fmt.Errorf("results %s: %w", f.location, err)
	}
	hasManifest := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if dir, base := path.Split(name); base == manifestName {
			inner := f
			inner.dir, inner.location, hasManifest[dir] = dir, f.location+dir, true
			if err := inner.readParts(files); err != nil {
				return fmt.Errorf("results %s: %w", inner.location, err)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		dir, base := path.Split(name)
		switch ext := strings.ToLower(path.Ext(archive.TrimCompression(name))); {
		case base == failuresName || strings.Contains("/"+name, "/."):
		case partPattern.MatchString(base) && hasManifest[dir]:
			f.Skipped(f.location+name, "left by a run that has not ended")
		case ext == output.AnnExt:
			err = f.readBrat(looseBrat(name))
		case slices.Contains([]string{".jsonl", ".ndjson", ".csv", ".pubtator"}, ext):
			err = f.readFile(name)
		}
		if errors.Is(err, output.ErrNotResults) {
			f.Skipped(f.location+name, "not results of keymill")
			err = nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

// readParts reads the parts that the folder's manifest names, and takes their files out of the unread ones.
func (f folderReader) readParts(unread map[string]int64) error {
	m, err := readManifest(f)
	if err != nil {
		return err
	}
	if m.Format == output.Brat {
		maps.DeleteFunc(unread, func(name string, _ int64) bool {
			return strings.HasPrefix(name, f.dir) && path.Ext(name) == output.AnnExt
		})
	}
	for _, part := range m.Parts {
		delete(unread, f.dir+part.Name)
		if err := f.readPart(part.Name); err != nil {
			return err
		}
	}
	return nil
}

func (f folderReader) readPart(file string) error {
	name, _ := parsePartName(file)
	if name.format != output.Brat {
		return f.readFile(file)
	}
	_, entries, err := readIndex(f, name)
	if err != nil {
		return fmt.Errorf("%w; name its %s files instead of the folder", err, output.AnnExt)
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		err = f.readBrat(entries[i])
	}
	return err
}

func (f folderReader) readFile(name string) error {
	file, err := f.open(f.dir + name)
	if err != nil {
		return err
	}
	defer file.Close()
	return output.Decoder(f.Record).Decode(f.ctx, f.location+name, file)
}

// looseBrat describes a .ann file that no index does.
func looseBrat(name string) entry {
	file := strings.TrimSuffix(name, output.AnnExt)
	return entry{Record: doc.Record{ID: file}, File: file}
}

// readBrat reads a document's files as they are now, with any corrections.
func (f folderReader) readBrat(e entry) error {
	r := &e.Record
	r.Source = f.location + e.File + output.AnnExt
	ann, err := f.read(e.File + output.AnnExt)
	if err != nil {
		return err
	}
	labels, err := brat.Read(r.Source, ann, "")
	if err != nil {
		return err
	}
	text, err := f.read(e.File + output.TextExt)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	r.Text, r.Mentions = strings.ToValidUTF8(string(text), "\uFFFD"), output.Mentions(labels)
	f.Record(r)
	return nil
}
