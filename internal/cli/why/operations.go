package why

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
)

func operationCause(subject string, status v1alpha1.OpsStatus) Cause {
	if status.Phase.Final() {
		return Cause{Subject: subject, State: "has ended " + string(status.Phase) + ": " + status.Message}
	}
	return Cause{
		Subject:  subject,
		State:    progress(string(status.Phase), status.Message, status.Blockers),
		Blockers: status.Blockers,
		Waiting:  true,
	}
}

// NodeOp explains an operation on a node.
func (w *World) NodeOp(op *v1alpha1.StorageNodeOps) Cause {
	subject, status := "StorageNodeOps/"+op.Name, op.Status
	if !w.first(subject) {
		return Cause{}
	}
	cause := operationCause(subject, status.OpsStatus)
	switch {
	case !cause.Waiting:
	case status.Phase != v1alpha1.OpsRunning:
		for i := range w.NodeOps {
			if other := &w.NodeOps[i]; other.Status.Phase == v1alpha1.OpsRunning && other.Status.StorageNode == status.StorageNode {
				cause.because(w.NodeOp(other))
			}
		}
	case status.Claim == nil && len(status.Blockers) > 0 && op.Spec.Action == v1alpha1.ActionRemove:
		// A removal needs every other node online before it asks the budget.
		cause.because(w.Budget(status.NodeUUID)...)
	default:
		cause.because(w.claim(status.Claim, v1alpha1.Holder{UID: op.UID})...)
		cause.because(w.moves(func(m *v1alpha1.VolumeMigration) bool {
			return metav1.IsControlledBy(m, op) && (w.admitted(m) || !m.Status.Queued)
		})...)
		if len(status.Blockers) > 0 && status.Claim == nil && op.Spec.Action != v1alpha1.ActionMigrate {
			cause.because(w.machine(status.WorkerNode))
		}
	}
	return cause
}

// ClusterOp explains an operation on a whole cluster.
func (w *World) ClusterOp(op *v1alpha1.StorageClusterOps) Cause {
	subject, status := "StorageClusterOps/"+op.Name, op.Status
	if !w.first(subject) {
		return Cause{}
	}
	cause := operationCause(subject, status.OpsStatus)
	switch rolling := status.NodeRollingRestartStatus; {
	case !cause.Waiting:
	case status.Phase != v1alpha1.OpsRunning:
		for i := range w.ClusterOps {
			if other := &w.ClusterOps[i]; other.Status.Phase == v1alpha1.OpsRunning && other.Spec.ClusterRef == op.Spec.ClusterRef {
				cause.because(w.ClusterOp(other))
			}
		}
	case status.Claim == nil && rolling != nil:
		for _, node := range rolling.CurrentNodes {
			cause.because(w.Node(node))
		}
	default:
		cause.because(w.claim(status.Claim, v1alpha1.Holder{UID: op.UID})...)
	}
	return cause
}

// Move explains a volume migration.
func (w *World) Move(m *v1alpha1.VolumeMigration) Cause {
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
			cause.because(w.moves(func(other *v1alpha1.VolumeMigration) bool {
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
		cause.because(w.moves(w.admitted)...)
	}
	return cause
}

func (w *World) moves(match func(*v1alpha1.VolumeMigration) bool) []Cause {
	var all Cause
	for i := range w.Moves {
		if m := &w.Moves[i]; !m.Status.Phase.Final() && match(m) {
			all.because(w.Move(m))
		}
	}
	return all.Causes
}
