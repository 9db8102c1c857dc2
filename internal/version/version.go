// Package version tells which release a program was built from.
package version

import "runtime/debug"

// release is set by the linker, in `make build`, `make image` and `make dist`.
var release string

// String returns the release, else what `go install` recorded, else "devel".
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
