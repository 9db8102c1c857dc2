package review

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// pageSize keeps a review below what etcd takes for one object, even with the longest names.
const pageSize = 1000

// page relies on a cluster state's volumes being sorted by UUID.
func page(state *storage.State, spec v1alpha1.StorageReviewSpec) (volumes []storage.Volume, next string) {
	volumes = state.VolumesWhere(func(v storage.Volume) bool {
		return v.ID > spec.After && (spec.Volume == "" || strings.EqualFold(spec.Volume, v.ID))
	})
	if len(volumes) > pageSize {
		return volumes[:pageSize], volumes[pageSize-1].ID
	}
	return volumes, ""
}

func (w *clusterView) volumes(ctx context.Context, spec v1alpha1.StorageReviewSpec) ([]v1alpha1.VolumeFacts, string, error) {
	vols, next := page(w.state, spec)
	bindings, err := volumes.Bindings(ctx, w.Client, vols)
	if err != nil {
		return nil, "", err
	}
	standing := safety.StandingOf(w.state, safety.Outage{Connected: w.spent().Connected})
	facts := make([]v1alpha1.VolumeFacts, len(vols))
	for i, v := range vols {
		binding := bindings[v.ID]
		facts[i] = v1alpha1.VolumeFacts{
			UUID: v.ID, Name: v.Name, PVC: binding.PVC, Pool: v.PoolName, SizeBytes: v.Size, Node: w.name(v.NodeID), NodeUUID: v.NodeID,
			Paths: standing.Paths(v), MaxPaths: maxPaths(v), Moving: v.Migrating, Pin: w.pin(v, binding.Pins.Preferred),
		}
		var chain v1alpha1.BackupChain
		if err := w.Client.Get(ctx, client.ObjectKey{Namespace: w.cluster.Namespace, Name: v.ID}, &chain); client.IgnoreNotFound(err) != nil {
			return nil, "", fmt.Errorf("reading the backup chain of %s: %w", v, err)
		}
		facts[i].BackupOverdue = meta.IsStatusConditionTrue(chain.Status.Conditions, v1alpha1.ConditionOverdue)
		if last, never := time.Parse(time.RFC3339, chain.Status.LastGoodBackup); never == nil {
			facts[i].LastBackup = new(metav1.NewTime(last))
		}
	}
	return facts, next, nil
}

func maxPaths(volume storage.Volume) int {
	switch {
	case !volume.HA:
		return 1
	case volume.TertiaryID == "":
		return 2
	}
	return 3
}

func (w *clusterView) pin(volume storage.Volume, pin placement.Pin) string {
	switch {
	case pin.Key == "":
		return ""
	case strings.TrimSpace(pin.Value) == "": // An empty pin holds the volume where it is.
		return w.name(volume.NodeID)
	case placement.CheckPin(w.state, pin) != nil:
		return "invalid"
	}
	node, _ := placement.ParsePin(pin)
	return w.name(node)
}
