package operation

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/status"
)

const maxFulfilled = 100

// FromGit reports whether an object carries the tracking marks of Argo CD or Flux, which create
// it again whenever somebody cleans it up.
func FromGit(obj metav1.Object) bool {
	labels, annotations := obj.GetLabels(), obj.GetAnnotations()
	// Argo CD's older default, the label app.kubernetes.io/instance, proves nothing: scripts and charts set it too.
	return annotations["argocd.argoproj.io/tracking-id"] != "" || labels["argocd.argoproj.io/instance"] != "" ||
		labels["kustomize.toolkit.fluxcd.io/name"] != "" || labels["helm.toolkit.fluxcd.io/name"] != ""
}

// SkipFulfilled ends an operation that a GitOps tool has created again after it was carried out, and reports whether it did.
func (r *Runner) SkipFulfilled() bool {
	history := *r.Target.Fulfilled()
	i := slices.IndexFunc(history, func(earlier v1alpha1.FulfilledRequest) bool {
		return earlier.Name == r.op.GetName() && earlier.Action == r.op.Action() && earlier.UID != r.op.GetUID()
	})
	if i < 0 || !FromGit(r.op) {
		return false
	}
	message := fmt.Sprintf("not repeated: this request comes from Git and was carried out at %s; give it a new name to run it again",
		history[i].CompletedAt.UTC().Format(time.RFC3339))
	r.Succeed(v1alpha1.EventOpsAlreadyDone, message)
	r.Notify(status.Event{Reason: v1alpha1.EventOpsAlreadyDone, Message: message})
	return true
}

// rememberFulfilled adds an operation from Git to its target's history, and forgets the oldest beyond a limit.
func (r *Runner) rememberFulfilled(ctx context.Context) error {
	if r.Target == nil || !FromGit(r.op) {
		return nil
	}
	history := r.Target.Fulfilled()
	if slices.ContainsFunc(*history, func(entry v1alpha1.FulfilledRequest) bool { return entry.UID == r.op.GetUID() }) {
		return nil
	}
	return editStatus(ctx, r.env.Client, r.Target, func() {
		entry := v1alpha1.FulfilledRequest{Name: r.op.GetName(), UID: r.op.GetUID(), Action: r.op.Action(), CompletedAt: metav1.Now()}
		*history = append(*history, entry)
		*history = (*history)[max(len(*history)-maxFulfilled, 0):]
	})
}
