package node

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

const likelyCauses = "the backend gives no reason; the usual ones are too few CPUs or too little memory, a wrong interface name, " +
	"no device that passes the filters, or a storage-node pod that the control plane cannot reach"

// add records the request on the worker's members, and then sends it.
func (r *Reconciler) add(ctx context.Context, s *nodesScope, h *host) error {
	add := &v1alpha1.AddRequest{
		RequestedAt:   operation.Now(),
		Settings:      h.record(),
		Expansion:     activated(s.state),
		FailureDomain: h.joinsDomain,
	}
	if last := h.lastAdd(); last != nil && !last.Failed {
		add.Trouble, add.FirstRequestedAt = last.Trouble, cmp.Or(last.FirstRequestedAt, &last.RequestedAt)
	}
	h.setAdd(add)
	for _, m := range h.pending() {
		m.Status.PostedAt = new(metav1.NewTime(add.RequestedAt.Time))
		status.MarkWaiting(m.StorageNode, v1alpha1.ReasonAdding, s.progress(add).Message)
	}
	saveAll := func(ctx context.Context) error {
		for _, m := range h.pending() {
			if err := m.writer.Save(ctx); err != nil {
				return err
			}
		}
		return nil
	}
	log.FromContext(ctx).Info("Adding a worker", "worker", h.name, "nodes", len(h.pending()),
		"expansion", add.Expansion, "repeat", add.FirstRequestedAt != nil)
	outcome, err := operation.RecordThenSend(ctx, "add request", saveAll, func(ctx context.Context) (err error) {
		// A leader that was paused after saving must send nothing that a stop no longer waits for.
		ctx, cancel := context.WithDeadline(ctx, add.RequestedAt.Add(s.timing.Call))
		defer cancel()
		if add.Expansion {
			if err := r.confirmBudget(ctx, s.cluster); err != nil {
				return err
			}
		}
		add.Task, err = r.Backend.AddHost(ctx, s.cluster.Status.UUID, h.request(s.state))
		return err
	})
	switch {
	case err != nil:
		return err
	case outcome == nil:
		add.Trouble = ""
	case simplyblock.IsBare(outcome):
		add.Trouble = "the backend refuses the request, as it does while an earlier one for this worker is still open"
	default:
		add.Trouble, add.Failed = outcome.Error(), simplyblock.IsInvalid(outcome)
	}
	h.setAdd(add)
	h.setNotReady(s.progress(add))
	s.await(add.RequestedAt.Time)
	return nil
}

// followAdd reports whether a worker is being added, and notes how that is going.
func (s *nodesScope) followAdd(h *host) bool {
	add := h.lastAdd()
	creating := slices.ContainsFunc(h.pending(), func(m *member) bool { return m.Status.Status == string(storage.NodeInCreation) })
	if add == nil || add.Failed {
		return creating
	}
	overdue := s.now.Sub(add.RequestedAt.Time) >= s.timing.Retry
	switch task, read := s.tasks[add.Task]; {
	case creating: // The backend is at work.
	case add.Task == "" && overdue && s.checkSettings(h) == nil && s.checkCluster(h) == nil:
		// The request or its reply was lost. A repeat is harmless: the backend refuses it while
		// the first is open, and afterwards skips the slots that it has filled.
		s.due = append(s.due, h)
	case add.Task == "" && overdue:
		add.Trouble = "the request was not confirmed, and cannot be repeated now"
		h.setAdd(add)
		return false
	case !read:
		s.tasksDue = s.tasksDue || overdue
	case task.Done:
		add.Trouble, add.Failed = "its task ended with "+quote(task.Result)+" and made no node; "+likelyCauses, true
		h.setAdd(add)
		return false
	case task.Retries > 0:
		add.Trouble = "its attempts end with " + quote(task.Result) + "; " + likelyCauses
	}
	h.setAdd(add)
	h.setNotReady(s.progress(add))
	s.await(add.RequestedAt.Time)
	return true
}

func quote(text string) string { return `"` + text + `"` }

// progress describes an add that has not made its node yet.
func (s *nodesScope) progress(add *v1alpha1.AddRequest) *status.Error {
	switch {
	case add.Failed:
		return status.Stalled(
			v1alpha1.ReasonAddFailed,
			"adding the worker failed: %s. It is tried again when its settings change, when this StorageNode is deleted, or after %s",
			add.Trouble,
			s.timing.Stall,
		)
	case s.now.Sub(cmp.Or(add.FirstRequestedAt, &add.RequestedAt).Time) > s.timing.Stall:
		return status.Stalled(v1alpha1.ReasonAdding, "adding the worker has taken more than %s; %s", s.timing.Stall, likelyCauses)
	case add.Trouble != "":
		return status.Waiting(v1alpha1.ReasonAdding, "adding the worker: %s", add.Trouble)
	}
	return status.Waiting(v1alpha1.ReasonAdding, "the backend is adding the worker")
}

// checkLastAdd keeps a failed add from being repeated at once with the same settings.
func (s *nodesScope) checkLastAdd(h *host) error {
	add := h.lastAdd()
	if add == nil || !add.Failed || len(topology.Changed(add.Settings, h.record())) > 0 {
		return nil
	}
	left := s.timing.Stall - s.now.Sub(add.RequestedAt.Time)
	if left <= 0 {
		return nil
	}
	s.requeueWithin(left)
	return s.progress(add)
}
