// Package deploy holds the manifests that install Ballast's API, rights and webhooks.
package deploy

import "embed"

// FS holds the folders crd, rbac and webhook.
//
//go:embed crd/*.yaml rbac/*.yaml webhook/*.yaml
var FS embed.FS
