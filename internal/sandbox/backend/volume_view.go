package backend

import (
	"encoding/json"
	"fmt"
)

// notReplicating is the rep_info of every volume, since replication is not simulated.
var notReplicating = json.RawMessage(`{
	"state": "not_replicating", "healthy": false, "cadence_met": true, "cadence_target_seconds": 0,
	"last_snapshot_id": "", "last_replication_time": "", "last_replication_duration": "", "last_error": "",
	"replicated_count": 0, "failing_count": 0, "max_retry_reached": 0, "lag": "", "lag_seconds": null,
	"outstanding": "0B", "outstanding_count": 0, "outstanding_bytes": 0,
	"oldest_outstanding": "", "oldest_outstanding_seconds": null, "snaps": [], "tasks": []
}`)

type volumeView struct {
	qos
	ID            string          `json:"id"`
	ClusterID     string          `json:"cluster_id"`
	NodeID        string          `json:"storage_node_id"`
	Name          string          `json:"name"`
	Status        string          `json:"status"`
	Health        bool            `json:"health_check"`
	IOError       bool            `json:"io_error"`
	Migrating     bool            `json:"migrating"`
	NQN           string          `json:"nqn"`
	Hostname      string          `json:"hostname"`
	Priority      int             `json:"priority_class"`
	Namespace     string          `json:"namespace"`
	Fabric        string          `json:"fabric"`
	Nodes         []string        `json:"nodes"`
	Port          int             `json:"port"`
	Size          int64           `json:"size"`
	Data          int             `json:"ndcs"`
	Parity        int             `json:"npcs"`
	PoolID        string          `json:"pool_uuid"`
	PoolName      string          `json:"pool_name"`
	PVCName       string          `json:"pvc_name"`
	SnapshotName  string          `json:"snapshot_name"`
	BlobID        int             `json:"blobid"`
	NamespaceID   int             `json:"ns_id"`
	ClonedFrom    *string         `json:"cloned_from"`
	HA            bool            `json:"high_availability"`
	Replicate     bool            `json:"do_replicate"`
	MaxNamespaces int             `json:"max_namespace_per_subsys"`
	Hosts         []string        `json:"allowed_hosts"`
	Policy        string          `json:"policy"`
	Capacity      capacity        `json:"capacity"` // always zeros, as in the real reply
	Replication   json.RawMessage `json:"rep_info"`
	FromSource    bool            `json:"from_source"`
}

// view says online and healthy whatever has become of the volume's nodes, as the real one does.
func (v *volume) view() volumeView {
	s := v.subsystem
	view := volumeView{
		qos: v.qos, ID: v.id, ClusterID: v.pool.cluster.id, NodeID: s.node.id, Name: v.name, Status: v.status, Health: true,
		Migrating: s.activeMigration() != nil, NQN: s.nqn, Hostname: v.hostname, Priority: v.priority, Fabric: v.fabric,
		Port: s.node.storePort(), Size: v.size, Data: v.data, Parity: v.parity, PoolID: v.pool.id, PoolName: v.pool.Name,
		PVCName: v.pvcName, BlobID: v.blobID, NamespaceID: v.namespaceID, HA: v.ha, MaxNamespaces: s.slots,
		Hosts: v.allowedHosts(), FromSource: true,
	}
	for _, n := range v.nodes {
		view.Nodes = append(view.Nodes, originMark+n.path())
	}
	if p := v.policy(); p != nil {
		view.Policy = p.Name
	}
	if s.founderID != v.id {
		view.Namespace = s.founderID
	}
	if v.origin != nil {
		view.ClonedFrom = new(originMark + v.origin.path())
		view.SnapshotName = fmt.Sprintf("LVS_%d/SNAP_%d", v.origin.node.number, v.origin.blobID)
	}
	return view
}
