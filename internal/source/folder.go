package source

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"keymill/internal/format"
)

// local lists a file that the user named.
func (l *lister) local(name string, info fs.FileInfo) {
	l.named(localFile(name, filepath.Base(name), info), func(ext string) *file {
		sidecar := strings.TrimSuffix(name, filepath.Ext(name)) + ext
		info, err := os.Stat(sidecar)
		if err != nil {
			return nil
		}
		return new(localFile(sidecar, filepath.Base(sidecar), info))
	})
}

func localFile(name, below string, info fs.FileInfo) file {
	f := file{path: below, source: filepath.ToSlash(name), size: info.Size()}
	if !info.Mode().IsRegular() {
		f.size = -1
	}
	f.open = func() (io.ReadCloser, error) { return os.Open(name) }
	return f
}

// resultFile matches the files in a folder of results that are no documents.
var resultFile = regexp.MustCompile(`^(manifest\.json|failures\.jsonl|part-[\dr-]+\.(jsonl|csv))$`)

// folder lists a folder's entries by name. It follows links, except those that
// lead back to one of the folders above.
func (l *lister) folder(dir, below string, above []fs.FileInfo, excluded fs.FileInfo) {
	names, err := sortedNames(dir)
	if err != nil {
		l.listFailure(file{path: path.Join(below, "unreadable"), source: filepath.ToSlash(dir)}, err, true)
		return
	}
	_, holdsResults := slices.BinarySearch(names, IndexFolder)
	files := l.newGroup(true)
	for _, entry := range names {
		name, below := filepath.Join(dir, entry), path.Join(below, entry)
		source := filepath.ToSlash(name)
		if l.passOver(entry, source) || holdsResults && resultFile.MatchString(entry) {
			continue
		}
		switch info, err := os.Stat(name); {
		case l.stopped():
			return
		case l.excluded(source) && (err != nil || info.IsDir()):
			l.skip(source, Filtered)
		case err != nil:
			l.listFailure(file{path: below, source: source}, err, !format.Known(entry))
		case os.SameFile(info, excluded):
		case slices.ContainsFunc(above, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
			l.skip(source, Link)
		case info.IsDir():
			l.folder(name, below, append(above, info), excluded)
		case info.Mode().IsRegular():
			files.add(localFile(name, below, info))
		default:
			l.skip(source, Unknown)
		}
	}
	files.flush()
}

// sortedNames costs a third of the memory of os.ReadDir, which matters in a
// folder of a million papers.
func sortedNames(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(-1)
	slices.Sort(names)
	return names, err
}
