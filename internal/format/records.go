package format

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"keymill/internal/format/child"
	"keymill/internal/format/spans"
	"keymill/internal/format/split"
	"keymill/internal/format/textfile"
)

const (
	// A child that splits a file has splitMemory, and memoryPerByte for each byte
	// that it has read. A stream has at most child.MaxMemory.
	splitMemory, memoryPerByte = 512 << 20, 8
	// A file's records may hold freeText, and textPerByte for each byte that has been read.
	freeText, textPerByte = 256 << 20, 250
	// chunkBytes is the most that a child is given of a file at once.
	chunkBytes = 256 << 10
)

// splitters serve the whole process, and end with it.
var splitters = child.NewPool[splitInput, splitOutput](splitRole, "")

// splitInput is first the start of a file's splitting, and then each answer to a read.
type splitInput struct {
	Start *splitStart
	// AtEnd is set if no more bytes follow those of this answer, and Failed if an error is the reason.
	AtEnd, Failed bool
}

type splitStart struct {
	Format  string
	Options split.Options
	// Size is that of a file that can be read at any offset, and -1 for a stream.
	Size int64
}

// splitOutput is a read, a record or a notice. If it is none of them, the file has ended.
type splitOutput struct {
	// Read is a number of bytes to read at Offset, or at the current place if Offset is -1.
	Read   int
	Offset int64
	Record *split.Record
	Notice error
	// Err is the one that ended the file, if any.
	Err error
}

// Records splits a file of this format.
func (f *Format) Records(r io.Reader, o split.Options, emit func(split.Record) error) error {
	s := splitting{splitStart: splitStart{f.Name, o, -1}, r: r, emit: emit}
	size := int64(math.MaxInt64)
	if file, ok := r.(split.File); ok {
		s.Size, size = file.Size(), file.Size()
	} else {
		in := bufio.NewReaderSize(r, HeadBytes)
		if head, err := in.Peek(HeadBytes); err != nil { // it comes back with the next read
			size = int64(len(head))
		}
		s.r = in
	}
	if !f.needsChild(size) {
		s.read = size
		return f.split(s.r, o, s.emitWithinLimit)
	}
	if err := splitters.Use(context.Background(), s.run); err != nil {
		return err
	}
	return s.result
}

// splitting is a file that is being split. The parent does all the reading, also for a child.
type splitting struct {
	splitStart
	r    io.Reader
	emit func(split.Record) error
	// read and emitted count bytes.
	read, emitted int64
	// readErr is what kept the child from the rest of the file, and result what ended the splitting.
	readErr, result error
}

func (s *splitting) run(p *child.Process[splitInput, splitOutput]) error {
	p.Send(splitInput{Start: &s.splitStart}, nil, s.memory())
	var buffer []byte
	for {
		out, err := p.Receive()
		switch {
		case err != nil:
		case out.Read > 0:
			if len(buffer) < out.Read {
				buffer = make([]byte, out.Read)
			}
			n, atEnd := s.readFor(buffer[:out.Read], out.Offset)
			p.Send(splitInput{AtEnd: atEnd, Failed: s.readErr != nil}, buffer[:n], s.memory())
		case out.Record != nil:
			err = s.emitWithinLimit(*out.Record)
		case out.Notice == nil:
			s.result = cmp.Or(s.readErr, out.Err)
			return nil
		case s.Options.Notice != nil:
			s.Options.Notice(out.Notice)
		}
		if err != nil {
			return err
		}
	}
}

func (s *splitting) emitWithinLimit(r split.Record) error {
	if s.emitted += recordSize(&r); s.emitted > freeText+textPerByte*s.read {
		return fmt.Errorf("the file's records expand beyond the limit of %d times its size, and the rest was not read", textPerByte)
	}
	return s.emit(r)
}

// memory returns the bytes that the child may use by now.
func (s *splitting) memory() int {
	const step = 16 << 20 // a new limit stops the child for a moment
	most := max(child.MaxMemory, splitMemory+memoryPerByte*s.Size)
	return min(int(min(splitMemory+memoryPerByte*s.read/step*step, most)), child.Available())
}

// readFor does a read that the child has asked for.
func (s *splitting) readFor(buffer []byte, offset int64) (n int, atEnd bool) {
	var err error
	if file, ok := s.r.(split.File); ok && offset >= 0 {
		n, err = file.ReadAt(buffer, offset)
	} else {
		n, err = s.r.Read(buffer)
	}
	if s.read += int64(n); !errors.Is(err, io.EOF) {
		s.readErr = cmp.Or(s.readErr, err)
	}
	return n, err != nil
}

// recordSize is about the bytes of memory that a record takes.
func recordSize(r *split.Record) int64 {
	const perString = 16
	n := len(r.ID) + len(r.Data)
	for _, value := range r.Fields {
		n += len(value)
	}
	if row := r.Row; row != nil {
		n += len(row.Title) + len(row.Abstract) + len(row.Text) + len(row.DOI) + len(row.PMCID)
		for _, keyword := range row.Keywords {
			n += len(keyword) + perString
		}
	}
	return int64(n)
}

// splitForParent runs in a child.
func splitForParent(in splitInput, parent *child.Parent[splitInput, splitOutput]) {
	remote := parentsFile{parent}
	var r io.Reader = bufio.NewReaderSize(remote, chunkBytes)
	if size := in.Start.Size; size >= 0 {
		r = struct {
			io.Reader
			split.File
		}{r, io.NewSectionReader(remote, 0, size)}
	}
	o := in.Start.Options
	o.Notice = func(err error) { parent.Send(splitOutput{Notice: toSend(err)}) }
	err := byName(in.Start.Format).split(r, o, func(record split.Record) error {
		if recordSize(&record) > textfile.MaxRowBytes {
			record = split.Record{Line: record.Line, Number: record.Number, Err: split.ErrLongRecord}
		}
		record.Err = toSend(record.Err)
		parent.Send(splitOutput{Record: &record})
		return nil
	})
	parent.Send(splitOutput{Err: toSend(err)})
}

// parentsFile reads the file that the parent has open.
type parentsFile struct {
	parent *child.Parent[splitInput, splitOutput]
}

func (f parentsFile) Read(p []byte) (int, error) { return f.fetch(p, -1) }

func (f parentsFile) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) && err == nil {
		var got int
		got, err = f.fetch(p[n:], offset+int64(n))
		n += got
	}
	return n, err
}

func (f parentsFile) fetch(p []byte, offset int64) (int, error) {
	f.parent.Send(splitOutput{Read: min(len(p), chunkBytes), Offset: offset})
	switch in, n := f.parent.Receive(p); {
	case in.Failed:
		return n, errors.New("the file cannot be read") // the parent has the cause
	case in.AtEnd:
		return n, io.EOF
	default:
		return n, nil
	}
}

// split splits a file in this process.
func (f *Format) split(r io.Reader, o split.Options, emit func(split.Record) error) (err error) {
	// A library that meets a damaged file may panic. A panic in emit is the caller's, and is not caught.
	emitting := false
	defer func() {
		if emitting {
			return
		}
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the file is damaged, and its reader crashed: %v", cause)
		}
	}()
	o.Dialect = detectDialect
	return f.Split(r, o, func(record split.Record) error {
		if record.Format == annotationTools && record.Err == nil {
			record.Copy = spans.AsCopy(record.Data)
		}
		emitting = true
		err := emit(record)
		emitting = false
		return err
	})
}
