package backend

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/uuid"
)

type pathParam struct{ name, value string }

// call is a routed request, with the objects that its path names.
type call struct {
	route  *route
	path   string
	params []pathParam
	query  url.Values
	body   []byte

	cluster   *cluster
	node      *node
	device    *drive
	task      *task
	pool      *pool
	volume    *volume
	snapshot  *snapshot
	subsystem *subsystem
	migration *migration
	backup    *backup
	policy    *policy
}

// kinds names each path parameter as the not-found texts do.
var kinds = map[string]string{
	"cluster_id": "Cluster", "storage_node_id": "StorageNode", "device_id": "Device", "pool_id": "Pool",
	"volume_id": "LVol", "snapshot_id": "Snapshot", "migration_id": "Migration",
	"backup_id": "Backup", "policy_id": "BackupPolicy",
}

func (p pathParam) missing() *response {
	switch p.name {
	case "task_id":
		return bare500()
	case "nqn":
		return refuse(http.StatusNotFound, "Subsystem %s not found", p.value)
	}
	return refuse(http.StatusNotFound, "'%s %s not found'", kinds[p.name], p.value)
}

// missing answers as if the last object in the path did not exist.
func (c *call) missing() *response { return c.params[len(c.params)-1].missing() }

func (b *Backend) resolve(c *call) *response {
	for _, param := range c.params {
		if refusal := param.normalise(); refusal != nil {
			return refusal
		}
		if !b.lookUp(c, param.name, param.value) {
			return param.missing()
		}
	}
	return nil
}

func (p *pathParam) normalise() *response {
	if p.name == "nqn" {
		if !strings.HasPrefix(p.value, "nqn") {
			return refuse(http.StatusUnprocessableEntity, "Invalid NQN: '%s'", p.value)
		}
		return nil
	}
	id, err := uuid.Parse(p.value)
	if err != nil {
		return invalid(issue{
			Type: "uuid_parsing", Loc: []string{"path", p.name}, Msg: "Input should be a valid UUID, " + err.Error(),
			Input: quoted(p.value), Context: &issueContext{Error: quoted(err.Error())},
		})
	}
	p.value = id.String()
	return nil
}

func (b *Backend) lookUp(c *call, name, id string) bool {
	switch name {
	case "cluster_id":
		c.cluster = find(b.clusters, func(cl *cluster) bool { return cl.id == id })
		return c.cluster != nil
	case "storage_node_id":
		c.node = c.cluster.node(id)
		return c.node != nil
	case "device_id":
		c.device = find(c.node.devices, func(d *drive) bool { return d.id == id })
		return c.device != nil
	case "task_id":
		c.task = find(c.cluster.tasks, func(t *task) bool { return t.id == id })
		return c.task != nil
	case "pool_id":
		c.pool = find(c.cluster.pools, func(p *pool) bool { return p.id == id })
		return c.pool != nil
	case "volume_id":
		c.volume = b.volumes[id]
		return c.volume != nil && c.volume.pool.cluster == c.cluster && (c.pool == nil || c.volume.pool == c.pool)
	case "snapshot_id":
		c.snapshot = c.cluster.snapshot(id)
		return c.snapshot != nil && c.snapshot.volume.pool == c.pool
	case "backup_id":
		c.backup = c.cluster.backup(id)
		return c.backup != nil
	case "policy_id":
		c.policy = find(c.cluster.policies, func(p *policy) bool { return p.ID == id })
		return c.policy != nil
	case "nqn":
		c.subsystem = b.subsystems[id]
		return c.subsystem != nil && c.subsystem.node.cluster == c.cluster
	default:
		c.migration = find(c.subsystem.migrations, func(m *migration) bool { return m.id == id })
		return c.migration != nil
	}
}

var (
	trueWords  = []string{"true", "1", "yes", "on", "t", "y"}
	falseWords = []string{"false", "0", "no", "off", "f", "n"}
	formats    = []string{formatEmpty, formatIdentifier, formatFull}
)

func (c *call) checkQuery() *response {
	for name := range c.query {
		value := c.query.Get(name)
		problem := issue{Loc: []string{"query", name}, Input: quoted(value)}
		switch {
		case strings.HasPrefix(name, "force") && !c.flag(name) && !slices.Contains(falseWords, strings.ToLower(value)):
			problem.Type, problem.Msg = "bool_parsing", "Input should be a valid boolean, unable to interpret input"
		case name == formatParam && !slices.Contains(formats, value):
			problem.Type, problem.Msg = "literal_error", "Input should be 'empty', 'full' or 'identifier'"
		default:
			continue
		}
		return invalid(problem)
	}
	return nil
}

func (c *call) flag(name string) bool {
	return slices.Contains(trueWords, strings.ToLower(c.query.Get(name)))
}
