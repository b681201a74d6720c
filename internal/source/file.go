package source

import (
	"bytes"
	"io"
	"path"
	"slices"
	"strings"

	"keymill/internal/doc"
)

// file is a file of any container, not yet read.
type file struct {
	// path is below the input, with slashes. Its extension gives the kind.
	path   string
	source string
	size   int64 // -1 if unknown
	open   func() (io.ReadCloser, error)
	// object is set on a loose object of a bucket, which a worker can fetch.
	object *doc.Object
	// explicit is set on a file that the user named, and not found in a container.
	explicit bool
	// fleeting is set on an entry of a stream, which must be read before the next.
	fleeting bool
	depth    int
	budget   *budget
}

func opened(r io.Reader) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return io.NopCloser(r), nil }
}

func (f file) ext() string  { return strings.ToLower(path.Ext(f.path)) }
func (f file) stem() string { return strings.TrimSuffix(f.path, path.Ext(f.path)) }

func (f file) name() name {
	return name{stem: f.stem(), ext: path.Ext(f.path), origin: f.source}
}

func (f file) read() ([]byte, error) {
	if f.size > MaxDocument {
		return nil, errTooLarge("document", MaxDocument)
	}
	r, err := f.open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return readAtMost(r, f.size, MaxDocument, "document")
}

// loaded returns a file that can still be read after its stream has moved on.
func (f file) loaded() file {
	data, err := f.read()
	f.size, f.fleeting = int64(len(data)), false
	f.open = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), err }
	return f
}

// opener returns the method that lists a kind of file that holds other files
// or rows, or nil.
func (l *lister) opener(ext string) func(file, io.Reader) error {
	switch ext {
	case ".tar":
		return l.tar
	case ".zip":
		return l.zip
	case ".gz", ".tgz":
		return l.gzip
	case ".zst", ".zstd", ".tzst":
		return l.zstd
	case ".bz2", ".tbz2":
		return l.bzip2
	case ".jsonl", ".ndjson":
		return l.unlessResults(l.jsonLines)
	case ".csv", ".tsv":
		return l.unlessResults(l.table)
	}
	return nil
}

// named lists a file that the user named. The function finds the file beside
// it that has another extension.
func (l *lister) named(f file, beside func(ext string) *file) error {
	f.explicit = true
	switch {
	case f.ext() == sidecarExt: // as in "corpus/*", which names the text too
		return nil
	case strings.Trim(f.ext(), ".v0123456789") == "": // none, or the end of a name such as 2101.00001v2
		return l.unnamed(f)
	case f.ext() == ".json": // as arXiv names its JSON Lines dump
		return l.settle(f, l.descend(f, l.jsonLines))
	case l.Sidecars && l.takesSidecar(f):
		ann := beside(sidecarExt)
		if ann == nil {
			ann = beside(strings.ToUpper(sidecarExt))
		}
		return l.document(f, ann)
	}
	return l.visit(f)
}

// visit lists one file. Its error is fatal.
func (l *lister) visit(f file) error {
	if list := l.opener(f.ext()); list != nil {
		return l.settle(f, l.descend(f, list))
	}
	if l.Known(path.Base(f.path)) {
		return l.document(f, nil)
	}
	l.skip(f.source, Unknown)
	return nil
}

func (l *lister) descend(f file, list func(file, io.Reader) error) error {
	if f.depth++; f.depth > MaxDepth {
		return errTooDeep()
	}
	r, err := f.open()
	if err != nil {
		return err
	}
	defer r.Close()
	if f.budget != nil {
		return list(f, r)
	}
	f.budget = &budget{size: f.size}
	l.meter.archive = f.budget
	defer func() { l.meter.passed, l.meter.archive = l.meter.passed+f.size, nil }()
	return list(f, f.budget.input(r))
}

// settle turns the error that ended the reading of a file into a failed item.
func (l *lister) settle(f file, err error) error {
	if err == nil || isFatal(err) {
		return err
	}
	return l.emit(doc.Item{Source: f.source, Name: path.Base(f.path), Problem: explain(err), Setting: doc.SettingOf(err), Unread: l.opener(f.ext()) != nil}, f.name())
}

// document lists a file that is one document, with its sidecar if it has one.
func (l *lister) document(f file, ann *file) error {
	item := doc.Item{Source: f.source, Name: path.Base(f.path)}
	var err error
	if f.object != nil && f.size <= MaxDocument {
		item.Object = f.object
	} else if item.Data, err = f.read(); err != nil {
		return l.settle(f, err)
	}
	f.open = opened(bytes.NewReader(item.Data))
	switch {
	case ann == nil && l.tabbedText(f, item.Data):
		return l.settle(f, l.descend(f, l.table))
	case isArticleSet(f, item.Data):
		return l.settle(f, l.descend(f, l.articleSet))
	}
	if f.budget == nil {
		l.meter.passed += f.size
	}
	if ann != nil {
		if item.Ann, err = ann.read(); err != nil {
			item.Problem = ann.source + ": " + explain(err)
		}
		item.HasAnn = true
	}
	return l.emit(item, f.name())
}

// passOver reports whether a path is litter that tools leave behind, or hidden.
func (l *lister) passOver(name, source string) bool {
	litter := []string{".DS_Store", "__MACOSX", "Thumbs.db", "desktop.ini", ".git", IndexFolder,
		".stats_cache", "annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf"} // brat's
	hidden := false
	for part := range strings.SplitSeq(name, "/") {
		if slices.Contains(litter, part) || strings.HasPrefix(part, "._") || strings.HasPrefix(part, "~$") || strings.Contains(part, PartialMark) {
			return true
		}
		hidden = hidden || strings.HasPrefix(part, ".")
	}
	if hidden {
		l.skip(source, Hidden)
	}
	return hidden
}
