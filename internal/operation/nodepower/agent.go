package nodepower

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
)

// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=pods,verbs=delete

// RefreshAgents is a step that replaces the storage-node pods of workers whose nodes are down. It withdraws the claim.
func RefreshAgents(ctx context.Context, seq *operation.Sequence, workers ...string) error {
	if seq.Progress.Claim != nil {
		// The step's start must be stored before pods are judged by it.
		seq.Release()
		if err := seq.Save(ctx); err != nil {
			return err
		}
	}
	pods, err := Agents(ctx, seq)
	if err != nil {
		return err
	}
	var waiting, blockers []string
	for _, worker := range workers {
		switch ready, err := refreshAgent(ctx, seq, worker, pods); {
		case err != nil:
			return err
		case !ready:
			waiting = append(waiting, worker)
			if why, _ := topology.StorageNodePodBlocker(ctx, seq.Cache, seq.Cluster.Namespace, worker); why != "" {
				blockers = append(blockers, why)
			}
		}
	}
	if len(waiting) > 0 {
		return status.Blocked("waiting for a new storage-node pod on "+prose.List(waiting), blockers...)
	}
	return nil
}

// Agents reads the storage-node pods in the cluster's namespace from the API server.
func Agents(ctx context.Context, seq *operation.Sequence) ([]corev1.Pod, error) {
	var pods corev1.PodList
	labels := client.MatchingLabels{manifest.LabelApp: manifest.StorageNodeApp}
	if err := seq.Live.List(ctx, &pods, client.InNamespace(seq.Cluster.Namespace), labels); err != nil {
		return nil, fmt.Errorf("listing storage-node pods: %w", err)
	}
	return pods.Items, nil
}

func refreshAgent(ctx context.Context, seq *operation.Sequence, worker string, pods []corev1.Pod) (ready bool, err error) {
	for i := range pods {
		switch pod := &pods[i]; {
		case pod.Spec.NodeName != worker || pod.DeletionTimestamp != nil:
		case pod.CreationTimestamp.Time.Before(seq.Progress.StepStartedAt.Truncate(time.Second)):
			return false, client.IgnoreNotFound(seq.Cache.Delete(ctx, pod))
		default:
			ready = topology.PodReady(pod)
		}
	}
	return ready, nil
}
