// Package disruption is the safety budget as its users see it.
package disruption

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// DrainHolder is a worker's identity in the ledger.
func DrainHolder(worker string) v1alpha1.Holder {
	return v1alpha1.Holder{Kind: "Node", Name: worker, UID: types.UID("drain/" + worker)}
}

// AgentUpdateHolder is the name under which a set asks the safety budget to replace an agent.
func AgentUpdateHolder(set *v1alpha1.StorageNodeSet) v1alpha1.Holder {
	return v1alpha1.Holder{Kind: "StorageNodeSet", Name: set.Name, UID: set.UID}
}

// Released reports whether a drain has been let through on a worker, which may go at any moment.
func Released(cluster *v1alpha1.StorageCluster, worker string) bool {
	return slices.ContainsFunc(
		cluster.Status.Drains,
		func(d v1alpha1.WorkerDrain) bool { return d.Worker == worker && d.Phase == v1alpha1.DrainDraining },
	)
}

// Evictable reports whether the worker's pods may be evicted.
func Evictable(w topology.Worker, cluster *v1alpha1.StorageCluster, state *storage.State) bool {
	return Released(cluster, w.Name) || w.Dead(state)
}

// Verdict says why the worker could not be released now, by the rules that a drain would meet.
func Verdict(w topology.Worker, cluster *v1alpha1.StorageCluster, state *storage.State, sync safety.Sync) []string {
	if removal := BeingRemoved(w, cluster); removal != "" {
		return []string{removal}
	}
	if w.AlreadyDown(state) {
		return nil
	}
	return ledger.Preview(cluster.Status.Budget, DrainClaim(w), state, ledger.RulesOf(cluster, sync))
}

// DrainClaim is what the worker's drain asks of the safety budget.
func DrainClaim(w topology.Worker) v1alpha1.ClaimStatus {
	return v1alpha1.ClaimStatus{
		Holder: DrainHolder(w.Name),
		Claim:  v1alpha1.Claim{Intent: v1alpha1.IntentStop, Nodes: w.Nodes, Worker: w.Name},
	}
}

// BeingRemoved is the blocker for a worker that a removal needs until its end, or "".
func BeingRemoved(w topology.Worker, cluster *v1alpha1.StorageCluster) string {
	for _, claim := range cluster.Status.Budget.Claims {
		if claim.Granted && claim.Intent == v1alpha1.IntentRemove && slices.Contains(w.Nodes, claim.Nodes[0]) {
			return fmt.Sprintf("%s is removing a node of this worker, which must stay up until that ends; wait for it", claim.Holder)
		}
	}
	return ""
}

// DrainOf returns the worker's drain, or nil.
func DrainOf(cluster *v1alpha1.StorageCluster, worker string) *v1alpha1.WorkerDrain {
	if i := slices.IndexFunc(cluster.Status.Drains, func(d v1alpha1.WorkerDrain) bool { return d.Worker == worker }); i >= 0 {
		return &cluster.Status.Drains[i]
	}
	return nil
}
