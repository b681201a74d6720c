package encoder

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"keymill/internal/support/cache"
	"keymill/internal/support/wholefile"
)

// FolderVariable is the environment variable that names a folder in which Find looks for an encoder.
const FolderVariable = "KEYMILL_ENCODER"

// ErrMissing means that an encoder is not on this machine, and was not downloaded.
var ErrMissing = errors.New("it is not on this machine")

// IsFolder reports whether Import would read name as a folder, and not as a name on the hub.
func IsFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// Import converts the first layers of a model, and returns the file that Open
// reads. The name is a folder, or NAME or NAME@REVISION on the hub.
func Import(ctx context.Context, name string, layers int, hub Hub) (Ref, []byte, error) {
	return importAs(ctx, name, layers, hub, "")
}

// importAs is like Import, but if digest is not empty it refuses a model with another.
func importAs(ctx context.Context, name string, layers int, hub Hub, digest string) (Ref, []byte, error) {
	var known, revision string
	folder := name
	var err error
	if IsFolder(name) {
		known, err = filepath.Abs(name)
		known = filepath.Base(known)
	} else {
		known, revision, _ = strings.Cut(name, "@")
		folder, revision, err = hub.snapshot(ctx, known, revision, layers)
	}
	var ref Ref
	var file []byte
	if err == nil {
		ref, file, err = convert(folder, layers, digest)
	}
	if err != nil {
		return Ref{}, nil, fmt.Errorf("encoder %s: %w", name, err)
	}
	ref.Name, ref.Revision = known, revision
	writeCache(ref, file)
	return ref, file, nil
}

var digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// Find returns the file of exactly the encoder that ref names. It looks among those
// that this user has converted before, then in the folder that FolderVariable
// names, and then asks the hub.
func Find(ctx context.Context, ref Ref, hub Hub) ([]byte, error) {
	if !digestPattern.MatchString(ref.Digest) || ref.Layers < 0 {
		return nil, errors.New("the model's reference to its encoder is damaged")
	}
	if file := readCache(ref); file != nil {
		return file, nil
	}
	var fromFolder error
	if folder := os.Getenv(FolderVariable); folder != "" {
		if !IsFolder(folder) {
			return nil, fmt.Errorf("%s is %s, which is not a folder", FolderVariable, folder)
		}
		var file []byte
		if _, file, fromFolder = importAs(ctx, folder, ref.Layers, hub, ref.Digest); fromFolder == nil {
			return file, nil
		}
	}
	if ref.Revision == "" {
		return nil, cmp.Or(fromFolder, fmt.Errorf("encoder %s: %w; set %s to its folder", ref, ErrMissing, FolderVariable))
	}
	_, file, err := importAs(ctx, ref.Name+"@"+ref.Revision, ref.Layers, hub, ref.Digest)
	if err != nil {
		return nil, errors.Join(fromFolder, err)
	}
	return file, nil
}

// Converted files are kept in the user's cache folder, each followed by its
// CRC-32. That is only to save time, so a failure to write one is no error.
func cachePath(ref Ref) (string, error) {
	folder, err := cache.Folder()
	return filepath.Join(folder, "encoders", ref.ID()), err
}

func writeCache(ref Ref, file []byte) {
	if path, err := cachePath(ref); err == nil {
		_ = wholefile.Write(path, func(f io.Writer) error {
			_, err := f.Write(file)
			return errors.Join(err, binary.Write(f, binary.LittleEndian, crc32.ChecksumIEEE(file)))
		})
	}
}

func readCache(ref Ref) []byte {
	path, err := cachePath(ref)
	if err != nil {
		return nil
	}
	data, _ := os.ReadFile(path)
	if end := len(data) - 4; end > 0 && binary.LittleEndian.Uint32(data[end:]) == crc32.ChecksumIEEE(data[:end]) {
		return data[:end]
	}
	return nil
}
