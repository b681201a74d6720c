// Package version says which build of keymill is running.
package version

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"runtime/debug"
	"strings"
	"sync"

	"keymill"
)

// release is set by the linker: -X keymill/internal/version.release=v1.2.3
var release string

// String returns the release, or else the version that Go took from the checkout.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

// Token is equal for builds that may work together and share a cache. An
// object's key must determine its bytes, and a version does not: an edited
// checkout keeps its version, and a source archive has none.
func Token() string { return token() }

var token = sync.OnceValue(func() string { return String() + "/" + digest(keymill.Source) })

// digest covers the names and the contents of all files but tests.
func digest(files fs.FS) string {
	hash := sha256.New()
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(path, "_test.go") {
			return err
		}
		data, err := fs.ReadFile(files, path)
		fmt.Fprintf(hash, "%q %d\n", path, len(data))
		hash.Write(data)
		return err
	})
	if err != nil {
		panic(err) // embedded files are always readable
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
}
