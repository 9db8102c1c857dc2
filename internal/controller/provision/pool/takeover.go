package pool

import (
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/topology"
)

// This file handles the pools that simplyblock's operator made.

// adoption tells which of the spec's limits were set before Ballast took the pool over. simplyblock's
// operator ignores edits of limits, so such a limit may never have been in force.
type adoption struct {
	// now means that Ballast has not seen the backend's pool before.
	now        bool
	unenforced map[string]int64
	// enforce means that the user has asked for those limits.
	enforce bool
}

func adoptionOf(pool *v1alpha1.StoragePool) adoption {
	return adoption{
		now:        meta.FindStatusCondition(pool.Status.Conditions, v1alpha1.ConditionSpecApplied) == nil,
		unenforced: pool.Status.UnenforcedLimits,
		enforce:    pool.Annotations[v1alpha1.AnnotationEnforceLimits] == "true",
	}
}

func (a adoption) inherited(field string, value int64) bool {
	recorded, found := a.unenforced[field]
	unchanged := found && recorded == value
	predatesBallast := a.now || unchanged
	return predatesBallast && !a.enforce
}

// keepAdopted leaves each limit as it was found, until the user asks for the spec's. It also records
// those that cannot change now, such as a capacity below what is in use, since they may later.
func (p *plan) keepAdopted(want desiredPool) {
	keep := func(field string, wanted, planned, have int64) int64 {
		if wanted == have || !want.adoption.inherited(field, wanted) {
			return planned
		}
		if p.unenforced == nil {
			p.unenforced = map[string]int64{}
		}
		p.unenforced[field] = wanted
		if planned != have {
			p.notes.Addf(field,
				"stays %d (0 is unlimited), as it was when Ballast adopted the pool; to enforce the spec's, "+
					"change its value or annotate the pool with %s=true", have, v1alpha1.AnnotationEnforceLimits)
		}
		return have
	}
	next, have := &p.limits, p.have.PoolLimits
	next.MaxSize = keep(fieldCapacity, want.Limits.MaxSize, next.MaxSize, have.MaxSize)
	next.VolumeMaxSize = keep(fieldVolumeSize, want.Limits.VolumeMaxSize, next.VolumeMaxSize, have.VolumeMaxSize)
	for _, limit := range qosLimits {
		value := limit.in(&next.QoS)
		*value = int(keep(limit.field, int64(*limit.in(&want.Limits.QoS)), int64(*value), int64(*limit.in(&have.QoS))))
	}
}

// legacyFields names the fields of the spec that only simplyblock's operator acts on.
func legacyFields(pool *v1alpha1.StoragePool) topology.Problems {
	var notes topology.Problems
	if pool.Spec.Action != "" {
		notes.Addf("spec.action", "is accepted only for compatibility")
	}
	if pool.Spec.Status != "" {
		notes.Addf("spec.status", "is accepted only for compatibility")
	}
	return notes
}
