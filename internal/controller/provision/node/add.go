package node

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

const likelyCauses = "the backend gives no reason; the usual ones are too few CPUs or too little memory, a wrong interface name, " +
	"no device that passes the filters, or an agent that the control plane cannot reach"

// add records the request on the worker's members, and then sends it.
func (r *Reconciler) add(ctx context.Context, w *world, h *host) error {
	add := &v1alpha1.AddRequest{RequestedAt: metav1.NowMicro(), Settings: h.record(), Expansion: activated(w.state)}
	if last := h.lastAdd(); last != nil && !last.Failed {
		add.Trouble, add.FirstRequestedAt = last.Trouble, cmp.Or(last.FirstRequestedAt, &last.RequestedAt)
	}
	h.setAdd(add)
	for _, m := range h.pending() {
		m.Status.PostedAt = new(metav1.NewTime(add.RequestedAt.Time))
		status.MarkWaiting(m.StorageNode, v1alpha1.ReasonAdding, w.progress(add).Message)
		if err := r.save(ctx, m); err != nil {
			return err
		}
	}
	var err error
	switch add.Task, err = r.Backend.AddHost(ctx, w.cluster.Status.UUID, h.request(w.state)); {
	case err == nil:
		add.Trouble = ""
	case simplyblock.IsBare(err):
		add.Trouble = "the backend refuses the request, as it does while an earlier one for this worker is still open"
	default:
		add.Trouble, add.Failed = err.Error(), simplyblock.IsInvalid(err)
	}
	h.setAdd(add)
	h.setHold(w.progress(add))
	w.await(add.RequestedAt.Time)
	return nil
}

// follow reports whether a worker is being added, and notes how that is going.
func (w *world) follow(h *host) bool {
	add := h.lastAdd()
	creating := slices.ContainsFunc(h.pending(), func(m *member) bool { return m.Status.Status == string(storage.NodeInCreation) })
	if add == nil || add.Failed {
		return creating
	}
	overdue := w.now.Sub(add.RequestedAt.Time) >= w.timing.Retry
	switch task, read := w.tasks[add.Task]; {
	case creating:
	case add.Task == "" && overdue && w.checkSettings(h) == nil && w.checkCluster(h) == nil:
		// The request or its reply was lost. A repeat is harmless: the backend refuses it while
		// the first is open, and afterwards skips the slots that it has filled.
		w.due = append(w.due, h)
	case add.Task == "" && overdue:
		add.Trouble = "the request was not confirmed, and cannot be repeated now"
		h.setAdd(add)
		return false
	case !read:
		w.tasksDue = w.tasksDue || overdue
	case task.Done:
		add.Trouble, add.Failed = "its task ended with "+quote(task.Result)+" and made no node; "+likelyCauses, true
		h.setAdd(add)
		return false
	case task.Retries > 0:
		add.Trouble = "its attempts end with " + quote(task.Result) + "; " + likelyCauses
	}
	h.setAdd(add)
	h.setHold(w.progress(add))
	w.await(add.RequestedAt.Time)
	return true
}

func quote(text string) string { return `"` + text + `"` }

func (w *world) progress(add *v1alpha1.AddRequest) *status.Error {
	switch {
	case add.Failed:
		return status.Stalled(
			v1alpha1.ReasonAddFailed,
			"adding the worker failed: %s. It is tried again when its settings change, when this StorageNode is deleted, or after %s",
			add.Trouble,
			w.timing.Stall,
		)
	case w.now.Sub(cmp.Or(add.FirstRequestedAt, &add.RequestedAt).Time) > w.timing.Stall:
		return status.Stalled(v1alpha1.ReasonAdding, "adding the worker has taken more than %s; %s", w.timing.Stall, likelyCauses)
	case add.Trouble != "":
		return status.Waiting(v1alpha1.ReasonAdding, "adding the worker: %s", add.Trouble)
	}
	return status.Waiting(v1alpha1.ReasonAdding, "the backend is adding the worker")
}

// checkLastAdd keeps a failed add from being repeated at once with the same settings.
func (w *world) checkLastAdd(h *host) error {
	add := h.lastAdd()
	if add == nil || !add.Failed || len(topology.Changed(add.Settings, h.record())) > 0 {
		return nil
	}
	left := w.timing.Stall - w.now.Sub(add.RequestedAt.Time)
	if left <= 0 {
		return nil
	}
	if w.retryIn == 0 || left < w.retryIn {
		w.retryIn = left
	}
	return w.progress(add)
}
