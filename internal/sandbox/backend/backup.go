package backend

import (
	"cmp"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/ballast-storage/ballast/internal/sandbox/s3"
)

type backupStatus string

const (
	backupPending    backupStatus = "pending"
	backupInProgress backupStatus = "in_progress"
	backupCompleted  backupStatus = "completed"
	backupFailed     backupStatus = "failed"
	backupMerging    backupStatus = "merging"
	backupMerged     backupStatus = "merged"
)

type backup struct {
	id                 string
	link               int // its number in the bucket
	cluster            *cluster
	source             string    // the id of the other cluster whose bucket holds it, or ""
	snapshot           *snapshot // it and its volume may have been deleted since
	volume             *volume   // what it is filed under, which for a clone's origin is not the snapshot's volume
	volumeName         string
	node               *node
	previous           *backup
	status             backupStatus
	hosts              []string
	created, completed time.Time
	// index serves to find what the next backup must upload, and to judge a restore. No restore reads it.
	index s3.Index
	// task is the upload, or the last merge into the next backup.
	task *task
}

func (k *backup) path() string { return k.cluster.path() + "backups/" + k.id + "/" }

func (k *backup) is(statuses ...backupStatus) bool {
	return k != nil && slices.Contains(statuses, k.status)
}

func (k *backup) origin() string { return cmp.Or(k.source, k.cluster.id) }

func (k *backup) open() bool { return k.is(backupPending, backupInProgress) }

func (c *cluster) backup(id string) *backup {
	return find(c.backups, func(k *backup) bool { return k.id == id })
}

// backups returns the volume's, oldest first: all of them, or those with one of the statuses.
func (v *volume) backups(statuses ...backupStatus) []*backup {
	return filter(v.pool.cluster.backups, func(k *backup) bool {
		return k.volume == v && (len(statuses) == 0 || k.is(statuses...))
	})
}

// backedUp is false during a merge of its backup, as with the real backend.
func (s *snapshot) backedUp() bool {
	return s.backup != nil && !s.backup.is(backupFailed, backupMerging)
}

func (k *backup) sound() bool { return k.is(backupPending, backupInProgress, backupCompleted) }

func (b *Backend) getBackup(c *call) *response { return success(c.backup.view()) }

func (b *Backend) listBackups(c *call) *response {
	backups := slices.Clone(c.cluster.backups)
	if c.volume != nil {
		backups = c.volume.backups()
	}
	slices.Reverse(backups)
	return listOf(backups, (*backup).view)
}

func (b *Backend) createBackup(c *call) *response {
	var params struct {
		SnapshotID string `json:"snapshot_id" required:"true"`
	}
	if refusal := c.decode(&params); refusal != nil {
		return refusal
	}
	s := c.cluster.snapshot(params.SnapshotID)
	if s == nil || s.status != statusOnline {
		return badRequest("'Snapshot %s not found'", params.SnapshotID)
	}
	if refusal := b.backUp(s); refusal != nil {
		return refusal
	}
	return c.created(s.backup.path(), formatEmpty, s.backup.view()).with("X-Backup-Id", s.backup.id)
}

// backUp also backs up each snapshot of the lineage that has no backup. Like the real one, it does not
// ask whether the cluster has a backup configuration. It gives up the lock while it reads the records.
func (b *Backend) backUp(s *snapshot) (refusal *response) {
	v, n, lineage := s.volume, s.volume.subsystem.node, s.lineage()
	switch {
	case n.cluster.source != "":
		return badRequest("Cannot create backups while backup source is switched to an external cluster. Switch back to local first.")
	case b.volumes[v.id] == nil:
		return badRequest("'LVol %s not found'", v.id)
	case !n.is(nodeOnline):
		return badRequest("Node %s is not online (status: %s)", n.id, n.status)
	case slices.ContainsFunc(lineage, func(s *snapshot) bool { return s.locked }):
		return badRequest("A backup request is already preparing this snapshot chain")
	case s.backedUp():
		return badRequest("Snapshot %s already has a backup", s.id)
	}
	setLocked := func(locked bool) {
		for _, member := range lineage {
			member.locked = locked
		}
	}
	setLocked(true)
	defer setLocked(false)
	if after := s.created.Add(time.Second); after.After(v.snapshotsNotBefore) {
		v.snapshotsNotBefore = after
	}
	previous := v.latestBackup()
	for _, due := range lineage {
		if !due.backedUp() && b.addBackup(due, v, previous) != nil {
			return bare500()
		}
		if due.backup.sound() {
			previous = due.backup
		}
	}
	return nil
}

// latestBackup returns the newest that is open or completed, or nil.
func (v *volume) latestBackup() *backup {
	if sound := filter(v.backups(), (*backup).sound); len(sound) > 0 {
		return sound[len(sound)-1]
	}
	return nil
}

// addBackup chooses the number before a scan and saves it after, so two requests can get the same.
func (b *Backend) addBackup(s *snapshot, v *volume, previous *backup) error {
	n := v.subsystem.node
	link := n.cluster.nextLink()
	b.scanBackups(1)
	return b.startBackup(&backup{
		id: b.newID(), link: link, cluster: n.cluster, snapshot: s, volume: v, volumeName: v.name, node: n,
		previous: previous, status: backupPending, hosts: v.allowedHosts(), created: time.Now(),
	})
}

// lineage returns the snapshots that the backend takes this one to need, oldest first, with itself. For
// a clone's snapshot it leaves out the clone's earlier ones, and those before the origin.
func (s *snapshot) lineage() []*snapshot {
	if s.root != nil {
		return filter([]*snapshot{s.root, s}, func(member *snapshot) bool { return member.status == statusOnline })
	}
	// The real backend sorts by whole seconds, and leaves ties to chance. Here they always come out wrong.
	lineage := filter(s.node.cluster.snapshots, func(other *snapshot) bool {
		return other.volume == s.volume && !other.created.After(s.created)
	})
	slices.Reverse(lineage)
	slices.SortStableFunc(lineage, func(a, b *snapshot) int { return a.created.Compare(b.created) })
	return lineage
}

// older returns the volume's earlier snapshots that still exist, oldest first.
func (s *snapshot) older() []*snapshot {
	all := s.node.cluster.snapshots
	return filter(all[:max(slices.Index(all, s), 0)], func(other *snapshot) bool {
		return other.volume == s.volume && other.status == statusOnline
	})
}

func (c *cluster) nextLink() int {
	highest := 0
	for _, k := range c.backups {
		highest = max(highest, k.link)
	}
	return highest + 1
}

// baseline returns what a backup's changes are counted from. That is the snapshot before its own,
// whichever backup the record says that it builds on.
func (b *Backend) baseline(k *backup) (before s3.Index, err error) {
	parent := k.snapshot.volume.origin
	if older := k.snapshot.older(); len(older) > 0 {
		parent = older[len(older)-1]
	}
	switch {
	case parent == nil:
		before = s3.Index{}
	case k.previous != nil && k.previous.snapshot == parent:
		return k.previous.index, nil
	default:
		if before, err = b.indexFile(parent.id); err != nil {
			return nil, err
		}
	}
	// A deleted snapshot hands its chunks to the next, even those that have since been changed back.
	if k.previous != nil && k.previous.snapshot.status != statusOnline && k.previous.volume == k.volume {
		for offset, sum := range k.previous.index {
			if before[offset] != sum {
				before[offset] = "changed"
			}
		}
	}
	return before, nil
}

// startBackup builds on a backup that is still open, too. If that one fails, the chain is broken.
func (b *Backend) startBackup(k *backup) error {
	s, c := k.snapshot, k.cluster
	index, err := b.indexFile(s.id)
	if err != nil {
		return err
	}
	before, err := b.baseline(k)
	if err != nil {
		return err
	}
	k.index, s.backup, c.backups = index, k, append(c.backups, k)
	k.task = c.newTask(taskBackup, k.node)
	k.task.params = struct {
		BackupID string `json:"backup_id"`
	}{k.id}
	b.effect("backup.create")
	b.startTransfer(transfer{
		task: k.task, duration: b.timing.Backup, success: "Backup completed",
		held: &b.faults.holdBackups, doomed: b.faults.failBackups.strike(),
		running: func(on bool) {
			if k.status = backupPending; on {
				k.status = backupInProgress
			}
		},
		move: func(bucket *s3.Bucket) error {
			return b.withFile(s.id, func(image *os.File) error { return bucket.Upload(b.life, k.link, image, before, index) })
		},
		end: func(succeeded bool) {
			if !succeeded {
				k.status, k.index = backupFailed, nil
				b.effect("backup.fail")
				return
			}
			k.status, k.completed = backupCompleted, time.Now()
			b.effect("backup.complete")
		},
	})
	return nil
}

// deleteBackups removes all of a volume's backups. There is no call that removes one.
func (b *Backend) deleteBackups(c *call) *response {
	v := c.volume
	doomed := v.backups()
	if len(doomed) == 0 {
		return badRequest("No backups found for lvol %s", v.id)
	}
	// The node that made the oldest is told to delete them all, wherever the volume is now.
	completed := v.backups(backupCompleted)
	c.cluster.backups = filter(c.cluster.backups, func(k *backup) bool { return k.volume != v })
	for _, k := range doomed {
		k.task.cancel("backup deleted")
		k.snapshot.backup = nil
	}
	b.effect("backup.delete")
	if len(completed) == 0 || !completed[0].node.is(nodeOnline) {
		return empty(http.StatusNoContent)
	}
	if bucket, err := b.bucketOf(c.cluster, completed[0].node.source); err == nil {
		b.spawn(func() {
			for _, k := range completed {
				b.unlocked(func() { bucket.Delete(b.life, k.link) })
			}
		})
	}
	return empty(http.StatusNoContent)
}

type backupHost struct {
	NQN string `json:"nqn"`
}

type backupView struct {
	ID           string       `json:"id"`
	Link         int          `json:"s3_id"`
	VolumeID     string       `json:"lvol_id"`
	VolumeName   string       `json:"lvol_name"`
	SnapshotID   string       `json:"snapshot_id"`
	SnapshotName string       `json:"snapshot_name"`
	NodeID       string       `json:"node_id"`
	Status       backupStatus `json:"status"`
	PreviousID   string       `json:"prev_backup_id"`
	Size         int64        `json:"size"`
	Hosts        []backupHost `json:"allowed_hosts"`
	Created      int64        `json:"created_at"`
	Completed    int64        `json:"completed_at"`
	ClusterID    string       `json:"source_cluster_id"`
}

func (k *backup) view() backupView {
	s := k.snapshot
	view := backupView{
		ID: k.id, Link: k.link, VolumeID: k.volume.id, VolumeName: k.volumeName, SnapshotID: s.id, SnapshotName: s.name,
		NodeID: k.node.id, Status: k.status, Size: s.size, Hosts: []backupHost{}, Created: k.created.Unix(), ClusterID: k.origin(),
	}
	for _, nqn := range k.hosts {
		view.Hosts = append(view.Hosts, backupHost{nqn})
	}
	if k.previous != nil {
		view.PreviousID = k.previous.id
	}
	if !k.completed.IsZero() {
		view.Completed = k.completed.Unix()
	}
	return view
}
