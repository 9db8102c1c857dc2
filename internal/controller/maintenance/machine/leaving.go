package machine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/machines"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/topology"
)

// departures returns the value of LabelLeaving for each worker that a platform means to take away.
func departures(all []machines.Machine, claims []machines.NodeClaim, workers map[string]*corev1.Node) map[string]string {
	leaving := map[string]string{}
	for _, machine := range all {
		if machine.Deleting {
			leaving[machine.Worker] = v1alpha1.LeavingDeleted
		}
	}
	for _, claim := range claims {
		switch worker := workers[claim.Worker]; {
		case claim.Deleting:
			leaving[claim.Worker] = v1alpha1.LeavingDeleted
		case claim.Drifted && worker != nil && worker.Annotations[machines.AnnotationDoNotDisrupt] != "true":
			leaving[claim.Worker] = v1alpha1.LeavingDrifted
		}
	}
	return leaving
}

// labelWorkers labels the storage workers and spares that are leaving, and takes its label off one that no longer is.
func (s *scope) labelWorkers(ctx context.Context, leaving map[string]string) error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(s.workers)) {
		worker := s.workers[name]
		shown, labelled := worker.Labels[v1alpha1.LabelLeaving]
		somebodyElses := labelled && shown != v1alpha1.LeavingDeleted && shown != v1alpha1.LeavingDrifted
		if somebodyElses || shown == leaving[name] || !labelled && !s.concerns(worker) {
			continue
		}
		changed := worker.DeepCopy()
		if delete(changed.Labels, v1alpha1.LabelLeaving); leaving[name] != "" {
			metav1.SetMetaDataLabel(&changed.ObjectMeta, v1alpha1.LabelLeaving, leaving[name])
		}
		if err := s.Client.Patch(ctx, changed, client.MergeFrom(worker)); client.IgnoreNotFound(err) != nil {
			errs = append(errs, fmt.Errorf("labelling worker %s: %w", name, err))
			continue
		}
		log.FromContext(ctx).Info("Changed a worker's labels", "worker", name, "leaving", leaving[name])
	}
	return errors.Join(errs...)
}

// concerns reports whether a worker has storage, or could be given some by a replacement.
func (s *scope) concerns(worker *corev1.Node) bool {
	return s.hasStorage(worker.Name) ||
		slices.ContainsFunc(s.sets, func(set v1alpha1.StorageNodeSet) bool { return topology.SelectedAsSpare(&set, worker) })
}

// hasStorage also holds for a worker that is about to get some, and for one whose StorageCluster has been deleted.
func (s *scope) hasStorage(name string) bool {
	return len(s.storage[name]) > 0 || s.workers[name] != nil && s.workers[name].Labels[manifest.LabelSet] != ""
}
