package status

import (
	"slices"
	"strings"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/prose"
)

// Shorten cuts text to at most limit bytes.
func Shorten(text string, limit int) string {
	const ellipsis = "..."
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}

// FirstNames counts the names and keeps the first few.
func FirstNames(names []string) v1alpha1.Names {
	sorted := slices.SortedFunc(slices.Values(names), prose.CompareNames)
	return v1alpha1.Names{Count: len(names), First: sorted[:min(len(sorted), prose.MaxListed)]}
}
