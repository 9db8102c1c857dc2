package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
)

func (d *demo) move(ctx context.Context, volume sandbox.Volume, target v1alpha1.StorageNode) error {
	d.say("Moving %s to %s (VolumeMigration)", volume.Name, target.Spec.WorkerNode)
	migration := &v1alpha1.VolumeMigration{
		ObjectMeta: metav1.ObjectMeta{Namespace: sandbox.Namespace, Name: "move-" + volume.Name},
		Spec:       v1alpha1.VolumeMigrationSpec{PVName: volume.PV, TargetNodeUUID: target.Status.UUID},
	}
	migration, err := follow(ctx, d, migration, func(m *v1alpha1.VolumeMigration) (progress, bool) {
		return progress{stage: string(m.Status.Phase), message: m.Status.Message}, m.Status.Phase.Final()
	})
	if err == nil && migration.Status.Phase != v1alpha1.MigrationCompleted {
		return fmt.Errorf("the migration ended %s: %s", migration.Status.Phase, migration.Status.ErrorMessage)
	}
	return err
}

func (d *demo) retire(ctx context.Context, node v1alpha1.StorageNode) error {
	d.say("Retiring the storage node on %s (StorageNodeOps remove)", node.Spec.WorkerNode)
	removal := &v1alpha1.StorageNodeOps{
		ObjectMeta: metav1.ObjectMeta{Namespace: sandbox.Namespace, Name: "retire-node"},
		Spec:       v1alpha1.StorageNodeOpsSpec{StorageNodeRef: node.Name, Action: v1alpha1.ActionRemove},
	}
	removal, err := follow(ctx, d, removal, removalProgress)
	if err == nil && removal.Status.Phase != v1alpha1.OpsSucceeded {
		return fmt.Errorf("the removal ended %s: %s", removal.Status.Phase, removal.Status.Message)
	}
	return err
}

func removalProgress(removal *v1alpha1.StorageNodeOps) (progress, bool) {
	status := removal.Status
	p := progress{stage: string(status.Phase), message: status.Message}
	if status.Phase == v1alpha1.OpsRunning {
		p.stage = cmp.Or(string(status.SubPhase), p.stage)
	}
	if status.VolumesPending != nil {
		p.message = fmt.Sprintf("[%d moved, %d to go] %s", ptr.Deref(status.VolumesMigrated, 0), *status.VolumesPending, p.message)
	}
	return p, status.Phase == v1alpha1.OpsSucceeded || status.Phase == v1alpha1.OpsFailed
}

type progress struct{ stage, message string }

// follow creates an object and prints each change of its progress. It returns its final state.
func follow[T client.Object](ctx context.Context, d *demo, object T, describe func(T) (p progress, final bool)) (T, error) {
	blank := object.DeepCopyObject()
	if err := d.box.Client.Create(ctx, object); err != nil {
		return object, fmt.Errorf("create %s: %w", object.GetName(), err)
	}
	var shown progress
	err := sandbox.Until(ctx, func(ctx context.Context) error {
		object = blank.DeepCopyObject().(T)
		if err := d.box.Client.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
			return err
		}
		p, final := describe(object)
		if p != shown {
			shown = p
			load := d.load.Progress()
			d.say("  %-10s  %8s written, %d errors  %s", p.stage, size(load.BytesWritten), load.IOErrors, p.message)
		}
		if !final {
			return errors.New(object.GetName() + " is still " + p.stage)
		}
		return nil
	})
	return object, err
}
