package backend

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"time"
)

// exportedBackup is a record as an export gives it and an import takes it. It does not tell whether the volume was encrypted.
type exportedBackup struct {
	ID           string       `json:"backup_id"`
	Link         int          `json:"s3_id"`
	ClusterID    string       `json:"cluster_id"`
	VolumeID     string       `json:"lvol_id"`
	VolumeName   string       `json:"lvol_name"`
	SnapshotID   string       `json:"snapshot_id"`
	SnapshotName string       `json:"snapshot_name"`
	NodeID       string       `json:"node_id"`
	PreviousID   string       `json:"prev_backup_id"`
	Size         int64        `json:"size"`
	Hosts        []backupHost `json:"allowed_hosts"`
	Created      int64        `json:"created_at"`
}

// anyBackup looks in every cluster, as the real backend does for an id in a request's body.
func (b *Backend) anyBackup(id string) *backup {
	for _, c := range b.clusters {
		if k := c.backup(id); k != nil {
			return k
		}
	}
	return nil
}

func (b *Backend) exportBackups(c *call) *response {
	name := c.query.Get("lvol_name")
	if id := c.query.Get("backup_id"); id != "" && name == "" {
		k := b.anyBackup(id)
		if k == nil {
			return refuse(http.StatusNotFound, "Backup %s not found", id)
		}
		name = k.volumeName
	}
	wanted := filter(c.cluster.backups, func(k *backup) bool { return k.is(backupCompleted) && cmp.Or(name, k.volumeName) == k.volumeName })
	return listOf(wanted, func(k *backup) exportedBackup {
		v := k.view()
		return exportedBackup{
			v.ID, v.Link, k.cluster.id, v.VolumeID, v.VolumeName, v.SnapshotID, v.SnapshotName, v.NodeID, v.PreviousID, v.Size, v.Hosts, v.Created,
		}
	})
}

// importBackups checks neither the bucket nor the links. A record of a volume that the backend knows joins that volume's backups.
func (b *Backend) importBackups(c *call) *response {
	var params struct {
		Records []exportedBackup `json:"metadata" required:"true"`
	}
	if refusal := c.decode(&params); refusal != nil {
		return refusal
	}
	for _, record := range params.Records {
		if known := b.anyBackup(record.ID); known != nil {
			return unmet("Backup %s already exists in cluster %s", record.ID, known.cluster.id)
		}
	}
	for _, record := range params.Records {
		v := cmp.Or(b.volumes[record.VolumeID], &volume{id: record.VolumeID, name: record.VolumeName})
		k := &backup{
			id: record.ID, link: record.Link, cluster: c.cluster, source: record.ClusterID, volume: v, volumeName: record.VolumeName,
			snapshot: &snapshot{id: record.SnapshotID, name: record.SnapshotName, volume: v, size: record.Size, status: statusInDeletion},
			node:     &node{id: record.NodeID}, task: &task{}, status: backupCompleted, created: time.Unix(record.Created, 0),
		}
		for _, host := range record.Hosts {
			k.hosts = append(k.hosts, host.NQN)
		}
		c.cluster.backups = append(c.cluster.backups, k)
	}
	for _, record := range params.Records {
		if record.PreviousID != "" {
			c.cluster.backup(record.ID).previous = cmp.Or(b.anyBackup(record.PreviousID), &backup{id: record.PreviousID})
		}
	}
	b.effect("backup.import")
	return success(struct {
		Count int `json:"imported"`
	}{len(params.Records)})
}

// switchSource tells only the nodes that are online, and does not look at what they are doing in S3.
func (b *Backend) switchSource(c *call) *response {
	var params struct {
		Source string `json:"source_cluster_id" required:"true"`
	}
	if refusal := c.decode(&params); refusal != nil {
		return refusal
	}
	source := params.Source
	if source == "local" || source == c.cluster.id {
		source = ""
	}
	bucket, err := b.bucketOf(c.cluster, source)
	// The real backend creates a cluster's own bucket when it activates it, and this one with the first backup.
	exists := true
	if err == nil && source != "" {
		b.unlock()
		exists, err = bucket.Exists(b.life)
		b.mu.Lock()
	}
	if err != nil {
		return crashed("S3 bucket simplyblock-backup-%s not accessible: %v", cmp.Or(source, c.cluster.id), err)
	} else if !exists {
		return unmet("S3 bucket simplyblock-backup-%s does not exist", source)
	}
	c.cluster.source = source
	for _, n := range c.cluster.nodes {
		if n.is(nodeOnline) && n.hasStore {
			n.source = source
		}
	}
	b.effect("backup.source-switch")
	return success(params)
}

type sourceView struct {
	ID     string `json:"source_cluster_id"`
	Count  int    `json:"count"`
	Local  bool   `json:"is_local"`
	Active bool   `json:"active"`
}

func (b *Backend) listSources(c *call) *response {
	counts := map[string]int{c.cluster.id: 0}
	for _, k := range c.cluster.backups {
		counts[k.origin()]++
	}
	var views []*sourceView
	for _, id := range slices.Sorted(maps.Keys(counts)) {
		views = append(views, &sourceView{id, counts[id], id == c.cluster.id, id == cmp.Or(c.cluster.source, c.cluster.id)})
	}
	return listOf(views, func(view *sourceView) sourceView { return *view })
}
