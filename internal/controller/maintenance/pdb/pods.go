package pdb

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/topology"
)

// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=pods,verbs=create;patch;delete

// markDeletable tells the admission policy whether a worker's SPDK pods may be deleted.
func markDeletable(ctx context.Context, c client.Client, pods []*corev1.Pod, deletable bool) error {
	for _, pod := range pods {
		if pod.Labels[manifest.LabelRole] != manifest.SPDKRole ||
			metav1.HasAnnotation(pod.ObjectMeta, v1alpha1.AnnotationDeletable) == deletable {
			continue
		}
		changed := pod.DeepCopy()
		if delete(changed.Annotations, v1alpha1.AnnotationDeletable); deletable {
			metav1.SetMetaDataAnnotation(&changed.ObjectMeta, v1alpha1.AnnotationDeletable, "true")
		}
		// A node's next pod has the same name. The lock keeps the mark off it.
		err := c.Patch(ctx, changed, client.MergeFromWithOptions(pod, client.MergeFromWithOptimisticLock{}))
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("marking pod %s: %w", pod.Name, err)
		}
	}
	return nil
}

// keepGate gives a worker its drain gate, once the cache shows the PDB that is to own it.
func (c *clusterPDBs) keepGate(ctx context.Context, guarded disruption.Protection, worker topology.Worker, pdbName string) error {
	i := slices.IndexFunc(guarded.PDBs, func(pdb policyv1.PodDisruptionBudget) bool { return pdb.Name == pdbName })
	if i < 0 || guarded.PDBs[i].Annotations[manifest.AnnotationPDBWorker] == "" || worker.Node == nil || !topology.WorkerReady(worker.Node) {
		return nil
	}
	want, pods := manifest.DrainGate(&guarded.PDBs[i], c.image, c.PullSecrets), guarded.On(worker.Name)
	j := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.Name == want.Name })
	if j < 0 {
		if err := client.IgnoreAlreadyExists(c.Client.Create(ctx, want)); err != nil {
			return fmt.Errorf("creating the drain gate of %s: %w", worker.Name, err)
		}
		return nil
	}
	// A gate that runs is never replaced, since a drain could slip through meanwhile.
	gate := pods[j]
	outdated := gate.Annotations[manifest.AnnotationGateRevision] != want.Annotations[manifest.AnnotationGateRevision]
	ended := gate.Status.Phase == corev1.PodFailed || gate.Status.Phase == corev1.PodSucceeded
	switch {
	case ended && time.Since(gate.CreationTimestamp.Time) < c.Timing.Retry:
		c.requeue = true // A kubelet that rejects the pod would reject the next at once.
	case ended, outdated && gate.Status.Phase == corev1.PodPending:
		return client.IgnoreNotFound(c.Client.Delete(ctx, gate, client.Preconditions{UID: &gate.UID}))
	}
	return nil
}

func (c *clusterPDBs) labelPods(ctx context.Context, pods []*corev1.Pod, worker string) error {
	for _, pod := range pods {
		if pod.Labels[manifest.LabelWorker] == "" {
			changed := pod.DeepCopy()
			changed.Labels[manifest.LabelWorker] = manifest.WorkerKey(worker)
			if err := c.Client.Patch(ctx, changed, client.MergeFrom(pod)); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("labelling pod %s: %w", pod.Name, err)
			}
		}
	}
	return nil
}
