// Package version says which build of keymill is running.
package version

import "runtime/debug"

// release is set by the linker: -X keymill/internal/support/version.release=v1.2.3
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
