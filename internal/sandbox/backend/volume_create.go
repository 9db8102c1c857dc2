package backend

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
)

const (
	minVolumeSize     = 100 << 20
	defaultNamespaces = 32
	maxNamespaces     = 50
)

type volumeParams struct {
	qos
	Name          string        `json:"name" required:"true"`
	Size          *byteSize     `json:"size"`
	SnapshotID    *string       `json:"snapshot_id"`
	NodeID        *string       `json:"host_id"`
	HAType        *string       `json:"ha_type"`
	Namespaced    *bool         `json:"namespaced"`
	MaxNamespaces *int          `json:"max_namespace_per_subsys"`
	PVCName       *string       `json:"pvc_name"`
	Hosts         *[]string     `json:"allowed_hosts"`
	Data          natural       `json:"ndcs"`
	Parity        natural       `json:"npcs"`
	Fabric        string        `json:"fabric"`
	Priority      priorityClass `json:"priority_class"`
}

// priorityClass is 0 or 1. Unlike other numbers, the real server takes no string for it.
type priorityClass struct{ value int }

func (p *priorityClass) UnmarshalJSON(raw []byte) error {
	if err := json.Unmarshal(raw, &p.value); err != nil || p.value == 0 || p.value == 1 {
		return err
	}
	return strconv.ErrRange
}

// slots is how many volumes a subsystem founded by this one will take.
func (p volumeParams) slots() int {
	if valueOf(p.Namespaced) {
		return cmp.Or(valueOf(p.MaxNamespaces), defaultNamespaces)
	}
	return max(valueOf(p.MaxNamespaces), 1)
}

func (b *Backend) createVolume(c *call) *response {
	var params volumeParams
	if refusal := c.decode(&params); refusal != nil {
		return refusal
	}
	if params.Size == nil && params.SnapshotID == nil {
		return invalid(issue{Type: "missing", Loc: []string{"body", "_CreateParams", "size"}, Msg: "Field required", Input: c.body})
	}
	if b.volumeNames[params.Name] != nil {
		return conflict("Volume %s exists", params.Name)
	}
	var v *volume
	if params.SnapshotID != nil {
		v = b.clone(c.cluster.snapshot(*params.SnapshotID), params)
	} else {
		v = b.provision(c.pool, c.pool.place(valueOf(params.NodeID)), params, nil)
	}
	if v == nil {
		return bare500()
	}
	return c.created(v.path(), formatEmpty, v.view())
}

// place picks the node for a new volume. The pool's tie beats the caller's wish.
func (p *pool) place(wish string) *node {
	switch {
	case p.tie != nil:
		return p.tie
	case wish != "":
		return p.cluster.node(wish)
	}
	return leastLoaded(filter(p.cluster.nodes, func(n *node) bool { return n.is(nodeOnline) && n.hasStore }))
}

// leastLoaded stands in for the real weighted random pick, so that runs can be repeated.
func leastLoaded(nodes []*node) *node {
	if len(nodes) == 0 {
		return nil
	}
	return slices.MinFunc(nodes, func(x, y *node) int { return len(x.subsystems) - len(y.subsystems) })
}

func (p *pool) admits(n *node, params volumeParams) bool {
	c, size := p.cluster, int64(valueOf(params.Size))
	if n == nil || !n.is(nodeOnline) || !n.serving || !n.hasStore || !c.writable() || !c.ha() || !c.offers(params.Fabric) {
		return false
	}
	room := sample(c.members()...)
	return params.Name != "" && size >= minVolumeSize && p.allowsVolumeOf(size) && p.hasRoom(size) &&
		room.Provisioned+size <= room.Total/100*int64(c.ProvCritical) &&
		params.slots() <= maxNamespaces && (!params.limited() || !p.limited())
}

// provision makes a volume, or returns nil if the real backend would refuse.
func (b *Backend) provision(p *pool, n *node, params volumeParams, origin *snapshot) *volume {
	if !p.admits(n, params) {
		return nil
	}
	c := p.cluster
	v := &volume{
		id: b.newID(), name: params.Name, pvcName: valueOf(params.PVCName), pool: p, blobID: b.newBlobID(),
		status: statusOnline, qos: params.qos, data: c.Data, parity: c.Parity, ha: valueOf(params.HAType) != "single",
		fabric: cmp.Or(params.Fabric, "tcp"), priority: params.Priority.value, hosts: valueOf(params.Hosts), origin: origin,
	}
	if params.Data > 0 {
		v.data, v.parity = int(params.Data), int(params.Parity)
	}
	s := n.subsystemFor(v, params)
	if s == nil {
		return nil
	}
	if origin != nil {
		if _, err := b.copyFile(origin.id, v.id); err != nil {
			return nil
		}
		origin.clones++
	}
	b.attach(v, s)
	v.resize(int64(*params.Size))
	p.volumes = append(p.volumes, v)
	b.volumes[v.id], b.volumeNames[v.name] = v, v
	if slices.ContainsFunc(n.standbys, (*node).away) {
		c.newTask(taskVolumeSync, n).finish("done")
	}
	b.effect("volume.create")
	return v
}

func (b *Backend) newBlobID() int {
	b.blobsMade++
	return b.blobsMade
}

// clone makes a volume in the snapshot's pool and on its node, or returns nil.
func (b *Backend) clone(s *snapshot, asked volumeParams) *volume {
	if s == nil || s.doomed || s.status != statusOnline || !slices.Contains(s.node.cluster.pools, s.volume.pool) {
		return nil
	}
	size := cmp.Or(valueOf(asked.Size), byteSize(s.size))
	if int64(size) < s.size {
		return nil
	}
	return b.provision(s.volume.pool, s.node, volumeParams{Name: asked.Name, PVCName: asked.PVCName, Size: &size, Fabric: s.volume.fabric}, s)
}

func (b *Backend) cloneVolume(c *call) *response {
	params := volumeParams{Name: c.query.Get("clone_name"), PVCName: new(c.query.Get("pvc_name")), Size: new(byteSize)}
	if !c.query.Has("clone_name") {
		return invalid(issue{Type: "missing", Loc: []string{"query", "clone_name"}, Msg: "Field required"})
	}
	if params.Size.parse(cmp.Or(c.query.Get("new_size"), "0")) != nil ||
		b.volumeNames[params.Name] != nil || c.cluster.snapshotNamed(params.Name) != nil {
		return bare500()
	}
	v := b.clone(b.takeSnapshot(c.volume, params.Name), params)
	if v == nil {
		return bare500()
	}
	return createdAt(v.path())
}
