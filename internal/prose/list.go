// Package prose words lists of names for messages. It imports nothing of Ballast, so every package may use it.
package prose

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// MaxListed is how many items a message names before it counts the rest.
	MaxListed = 10
	digits    = "0123456789"
)

// AndMore stands for the items that a list leaves out.
func AndMore(count int) string { return fmt.Sprintf("and %d more", count) }

// Truncate returns the first limit items, followed by one that counts the rest.
func Truncate(items []string, limit int) []string {
	if len(items) <= limit {
		return items
	}
	return append(slices.Clone(items[:limit]), AndMore(len(items)-limit))
}

// Join joins the first few items in their given order, and counts the rest.
func Join(items []string, separator string) string {
	return strings.Join(Truncate(items, MaxListed), separator)
}

// List joins names with commas: sorted, without repeats, and cut after a few.
func List(names []string) string {
	return Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
}

// Names is List for things that can name themselves.
func Names[T fmt.Stringer](items []T) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.String()
	}
	return List(names)
}

// CompareNames orders names as people expect, with worker-2 before worker-10.
func CompareNames(a, b string) int {
	same := 0
	for same < len(a) && same < len(b) && a[same] == b[same] {
		same++
	}
	same = len(strings.TrimRight(a[:same], digits))
	numberLength := func(text string) int { return len(text) - len(strings.TrimLeft(text, digits)) }
	if x, y := numberLength(a[same:]), numberLength(b[same:]); x > 0 && y > 0 && x != y {
		return x - y
	}
	return strings.Compare(a, b)
}
