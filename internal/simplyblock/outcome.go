package simplyblock

import (
	"slices"
	"strings"
	"time"
)

// Outcome tells how a call went.
type Outcome struct {
	// Route is the path below /api/v2, with {} for each identifier.
	Method, Route string
	// Status is 0 if no whole answer came.
	Status int
	Took   time.Duration
}

var (
	collections = []string{"clusters", "storage-nodes", "storage-pools", "volumes", "snapshots", "subsystems", "migrations", "tasks", "backups", "backup-policies"}
	// belowBackups are the fixed names that stand where a backup's identifier could.
	belowBackups = []string{"backup-policies", "restore"}
)

// routeOf leaves out whatever varies from call to call, so that routes are few.
func routeOf(path string) string {
	path, _, _ = strings.Cut(strings.TrimPrefix(path, "/api/v2"), "?")
	segments := strings.Split(strings.TrimSuffix(path, "/"), "/")
	for i := 1; i < len(segments); i++ {
		if slices.Contains(collections, segments[i-1]) && !slices.Contains(belowBackups, segments[i]) {
			segments[i] = "{}"
		}
	}
	return strings.Join(segments, "/")
}
