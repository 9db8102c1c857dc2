package nodeops

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation"
)

// begin checks a new operation, and starts it once it has its node's lock.
func (p *pass) begin(ctx context.Context) (*operation.Wait, error) {
	if err := p.validate(); err != nil {
		return nil, err
	}
	status := &p.op.Status
	status.StorageNode = p.node.Name
	if p.SkipFulfilled(p.node.Status.FulfilledRequests, string(p.op.Spec.Action)) {
		return nil, nil
	}
	cluster, wait, err := p.findCluster(ctx)
	if wait == nil && err == nil {
		wait, err = p.lock(ctx)
	}
	if wait != nil || err != nil {
		return wait, err
	}
	p.Begin(cluster)
	status.NodeUUID, status.WorkerNode = p.node.Status.UUID, p.node.Spec.WorkerNode
	return nil, nil
}

func (p *pass) validate() error {
	if cause := p.Cancelled(); cause != "" {
		return operation.Fail("%s", cause)
	}
	if _, err := systemVolumes(p.op.Spec); err != nil {
		return err
	}
	switch {
	case p.node == nil:
		return operation.Fail(
			"spec.storageNodeRef: no StorageNode %q in namespace %s; take a name from `kubectl get storagenodes`",
			p.op.Spec.StorageNodeRef,
			p.op.Namespace,
		)
	case p.op.Spec.Action == v1alpha1.ActionRemove && p.node.Status.UUID == "" && p.node.Status.PostedAt == nil:
		return operation.Fail(
			"StorageNode %s is not known to the backend, so there is nothing to remove; drop its worker from the set, or delete the StorageNode",
			p.node.Name,
		)
	}
	return nil
}

func (p *pass) findCluster(ctx context.Context) (*v1alpha1.StorageCluster, *operation.Wait, error) {
	const message = "waiting for the node"
	var set v1alpha1.StorageNodeSet
	if err := p.Client.Get(ctx, client.ObjectKey{Namespace: p.op.Namespace, Name: p.node.Spec.StorageNodeSetRef}, &set); err != nil {
		return nil, operation.Blocked(
				message,
				fmt.Sprintf("its StorageNodeSet %s does not exist; apply it again", p.node.Spec.StorageNodeSetRef),
			), client.IgnoreNotFound(
				err,
			)
	}
	var cluster v1alpha1.StorageCluster
	if err := p.Client.Get(ctx, client.ObjectKey{Namespace: p.op.Namespace, Name: set.Spec.ClusterName}, &cluster); err != nil {
		return nil, operation.Blocked(
				message,
				fmt.Sprintf("its StorageCluster %s does not exist; apply it again", set.Spec.ClusterName),
			), client.IgnoreNotFound(
				err,
			)
	}
	if cluster.Status.UUID == "" || p.node.Status.UUID == "" {
		return nil, operation.Blocked(
			message,
			fmt.Sprintf("StorageNode %s has not joined the cluster yet; its Ready condition says why", p.node.Name),
		), nil
	}
	return &cluster, nil, nil
}

// ineffective names the fields that the action does not use.
func ineffective(spec v1alpha1.StorageNodeOpsSpec) []string {
	var notes []string
	note := func(set, used bool, text string) {
		if set && !used {
			notes = append(notes, text)
		}
	}
	action := spec.Action
	migrate := action == v1alpha1.ActionMigrate
	note(isTrue(spec.Force), migrate || action == v1alpha1.ActionShutdown || action == v1alpha1.ActionRestart,
		"spec.force changes only shutdown, restart and migrate")
	note(isTrue(spec.ReattachVolume), migrate || action == v1alpha1.ActionRestart, "spec.reattachVolume applies only to restart and migrate")
	note(spec.TargetWorkerNode != "", migrate, "spec.targetWorkerNode applies only to migrate")
	note(len(spec.NewSSDPCIe) > 0, migrate, "spec.newSsdPcie applies only to migrate")
	note(spec.Drain != nil, action == v1alpha1.ActionRemove, "spec.drain applies only to remove")
	return notes
}

func isTrue(flag *bool) bool { return flag != nil && *flag }
