package backend

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// scansFor says how often the real control plane reads all backup records to serve a call. Making a
// backup takes one more, for its number.
func scansFor(c *call) int {
	method, path := c.route.method, c.path
	switch {
	case method == http.MethodDelete && strings.Contains(path, "/snapshots/"):
		return 1
	case !strings.Contains(path, "/backups") || strings.Contains(path, "/backup-policies"):
		return 0
	case method == http.MethodPost && strings.HasSuffix(path, "/restore"):
		return 2
	case strings.HasSuffix(path, "/source-switch"):
		return 0
	case method == http.MethodPost:
		return 4
	}
	return 1
}

// scanBackups takes the time of so many scans, without the lock. The records of all clusters count,
// merged ones too.
func (b *Backend) scanBackups(scans int) {
	records := 0
	for _, c := range b.clusters {
		records += len(c.backups)
	}
	if cost := b.timing.Scan * time.Duration(scans*records) / 1000; cost >= shortestCycle {
		b.unlock()
		pause(b.life, cost)
		b.mu.Lock()
	}
}

// AddOldBackups gives a cluster the records that a long schedule leaves behind: those of a deleted
// volume's backups, all merged. They have no objects in S3.
func (b *Backend) AddOldBackups(clusterID string, count int) error {
	b.mu.Lock()
	defer b.unlock()
	c := find(b.clusters, func(c *cluster) bool { return c.id == clusterID })
	if c == nil || len(c.nodes) == 0 {
		return fmt.Errorf("no cluster with nodes has the id %q", clusterID)
	}
	v, first, now := &volume{id: b.newID(), name: "long-gone"}, c.nextLink(), time.Now()
	c.backups = slices.Grow(c.backups, count)
	for link := first; link < first+count; link++ {
		s := &snapshot{id: b.newID(), name: fmt.Sprint("old-", link), volume: v, status: statusInDeletion}
		c.backups = append(c.backups, &backup{
			id: b.newID(), link: link, cluster: c, snapshot: s, volume: v, volumeName: v.name, node: c.nodes[0],
			status: backupMerged, created: now, completed: now,
		})
	}
	return nil
}
