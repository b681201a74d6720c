package results

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"keymill/internal/doc"
	"keymill/internal/output"
	"keymill/internal/source"
	"keymill/internal/support/spool"
	"keymill/internal/support/wholefile"
)

// stream writes records as they come, and remembers nothing.
type stream struct {
	outFile
	encoder output.Encoder
	pending bytes.Buffer
	// written and failed say whether there has been a record, and a failure.
	written, failed bool
}

func newStream(o Options, file outFile) *stream {
	s := &stream{outFile: file, encoder: o.encoder()}
	s.pending.Write(s.encoder.Header())
	return s
}

func (*stream) Covers(doc.Item) bool { return false }
func (*stream) Withdraw(doc.Item)    {}
func (s *stream) Close()             { s.discard() }

func (s *stream) Write(results []Result) error {
	for _, r := range results {
		if r.Record == nil {
			s.failed = true
			continue
		}
		s.written = true
		if err := s.encoder.Encode(&s.pending, r.Record); err != nil {
			return err
		}
	}
	_, err := s.pending.WriteTo(s.w)
	return err
}

func (s *stream) Commit() (Report, error) {
	if err := s.Write(nil); err != nil {
		return Report{}, err
	}
	if s.existed && s.failed && !s.written {
		return Report{Unchanged: true}, nil
	}
	return Report{}, s.publish()
}

// outFile is a file or object that is being written.
type outFile struct {
	w io.Writer
	// publish puts all that was written in its place, and discard cleans up, with or without that.
	publish func() error
	discard func()
	// existed is set if publish would replace an earlier file.
	existed bool
}

// direct returns an outFile for a device or pipe, which cannot wait for all to be written.
func direct(w io.Writer, discard func()) outFile {
	return outFile{w: w, publish: func() error { return nil }, discard: discard}
}

func openFile(ctx context.Context, location string) (outFile, error) {
	if source.IsS3(location) {
		return openObject(ctx, location)
	}
	existing, err := os.Stat(location)
	if err == nil && (!existing.Mode().IsRegular() || strings.HasPrefix(location, "/dev/std") || strings.HasPrefix(location, "/dev/fd/")) {
		device, err := os.OpenFile(location, os.O_WRONLY|os.O_APPEND, 0)
		return direct(device, func() { device.Close() }), err
	}
	target := resolved(location)
	dir, prefix, started := filepath.Dir(target), "."+filepath.Base(target)+wholefile.PartialMark, time.Now()
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return outFile{}, err
	}
	mode := os.FileMode(0o666)
	if existing != nil {
		mode = existing.Mode().Perm() // private results stay private
	}
	partial, err := wholefile.Create(wholefile.Anywhere{}, filepath.Join(dir, prefix), mode)
	publish := func() error {
		defer removeAbandoned(dir, prefix, started)
		return partial.Commit(target, true)
	}
	return outFile{partial, publish, partial.Discard, existing != nil}, err
}

func openObject(ctx context.Context, location string) (outFile, error) {
	b, name, err := splitObject(ctx, location, true)
	if err != nil {
		return outFile{}, err
	}
	partial := &spool.File{}
	publish := func() error { return b.upload(name, partial.Contents(), partial.Contents().Size()) }
	return outFile{partial, publish, func() { partial.Close() }, !objectIsGone(ctx, location)}, nil
}

// removeAbandoned clears away what killed runs left. A partial file that has
// changed since this run started belongs to a live one.
func removeAbandoned(dir, prefix string, started time.Time) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && info.ModTime().Before(started) {
			os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// WriteWhole makes a file or S3 object of what write writes. It appears whole
// or, if write fails, not at all.
func WriteWhole(ctx context.Context, path string, write func(io.Writer) error) error {
	file, err := openFile(ctx, path)
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	defer file.discard()
	buffered := bufio.NewWriterSize(file.w, 1<<16)
	if err := write(buffered); err != nil {
		return err
	}
	if err = buffered.Flush(); err == nil {
		err = file.publish()
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}
