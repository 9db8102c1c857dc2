package backend

import (
	"cmp"
	"math"
	"net/http"
	"regexp"
	"slices"
)

var hostNQNForm = regexp.MustCompile(`nqn\.\d{4}-\d{2}\.([a-zA-Z0-9-]+\.)*[a-zA-Z]{2,}`)

// qos holds rate limits, where 0 means none.
type qos struct {
	IOPS      natural `json:"max_rw_iops"`
	ReadWrite natural `json:"max_rw_mbytes"`
	Read      natural `json:"max_r_mbytes"`
	Write     natural `json:"max_w_mbytes"`
}

func (q qos) limited() bool { return q != qos{} }

func (q qos) consistent() bool { return q.ReadWrite == 0 || max(q.Read, q.Write) <= q.ReadWrite }

type poolParams struct {
	qos
	Name          string  `json:"name" required:"true"`
	MaxSize       natural `json:"pool_max"`
	MaxVolumeSize natural `json:"volume_max_size"`
	DHCHAP        bool    `json:"dhchap"`
}

type pool struct {
	poolParams
	id      string
	cluster *cluster
	hosts   []string
	volumes []*volume
	// provisionedBytes is the sum of its volumes' sizes.
	provisionedBytes int64
	// tie is the node that takes all new volumes of a pool with QoS. The API does not show it.
	tie         *node
	attachments attachments
}

func (p *pool) path() string { return p.cluster.path() + "storage-pools/" + p.id + "/" }

// charged is what counts against the pool's limit.
func (p *pool) charged() int64 {
	sum := p.provisionedBytes
	for _, s := range p.cluster.snapshots {
		if s.volume.pool == p {
			sum += s.usedBytes
		}
	}
	return sum
}

func (p *pool) hasRoom(more int64) bool {
	return p.charged()+more <= int64(cmp.Or(p.MaxSize, math.MaxInt64))
}

func (p *pool) allowsVolumeOf(size int64) bool {
	return size <= int64(cmp.Or(p.MaxVolumeSize, math.MaxInt64))
}

// tieToNode picks the node of a new pool with QoS, and says whether that was possible.
func (p *pool) tieToNode() bool {
	if p.limited() {
		p.tie = leastLoaded(p.cluster.nodesThatAre(nodeOnline))
	}
	return !p.limited() || p.tie != nil
}

func (c *cluster) poolNamed(name string) *pool {
	return find(c.pools, func(p *pool) bool { return p.Name == name })
}

func (b *Backend) listPools(c *call) *response { return listOf(c.cluster.pools, (*pool).view) }
func (b *Backend) getPool(c *call) *response   { return success(c.pool.view()) }

func (b *Backend) createPool(c *call) *response {
	p := &pool{id: b.newID(), cluster: c.cluster}
	if refusal := c.decode(&p.poolParams); refusal != nil {
		return refusal
	}
	if c.cluster.poolNamed(p.Name) != nil {
		return conflict("Pool %s already exists", p.Name)
	}
	if p.Name == "" || !p.consistent() || !p.tieToNode() {
		return bare500()
	}
	c.cluster.pools = append(c.cluster.pools, p)
	b.effect("pool.create")
	return c.created(p.path(), formatFull, p.view())
}

type poolUpdate struct {
	Name          *string  `json:"name"`
	MaxSize       *natural `json:"max_size"`
	MaxVolumeSize *natural `json:"volume_max_size"`
	IOPS          *natural `json:"max_rw_iops"`
	ReadWrite     *natural `json:"max_rw_mbytes"`
	Read          *natural `json:"max_r_mbytes"`
	Write         *natural `json:"max_w_mbytes"`
}

// raise applies the update's limits, and says whether each one is above the current one.
func (u poolUpdate) raise(limits qos) (qos, bool) {
	raised := true
	apply := func(current natural, wanted *natural) natural {
		if valueOf(wanted) == 0 {
			return current
		}
		raised = raised && *wanted > current
		return *wanted
	}
	limits = qos{apply(limits.IOPS, u.IOPS), apply(limits.ReadWrite, u.ReadWrite), apply(limits.Read, u.Read), apply(limits.Write, u.Write)}
	return limits, raised
}

// omits reports whether the update leaves out one of the limits that are set.
func (u poolUpdate) omits(limits qos) bool {
	omitted := func(current natural, sent *natural) bool { return current > 0 && valueOf(sent) == 0 }
	return omitted(limits.IOPS, u.IOPS) || omitted(limits.ReadWrite, u.ReadWrite) ||
		omitted(limits.Read, u.Read) || omitted(limits.Write, u.Write)
}

// updatePool has the real faults:
//   - A missing max_size lifts that limit, and so does a missing volume_max_size.
//   - A volume_max_size is stored as max_size.
//   - A QoS limit that is left out stays in the record, but is lifted on the nodes that hold the
//     pool's volumes. That counts as the effect "pool.qos.lift".
//   - A pool that gets its first QoS limit is tied to no real node, and never makes a volume again.
func (b *Backend) updatePool(c *call) *response {
	var update poolUpdate
	if refusal := c.decode(&update); refusal != nil {
		return refusal
	}
	p, before := c.pool, c.pool.poolParams
	name := cmp.Or(valueOf(update.Name), p.Name)
	size := cmp.Or(valueOf(update.MaxVolumeSize), valueOf(update.MaxSize))
	limits, raised := update.raise(p.qos)
	nameTaken := name != p.Name && c.cluster.poolNamed(name) != nil
	overfull := valueOf(update.MaxSize) > 0 && int64(*update.MaxSize) < p.provisionedBytes
	oversized := func(v *volume) bool {
		return valueOf(update.MaxVolumeSize) > 0 && v.size > int64(*update.MaxVolumeSize)
	}
	limitedTwice := func(v *volume) bool { return limits != p.qos && v.qos.limited() }
	volumeObjects := slices.ContainsFunc(p.volumes, oversized) || slices.ContainsFunc(p.volumes, limitedTwice)
	if nameTaken || !raised || overfull || volumeObjects {
		return bare500()
	}
	if update.omits(p.qos) && len(p.volumes) > 0 {
		b.effect("pool.qos.lift")
	}
	if limits.limited() && p.tie == nil {
		p.tie = &node{}
	}
	if valueOf(update.MaxVolumeSize) == 0 {
		p.MaxVolumeSize = 0
	}
	p.Name, p.MaxSize, p.qos = name, size, limits
	if p.poolParams != before {
		b.effect("pool.update")
	}
	return empty(http.StatusNoContent)
}

func (b *Backend) deletePool(c *call) *response {
	if len(c.pool.volumes) > 0 {
		return bare500()
	}
	c.cluster.pools = without(c.cluster.pools, c.pool)
	b.effect("pool.delete")
	return empty(http.StatusNoContent)
}

func (b *Backend) changePoolHost(c *call) *response {
	var params struct {
		NQN string `json:"host_nqn" required:"true"`
	}
	if refusal := c.decode(&params); refusal != nil {
		return refusal
	}
	p, adding := c.pool, c.route.method == http.MethodPost
	switch listed := slices.Contains(p.hosts, params.NQN); {
	case !hostNQNForm.MatchString(params.NQN):
		return c.invalidValue("String should be an NQN", "host_nqn")
	case !p.DHCHAP:
		return badRequest("Pool does not have DHCHAP enabled")
	case adding && listed:
		return badRequest("Host %s is already in the pool's allowed list", params.NQN)
	case adding:
		p.hosts = append(p.hosts, params.NQN)
		b.effect("pool.host.add")
	case !listed:
		return badRequest("Host %s is not in the pool's allowed list", params.NQN)
	default:
		p.hosts = slices.DeleteFunc(p.hosts, func(host string) bool { return host == params.NQN })
		b.effect("pool.host.remove")
	}
	return empty(http.StatusNoContent)
}

type poolView struct {
	qos
	ID            string    `json:"id"`
	ClusterID     string    `json:"cluster_id"`
	Name          string    `json:"name"`
	Status        string    `json:"status"`
	MaxSize       natural   `json:"max_size"`
	MaxVolumeSize natural   `json:"volume_max_size"`
	Capacity      *capacity `json:"capacity"`
	DHCHAP        bool      `json:"dhchap"`
	Hosts         []string  `json:"allowed_hosts"`
}

func (p *pool) view() poolView {
	return poolView{
		qos: p.qos, ID: p.id, ClusterID: p.cluster.id, Name: p.Name, Status: "active",
		MaxSize: p.MaxSize, MaxVolumeSize: p.MaxVolumeSize, DHCHAP: p.DHCHAP, Hosts: append([]string{}, p.hosts...),
	}
}
