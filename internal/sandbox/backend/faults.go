package backend

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/ballast-storage/ballast/internal/sandbox/s3"
)

// Always makes a counted fault last until ClearFaults.
const Always = -1

type faults struct {
	samplesLost     bool
	unreachable     bool
	slow            time.Duration
	emptyHanded     bool
	stale           map[string]*response // by path; nil while reads are fresh
	lostReplies     routeFaults
	refusals        routeFaults
	failMigrations  countdown
	holdMigrations  bool
	s3Down          bool
	failBackups     countdown
	holdBackups     bool
	holdRestores    bool
	abandonRestores countdown
	crowdSnapshots  countdown
	clockAhead      time.Duration
	ioStall         time.Duration
}

// countdown is how many more times a fault strikes, or Always.
type countdown int

func (c *countdown) strike() bool {
	if *c > 0 {
		*c--
		return true
	}
	return *c < 0
}

type routeFault struct {
	left  countdown
	route string
}

type routeFaults []*routeFault

func (faults routeFaults) strike(c *call) bool {
	return slices.ContainsFunc(faults, func(f *routeFault) bool {
		matches := strings.Contains(c.route.name(), f.route) || strings.Contains(c.route.method+" "+c.path, f.route)
		return matches && f.left.strike()
	})
}

// SetUnreachable drops every connection before its request is looked at.
func (b *Backend) SetUnreachable(on bool) { b.locked(func() { b.faults.unreachable = on }) }

// SetSlow holds every reply back. The call takes effect even if its client gives up.
func (b *Backend) SetSlow(delay time.Duration) { b.locked(func() { b.faults.slow = delay }) }

// SetEmptyHanded makes every list come back empty.
func (b *Backend) SetEmptyHanded(on bool) { b.locked(func() { b.faults.emptyHanded = on }) }

// SetStale makes reads answer as they would at this moment. Other calls act on the true state.
func (b *Backend) SetStale(on bool) {
	b.locked(func() {
		b.faults.stale = nil
		if on {
			b.faults.stale = b.readEverything()
		}
	})
}

// LoseReplies lets the next mutating calls take effect and then drops their connections. The route
// is any part of "METHOD /route/{template}" or of "METHOD /actual/path"; empty matches all.
func (b *Backend) LoseReplies(count int, route string) {
	b.locked(func() { b.faults.lostReplies = append(b.faults.lostReplies, &routeFault{countdown(count), route}) })
}

// Refuse answers the next calls with a bare 500 and no effect. The route is as for LoseReplies.
func (b *Backend) Refuse(count int, route string) {
	b.locked(func() { b.faults.refusals = append(b.faults.refusals, &routeFault{countdown(count), route}) })
}

// FailMigrations makes the next migrations fail just before their cutover.
func (b *Backend) FailMigrations(count int) {
	b.locked(func() { b.faults.failMigrations = countdown(count) })
}

// HoldMigrations keeps continued migrations just before their cutover until it is switched off.
func (b *Backend) HoldMigrations(on bool) { b.locked(func() { b.faults.holdMigrations = on }) }

// SetS3Down makes every request to S3 fail, whichever server it is for.
func (b *Backend) SetS3Down(on bool) { b.locked(func() { b.faults.s3Down = on }) }

// FailBackups makes the next backups that are created fail, without retries.
func (b *Backend) FailBackups(count int) {
	b.locked(func() { b.faults.failBackups = countdown(count) })
}

// HoldBackups keeps backups just before their upload until it is switched off, or they time out.
func (b *Backend) HoldBackups(on bool) { b.locked(func() { b.faults.holdBackups = on }) }

// HoldRestores keeps restores just before their download until it is switched off, or they time out.
func (b *Backend) HoldRestores(on bool) { b.locked(func() { b.faults.holdRestores = on }) }

// AbandonRestores has the control plane die in the next restores, just after it has made their volume.
func (b *Backend) AbandonRestores(count int) {
	b.locked(func() { b.faults.abandonRestores = countdown(count) })
}

// CrowdSnapshots has somebody else snapshot the volume just before the next snapshots, in the same second.
func (b *Backend) CrowdSnapshots(count int) {
	b.locked(func() { b.faults.crowdSnapshots = countdown(count) })
}

// SetClockAhead dates snapshots as a host of the control plane would whose clock is ahead.
func (b *Backend) SetClockAhead(by time.Duration) { b.locked(func() { b.faults.clockAhead = by }) }

// SetIOStall holds every read and write of a volume back, as Linux does while it changes paths.
func (b *Backend) SetIOStall(delay time.Duration) { b.locked(func() { b.faults.ioStall = delay }) }

// ClearFaults ends all the faults above.
func (b *Backend) ClearFaults() { b.locked(func() { b.faults = faults{} }) }

// CorruptBackup damages, for good, one of the S3 objects that a completed backup added.
func (b *Backend) CorruptBackup(ctx context.Context, id string) error {
	var bucket *s3.Bucket
	var link int
	b.locked(func() {
		for _, c := range b.clusters {
			if k := c.backup(id); k.is(backupCompleted) {
				bucket, link = c.buckets[c.id], k.link
			}
		}
	})
	if bucket == nil {
		return fmt.Errorf("no completed backup has the id %q", id)
	}
	return bucket.Corrupt(ctx, link)
}

// SetNodeCapacity sets a node's capacity sample, in bytes.
func (b *Backend) SetNodeCapacity(nodeID string, total, used int64) error {
	b.mu.Lock()
	defer b.unlock()
	if used < 0 || used > total {
		return fmt.Errorf("%d bytes used is not between 0 and the total of %d", used, total)
	}
	n := find(b.allNodes(), func(n *node) bool { return n.id == nodeID })
	if n == nil {
		return fmt.Errorf("no storage node has the id %q", nodeID)
	}
	n.totalBytes, n.usedBytes = total, used
	return nil
}

// SetDeviceStatus forces a device into one of simplyblock's device statuses.
func (b *Backend) SetDeviceStatus(deviceID, status string) error {
	b.mu.Lock()
	defer b.unlock()
	if !slices.Contains(deviceStatuses, deviceStatus(status)) {
		return fmt.Errorf("device status %q is unknown: use one of %v", status, deviceStatuses)
	}
	for _, n := range b.allNodes() {
		if d := find(n.devices, func(d *drive) bool { return d.id == deviceID }); d != nil {
			d.status, b.touched = deviceStatus(status), true
			return nil
		}
	}
	return fmt.Errorf("no device has the id %q", deviceID)
}

// distort answers a call as the faults in force would have it.
func (b *Backend) distort(c *call) *response {
	if b.faults.refusals.strike(c) {
		return bare500()
	}
	if c.route.method != http.MethodGet {
		return b.dispatch(c)
	}
	reply := b.faults.stale[strings.ToLower(c.path)]
	if reply == nil {
		reply = b.dispatch(c)
		if b.faults.stale != nil && reply.status == http.StatusOK && !strings.HasSuffix(c.path, "/connect") {
			reply = c.missing() // The object is newer than the fault.
		}
	}
	if b.faults.emptyHanded && reply.list {
		return listOf([]*node{}, (*node).view)
	}
	return reply
}

// readEverything answers every read that would succeed now.
func (b *Backend) readEverything() map[string]*response {
	replies := map[string]*response{}
	read := func(paths ...string) {
		for _, path := range paths {
			c, _ := match(http.MethodGet, path)
			replies[strings.ToLower(path)] = b.dispatch(c)
		}
	}
	read(clustersPath)
	for _, c := range b.clusters {
		read(c.path(), c.path()+"storage-nodes/", c.path()+"storage-pools/", c.path()+"tasks/")
		read(c.path()+"backups/", c.path()+"backups/backup-policies/", c.path()+"backups/sources")
		for _, k := range c.backups {
			read(k.path())
		}
		for _, t := range c.tasks {
			read(t.path())
		}
		for _, n := range c.nodes {
			read(n.path(), n.path()+"nics", n.path()+"devices/")
			for _, d := range n.devices {
				read(n.path() + "devices/" + d.id + "/")
			}
		}
		for _, p := range c.pools {
			read(p.path(), p.path()+"volumes/", p.path()+"snapshots/")
		}
		for _, s := range c.snapshots {
			read(s.path())
		}
	}
	for _, v := range b.volumes {
		read(v.path(), v.path()+"snapshots", v.path()+"backups")
	}
	for _, s := range b.subsystems {
		read(s.migrationsPath())
		for _, m := range s.migrations {
			read(m.path())
		}
	}
	return replies
}
