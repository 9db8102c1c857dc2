package kinds

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	return cmp.Or(a.created.Compare(b.created.Time), cmp.Compare(len(a.revision), len(b.revision)), cmp.Compare(a.revision, b.revision),
		cmp.Compare(a.name, b.name))
}

// CompareArrival orders operations by creation, earliest first.
func CompareArrival(a, b Operation) int {
	return ArrivalOf(a, a.Ops().CreationRevision).Compare(ArrivalOf(b, b.Ops().CreationRevision))
}
