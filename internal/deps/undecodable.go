package deps

import (
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/internal/status"
)

// Decodable is an object whose spec may have been decoded only in part.
type Decodable interface {
	status.Object
	SpecProblem() string
}

// refuseUndecodable keeps controllers from acting on such a spec. Only an edit can help, and that wakes them anyway.
// A deletion goes ahead, since it would otherwise hang on its finalizer.
func refuseUndecodable(obj client.Object) error {
	if o, ok := obj.(Decodable); ok && o.SpecProblem() != "" && obj.GetDeletionTimestamp() == nil {
		return reconcile.TerminalError(fmt.Errorf("the spec of %s cannot be read: %s", obj.GetName(), o.SpecProblem()))
	}
	return nil
}
