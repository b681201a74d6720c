// Package spool keeps data that should not fill the memory in a temporary file.
package spool

import (
	"fmt"
	"io"
	"os"
	"runtime"
)

// File is a temporary file that is made by the first write. Its zero value is
// ready. Writes must take turns, and any number of goroutines may read.
type File struct {
	file *os.File
	size int64
}

// Write adds data to the end of the file.
func (f *File) Write(data []byte) (n int, err error) {
	if f.file == nil {
		if f.file, err = os.CreateTemp("", "keymill-"); err == nil {
			// Unix keeps the file until it is closed, so not even a kill leaves it
			// behind. Windows refuses, and Close removes it.
			_ = os.Remove(f.file.Name())
		}
	}
	if err == nil {
		n, err = f.file.WriteAt(data, f.size)
	}
	if f.size += int64(n); err != nil {
		return n, fmt.Errorf("cannot keep data in the temporary folder: %w", err)
	}
	return n, nil
}

// Append is Write, and returns the place where the data starts.
func (f *File) Append(data []byte) (place int64, err error) {
	place = f.size
	_, err = f.Write(data)
	return place, err
}

// Read fills dst from a place in the file.
func (f *File) Read(dst []byte, place int64) error {
	if _, err := f.file.ReadAt(dst, place); err != nil && len(dst) > 0 {
		return fmt.Errorf("cannot read data back from the temporary folder: %w", err)
	}
	return nil
}

// Contents returns a reader of all that has been written.
func (f *File) Contents() *io.SectionReader { return io.NewSectionReader(f.file, 0, f.size) }

// Close removes the file.
func (f *File) Close() error {
	file := f.file
	if *f = (File{}); file == nil {
		return nil
	}
	if runtime.GOOS == "windows" {
		defer os.Remove(file.Name())
	}
	return file.Close()
}
