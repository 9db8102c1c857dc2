package storage

import (
	"fmt"
	"slices"
	"strings"
)

const (
	maxNames = 8
	digits   = "0123456789"
)

// List joins names for a message: sorted, without repeats, and cut after a few.
func List(names []string) string {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) > maxNames {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNames], ", "), len(names)-maxNames)
	}
	return strings.Join(names, ", ")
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
