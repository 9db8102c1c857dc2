package demo

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox/csi"
)

// read asks the backend itself, so that the demo does not take the operator's word.
func (d *demo) read(ctx context.Context, path string, reply any) error {
	api := csi.REST{URL: d.box.BackendURL + "/api/v2/clusters/" + d.volumes[0].ClusterID, Token: d.box.AdminToken}
	_, err := api.Call(ctx, http.MethodGet, path, nil, reply)
	return err
}

func (d *demo) nodeStatus(ctx context.Context, node v1alpha1.StorageNode) (string, error) {
	var reply struct{ Status string }
	err := d.read(ctx, "/storage-nodes/"+node.Status.UUID+"/", &reply)
	return reply.Status, err
}

func (d *demo) showPlacement(ctx context.Context) error {
	held := map[string][]string{}
	for _, volume := range d.volumes {
		var reply struct {
			Node string `json:"storage_node_id"`
		}
		if err := d.read(ctx, "/storage-pools/"+volume.Pool+"/volumes/"+volume.ID+"/", &reply); err != nil {
			return err
		}
		held[reply.Node] = append(held[reply.Node], volume.Name)
	}
	for _, node := range d.nodes {
		status, err := d.nodeStatus(ctx, node)
		if err != nil {
			return err
		}
		d.say("  %s  %-8s %s", node.Spec.WorkerNode, status, cmp.Or(strings.Join(held[node.Status.UUID], " "), "no volumes"))
	}
	return nil
}

func (d *demo) expectStatus(ctx context.Context, node v1alpha1.StorageNode, want string) error {
	status, err := d.nodeStatus(ctx, node)
	if err == nil && status != want {
		return fmt.Errorf("the node on %s should be %s, yet the backend shows it %s", node.Spec.WorkerNode, want, status)
	}
	return err
}
