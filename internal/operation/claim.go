package operation

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// StandIn takes the place of a deleted StorageCluster, so that an operation can still restore
// service. It has no budget, and so grants nothing.
func StandIn(namespace, uuid string) *v1alpha1.StorageCluster {
	return &v1alpha1.StorageCluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: uuid},
		Status:     v1alpha1.StorageClusterStatus{UUID: uuid},
	}
}

// IsStandIn reports whether the cluster came from StandIn.
func IsStandIn(cluster *v1alpha1.StorageCluster) bool { return cluster.UID == "" }

// Claim asks the safety budget, or keeps asking, and returns its answer so far.
func (r *Run) Claim(intent v1alpha1.Intent, nodes []string, force bool) v1alpha1.ClaimStatus {
	if old := r.Progress.Claim; old == nil || old.Intent != intent || !slices.Equal(old.Nodes, nodes) {
		r.Progress.Claim = &v1alpha1.Claim{Intent: intent, Nodes: nodes, Since: Now()}
	}
	override, invalid := OverrideIn(r.Annotations, time.Now())
	claim := r.Progress.Claim
	claim.Force, claim.Worker, claim.Override = force, r.Worker, override
	answer := ledger.Answer(r.Cluster.Status.Budget, r.Holder.UID, *claim)
	if invalid != nil && !answer.Granted {
		answer.Blockers = append(slices.Clone(answer.Blockers), invalid.Error())
	}
	return answer
}

// Recheck asks once more, just before a granted node is taken down: the stored ledger, not the
// cached one, and the given reading. Only a fresh and full one is good for going ahead.
func (r *Run) Recheck(ctx context.Context, state *storage.State) (*Wait, error) {
	var cluster v1alpha1.StorageCluster
	if err := r.Live.Get(ctx, client.ObjectKeyFromObject(r.Cluster), &cluster); err != nil {
		return nil, fmt.Errorf("reading the safety budget: %w", err)
	}
	answer := ledger.Answer(cluster.Status.Budget, r.Holder.UID, *r.Progress.Claim)
	if !answer.Granted || answer.Intent != v1alpha1.IntentRemove && !answer.Turn {
		return BudgetWait(answer.Blockers), nil
	}
	if err := volumes.DropUncheckedHosts(ctx, r.Client, &cluster, state); err != nil {
		return nil, err
	}
	if blockers := ledger.Recheck(cluster.Status.Budget, answer, state, r.Timing.Sync()); len(blockers) > 0 {
		return BudgetWait(blockers), nil
	}
	return nil, nil
}

// Charges returns the nodes that are down or out of sync, as of the reading.
func (r *Run) Charges(state *storage.State) []v1alpha1.Charge {
	return ledger.Charges(r.Cluster.Status.Budget, state, r.Timing.Sync())
}

// BudgetWait is the wait for a grant or a turn.
func BudgetWait(blockers []string) *Wait {
	return Blocked("waiting for the safety budget", blockers...)
}
