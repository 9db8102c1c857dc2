package nodeops

import (
	"context"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/status"
)

// begin checks a new operation, and starts it once it has its node's lock.
func (o *nodeOperation) begin(ctx context.Context) error {
	if err := o.validate(); err != nil {
		return err
	}
	o.op.Status.StorageNode = o.node.Name
	if o.runner.SkipFulfilled() {
		return nil
	}
	cluster, err := o.findCluster(ctx)
	if err != nil {
		return err
	}
	if err := o.runner.Lock(ctx, o.onSameNode); err != nil {
		return err
	}
	o.runner.Begin(cluster)
	o.op.Status.NodeUUID, o.op.Status.WorkerNode = o.node.Status.UUID, o.node.Spec.WorkerNode
	return nil
}

func (o *nodeOperation) validate() error {
	if err := o.runner.FailIfCancelled(); err != nil {
		return err
	}
	if _, err := systemVolumes(o.op.Spec); err != nil {
		return err
	}
	switch {
	case o.node == nil:
		return status.Failed("spec.storageNodeRef: no StorageNode %q in namespace %s; take a name from `kubectl get storagenodes`",
			o.op.Spec.StorageNodeRef, o.op.Namespace)
	case o.op.Spec.Action == v1alpha1.ActionRemove && o.node.Status.UUID == "" && o.node.Status.PostedAt == nil:
		return status.Failed("StorageNode %s is not known to the backend, so there is nothing to remove; drop its worker from the set, "+
			"or delete the StorageNode", o.node.Name)
	}
	return nil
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
	note(len(spec.NewSSDPCIe) > 0, migrate || action == v1alpha1.ActionReplaceDevice,
		"spec.newSsdPcie applies only to migrate and replace-device")
	note(spec.Device != "", action == v1alpha1.ActionRemoveDevice || action == v1alpha1.ActionReplaceDevice,
		"spec.device applies only to remove-device and replace-device")
	note(spec.Drain != nil, action == v1alpha1.ActionRemove, "spec.drain applies only to remove")
	return notes
}

func isTrue(flag *bool) bool { return flag != nil && *flag }
