package backend

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/ballast-storage/ballast/internal/sandbox/s3"
)

type restoreParams struct {
	BackupID string  `json:"backup_id" required:"true"`
	Name     string  `json:"lvol_name" required:"true"`
	Pool     string  `json:"pool" required:"true"`
	NodeID   *string `json:"target_node_id"`
}

func (b *Backend) restoreBackup(c *call) *response {
	var params restoreParams
	if refusal := c.decode(&params); refusal != nil {
		return refusal
	}
	k, p, wish := b.anyBackup(params.BackupID), b.poolCalled(params.Pool), valueOf(params.NodeID)
	switch target := c.cluster.node(wish); {
	case k == nil:
		return unmet("'Backup %s not found'", params.BackupID)
	case p == nil:
		return unmet("'Pool %s not found'", params.Pool)
	case k.origin() != cmp.Or(p.cluster.source, p.cluster.id):
		return unmet("Backup source is %.8s but active S3 source is %.8s. Use 'sbctl backup source-switch %s' first.",
			k.origin(), cmp.Or(p.cluster.source, p.cluster.id), k.origin())
	case wish != "" && target == nil:
		return unmet("'StorageNode %s not found'", wish)
	case wish != "" && !target.is(nodeOnline):
		return unmet("Target node %s is not online (status: %s)", wish, target.status)
	}
	chain, incomplete := k.chain()
	if len(incomplete) > 0 {
		return unmet("Incomplete backups in chain: %s", strings.Join(incomplete, ", "))
	}
	if b.volumeNames[params.Name] != nil {
		return crashed("Failed to create restore volume: LVol name must be unique: %s", params.Name)
	}
	if !c.cluster.offers("tcp") {
		return crashed("Failed to create restore volume: Fabric not available in cluster: tcp")
	}
	wanted := volumeParams{Name: params.Name, Size: new(byteSize(k.snapshot.size))}
	if !p.DHCHAP {
		wanted.Hosts = new(slices.Clone(k.hosts))
	}
	v := b.provision(p, p.place(wish), wanted, nil)
	if v == nil {
		return crashed("Failed to create restore volume: the pool or its nodes cannot take it")
	}
	if b.faults.abandonRestores.strike() {
		b.faults.lostReplies = append(b.faults.lostReplies, &routeFault{left: 1, route: c.path})
		return bare500()
	}
	b.startRestore(k, chain, v)
	return &response{status: http.StatusAccepted, body: struct {
		VolumeID string `json:"lvol_id"`
	}{v.id}}
}

// poolCalled takes an id or a name, and looks in every cluster.
func (b *Backend) poolCalled(word string) *pool {
	for _, c := range b.clusters {
		if p := find(c.pools, func(p *pool) bool { return p.id == word || p.Name == word }); p != nil {
			return p
		}
	}
	return nil
}

// chain returns the links that the backup needs, newest first, and the ids of those that are not
// completed, oldest first.
func (k *backup) chain() (links []int, incomplete []string) {
	for ; k != nil; k = k.previous {
		links = append(links, k.link)
		if !k.is(backupCompleted) {
			incomplete = append(incomplete, k.id)
		}
	}
	slices.Reverse(incomplete)
	return links, incomplete
}

// startRestore fixes the chain but does not lock it, so a merge or a deletion can take a link away.
func (b *Backend) startRestore(k *backup, chain []int, v *volume) {
	v.status = statusRestoring
	n := v.subsystem.node
	device := fmt.Sprintf("LVS_%d/LVOL_%d", n.number, v.blobID)
	t := n.cluster.newTask(taskRestore, n)
	t.params = struct {
		BackupID string `json:"backup_id"`
		Device   string `json:"lvol_name"`
		VolumeID string `json:"lvol_id"`
		Chain    []int  `json:"chain_ids"`
		Started  bool   `json:"recovery_started"`
	}{k.id, device, v.id, chain, true}
	b.effect("backup.restore")
	b.startTransfer(transfer{
		task: t, duration: b.timing.Restore, success: "Restore completed: " + device, held: &b.faults.holdRestores,
		move: func(bucket *s3.Bucket) error {
			return b.withFile(v.id, func(image *os.File) error { return bucket.Restore(b.life, chain, image) })
		},
		end: func(succeeded bool) {
			if v.status != statusRestoring {
				return
			}
			if v.status = statusOnline; !succeeded {
				v.status = statusRestoreFailed
				b.effect("backup.restore.fail")
			}
		},
	})
	// A standby that restarts sets all the volumes that it serves online, full or not.
	b.spawn(func() {
		standbyRestarts := func() bool {
			return slices.ContainsFunc(n.standbys, func(standby *node) bool { return standby.is(nodeInRestart) })
		}
		b.await(func() bool { return v.status != statusRestoring || standbyRestarts() })
		if v.status == statusRestoring {
			v.status = statusOnline
		}
	})
}
