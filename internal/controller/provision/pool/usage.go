package pool

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/volumes"
)

// usage is what Kubernetes knows of the users of a DH-CHAP pool. It starts from the PVs, so a list
// of volumes that the backend leaves empty hides nobody.
type usage struct {
	// createdAt holds the age of each volume that has a PV, by the volume's UUID.
	createdAt map[string]time.Time
	pods      []volumes.Consumer
	// workers holds the name of every worker, by its host NQN.
	workers map[string]string
}

func (u usage) podsOn(worker string) []volumes.Consumer {
	return slices.DeleteFunc(slices.Clone(u.pods), func(pod volumes.Consumer) bool { return pod.Worker != worker })
}

// readUsage takes the pods from the cache, or if live from the API server.
func (s *poolScope) readUsage(ctx context.Context, live bool) (use usage, err error) {
	have, _ := s.state.Pool(s.pool.Name)
	if !have.DHCHAP {
		return use, nil
	}
	use = usage{createdAt: map[string]time.Time{}, workers: map[string]string{}}
	for name, worker := range s.workers {
		use.workers[hostNQN(worker)] = name
	}
	var pvs corev1.PersistentVolumeList
	if err := s.Client.List(ctx, &pvs, client.UnsafeDisableDeepCopy); err != nil {
		return use, fmt.Errorf("listing PVs: %w", err)
	}
	var pvcs []client.ObjectKey
	for i := range pvs.Items {
		pv := &pvs.Items[i]
		handle, err := volumes.HandleOf(pv)
		namesPool := handle.Pool == have.ID || handle.Pool == have.Name
		if err != nil || handle.ClusterID != s.cluster.Status.UUID || !namesPool {
			continue
		}
		use.createdAt[handle.VolumeID] = pv.CreationTimestamp.Time
		if ref := pv.Spec.ClaimRef; ref != nil {
			pvcs = append(pvcs, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name})
		}
	}
	if live {
		use.pods, err = volumes.NewLivePods().Consumers(ctx, s.Live, pvcs)
	} else {
		use.pods, err = volumes.CachedConsumers(ctx, s.Client, pvcs)
	}
	// The cache lists in no order, and a message that changes costs a write.
	slices.SortFunc(use.pods, func(a, b volumes.Consumer) int { return strings.Compare(a.String(), b.String()) })
	return use, err
}
