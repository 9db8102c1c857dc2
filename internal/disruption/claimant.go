// Package disruption is the safety budget as its users see it. Whatever takes a storage node down is a Claimant:
//
//  1. Request writes a claim into the holder's own status, and returns the ledger's answer so far.
//  2. The budget controller answers it in StorageCluster.status.budget, with package ledger.
//  3. Once the claim has the turn, Confirm checks it a last time against fresh state, and the holder calls the backend.
//  4. Release withdraws the claim. A node that is down stays charged by observation.
//
// JudgeWorker and ledger.DryRun give the same answers without claiming anything.
package disruption

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// Claimant is one holder's side of the safety budget, during one reconcile. It changes Progress in memory, and the holder saves it.
type Claimant struct {
	Cache client.Client
	Live  client.Reader
	Sync  safety.Sync

	Cluster *v1alpha1.StorageCluster
	Holder  v1alpha1.Holder
	// Progress is the part of the holder's status that stores the claim.
	Progress *v1alpha1.Progress
	// Worker is set for a drain.
	Worker string
	// Annotations are those that may hold an override: the holder's own, or a drained worker's.
	Annotations map[string]string
	// Notify takes the holder's events.
	Notify func(status.Event)
}

// Request states the claim, or keeps it standing, and returns the ledger's answer so far. A claim keeps its place in line for as long
// as its intent and nodes stay the same.
func (c *Claimant) Request(intent v1alpha1.Intent, nodes []string, force bool) v1alpha1.ClaimStatus {
	if old := c.Progress.Claim; old == nil || old.Intent != intent || !slices.Equal(old.Nodes, nodes) {
		// A status keeps microseconds, and the ledger finds a claim by this time.
		since := metav1.NewMicroTime(time.Now().Truncate(time.Microsecond))
		c.Progress.Claim = &v1alpha1.Claim{Intent: intent, Nodes: nodes, Since: since}
	}
	override, invalid := c.Override()
	claim := c.Progress.Claim
	claim.Force, claim.Worker, claim.Override = force, c.Worker, override
	answer := c.Answer()
	if invalid != nil && !answer.Granted {
		answer.Blockers = append(slices.Clone(answer.Blockers), invalid.Error())
	}
	return answer
}

// Answer returns the ledger's answer to the standing claim. It is empty without a claim, and until the ledger has seen it.
func (c *Claimant) Answer() v1alpha1.ClaimStatus {
	if c.Progress.Claim == nil {
		return v1alpha1.ClaimStatus{}
	}
	return ledger.Answer(c.Cluster.Status.Budget, c.Holder.UID, *c.Progress.Claim)
}

// Queued reports whether the holder has a claim that is not granted yet.
func (c *Claimant) Queued() bool { return c.Progress.Claim != nil && !c.Answer().Granted }

// Confirm is the last check before a granted node is taken down. It returns nil only if the ledger in the API server still holds the
// grant, and the safety rules allow it on fresh state.
func (c *Claimant) Confirm(ctx context.Context, fresh storage.Fresh) error {
	return c.StillBlocked(ctx, fresh.State)
}

// StillBlocked returns what Confirm would, on any state. Its error is reason enough to keep waiting, but nil permits nothing.
func (c *Claimant) StillBlocked(ctx context.Context, state *storage.State) error {
	var cluster v1alpha1.StorageCluster
	if err := c.Live.Get(ctx, client.ObjectKeyFromObject(c.Cluster), &cluster); err != nil {
		return fmt.Errorf("reading the safety budget: %w", err)
	}
	answer := ledger.Answer(cluster.Status.Budget, c.Holder.UID, *c.Progress.Claim)
	needsTurn := answer.Intent != v1alpha1.IntentRemove
	if !answer.Granted || (needsTurn && !answer.Turn) {
		return Waiting(answer.Blockers...)
	}
	if err := volumes.DropUncheckedHosts(ctx, c.Cache, &cluster, state); err != nil {
		return err
	}
	if blockers := ledger.Recheck(cluster.Status.Budget, answer, state, c.Sync); len(blockers) > 0 {
		return Waiting(blockers...)
	}
	return nil
}

// Release withdraws the claim, with its grant and its place in line. It takes effect when the holder's status is saved.
func (c *Claimant) Release() { c.Progress.Claim = nil }

// Charges returns the nodes that are down or not in sync in the given state.
func (c *Claimant) Charges(state *storage.State) []v1alpha1.Charge {
	return ledger.Charges(c.Cluster.Status.Budget, state, c.Sync)
}

// Waiting is the wait for a grant or a turn.
func Waiting(blockers ...string) *status.Error {
	return status.Blocked("waiting for the safety budget", blockers...)
}
