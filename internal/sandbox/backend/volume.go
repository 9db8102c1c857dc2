package backend

import (
	"net/http"
	"slices"
	"time"
)

const (
	statusOnline        = "online"
	statusInDeletion    = "in_deletion"
	statusRestoring     = "restoring"
	statusRestoreFailed = "restore_failed"
)

type volume struct {
	id, name, pvcName string
	pool              *pool
	subsystem         *subsystem
	namespaceID       int
	blobID            int
	size              int64
	status            string
	qos               qos
	data, parity      int
	ha                bool
	fabric            string
	// snapshotsNotBefore stands in for the second for which the real backend pauses after making a backup.
	snapshotsNotBefore time.Time
	priority           int
	hosts              []string
	origin             *snapshot // set for a clone
	iops               int64
	attachments        attachments

	// These are copies, which go out of date as the real ones do.
	hostname string
	nodes    []*node
}

func (v *volume) path() string { return v.pool.path() + "volumes/" + v.id + "/" }

func (v *volume) allowedHosts() []string {
	return append(append([]string{}, v.hosts...), v.pool.hosts...)
}

// recordNodes brings the copies up to date. Only a move to another node gets a removed one out of them.
func (v *volume) recordNodes() {
	moved := len(v.nodes) == 0 || v.nodes[0] != v.subsystem.node
	if !moved && slices.ContainsFunc(v.nodes, func(n *node) bool { return !n.hasStore }) {
		return
	}
	v.hostname, v.nodes = v.subsystem.node.hostname, v.subsystem.replicasOn(v.subsystem.node)
}

func (v *volume) resize(size int64) {
	v.pool.provisionedBytes += size - v.size
	v.subsystem.node.provisionedBytes += size - v.size
	v.size = size
}

func (b *Backend) listVolumes(c *call) *response { return listOf(c.pool.volumes, (*volume).view) }

func (b *Backend) getVolume(c *call) *response {
	view := c.volume.view()
	view.Replication = notReplicating
	return success(view)
}

func (b *Backend) updateVolume(c *call) *response {
	var params struct {
		qos
		Name *string   `json:"name"`
		Size *byteSize `json:"size"`
	}
	if refusal := c.decode(&params); refusal != nil {
		return refusal
	}
	v, name := c.volume, valueOf(params.Name)
	if other := b.volumeNames[name]; other != nil && other != v || (name != "" || params.limited()) && v.pool.limited() {
		return bare500()
	}
	if size := int64(valueOf(params.Size)); params.Size != nil && size != v.size {
		if refusal := v.refuseResize(size); refusal != nil {
			return refusal
		}
		v.resize(size)
		b.effect("volume.resize")
	}
	if name != "" || params.limited() {
		v.qos = params.qos
	}
	if name != "" {
		delete(b.volumeNames, v.name)
		v.name, b.volumeNames[name] = name, v
	}
	return empty(http.StatusNoContent)
}

func (v *volume) refuseResize(size int64) *response {
	switch m := v.subsystem.activeMigration(); {
	case m != nil:
		return unmet("Cannot resize lvol %s: active migration %s", v.id, m.id)
	case size < v.size:
		return unmet("New size %d must be larger than the original size %d", size, v.size)
	case !v.pool.allowsVolumeOf(size) || !v.pool.hasRoom(size-v.size):
		return unmet("New size %d is over a limit of pool %s", size, v.pool.Name)
	}
	return nil
}

func (b *Backend) deleteVolume(c *call) *response {
	v := c.volume
	switch m := v.subsystem.activeMigration(); {
	case v.status == statusInDeletion:
		return empty(http.StatusNoContent)
	case v.status == statusRestoring:
		return unmet("Cannot delete lvol %s: backup restore in progress", v.id)
	case m != nil:
		return unmet("Cannot delete lvol %s: active migration %s", v.id, m.id)
	case v.subsystem.node.is(nodeInRestart):
		return unmet("Cannot delete lvol %s: its store is restarting", v.id)
	case c.cluster.stopped():
		return unmet("Cannot delete lvol %s: cluster is %s", v.id, c.cluster.status)
	}
	v.status = statusInDeletion
	b.effect("volume.delete")
	b.spawn(func() {
		b.sleep(b.timing.Delete)
		b.forgetVolume(v)
	})
	return empty(http.StatusNoContent)
}

// forgetVolume leaves the volume's snapshots on their node, where they block its removal.
func (b *Backend) forgetVolume(v *volume) {
	v.resize(0)
	delete(b.volumes, v.id)
	delete(b.volumeNames, v.name)
	v.pool.volumes = without(v.pool.volumes, v)
	s := v.subsystem
	if s.volumes = without(s.volumes, v); len(s.volumes) == 0 {
		delete(b.subsystems, s.nqn)
		s.node.subsystems = without(s.node.subsystems, s)
	}
	b.removeFile(v.id)
	b.touched = true
	if origin := v.origin; origin != nil {
		if origin.clones--; origin.clones == 0 && origin.doomed {
			b.purgeSnapshot(origin)
		}
	}
}

// connectVolume goes by the volume's own record of its nodes, as the real one does. So it lists
// offline and removed nodes, and lacks a standby that took over from a removed one.
func (b *Backend) connectVolume(c *call) *response {
	v := c.volume
	hosts := v.allowedHosts()
	if len(hosts) > 0 && !slices.Contains(hosts, c.query.Get("host_nqn")) {
		return &response{status: http.StatusNotFound, text: "Host NQN is not among the volume's allowed hosts"}
	}
	connections := v.subsystem.describe(pathsThrough(v.nodes, v.subsystem.node), defaultLossTimeout, hosts)
	for i := range connections {
		connections[i].NamespaceID = new(v.namespaceID)
	}
	return success(connections)
}
