package status

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
)

const maxListed = 10

// Shorten cuts text to at most limit bytes.
func Shorten(text string, limit int) string {
	const ellipsis = "..."
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}

// List joins the first few items, and counts the rest.
func List(items []string, separator string) string {
	if len(items) > maxListed {
		return fmt.Sprintf("%s%sand %d more", strings.Join(items[:maxListed], separator), separator, len(items)-maxListed)
	}
	return strings.Join(items, separator)
}

// FirstNames counts the names and keeps the first few.
func FirstNames(names []string) v1alpha1.Names {
	sorted := slices.SortedFunc(slices.Values(names), storage.CompareNames)
	return v1alpha1.Names{Count: len(names), First: sorted[:min(len(sorted), maxListed)]}
}
