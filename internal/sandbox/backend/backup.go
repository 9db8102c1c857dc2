package backend

import (
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/google/uuid"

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
	snapshot           *snapshot // it and its volume may have been deleted since
	volumeName         string
	node               *node
	previous           *backup
	status             backupStatus
	hosts              []string
	created, completed time.Time
	// index serves only to find what the next backup must upload. No restore reads it.
	index s3.Index
	// task is the upload, or the last fold into the next backup.
	task *task
}

func (k *backup) path() string { return k.cluster.path() + "backups/" + k.id + "/" }

func (k *backup) is(statuses ...backupStatus) bool {
	return k != nil && slices.Contains(statuses, k.status)
}

func (k *backup) open() bool { return k.is(backupPending, backupInProgress) }

func (c *cluster) backup(id string) *backup {
	return find(c.backups, func(k *backup) bool { return k.id == id })
}

// backups returns the volume's, oldest first: all of them, or those with one of the statuses.
func (v *volume) backups(statuses ...backupStatus) []*backup {
	return filter(v.pool.cluster.backups, func(k *backup) bool {
		return k.snapshot.volume == v && (len(statuses) == 0 || k.is(statuses...))
	})
}

func (s *snapshot) backedUp() bool { return s.backup != nil && !s.backup.is(backupFailed) }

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

// backUp also backs up each older snapshot of the volume that has no backup. Like the real one, it
// does not ask whether the cluster has a backup configuration.
func (b *Backend) backUp(s *snapshot) (refusal *response) {
	v, n := s.volume, s.volume.subsystem.node
	switch {
	case b.volumes[v.id] == nil:
		return badRequest("'LVol %s not found'", v.id)
	case !n.is(nodeOnline):
		return badRequest("Node %s is not online (status: %s)", n.id, n.status)
	case s.backedUp():
		return badRequest("Snapshot %s already has a backup", s.id)
	}
	all := n.cluster.snapshots
	for _, due := range all[:slices.Index(all, s)+1] {
		if due.volume != v || due.status != statusOnline || due.backedUp() {
			continue
		}
		index, err := b.indexFile(due.id)
		if err != nil {
			return bare500()
		}
		b.startBackup(due, index)
	}
	return nil
}

// startBackup builds on a backup that is still open, too. If that one fails, the chain is broken.
func (b *Backend) startBackup(s *snapshot, index s3.Index) {
	v, c := s.volume, s.node.cluster
	c.linksMade++
	k := &backup{
		id: uuid.NewString(), link: c.linksMade, cluster: c, snapshot: s, volumeName: v.name, node: v.subsystem.node,
		status: backupPending, hosts: v.allowedHosts(), created: b.clock.Now(), index: index,
	}
	var before s3.Index
	if sound := v.backups(backupPending, backupInProgress, backupCompleted); len(sound) > 0 {
		k.previous = sound[len(sound)-1]
		before = k.previous.index
	}
	s.backup, c.backups = k, append(c.backups, k)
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
			k.status, k.completed = backupCompleted, b.clock.Now()
			b.effect("backup.complete")
		},
	})
}

// deleteBackups removes all of a volume's backups. There is no call that removes one.
func (b *Backend) deleteBackups(c *call) *response {
	v := c.volume
	doomed := v.backups()
	if len(doomed) == 0 {
		return badRequest("No backups found for lvol %s", v.id)
	}
	c.cluster.backups = filter(c.cluster.backups, func(k *backup) bool { return k.snapshot.volume != v })
	for _, k := range doomed {
		k.task.cancel("backup deleted")
		k.snapshot.backup = nil
	}
	b.effect("backup.delete")
	if bucket, err := b.bucketOf(c.cluster); err == nil && v.subsystem.node.is(nodeOnline) {
		b.spawn(func() {
			for _, k := range doomed {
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
		ID: k.id, Link: k.link, VolumeID: s.volume.id, VolumeName: k.volumeName, SnapshotID: s.id, SnapshotName: s.name,
		NodeID: k.node.id, Status: k.status, Size: s.size, Hosts: []backupHost{}, Created: k.created.Unix(), ClusterID: k.cluster.id,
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
