package source

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format"
	"keymill/internal/format/archive"
	"keymill/internal/format/split"
	"keymill/internal/format/textfile"
	"keymill/internal/support/wholefile"
)

// file is a file of any container, not yet read.
type file struct {
	// path is below the input, with slashes.
	path   string
	source string
	size   int64 // -1 if unknown
	open   func() (io.ReadCloser, error)
	// object is set on a loose object of a bucket, which a worker can fetch.
	object *doc.Object
	// head is the object's first bytes, if they were fetched ahead.
	head []byte
	// explicit is set on a file that the user named, and not found in a container.
	explicit bool
	// streamed is set on an entry of a stream, which must be read before the next.
	streamed bool
	// decompressed is set on what a compressed file holds.
	decompressed bool
	// depth counts the containers around the file, and zstdDepth those that are zstd.
	depth, zstdDepth int
	budget           *budget
}

func opened(r io.Reader) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return io.NopCloser(r), nil }
}

func (f file) ext() string  { return strings.ToLower(path.Ext(f.path)) }
func (f file) stem() string { return strings.TrimSuffix(f.path, path.Ext(f.path)) }

func (f file) name() name {
	return name{stem: f.stem(), ext: path.Ext(f.path), origin: f.source}
}

// withExtension gives a file that has no extension the first of these, or ".txt".
// The stem of a name such as 2101.00001v2 is then all of it.
func (f file) withExtension(extensions []string) file {
	if !format.HasExtension(f.path) {
		f.path += append(slices.Clip(extensions), ".txt")[0]
	}
	return f
}

func (f file) read() ([]byte, error) {
	r, err := f.open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return readDocument(r, f.size)
}

// loaded returns a file that can still be read after its stream has moved on.
func (f file) loaded() file {
	data, err := f.read()
	f.streamed = false
	f.open = func() (io.ReadCloser, error) {
		return sectionFile{io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))}, nil
	}
	if err != nil { // the records before the fault can still be read
		f.open = func() (io.ReadCloser, error) { return io.NopCloser(failAfter(data, err)), nil }
	}
	return f
}

// named lists a file that the user named. beside returns the file of the same
// name with another extension, or nil.
func (l *lister) named(f file, beside func(ext string) *file) {
	f.explicit = true
	var text, ann *file
	switch isAnn := f.ext() == sidecarExt; {
	case isAnn && !l.LoneAnn: // as in "corpus/*", which names the text too
		return
	case isAnn:
		text, ann = cmp.Or(beside(".txt"), new(emptyText(f))), &f
	case l.Sidecars && takesSidecar(f):
		if text, ann = &f, beside(sidecarExt); ann == nil {
			ann = beside(strings.ToUpper(sidecarExt))
		}
	}
	if ann == nil {
		l.visit(f)
	} else {
		l.annotated(*text, *ann)
	}
}

// visit lists one file, whatever it is.
func (l *lister) visit(f file) {
	named := format.Of(f.path)
	mayBeArchive := archive.Of(f.path) != nil || named == nil && (f.explicit || f.decompressed)
	switch {
	case l.stopped():
	case l.excluded(f.source), !mayBeArchive && !l.wanted(f.source):
		l.skip(f.source, Filtered)
	case !format.NameDecides(f.path):
		l.openAndList(f, named)
	case named == nil:
		l.skip(f.source, Unknown)
	case named.Split == nil && f.size != 0 && (f.object != nil || l.lookingAhead): // nothing here needs its bytes
		l.meter.passed += f.size
		l.document(f, named.Name, nil)
	default:
		l.openAndList(f, named)
	}
}

// openAndList lists a file as what its first bytes show it to be. named is the format of its extension, or nil.
func (l *lister) openAndList(f file, named *format.Format) {
	opened, err := f.open()
	if err != nil {
		l.listFailure(f, err, named == nil || named.Split != nil)
		return
	}
	defer opened.Close()
	var r io.Reader = opened
	if f.budget == nil { // an outermost file
		f.budget = &budget{size: f.size}
		r, l.meter.archive = f.budget.input(r), f.budget
		defer func() { l.meter.passed, l.meter.archive = l.meter.passed+f.size, nil }()
	}
	head, r := f.peek(r)
	isDocument := named != nil || f.chosen() && (f.size < 0 || !format.HasExtension(f.path))
	if len(head) == 0 && l.FailEmpty && isDocument && l.wanted(f.source) && path.Base(f.path) != FailuresFile {
		_, err := r.Read(make([]byte, 1))
		if errors.Is(err, io.EOF) {
			l.listFailure(f, format.ErrEmpty, f.size < 0 && f.explicit) // nobody knows what a pipe should have held
			return
		}
	}
	if kind := containerOf(f, head); kind != nil {
		l.listFailure(f, l.container(f, kind, r), true)
		return
	}
	f.path = archive.TrimCompression(f.path) // a browser may have decompressed it, and kept its name
	o := split.Options{Name: f.source, Encoding: l.Encoding, Fields: l.Fields, Keep: l.Keep, IDsOnly: l.lookingAhead}
	o.Notice = func(err error) { l.notice(f.source, err) }
	switch kind := format.Detect(f.path, head, f.chosen(), o); {
	case !l.wanted(f.source):
		l.skip(f.source, Filtered)
	case kind == nil:
		l.skip(f.source, Unknown)
	case l.lookingAhead && !kind.Versioned:
	case kind.Split == nil:
		l.document(f.withExtension(kind.Extensions), kind.Name, r)
	case !f.explicit && ownResults.MatchString(textfile.Head(head, "")):
		l.skip(f.source, Results)
	default:
		l.records(f.withExtension(kind.Extensions), kind, r, o)
	}
}

// chosen reports whether a file is worth a guess at its format: the user named
// it, or it has no extension and someone compressed it.
func (f file) chosen() bool { return f.explicit || f.decompressed && !format.HasExtension(f.path) }

// peek returns a file's first bytes, and a reader of all of it that keeps r's
// random access. An error that is met here comes again from that reader.
func (f file) peek(r io.Reader) (head []byte, all io.Reader) {
	if at, ok := r.(io.ReaderAt); ok && f.size >= 0 {
		if head = f.head; head == nil {
			head = make([]byte, min(f.size, format.HeadBytes))
			n, _ := at.ReadAt(head, 0)
			head = head[:n]
		}
		return head, io.NewSectionReader(at, 0, f.size)
	}
	in := bufio.NewReaderSize(r, format.HeadBytes)
	head, err := in.Peek(format.HeadBytes)
	if err != nil {
		return head, failAfter(head, err)
	}
	return head, in
}

// sectionFile is an open file that can be read at any offset.
type sectionFile struct{ *io.SectionReader }

func (sectionFile) Close() error { return nil }

// failAfter returns a reader that gives data, and then err.
func failAfter(data []byte, err error) io.Reader {
	return io.MultiReader(bytes.NewReader(data), readerFunc(func([]byte) (int, error) { return 0, err }))
}

// listFailure lists a file as failed, unless err is nil. many says that the file may hold several documents.
func (l *lister) listFailure(f file, err error, many bool) {
	if err != nil {
		l.emit(doc.Item{Source: f.source, Name: path.Base(f.path), Problem: explain(err), Setting: doc.SettingOf(err), Unread: many}, f.name())
	}
}

// document lists a file that is one document. An object is left for a worker to fetch.
func (l *lister) document(f file, formatName string, r io.Reader) {
	item := doc.Item{Source: f.source, Name: path.Base(f.path), Format: formatName, Object: f.object}
	if !l.lookingAhead && (f.object == nil || f.size > MaxDocument) {
		var err error
		if item.Data, err = readDocument(r, f.size); err != nil {
			l.listFailure(f, err, false)
			return
		}
	}
	l.emit(item, f.name())
}

// passOver reports whether a path is junk that tools leave behind, or hidden.
func (l *lister) passOver(name, source string) bool {
	junk := []string{".DS_Store", "__MACOSX", "Thumbs.db", "desktop.ini", ".git", IndexFolder,
		".stats_cache", "annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf"} // brat's
	hidden := false
	for part := range strings.SplitSeq(name, "/") {
		if slices.Contains(junk, part) || strings.HasPrefix(part, "._") || strings.HasPrefix(part, "~$") || strings.Contains(part, wholefile.PartialMark) {
			return true
		}
		hidden = hidden || strings.HasPrefix(part, ".")
	}
	if hidden {
		l.skip(source, Hidden)
	}
	return hidden
}
