package backend

import "maps"

// Stats is what the backend has seen since it started.
type Stats struct {
	// Requests counts calls by "METHOD /route/{template}".
	Requests map[string]int `json:"requests"`
	// Effects counts what really happened, by kind, such as "node.restart". Refusals, dropped calls
	// and repeats that change nothing do not count.
	Effects map[string]int `json:"effects"`
	// HostsDown counts the hosts that are down or out of sync now, in the cluster that has most.
	HostsDown int `json:"hostsDown"`
	// MaxHostsDown is the most that it has been.
	MaxHostsDown int `json:"maxHostsDown"`
	IOErrors     int `json:"ioErrors"`
	// VolumesLost counts the volumes whose data is gone for good.
	VolumesLost int `json:"volumesLost"`
	// PeakMigrations is the most migrations that were active at once in one cluster.
	PeakMigrations int `json:"peakMigrations"`
	// PeakMigrationsPerNode is the most that had the same node as their source or target.
	PeakMigrationsPerNode int `json:"peakMigrationsPerNode"`
	// S3BytesUploaded is the size of all objects written to S3.
	S3BytesUploaded int64 `json:"s3BytesUploaded"`
}

// Stats returns a copy of the counters.
func (b *Backend) Stats() Stats {
	b.mu.Lock()
	defer b.unlock()
	stats := b.stats
	stats.S3BytesUploaded = b.uploaded.Load()
	stats.Requests, stats.Effects = maps.Clone(stats.Requests), maps.Clone(stats.Effects)
	return stats
}

func (b *Backend) effect(kind string) { b.stats.Effects[kind]++ }

func (b *Backend) countMigrations(c *cluster) {
	perNode := map[*node]int{}
	for _, m := range c.migrations {
		perNode[m.source]++
		perNode[m.target]++
		b.stats.PeakMigrationsPerNode = max(b.stats.PeakMigrationsPerNode, perNode[m.source], perNode[m.target])
	}
	b.stats.PeakMigrations = max(b.stats.PeakMigrations, len(c.migrations))
}
