package node

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/policy/expansion"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

func (h *host) domain() int { return int(ptr.Deref(h.joinsDomain, storage.NoDomain)) }

// checkExpansion says what a worker waits for before it can join an active cluster.
func (s *nodesScope) checkExpansion(h *host) error {
	blockers := expansionBlockers(s.state, storage.Node{Host: h.ip, Domain: h.domain()})
	if blocker := budgetBlocker(s.cluster.Status.Budget); blocker != "" && len(blockers) == 0 {
		blockers, s.requeueAfter = []string{blocker}, s.timing.Retry
	}
	if len(blockers) == 0 {
		return nil
	}
	if since := h.pending()[0].CreationTimestamp.Time; s.now.Sub(since) < s.timing.Stall {
		s.await(since)
	}
	return status.Waiting(v1alpha1.ReasonBlocked, "the cluster cannot be expanded yet: %s", prose.Join(blockers, "; "))
}

// budgetBlocker names a rebalance that is coming, or returns "". The backend shows one only after a while, and an expansion that meets
// one never ends.
func budgetBlocker(budget v1alpha1.Budget) string {
	switch {
	case len(ledger.Granted(budget, "")) > 0:
		return "a node is about to go down"
	case len(budget.Charges) > 0:
		return "a node is not yet back in sync"
	case budget.Realigning:
		return "a data realignment is starting"
	}
	return ""
}

// confirmBudget reads the stored ledger after an add has been recorded. operation.AwaitExpansion is its counterpart.
func (r *Reconciler) confirmBudget(ctx context.Context, cluster *v1alpha1.StorageCluster) error {
	var stored v1alpha1.StorageCluster
	if err := r.Live.Get(ctx, client.ObjectKeyFromObject(cluster), &stored); err != nil {
		return fmt.Errorf("not sent, since the safety budget could not be read: %w", err)
	}
	if blocker := budgetBlocker(stored.Status.Budget); blocker != "" {
		return errors.New("not sent after all, since " + blocker)
	}
	return nil
}

// expansionBlockers names everything that would make the backend fail to take the newcomer in.
func expansionBlockers(state *storage.State, newcomer storage.Node) []string {
	var blockers []string
	switch {
	case state.ClusterUnreadable:
		blockers = append(blockers, "a node is being removed")
	case state.Cluster.Status != storage.ClusterActive:
		blockers = append(blockers, fmt.Sprintf("it is %s, not active", state.Cluster.Status))
	case state.Cluster.Rebalancing:
		blockers = append(blockers, "it is rebalancing")
	}
	members := state.Members()
	for _, node := range members {
		if node.Status != storage.NodeOnline {
			blockers = append(blockers, fmt.Sprintf("node %s is %s", node, node.Status))
		} else if state.IsNewcomer(node) {
			blockers = append(blockers, fmt.Sprintf("node %s has not been taken in yet", node))
		}
	}
	if slices.ContainsFunc(state.Volumes, func(v storage.Volume) bool { return v.Migrating }) {
		blockers = append(blockers, "a volume is migrating")
	}
	if state.Cluster.FailureDomains && topology.Spread(append(members, newcomer)).Skew() > 1 {
		blockers = append(blockers, fmt.Sprintf(
			"with a worker more in failure domain %d, the domains would differ by more than one worker; add to the smallest first",
			newcomer.Domain))
	}
	return blockers
}

// expanding reports whether a worker is about to be added to a cluster that is already active.
func (s *nodesScope) expanding() bool { return len(s.due) > 0 && activated(s.state) }

// yieldToBackups postpones the due workers while backup work is open, or cannot be listed. It is the
// last check, since the listing is costly, and since its reason keeps new backups from starting.
func (s *nodesScope) yieldToBackups(open []string, listErr error) {
	if listErr == nil && len(open) == 0 {
		return
	}
	var notReady error = status.Waiting(v1alpha1.ReasonAwaitingBackups,
		"the cluster cannot be expanded during %s; no new backup or restore starts meanwhile", prose.Join(open, ", "))
	if listErr != nil {
		notReady = status.Unreadable(listErr)
	}
	for _, h := range s.due {
		h.setNotReady(notReady)
	}
	s.due, s.requeueAfter = nil, s.timing.Retry
}

// awaitIntegration explains an online node that the cluster has not taken in.
func (s *nodesScope) awaitIntegration(m *member, node storage.Node) error {
	if node.Uptime < s.timing.Stall {
		s.requeueAfter = s.timing.Stall - node.Uptime
		return status.Waiting(v1alpha1.ReasonAdding, "the node is online, but the cluster has not taken it in yet")
	}
	return status.Stalled(v1alpha1.ReasonAdding, "the cluster has not taken the node in after %s, and no node may stop until it has. "+
		"`sbctl cluster list-tasks %s` in the control plane says why. If it never can, end its cluster_expand task with "+
		"`sbctl cluster cancel-task`, and remove StorageNode %s with action remove", s.timing.Stall, s.state.Cluster.ID, m.Name)
}

// unrecorded returns the members that may have joined by expansion, and that the backend should now
// be asked to record.
func (s *nodesScope) unrecorded(hosts []*host) []*member {
	if !expansion.MayRecord(s.state) {
		return nil
	}
	var members []*member
	for _, h := range hosts {
		for _, m := range h.members {
			if topology.Adding(m.StorageNode) {
				return nil
			}
			expanded := m.Status.Add != nil && m.Status.Add.Expansion
			mayHaveExpanded := ptr.Deref(h.settings.Expand, false) && !topology.Retired(m.StorageNode)
			needsRecord := expanded || mayHaveExpanded
			if !needsRecord || m.Status.UUID == "" || m.Status.ExpansionRecorded {
				continue
			}
			s.requeueAfter = s.timing.Retry
			if asked := m.Status.RecordRequestedAt; asked == nil || s.now.Sub(asked.Time) >= s.timing.Retry {
				members = append(members, m)
			}
		}
	}
	if len(ledger.Granted(s.cluster.Status.Budget, "")) > 0 {
		return nil // The backend would drop a shutdown that it gets meanwhile.
	}
	return members
}

// record has the backend note its present nodes. Without that, it would never again activate the
// cluster after an outage. Nothing shows whether the request took effect, so it is sent twice.
func (r *Reconciler) record(ctx context.Context, s *nodesScope) {
	if len(s.toRecord) == 0 || len(s.due) > 0 {
		return
	}
	log.FromContext(ctx).Info("Having the backend record its nodes", "reason", "nodes have joined by expansion")
	err := r.Backend.ExpandCluster(ctx, s.cluster.Status.UUID)
	for _, m := range s.toRecord {
		switch {
		case err != nil:
			m.notReady = status.BackendError("recording the node as part of the cluster", err)
		case m.Status.RecordRequestedAt == nil:
			m.Status.RecordRequestedAt = new(operation.Now())
		default:
			m.Status.RecordRequestedAt, m.Status.ExpansionRecorded = nil, true
		}
	}
}
