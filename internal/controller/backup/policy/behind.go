package policy

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/policy/retention"
	"github.com/ballast-storage/ballast/internal/status"
)

// markBehind sets the Behind condition. It returns a summary of how far the schedule has fallen behind, or "".
func (r *Reconciler) markBehind(
	ctx context.Context, policy *v1alpha1.BackupPolicy, cluster *v1alpha1.StorageCluster,
	rules retention.Rules, attached []*v1alpha1.BackupChain,
) string {
	summary := behind(rules, attached, time.Now())
	if summary == "" {
		status.SetCondition(policy, v1alpha1.ConditionBehind, false, v1alpha1.ReasonOnSchedule, "")
		return ""
	}
	message := summary + "; their BackupChains tell of any failures"
	if open, err := backupchain.OpenIn(ctx, r.Client, cluster.Status.UUID); err == nil && len(open) > r.Limit {
		message += fmt.Sprintf("; more backups are due than the %d that the cluster makes at a time: "+
			"lengthen the first interval of spec.schedule, or raise --max-concurrent-backups", r.Limit)
	}
	if took := r.Catalog.Cost(cluster); took >= time.Second {
		message += fmt.Sprintf("; the control plane needs %s to list its backup records, and reads them several "+
			"times for each backup; it never purges them, so only a longer first interval helps", took.Round(time.Second))
	}
	status.SetCondition(policy, v1alpha1.ConditionBehind, true, v1alpha1.ConditionBehind, message)
	return summary
}

// behind summarises how many of the chains are behind the schedule, and which is furthest, or returns "".
func behind(rules retention.Rules, attached []*v1alpha1.BackupChain, now time.Time) string {
	if len(rules.Tiers) == 0 {
		return ""
	}
	var late int
	var longest time.Duration
	var furthest string
	for _, chain := range attached {
		lag := rules.Lag(nextDue(&chain.Status, rules.Tiers[0].Interval, now), now)
		if lag > 0 {
			late++
		}
		// Break ties by name, so that the message does not change between reconciles.
		name := chain.Status.PVCNamespace + "/" + chain.Status.PVCName
		winsTie := lag == longest && name < furthest
		if lag > longest || winsTie {
			longest, furthest = lag, name
		}
	}
	if late == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d are behind the schedule, PVC %s by %s",
		late, len(attached), furthest, duration.HumanDuration(longest.Truncate(time.Minute)))
}

// nextDue returns when a chain's next backup is due: one interval after the last good one, but not before the PVC
// began to follow the policy.
func nextDue(chain *v1alpha1.BackupChainStatus, interval time.Duration, now time.Time) time.Time {
	if chain.AttachedAt == nil {
		return now
	}
	last, err := time.Parse(time.RFC3339, chain.LastGoodBackup)
	if err != nil || last.Add(interval).Before(chain.AttachedAt.Time) {
		return chain.AttachedAt.Time
	}
	return last.Add(interval)
}
