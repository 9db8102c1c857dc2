package maintenance_test

import (
	"net/http"
	"strings"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/sim"
)

// outside makes volumes and snapshots in the backend, which Kubernetes does not know of.
type outside struct {
	env  *sim.Env
	pool string
}

type outsideRequest struct {
	Name     string `json:"name"`
	Size     string `json:"size,omitempty"`
	Node     string `json:"host_id,omitempty"`
	Snapshot string `json:"snapshot_id,omitempty"`
	HAType   string `json:"ha_type,omitempty"`
}

func outsideOf(env *sim.Env) outside {
	return outside{env, "/clusters/" + env.Volumes[0].ClusterID + "/storage-pools/" + env.Volumes[0].Pool}
}

// create returns the new object's path.
func (o outside) create(collection string, request outsideRequest) string {
	return strings.TrimPrefix(o.env.REST(http.MethodPost, o.pool+collection, request, nil), "/api/v2")
}

func (o outside) volume(name string, node v1alpha1.StorageNode) string {
	return o.create("/volumes/", outsideRequest{Name: name, Size: "1GiB", Node: node.Status.UUID})
}

func (o outside) delete(path string) { o.env.REST(http.MethodDelete, path, nil, nil) }
