package operation

import (
	"cmp"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// Arrival is an object's place in the order of creation.
type Arrival struct {
	created        metav1.Time
	revision, name string
}

// ArrivalOf takes the resource version that was recorded at first sight, if any. Timestamps alone
// would not do: they have whole seconds, and one file can hold a suspend and its resume.
func ArrivalOf(obj metav1.Object, recordedRevision string) Arrival {
	return Arrival{obj.GetCreationTimestamp(), cmp.Or(recordedRevision, obj.GetResourceVersion()), obj.GetName()}
}

// Compare orders arrivals, earliest first.
func (a Arrival) Compare(b Arrival) int {
	return cmp.Or(
		a.created.Compare(b.created.Time),
		cmp.Compare(len(a.revision), len(b.revision)), cmp.Compare(a.revision, b.revision),
		cmp.Compare(a.name, b.name),
	)
}

// Ahead returns the rival that comes before a request: one that runs, or else the oldest that waits.
func Ahead[R Request](request R, rivals []R) (ahead R, found bool) {
	arrival := func(r R) Arrival { return ArrivalOf(r, r.Ops().CreationRevision) }
	ahead = request
	for _, rival := range rivals {
		switch phase := rival.Ops().Phase; {
		case rival.GetUID() == request.GetUID() || phase.Final():
		case phase == v1alpha1.OpsRunning:
			return rival, true
		case request.Ops().Phase != v1alpha1.OpsRunning && arrival(rival).Compare(arrival(ahead)) < 0:
			ahead, found = rival, true
		}
	}
	return ahead, found
}

// ComesFirst is the blocker for an operation that is ahead in the line for a node's lock.
func ComesFirst(op *v1alpha1.StorageNodeOps) string {
	return fmt.Sprintf("StorageNodeOps/%s (%s) comes first; wait for it, or delete it", op.Name, op.Spec.Action)
}
