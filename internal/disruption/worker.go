package disruption

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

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

// DrainClaim is what the worker's drain asks of the safety budget.
func DrainClaim(w topology.Worker) v1alpha1.ClaimStatus {
	return v1alpha1.ClaimStatus{
		Holder: DrainHolder(w.Name),
		Claim:  v1alpha1.Claim{Intent: v1alpha1.IntentStop, Nodes: w.Nodes, Worker: w.Name},
	}
}

// DrainOf returns the worker's drain, or nil.
func DrainOf(cluster *v1alpha1.StorageCluster, worker string) *v1alpha1.WorkerDrain {
	if i := slices.IndexFunc(cluster.Status.Drains, func(d v1alpha1.WorkerDrain) bool { return d.Worker == worker }); i >= 0 {
		return &cluster.Status.Drains[i]
	}
	return nil
}

// BeingRemoved is the blocker for a worker that a removal needs until its end, or "".
func BeingRemoved(w topology.Worker, budget v1alpha1.Budget) string {
	for _, claim := range budget.Claims {
		if claim.Granted && claim.Intent == v1alpha1.IntentRemove && slices.Contains(w.Nodes, claim.Nodes[0]) {
			return fmt.Sprintf("%s is removing a node of this worker, which must stay up until that ends; wait for it", claim.Holder)
		}
	}
	return ""
}

// JudgeWorker answers "may this worker go?" as its drain would be answered, with the given override or none. It also returns the
// ledger that would result. Plans, the eviction webhook and Node Guard all ask here.
func JudgeWorker(
	w topology.Worker, override *v1alpha1.Override, budget v1alpha1.Budget, state *storage.State, in ledger.Input,
) (v1alpha1.Budget, v1alpha1.ClaimStatus) {
	claim := DrainClaim(w)
	if removal := BeingRemoved(w, budget); removal != "" {
		claim.Blockers = []string{removal}
		return budget, claim
	}
	if w.AlreadyDown(state) {
		claim.Granted = true
		return budget, claim
	}
	claim.Override = override
	return ledger.DryRun(budget, claim, state, in)
}

// WorkerBlockers says why the worker is not safe to lose now. It judges the worker afresh, whatever its drain has been granted, and
// leaves out the claims that only wait and the migrations that a drain would wait out.
func WorkerBlockers(w topology.Worker, cluster *v1alpha1.StorageCluster, state *storage.State, sync safety.Sync) []string {
	budget := cluster.Status.Budget
	budget.Claims = slices.DeleteFunc(slices.Clone(budget.Claims), func(c v1alpha1.ClaimStatus) bool {
		return c.Holder == DrainHolder(w.Name) || !ledger.Engaged(c)
	})
	_, answer := JudgeWorker(w, nil, budget, state, ledger.Input{Rules: ledger.RulesOf(cluster, sync), Now: time.Now()})
	if answer.Granted {
		return nil
	}
	return answer.Blockers
}

// GetForDrains returns a cluster whose drains and PDBs are Ballast's to keep, or nil. While it has drains it comes from the API server,
// because a stale copy could hide a call that was sent, or open a PDB that has since been closed.
func GetForDrains(ctx context.Context, cache, live client.Reader, key client.ObjectKey) (*v1alpha1.StorageCluster, error) {
	cluster := &v1alpha1.StorageCluster{}
	err := cache.Get(ctx, key, cluster)
	if err == nil && len(cluster.Status.Drains) > 0 {
		cluster = &v1alpha1.StorageCluster{}
		err = live.Get(ctx, key, cluster)
	}
	if err != nil || cluster.Status.UUID == "" {
		return nil, client.IgnoreNotFound(err)
	}
	return cluster, nil
}
