package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// HistoryEntry is one piece of work: what was done, who asked for it, and how it went.
type HistoryEntry struct {
	// UID tells entries apart.
	UID types.UID `json:"uid"`
	// Kind, Namespace and Name are those of the request. A drain has the kind Node.
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// What says in a few words what was done.
	What string `json:"what"`
	// Requester is the authenticated user, the drain or policy that caused it, or "unknown".
	Requester string       `json:"requester"`
	StartedAt metav1.Time  `json:"startedAt"`
	EndedAt   *metav1.Time `json:"endedAt,omitempty"`
	// Outcome is empty while the work goes on.
	Outcome string `json:"outcome,omitempty"`
	Message string `json:"message,omitempty"`
}
