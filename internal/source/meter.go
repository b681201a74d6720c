package source

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"keymill/internal/doc"
	"keymill/internal/format"
	"keymill/internal/format/archive"
)

// meter estimates how many documents there are before the listing ends, from
// the share of the inputs' bytes that the documents so far have taken up.
type meter struct {
	// total is 0 until a walk beside the listing has added up the inputs.
	total atomic.Int64
	// passed counts the outermost files that are done, and archive is the one being read.
	passed  int64
	archive *budget
	listed  int
}

// estimate returns the number of documents, or 0 while that is unknown.
func (m *meter) estimate() int {
	read := m.passed
	if m.archive != nil {
		read += min(m.archive.read, m.archive.size)
	}
	total := m.total.Load()
	if read <= 0 || total == 0 {
		return 0
	}
	return max(m.listed, int(float64(m.listed)*float64(total)/float64(read)))
}

// measure adds up the inputs. It ignores errors, which the listing reports.
func (l *lister) measure(ctx context.Context) {
	var total int64
	filter := lister{Options: Options{Filter: l.Filter}}
	add := func(name string, size int64) (goOn bool) {
		if format.Known(name) && filter.wanted(name) || archive.Of(name) != nil {
			total += size
		}
		return ctx.Err() == nil
	}
	for _, in := range l.inputs {
		switch {
		case in.name == Stdin:
			return
		case in.s3.object != nil:
			total += in.s3.object.Size
		case in.info == nil:
			_ = in.s3.walk(ctx, func(o *doc.Object) bool { return add(o.Key, o.Size) })
		case !in.info.IsDir():
			total += in.info.Size()
		default:
			measureFolder(in.name, add)
		}
	}
	l.meter.total.Store(total)
}

// measureFolder reads entries in batches: filepath.WalkDir would hold them all, to sort them.
func measureFolder(dir string, add func(name string, size int64) bool) {
	f, err := os.Open(dir)
	if err != nil {
		return
	}
	defer f.Close()
	for err == nil {
		var entries []fs.FileInfo
		entries, err = f.Readdir(256)
		for _, entry := range entries {
			if entry.IsDir() {
				measureFolder(filepath.Join(dir, entry.Name()), add)
			} else if !add(entry.Name(), entry.Size()) {
				return
			}
		}
	}
}
