// Package keymill holds the source that decides what a job writes, so that two
// builds can tell whether they are the same. Only this folder can embed all of it.
package keymill

import "embed"

// Source has the code and the recipes' data. The built-in models are left out:
// a key holds the digest of each one that it depends on.
//
//go:embed go.sum internal/*/*.go internal/*/*/*.go internal/corpus/*/*/*.go internal/*/*.s internal/*/*/*.s internal/recipe
var Source embed.FS
