package operation

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

const maxFulfilled = 100

// FromGit reports whether an object carries the tracking marks of Argo CD or Flux, which create
// it again whenever somebody cleans it up.
func FromGit(obj metav1.Object) bool {
	labels, annotations := obj.GetLabels(), obj.GetAnnotations()
	// Argo CD's older default is a label that Helm sets too, along with this annotation.
	argoLabel := labels["app.kubernetes.io/instance"] != "" && annotations["meta.helm.sh/release-name"] == ""
	return argoLabel || annotations["argocd.argoproj.io/tracking-id"] != "" || labels["argocd.argoproj.io/instance"] != "" ||
		labels["kustomize.toolkit.fluxcd.io/name"] != "" || labels["helm.toolkit.fluxcd.io/name"] != ""
}

// Fulfilled finds an earlier incarnation of a request from Git.
func Fulfilled(history []v1alpha1.FulfilledRequest, request metav1.Object, action string) (v1alpha1.FulfilledRequest, bool) {
	for _, earlier := range history {
		if FromGit(request) && earlier.Name == request.GetName() && earlier.Action == action && earlier.UID != request.GetUID() {
			return earlier, true
		}
	}
	return v1alpha1.FulfilledRequest{}, false
}

// Fulfil adds a request from Git to the history, and forgets the oldest beyond a limit.
func Fulfil(history []v1alpha1.FulfilledRequest, request metav1.Object, action string) []v1alpha1.FulfilledRequest {
	if !FromGit(request) || slices.ContainsFunc(history, func(r v1alpha1.FulfilledRequest) bool { return r.UID == request.GetUID() }) {
		return history
	}
	history = append(
		history,
		v1alpha1.FulfilledRequest{Name: request.GetName(), UID: request.GetUID(), Action: action, CompletedAt: metav1.Now()},
	)
	return history[max(len(history)-maxFulfilled, 0):]
}
