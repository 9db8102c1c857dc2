package review

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/operation/nodepower"
	"github.com/ballast-storage/ballast/internal/policy/removal"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/internal/volumes"
)

var systemVolumes = regexp.MustCompile(removal.DefaultSystemVolumes)

func (w *clusterView) planRemoval(ctx context.Context, d *draft, id string) error {
	node, err := w.node(id)
	if err != nil {
		return err
	}
	if node.Status == storage.NodeRemoved {
		d.note("%s has been removed already", node)
		return nil
	}
	name := w.name(node.ID)
	if cause := removal.Impossible(w.state, node); cause != "" {
		d.block(name, cause)
		return nil
	}
	request, err := w.removalRequest(ctx, node)
	if err != nil {
		return err
	}
	locks, err := w.readLocks(ctx)
	if err != nil {
		return err
	}
	agentMissing, err := topology.StorageNodePodBlocker(ctx, w.Client, w.cluster.Namespace, w.workerOf[node.ID])
	if err != nil {
		return err
	}

	d.block(name, locks.on(node.ID)...)
	evacuation := removal.Evacuate(w.state, request)
	for _, obstacle := range removal.Obstacles(w.state, node, evacuation) {
		d.block(name, obstacle.Message)
	}
	if disabled := ledger.MigrationsDisabled(w.cluster); disabled != "" && evacuation.Pending > 0 {
		d.block(name, disabled)
	}
	holder := planned(v1alpha1.ActionRemove, name)
	w.newDryRun(d).
		claim(name, v1alpha1.ClaimStatus{Holder: holder, Claim: v1alpha1.Claim{Intent: v1alpha1.IntentRemove, Nodes: []string{node.ID}}})
	if node.Status == storage.NodeOnline {
		d.block(name, nodepower.CheckSuspend(w.cluster.Status.Budget, holder.UID, w.state, node.ID)...)
	}
	if agentMissing != "" {
		d.block(name, agentMissing)
	}
	d.Warnings = append(d.Warnings, removal.Warnings(w.state, node)...)
	w.place(d, request, evacuation)
	return nil
}

func (w *clusterView) removalRequest(ctx context.Context, node storage.Node) (request removal.Request, err error) {
	request = removal.Request{Node: node, SystemVolumes: systemVolumes, Underway: map[string]string{}}
	if request.Bindings, err = volumes.Bindings(ctx, w.Client, w.state.VolumesOn(node.ID)); err != nil {
		return request, err
	}
	if request.PoolHosts, err = topology.PoolHosts(ctx, w.Client, w.cluster.Namespace); err != nil {
		return request, err
	}
	var migrations v1alpha1.VolumeMigrationList
	if err := w.Client.List(ctx, &migrations, client.InNamespace(w.cluster.Namespace), kinds.Unfinished); err != nil {
		return request, fmt.Errorf("listing volume migrations: %w", err)
	}
	for _, m := range migrations.Items {
		if target, _ := storage.ParseUUID(m.Spec.TargetNodeUUID); target != node.ID {
			if volume, known := w.state.Volume(m.Status.VolumeUUID); known {
				request.Underway[volume.NQN] = target
			}
		}
	}
	return request, nil
}

// place lists each volume's destination, and describes the cluster as the removal would leave it.
func (w *clusterView) place(d *draft, request removal.Request, evacuation removal.Plan) {
	targets := request.Underway
	for _, move := range evacuation.Moves {
		targets[move.Subsystem] = move.Target
	}
	after := *w.state
	after.Volumes = slices.Clone(after.Volumes)
	for i, v := range after.Volumes {
		target := targets[v.NQN]
		after.Volumes[i].NodeID = cmp.Or(target, v.NodeID)
		if v.NodeID != request.Node.ID || v.Deleting {
			continue
		}
		entry := v1alpha1.PlannedVolume{
			Name:      cmp.Or(request.Bindings[v.ID].PVC, v.Name),
			SizeBytes: v.Size,
			From:      w.name(v.NodeID),
			Fate:      v1alpha1.FateStuck,
		}
		switch {
		case slices.ContainsFunc(evacuation.System, func(system storage.Volume) bool { return system.ID == v.ID }):
			entry.Fate = v1alpha1.FateDelete
		case target != "":
			entry.Fate, entry.To = v1alpha1.FateMove, w.name(target)
		}
		d.Volumes = append(d.Volumes, entry)
	}

	after.Nodes = slices.DeleteFunc(after.Members(), func(n storage.Node) bool { return n.ID == request.Node.ID })
	var total int64
	for _, node := range after.Nodes {
		total += node.Capacity.Total
	}
	// Data is striped over all nodes, so each is taken to get a share of the rebuild by its size.
	for i := range after.Nodes {
		if capacity := &after.Nodes[i].Capacity; total > 0 {
			capacity.Used += int64(float64(request.Node.Capacity.Used) * float64(capacity.Total) / float64(total))
		}
	}
	d.Room = w.nodeFacts(&after, nil)
}
