package clusterops

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/topology"
)

// refreshAgents replaces the storage-node pods of the wave's workers while their nodes are down.
func (p *pass) refreshAgents(ctx context.Context) (*operation.Wait, error) {
	if options := p.op.Spec.NodeRollingRestart; options == nil || !options.RefreshSNodeAPI {
		return nil, nil
	}
	if p.op.Status.Claim != nil {
		// The step's start must be stored before pods are judged by it.
		p.op.Status.Claim = nil
		if err := p.Save(ctx); err != nil {
			return nil, err
		}
	}
	workers, err := topology.StorageWorkers(ctx, p.Client, p.Steps.Cluster, nil)
	if err != nil {
		return nil, err
	}
	var pods corev1.PodList
	if err := p.Live.List(
		ctx,
		&pods,
		client.InNamespace(p.op.Namespace),
		client.MatchingLabels{manifest.LabelApp: manifest.StorageNodeApp},
	); err != nil {
		return nil, fmt.Errorf("listing storage-node pods: %w", err)
	}
	var waiting []string
	for _, worker := range workers {
		if !slices.ContainsFunc(
			worker.Nodes,
			func(id string) bool { return slices.Contains(p.op.Status.NodeRollingRestartStatus.CurrentNodes, id) },
		) {
			continue
		}
		switch ready, err := p.refreshAgent(ctx, worker.Name, pods.Items); {
		case err != nil:
			return nil, err
		case !ready:
			waiting = append(waiting, worker.Name)
		}
	}
	if len(waiting) > 0 {
		return operation.Waiting("waiting for a new storage-node pod on %s", prose.List(waiting)), nil
	}
	return nil, nil
}

func (p *pass) refreshAgent(ctx context.Context, worker string, pods []corev1.Pod) (ready bool, err error) {
	for i := range pods {
		switch pod := &pods[i]; {
		case pod.Spec.NodeName != worker || pod.DeletionTimestamp != nil:
		case pod.CreationTimestamp.Time.Before(p.op.Status.StepStartedAt.Truncate(time.Second)):
			return false, client.IgnoreNotFound(p.Client.Delete(ctx, pod))
		default:
			ready = topology.PodReady(pod)
		}
	}
	return ready, nil
}
