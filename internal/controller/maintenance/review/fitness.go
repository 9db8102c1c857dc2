package review

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/fitness"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// maxWordedHolds bounds how many different holds are worded from the whole cluster state, which takes a pass over all volumes each.
const maxWordedHolds = 5

// findings says what is wrong with the cluster. Only a thorough review makes a request for it; the rest is in memory.
func (w *clusterView) findings(ctx context.Context, overview *v1alpha1.Overview, thorough bool) ([]v1alpha1.Finding, error) {
	findings := w.storageFindings()
	findings = append(findings, w.roomFindings(overview, len(fitness.Errors(findings)) > 0)...)
	for _, more := range []func(context.Context) ([]v1alpha1.Finding, error){w.consumerFindings, w.setupFindings, w.backupFindings} {
		found, err := more(ctx)
		if err != nil {
			return nil, err
		}
		findings = append(findings, found...)
	}
	if thorough {
		switch reachable, err := disruption.ProbeWebhook(ctx, w.Client, w.Namespace); {
		case err != nil:
			findings = append(findings, fitness.WebhookUnreachable(err.Error()))
		case !reachable:
			findings = append(findings, fitness.WebhookUnreachable(disruption.WebhookUnreachable))
		}
	}
	return fitness.Bounded(findings), nil
}

func (w *clusterView) storageFindings() []v1alpha1.Finding {
	findings, spent := fitness.Backend(w.cluster, w.state), w.spent()
	down := map[string]bool{}
	for _, worker := range w.workers {
		findings = append(findings, fitness.Worker(worker.Name, worker.Node, time.Now())...)
		down[worker.Name] = worker.Node == nil || !topology.WorkerReady(worker.Node)
	}
	for _, node := range w.state.Members() {
		member := fitness.Member{Node: node, Name: w.name(node.ID), Worker: w.workerOf[node.ID]}
		drain := disruption.DrainOf(w.cluster, member.Worker)
		member.Drained = drain != nil && slices.Contains(drain.Disrupted, node.ID)
		member.WorkerDown, member.Resyncing = down[member.Worker], slices.Contains(spent.Resyncing, node.ID)
		findings = append(findings, fitness.Node(member, w.state)...)
	}
	return append(findings, fitness.Paths(w.state, safety.StandingOf(w.state, safety.Outage{Connected: spent.Connected}))...)
}

// roomFindings asks the ledger whether each worker could be the first to go. Where other errors explain a no, it would only repeat them.
func (w *clusterView) roomFindings(overview *v1alpha1.Overview, explained bool) (findings []v1alpha1.Finding) {
	if explained {
		if overview.CanLose != nil && *overview.CanLose == 0 {
			findings = append(findings, fitness.NoRoom(w.cluster.Name, overview.Scheme))
		}
		return findings
	}
	condensed, alike := safety.Condense(w.state), map[string][]topology.Worker{}
	for _, worker := range w.workers {
		if gist := strings.Join(w.asFirst(worker, condensed), "\n"); gist != "" {
			alike[gist] = append(alike[gist], worker)
		}
	}
	for i, gist := range slices.Sorted(maps.Keys(alike)) {
		blockers := strings.Split(gist, "\n")
		if i < maxWordedHolds {
			blockers = w.asFirst(alike[gist][0], w.state)
		}
		var names []string
		for _, worker := range alike[gist] {
			names = append(names, worker.Name)
		}
		findings = append(findings, fitness.Held(names, blockers))
	}
	return findings
}

// consumerFindings is about the workers without storage. It looks at their mounts only if one of them is not Ready.
func (w *clusterView) consumerFindings(ctx context.Context) (findings []v1alpha1.Finding, _ error) {
	var nodes corev1.NodeList
	if err := w.Client.List(ctx, &nodes, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing workers: %w", err)
	}
	var away []string
	for i := range nodes.Items {
		node := &nodes.Items[i]
		if !topology.WorkerReady(node) && !slices.ContainsFunc(w.workers, func(s topology.Worker) bool { return s.Name == node.Name }) {
			away = append(away, node.Name)
		}
	}
	if len(away) == 0 {
		return nil, nil
	}
	inventory, err := volumes.ReadMounts(ctx, w.Client, w.cluster.Status.UUID, w.state)
	mounted := map[string][]string{}
	for _, mounts := range inventory.ByNode {
		for _, mount := range mounts {
			if !mount.Reachable() {
				mounted[mount.Worker] = append(mounted[mount.Worker], mount.Volume.String())
			}
		}
	}
	for _, worker := range away {
		findings = append(findings, fitness.Consumer(worker, mounted[worker]))
	}
	return findings, err
}

func (w *clusterView) setupFindings(ctx context.Context) (findings []v1alpha1.Finding, _ error) {
	var sets v1alpha1.StorageNodeSetList
	var pools v1alpha1.StoragePoolList
	in := client.InNamespace(w.cluster.Namespace)
	if err := errors.Join(w.Client.List(ctx, &sets, in), w.Client.List(ctx, &pools, in)); err != nil {
		return nil, fmt.Errorf("listing node sets and pools: %w", err)
	}
	for i := range sets.Items {
		if set := &sets.Items[i]; set.Spec.ClusterName == w.cluster.Name {
			findings = append(findings, fitness.Stalled("StorageNodeSet", set)...)
		}
	}
	for i := range pools.Items {
		if pool := &pools.Items[i]; pool.Spec.ClusterName == w.cluster.Name {
			findings = append(findings, fitness.Stalled("StoragePool", pool)...)
		}
	}
	return findings, nil
}
