package why

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Operation explains an operation of any kind by the lock or the claim that it waits for. Two kinds have further causes.
func (w *ClusterView) Operation(op kinds.Operation) Cause {
	holder, ops := kinds.Holder(op), op.Ops()
	subject := holder.String()
	switch {
	case !w.first(subject):
		return Cause{}
	case ops.Phase.Final():
		return Cause{Subject: subject, State: "has ended " + string(ops.Phase) + ": " + ops.Message}
	}
	cause := Cause{Subject: subject, State: progress(string(ops.Phase), ops.Message, ops.Blockers), Blockers: ops.Blockers, Waiting: true}
	if ops.Phase != v1alpha1.OpsRunning {
		cause.because(w.running(kinds.Of(op), op.TargetName())...)
		return cause
	}
	cause.because(w.claim(ops.Claim, holder, ops.Blockers)...)
	switch op := op.(type) {
	case *v1alpha1.StorageNodeOps:
		cause.because(w.nodeOperationCauses(op)...)
	case *v1alpha1.StorageClusterOps:
		cause.because(w.waveCauses(op)...)
	}
	return cause
}

// running explains the operations of a kind that are at work on the named target.
func (w *ClusterView) running(kind *kinds.Kind, target string) []Cause {
	var causes []Cause
	for _, op := range w.Operations {
		if kinds.Of(op) == kind && op.Ops().Phase == v1alpha1.OpsRunning && op.TargetName() == target {
			causes = append(causes, w.Operation(op))
		}
	}
	return causes
}

func (w *ClusterView) nodeOperationCauses(op *v1alpha1.StorageNodeOps) []Cause {
	blockedWithoutClaim := op.Status.Claim == nil && len(op.Status.Blockers) > 0
	if blockedWithoutClaim && op.Spec.Action == v1alpha1.ActionRemove {
		// A removal needs every other node online before it asks the budget.
		return w.Budget(op.Status.NodeUUID)
	}
	causes := w.migrations(func(m *v1alpha1.VolumeMigration) bool {
		return metav1.IsControlledBy(m, op) && (w.admitted(m) || !m.Status.Queued)
	})
	if blockedWithoutClaim && op.Spec.Action != v1alpha1.ActionMigrate {
		causes = append(causes, w.machine(op.Status.WorkerNode))
	}
	return causes
}

// waveCauses explains the nodes that a rolling restart has in hand, while it has no claim.
func (w *ClusterView) waveCauses(op *v1alpha1.StorageClusterOps) []Cause {
	var causes []Cause
	if rolling := op.Status.NodeRollingRestartStatus; rolling != nil && op.Status.Claim == nil {
		for _, node := range rolling.CurrentNodes {
			causes = append(causes, w.Node(node))
		}
	}
	return causes
}

// Migration explains a volume migration.
func (w *ClusterView) Migration(m *v1alpha1.VolumeMigration) Cause {
	subject, status := "VolumeMigration/"+m.Name, m.Status
	switch {
	case !w.first(subject):
		return Cause{}
	case status.Phase.Final():
		return Cause{Subject: subject, State: "has ended " + string(status.Phase) + ": " + status.Message}
	}
	cause := Cause{
		Subject:  subject,
		State:    progress(string(status.Phase), status.Message, status.Blockers),
		Blockers: status.Blockers,
		Waiting:  true,
	}
	switch target, _ := storage.ParseUUID(m.Spec.TargetNodeUUID); {
	case !status.Queued || w.admitted(m):
		if len(status.Blockers) > 0 {
			cause.because(w.migrations(func(other *v1alpha1.VolumeMigration) bool {
				return w.admitted(other) && other.Status.SubsystemNQN == status.SubsystemNQN
			})...)
			cause.because(w.Node(target))
			if slices.ContainsFunc(w.Cluster.Status.Budget.Charges, func(c v1alpha1.Charge) bool { return c.Node == status.SourceNodeUUID }) {
				cause.because(w.Node(status.SourceNodeUUID))
			}
		}
	case w.Cluster.Status.Budget.MigrationsPaused != "":
		cause.because(w.Budget()...)
	default:
		cause.because(w.migrations(w.admitted)...)
	}
	return cause
}

func (w *ClusterView) migrations(match func(*v1alpha1.VolumeMigration) bool) []Cause {
	var all Cause
	for i := range w.Migrations {
		if m := &w.Migrations[i]; !m.Status.Phase.Final() && match(m) {
			all.because(w.Migration(m))
		}
	}
	return all.Causes
}
