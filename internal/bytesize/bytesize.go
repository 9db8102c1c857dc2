// Package bytesize reads and writes sizes as people type them.
package bytesize

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"
)

// sizePattern leaves out commas, since 1,5T and 1,500G mean different things to different people.
var sizePattern = regexp.MustCompile(`(?i)^(\d{1,20}(?:\.\d{1,20})?|\.\d{1,20})\s*(b|[kmgtpe]i?b?)?$`)

// Parse reads a size as people type it: 10T, 1.5T, 10g, 500GiB or 10 TB. K, M, G, T, P and E
// are powers of 1000; Ki, Mi and so on, of 1024. A bare number is bytes. Only an empty text or a
// written zero gives zero, which the backend takes for unlimited.
func Parse(text string) (int64, error) {
	trimmed := strings.TrimSpace(text)
	if trimmed == "" {
		return 0, nil
	}
	match := sizePattern.FindStringSubmatch(trimmed)
	if match == nil {
		return 0, fmt.Errorf("%q is not a size; write a number and a unit, such as 10T, 1.5T or 500GiB", text)
	}
	number, unit := match[1], match[2]
	size, err := humanize.ParseBigBytes(number + unit)
	switch {
	case err != nil:
		return 0, fmt.Errorf("%q is not a size: %w", text, err)
	case !size.IsInt64():
		return 0, fmt.Errorf("%q is too large; the limit is 8EiB", text)
	case size.Sign() == 0 && strings.Trim(number, "0.") != "":
		return 0, fmt.Errorf("%q is less than one byte; add a unit, such as G or T", text)
	}
	return size.Int64(), nil
}

// Format writes a size for people, such as 4.0 GiB.
func Format(bytes int64) string {
	return humanize.IBytes(uint64(max(bytes, 0)))
}
