package kube

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"keymill/internal/results"
	"keymill/internal/source"
	"keymill/internal/store"
	"keymill/internal/support/parallel"
)

const (
	// chunksPrefix holds the files' contents, in chunks named by their SHA-256.
	chunksPrefix = "kube/chunks/"
	chunkSize    = 8 << 20
	transfers    = 8
)

// file is a file's content, as the digests of its chunks.
type file struct {
	Chunks []string `json:"chunks"`
	// local is the name under which this machine read it.
	local string
}

// files maps paths in the pod to their contents.
type files map[string]file

// podPath returns a name as the pod spells it. That differs from this machine's spelling only on Windows.
func podPath(name string) string {
	if volume := filepath.VolumeName(name); volume != "" {
		name = "/" + strings.Trim(volume, `:\`) + name[len(volume):]
	}
	return filepath.ToSlash(name)
}

// scan reads the files at or below the roots, which are absolute, apart from what lies in
// the excluded ones. Like the listing of inputs, it follows links and leaves out hidden files.
func scan(ctx context.Context, roots, excluded []string) (files, error) {
	var names []string
	var walk func(name string, above []fs.FileInfo) error
	walk = func(name string, above []fs.FileInfo) error {
		info, err := os.Stat(name)
		if err != nil || slices.ContainsFunc(above, func(a fs.FileInfo) bool { return os.SameFile(a, info) }) {
			return err
		}
		if info.Mode().IsRegular() {
			names = append(names, name)
		}
		if !info.IsDir() {
			return nil
		}
		entries, err := os.ReadDir(name)
		for _, entry := range entries {
			if below := filepath.Join(name, entry.Name()); err == nil && !isHidden(entry.Name()) && !slices.Contains(excluded, below) {
				err = walk(below, append(above, info))
			}
		}
		return err
	}
	for _, root := range roots {
		if _, err := os.Stat(root); os.IsNotExist(err) {
			continue
		}
		if err := walk(root, nil); err != nil {
			return nil, err
		}
	}
	contents, err := parallel.Map(ctx, transfers, names, readFile)
	found := files{}
	for _, f := range contents {
		found[podPath(f.local)] = f
	}
	return found, err
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") && name != source.IndexFolder }

func readFile(ctx context.Context, name string) (file, error) {
	r, err := os.Open(name)
	if err != nil {
		return file{}, err
	}
	defer r.Close()
	for f := (file{local: name}); ctx.Err() == nil; {
		hash := sha256.New()
		if n, err := io.Copy(hash, io.LimitReader(r, chunkSize)); n == 0 || err != nil {
			return f, err
		}
		f.Chunks = append(f.Chunks, fmt.Sprintf("%x", hash.Sum(nil)))
	}
	return file{}, ctx.Err()
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// same reports whether two sets agree on a path: both lack it, or both have one content there.
func same(a, b files, path string) bool {
	x, inA := a[path]
	y, inB := b[path]
	return inA == inB && slices.Equal(x.Chunks, y.Chunks)
}

// upload stores the chunks that the store lacks. If there are any, it first calls announce with the number of their files.
func upload(ctx context.Context, s store.Store, all []file, announce func(files int)) error {
	stored := map[string]bool{}
	for info, err := range s.List(ctx, chunksPrefix) {
		if err != nil {
			return err
		}
		stored[strings.TrimPrefix(info.Key, chunksPrefix)] = true
	}
	type chunk struct {
		file
		index int
	}
	var missing []chunk
	owners := map[string]bool{}
	for _, f := range all {
		for i, name := range f.Chunks {
			if !stored[name] {
				missing = append(missing, chunk{f, i})
				stored[name], owners[f.local] = true, true
			}
		}
	}
	if len(missing) > 0 {
		announce(len(owners))
	}
	return parallel.Try(transfers, len(missing), func(i int) error { return missing[i].uploadChunk(ctx, s, missing[i].index) })
}

func (f file) uploadChunk(ctx context.Context, s store.Store, index int) error {
	r, err := os.Open(f.local)
	if err != nil {
		return err
	}
	defer r.Close()
	data, err := io.ReadAll(io.NewSectionReader(r, int64(index)*chunkSize, chunkSize))
	if err != nil {
		return err
	}
	if digest(data) != f.Chunks[index] {
		return fmt.Errorf("%s changed while it was being uploaded", f.local)
	}
	return s.Put(ctx, chunksPrefix+f.Chunks[index], data)
}

// copyTo writes a stored file's content.
func (f file) copyTo(ctx context.Context, s store.Store, w io.Writer) error {
	for _, name := range f.Chunks {
		data, err := s.Get(ctx, chunksPrefix+name)
		if err != nil {
			return err
		}
		if digest(data) != name {
			_ = s.Delete(ctx, chunksPrefix+name) // so that the next run uploads it again
			return fmt.Errorf("%s in %s is %w", chunksPrefix+name, s, store.ErrCorrupt)
		}
		if _, err := w.Write(data); err != nil {
			return err
		}
	}
	return nil
}

// download writes stored files under the names that are their keys. Each appears whole.
func download(ctx context.Context, s store.Store, wanted map[string]file) error {
	names := slices.Collect(maps.Keys(wanted))
	return parallel.Try(transfers, len(names), func(i int) error {
		if err := os.MkdirAll(filepath.Dir(names[i]), 0o777); err != nil {
			return err
		}
		return results.WriteWhole(ctx, names[i], func(w io.Writer) error { return wanted[names[i]].copyTo(ctx, s, w) })
	})
}
