// Package examples holds manifests to copy. The sandbox builds its example cluster from them.
package examples

import "embed"

// FS holds the manifests.
//
//go:embed *.yaml
var FS embed.FS
