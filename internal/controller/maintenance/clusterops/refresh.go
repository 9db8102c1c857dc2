package clusterops

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
)

// refreshAgents replaces the storage-node pods of the wave's workers while their nodes are down.
func (o *clusterOperation) refreshAgents(ctx context.Context) error {
	if options := o.op.Spec.NodeRollingRestart; options == nil || !options.RefreshSNodeAPI {
		return nil
	}
	if o.op.Status.Claim != nil {
		// The step's start must be stored before pods are judged by it.
		o.seq.Release()
		if err := o.runner.Save(ctx); err != nil {
			return err
		}
	}
	workers, err := topology.StorageWorkers(ctx, o.env.Client, o.seq.Cluster, nil)
	if err != nil {
		return err
	}
	var pods corev1.PodList
	labels := client.MatchingLabels{manifest.LabelApp: manifest.StorageNodeApp}
	if err := o.env.Live.List(ctx, &pods, client.InNamespace(o.op.Namespace), labels); err != nil {
		return fmt.Errorf("listing storage-node pods: %w", err)
	}
	var waiting, blockers []string
	for _, worker := range workers {
		inWave := func(id string) bool { return slices.Contains(o.op.Status.NodeRollingRestartStatus.CurrentNodes, id) }
		if !slices.ContainsFunc(worker.Nodes, inWave) {
			continue
		}
		switch ready, err := o.refreshAgent(ctx, worker.Name, pods.Items); {
		case err != nil:
			return err
		case !ready:
			waiting = append(waiting, worker.Name)
			if why, _ := topology.StorageNodePodBlocker(ctx, o.env.Client, o.op.Namespace, worker.Name); why != "" {
				blockers = append(blockers, why)
			}
		}
	}
	if len(waiting) > 0 {
		return status.Blocked("waiting for a new storage-node pod on "+prose.List(waiting), blockers...)
	}
	return nil
}

func (o *clusterOperation) refreshAgent(ctx context.Context, worker string, pods []corev1.Pod) (ready bool, err error) {
	for i := range pods {
		switch pod := &pods[i]; {
		case pod.Spec.NodeName != worker || pod.DeletionTimestamp != nil:
		case pod.CreationTimestamp.Time.Before(o.op.Status.StepStartedAt.Truncate(time.Second)):
			return false, client.IgnoreNotFound(o.env.Client.Delete(ctx, pod))
		default:
			ready = topology.PodReady(pod)
		}
	}
	return ready, nil
}
