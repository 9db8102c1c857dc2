package ledger

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

const maxOverrideRecords = 10

func overrides(claim v1alpha1.ClaimStatus, now time.Time) bool {
	return claim.Override != nil && now.Before(claim.Override.Until.Time)
}

// mayOverride lets a person accept a risk, but not two operations trample each other.
func mayOverride(budget v1alpha1.Budget, claim v1alpha1.ClaimStatus, now time.Time) bool {
	return overrides(claim, now) && claim.Intent != v1alpha1.IntentStart && len(conflicts(budget, claim)) == 0
}

// override grants the claim, and records that in the same write.
func override(budget *v1alpha1.Budget, claim *v1alpha1.ClaimStatus, waived []string, now time.Time) {
	claim.Granted, claim.Overridden = true, true
	budget.Overrides = Record(budget.Overrides, claim.Holder, *claim.Override, waived, now)
}

// Record adds the use of an override to the records, once, and forgets the oldest.
func Record(
	records []v1alpha1.OverrideRecord, holder v1alpha1.Holder, used v1alpha1.Override, waived []string, now time.Time,
) []v1alpha1.OverrideRecord {
	if slices.ContainsFunc(records, func(r v1alpha1.OverrideRecord) bool {
		return r.Holder == holder && r.Until.Equal(&used.Until) && slices.Equal(r.Waived, waived)
	}) {
		return records
	}
	records = append(slices.Clone(records),
		v1alpha1.OverrideRecord{Override: used, Holder: holder, UsedAt: metav1.NewTime(now), Waived: waived})
	return records[max(len(records)-maxOverrideRecords, 0):]
}
