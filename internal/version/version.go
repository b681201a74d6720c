// Package version says which build of keymill is running.
package version

import (
	"runtime/debug"
	"strconv"
)

// release is set by the linker: -X keymill/internal/version.release=v1.2.3
var release string

// protocol goes up whenever tasks, or the messages about them, change meaning.
// It keeps apart the builds that carry no version.
const protocol = 1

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

// Token is equal for a coordinator and a worker that may work together. Only
// the same version will do: an object's key must determine its bytes.
func Token() string { return String() + "/" + strconv.Itoa(protocol) }
