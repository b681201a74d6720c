// Package spool keeps training data that does not fit in memory in a temporary file.
package spool

import (
	"fmt"
	"os"
	"runtime"
)

// File is a temporary file that is made by the first Append. Its zero value is
// ready. Appends must take turns, and any number of goroutines may read.
type File struct {
	file *os.File
	size int64
}

// Append adds data to the file, and returns its place.
func (f *File) Append(data []byte) (place int64, err error) {
	if f.file == nil {
		if f.file, err = os.CreateTemp("", "keymill-shards-"); err == nil {
			// Unix keeps the file until it is closed, so not even a kill leaves it
			// behind. Windows refuses, and Close removes it.
			_ = os.Remove(f.file.Name())
		}
	}
	if err == nil {
		_, err = f.file.WriteAt(data, f.size)
	}
	if err != nil {
		return 0, fmt.Errorf("the shards do not fit in memory, nor in the temporary folder: %w", err)
	}
	f.size += int64(len(data))
	return f.size - int64(len(data)), nil
}

// Read fills dst from a place that Append returned.
func (f *File) Read(dst []byte, place int64) error {
	if _, err := f.file.ReadAt(dst, place); err != nil {
		return fmt.Errorf("reading shards back from disk: %w", err)
	}
	return nil
}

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
