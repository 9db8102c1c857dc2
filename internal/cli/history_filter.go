package cli

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
)

// shortestUUID is how much of a UUID names a node that is gone.
const shortestUUID = 8

// historyFilter goes by the names in the entries, since a node or a PVC may be gone.
type historyFilter struct {
	since     time.Time
	node, pvc string
	// nodes are those that node names now.
	nodes []kube.Node
}

func (f historyFilter) keeps(e *v1alpha1.HistoryEntry) bool {
	isPVC := func(name string) bool { return name == f.pvc || strings.HasSuffix(name, "/"+f.pvc) }
	return (e.EndedAt == nil || !e.EndedAt.Time.Before(f.since)) &&
		(f.pvc == "" || slices.ContainsFunc(e.PVCs, isPVC)) &&
		(f.node == "" || f.concernsNode(e))
}

func (f historyFilter) concernsNode(e *v1alpha1.HistoryEntry) bool {
	name := strings.ToLower(f.node)
	named := func(n v1alpha1.HistoryNode) bool {
		return n.Name == name || (len(name) >= shortestUUID && strings.HasPrefix(n.UUID, name))
	}
	present := func(node kube.Node) bool {
		wholeCluster := e.Kind == "StorageClusterOps" && e.Namespace == node.Namespace && e.Cluster == node.Cluster.Name
		return wholeCluster || slices.Contains(e.Nodes, v1alpha1.HistoryNode{Name: node.Name, UUID: node.Status.UUID})
	}
	return len(kube.MatchWorkers(e.Workers, name)) > 0 || slices.ContainsFunc(e.Nodes, named) || slices.ContainsFunc(f.nodes, present)
}

// weeksAndDays splits off the units that Go's durations lack.
var weeksAndDays = regexp.MustCompile(`^(?:(\d{1,3})w)?(?:(\d{1,4}(?:\.\d+)?)d)?(.*)$`)

// parseSince reads a duration before now, or a time. One without a zone is local, and a time of day is the latest that has passed.
func parseSince(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), now.Location()); err == nil {
			return at, nil
		}
	}
	if clock, err := time.Parse("15:04", text); err == nil {
		at := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), 0, 0, now.Location())
		if at.After(now) {
			at = at.AddDate(0, 0, -1)
		}
		return at, nil
	}
	if parts := weeksAndDays.FindStringSubmatch(text); parts != nil {
		weeks, _ := strconv.ParseFloat(parts[1], 64) // Zero if there are none.
		days, _ := strconv.ParseFloat(parts[2], 64)
		if rest, err := time.ParseDuration(cmp.Or(parts[3], "0")); err == nil && rest >= 0 {
			return now.Add(-rest).Add(-time.Duration((7*weeks + days) * float64(24*time.Hour))), nil
		}
	}
	return time.Time{}, fmt.Errorf(
		"--since is %.40q; give a duration such as 90m, 12h or 2d, or a time such as 22:00 or 2030-01-31T22:00",
		text,
	)
}
