package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/screen"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/status"
)

func (p *plugin) cancelCommand() *cobra.Command {
	var a acting
	command := &cobra.Command{
		Use: "cancel OPERATION", Short: "Cancel an operation or a move, restoring service first",
		Long: "Cancel an operation or a move. An operation restores service and is deleted.\n" +
			"A move is aborted, unless it is copying already.",
		Args: between(1, 1), ValidArgsFunction: p.completes(false, runningNames), RunE: p.runs(a.cancel),
	}
	a.bind(command)
	return command
}

func cancellable(obj client.Object) bool {
	switch obj.(type) {
	case kinds.Operation, *v1alpha1.VolumeMigration, *v1alpha1.BackupRestore:
		return obj.GetDeletionTimestamp() == nil
	}
	return false
}

func (a *acting) cancel(ctx context.Context, s *session, args []string) error {
	d, err := s.directory(ctx, false)
	if err != nil {
		return err
	}
	obj, err := d.read(ctx, "operation", args[0])
	if err != nil {
		return err
	}
	if p := progressOf(obj); p.done {
		return fmt.Errorf("%s has ended %s already, so there is nothing to cancel", s.Ref(obj), p.stage)
	}
	switch obj := obj.(type) {
	case *corev1.Node, *v1alpha1.StorageNode:
		return fmt.Errorf("%s is no operation; take a name from `kubectl ballast status`, or to end a drain, stop it and uncordon the worker",
			args[0])
	case *v1alpha1.StorageBackup:
		return fmt.Errorf("the backend cannot stop a backup; let %s end", s.Ref(obj))
	case *v1alpha1.VolumeMigration:
		err = a.abort(ctx, s, obj)
	default:
		err = a.withdraw(ctx, s, obj)
	}
	if err != nil {
		return err
	}
	return a.print(s, obj)
}

func (a *acting) abort(ctx context.Context, s *session, m *v1alpha1.VolumeMigration) error {
	switch owner := metav1.GetControllerOf(m); {
	case m.Evacuates() && owner != nil:
		return fmt.Errorf("%s would be created again, since it is part of a removal; cancel %s instead", s.Ref(m), owner.Name)
	case m.Labels[v1alpha1.LabelPinnedPV] != "":
		return fmt.Errorf("%s would be created again, since it follows a pin; use `kubectl ballast volume unpin` instead", s.Ref(m))
	case m.Status.Phase == v1alpha1.MigrationRunning:
		return fmt.Errorf("too late: %s is copying, and cancelling that could lose data; let it end, and move the volume back", s.Ref(m))
	}
	if err := a.patch(ctx, s, m, []byte(`{"spec":{"abort":true}}`)); err != nil {
		return err
	}
	a.announce(s, m, "is being aborted")
	return a.awaitCancellation(ctx, s, m, false)
}

func (a *acting) withdraw(ctx context.Context, s *session, op client.Object) error {
	options := []client.DeleteOption{client.Preconditions{UID: new(op.GetUID())}}
	if a.isDryRun() {
		options = append(options, client.DryRunAll)
	}
	if a.dryRun.value != "client" {
		if err := s.Delete(ctx, op, options...); err != nil {
			return err
		}
	}
	a.announce(s, op, "is being cancelled")
	return a.awaitCancellation(ctx, s, op, true)
}

func (a *acting) awaitCancellation(ctx context.Context, s *session, obj client.Object, untilGone bool) error {
	if !a.following() {
		return nil
	}
	_, err := a.watch(ctx, s, obj, func(gone bool) (progress, error) {
		p := progressOf(obj)
		if done := gone || (p.done && !untilGone); done || !restoring(obj) {
			return progress{stage: stageNew, message: "cancelling", done: done}, nil
		}
		return p, nil
	})
	switch last := progressOf(obj); {
	case err != nil:
		return err
	case last.done && !last.failed:
		return fmt.Errorf("too late: %s has succeeded: %s", s.Ref(obj), last.message)
	case leftOutOfService(obj):
		return fmt.Errorf("%s is gone, but its nodes may not be back in service: %s; see `kubectl ballast status`", s.Ref(obj), last.message)
	case last.done:
		a.log(s).Line(screen.Good.Of("Cancelled:"), plain(last.message))
	default:
		a.log(s).Line(screen.Good.Of("Cancelled."))
	}
	return nil
}

// restoring reports whether the operation's status tells of its end, not of the work that is cancelled.
func restoring(obj client.Object) bool {
	op, ok := obj.(kinds.Operation)
	return ok && (op.Ops().Cancellation != nil || op.Ops().Step == kinds.Removing)
}

// leftOutOfService reports whether an operation failed to restore service, or was last seen before it had.
func leftOutOfService(obj client.Object) bool {
	op, ok := obj.(kinds.Operation)
	return ok && (status.Ready(op).Reason == v1alpha1.ReasonNotRestored || len(op.Ops().Disrupted) > 0)
}
