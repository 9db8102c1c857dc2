package fleet

import (
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// AgentUpdateHolder is the name under which a set asks the safety budget to replace an agent.
func AgentUpdateHolder(set *v1alpha1.StorageNodeSet) v1alpha1.Holder {
	return v1alpha1.Holder{Kind: "StorageNodeSet", Name: set.Name, UID: set.UID}
}

// AgentUpdateChanges leaves out the changes of a set that are not about replacing an agent.
func AgentUpdateChanges() predicate.Predicate {
	return Updates(func(before, after *v1alpha1.StorageNodeSet) bool {
		return !equality.Semantic.DeepEqual(before.Status.AgentUpdate, after.Status.AgentUpdate)
	})
}
