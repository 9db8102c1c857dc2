package backend

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

type snapshot struct {
	id, name        string
	volume          *volume // it may have been deleted since
	node            *node   // the API does not show it
	blobID          int
	size, usedBytes int64
	status          string
	created         time.Time
	clones          int
	backup          *backup // the latest attempt
	// root is set for a clone's snapshot: the first snapshot, of a volume that is no clone, that it descends from.
	root *snapshot
	// locked is set while a request for a backup works on it.
	locked bool
	// doomed says that it was deleted, and stays only for its clones.
	doomed bool
}

func (s *snapshot) path() string { return s.volume.pool.path() + "snapshots/" + s.id + "/" }

func (c *cluster) snapshot(id string) *snapshot {
	return find(c.snapshots, func(s *snapshot) bool { return s.id == id })
}

func (c *cluster) snapshotNamed(name string) *snapshot {
	return find(c.snapshots, func(s *snapshot) bool { return s.name == name })
}

func (b *Backend) getSnapshot(c *call) *response { return success(c.snapshot.view()) }

func (b *Backend) listSnapshots(c *call) *response {
	return listOf(filter(c.cluster.snapshots, func(s *snapshot) bool {
		return s.volume.pool == c.pool && (c.volume == nil || s.volume == c.volume)
	}), (*snapshot).view)
}

func (b *Backend) createSnapshot(c *call) *response {
	var params struct {
		Name   string `json:"name" required:"true"`
		Backup bool   `json:"backup"`
	}
	if refusal := c.decode(&params); refusal != nil {
		return refusal
	}
	if c.cluster.snapshotNamed(params.Name) != nil {
		return conflict("Snapshot %s already exists", params.Name)
	}
	var rival *snapshot
	if b.faults.crowdSnapshots.strike() {
		rival = b.takeSnapshot(c.volume, "rival-"+b.newID())
	}
	s := b.takeSnapshot(c.volume, params.Name)
	if s == nil {
		return bare500()
	}
	if rival != nil {
		s.created = rival.created
	}
	if params.Backup {
		b.backUp(s) // A refusal is swallowed.
	}
	return createdAt(s.path())
}

// takeSnapshot copies the volume's bytes, or returns nil if the real backend would refuse.
func (b *Backend) takeSnapshot(v *volume, name string) *snapshot {
	c, n := v.pool.cluster, v.subsystem.node
	evacuating := slices.ContainsFunc(c.migrations, func(m *migration) bool { return m.source == n })
	if evacuating || !c.writable() || v.status != statusOnline {
		return nil
	}
	s := &snapshot{id: b.newID(), name: name, volume: v, node: n, blobID: b.newBlobID(), size: v.size, status: statusOnline}
	if s.created = time.Now().Add(b.faults.clockAhead).Truncate(time.Second); s.created.Before(v.snapshotsNotBefore) {
		s.created = v.snapshotsNotBefore
	}
	if v.origin != nil {
		s.root = cmp.Or(v.origin.root, v.origin)
	}
	var err error
	if s.usedBytes, err = b.copyFile(v.id, s.id); err != nil || !v.pool.hasRoom(s.usedBytes) {
		b.removeFile(s.id)
		return nil
	}
	c.snapshots = append(c.snapshots, s)
	b.effect("snapshot.create")
	return s
}

func (b *Backend) deleteSnapshot(c *call) *response {
	s := c.snapshot
	if s.volume.subsystem.activeMigration() != nil || c.cluster.stopped() || s.backup.open() {
		return bare500()
	}
	if !s.doomed {
		s.doomed = true
		b.effect("snapshot.delete")
		if s.clones == 0 {
			b.purgeSnapshot(s)
		}
	}
	return empty(http.StatusNoContent)
}

func (b *Backend) purgeSnapshot(s *snapshot) {
	s.status = statusInDeletion
	b.spawn(func() {
		b.sleep(b.timing.Delete)
		s.node.cluster.snapshots = without(s.node.cluster.snapshots, s)
		b.removeFile(s.id)
	})
}

type snapshotView struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Status    string `json:"status"`
	Health    bool   `json:"health_check"`
	Size      int64  `json:"size"`
	Used      int64  `json:"used_size"`
	Migrating bool   `json:"migrating"`
	Volume    string `json:"lvol"`
	Created   string `json:"created_at"`
}

func (s *snapshot) view() snapshotView {
	return snapshotView{
		ID: s.id, Name: s.name, Status: s.status, Health: true, Size: s.size, Used: s.usedBytes,
		Migrating: s.volume.subsystem.activeMigration() != nil, Volume: originMark + s.volume.path(),
		Created: s.created.UTC().Format(time.RFC3339),
	}
}
