package chain

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/policy/retention"
)

// scheduledSets returns those of the PVC's policy in its namespace, newest first.
func (s *chainScope) scheduledSets(ctx context.Context, reader client.Reader) ([]v1alpha1.BackupSet, error) {
	sets, err := backupchain.SetsOf(ctx, reader, s.pvc.Namespace, s.policy.Name)
	return slices.DeleteFunc(sets, func(set v1alpha1.BackupSet) bool { return set.Labels[v1alpha1.LabelScheduled] != "true" }), err
}

// lastRunOf returns when the schedule last began a backup of a PVC, alone or in one of the sets, or zero.
func lastRunOf(pvc client.Object, chain *v1alpha1.BackupChainStatus, sets []v1alpha1.BackupSet) (last time.Time) {
	if chain.LastRunAt != nil {
		last = chain.LastRunAt.Time
	}
	for _, set := range sets {
		// A set that is older than the PVC was of an earlier one with its name.
		if made := set.CreationTimestamp.Time; slices.Contains(set.Spec.PVCs, pvc.GetName()) && made.After(last) &&
			!made.Before(pvc.GetCreationTimestamp().Time) {
			last = made
		}
	}
	return last
}

// mayBeginSet reports whether the policy describes an application that may be backed up as a whole once more in this period.
func (s *chainScope) mayBeginSet(sets []v1alpha1.BackupSet) bool {
	start, _ := s.period(s.rules.Interval(false))
	spent := len(sets) >= retention.SetAttempts && !sets[retention.SetAttempts-1].CreationTimestamp.Time.Before(start)
	return backupchain.Application(s.policy, s.pvc.Namespace) && !spent
}

// setNeedsRepeat reports whether the application's last set has failed, and it is time to try again.
func (s *chainScope) setNeedsRepeat(sets []v1alpha1.BackupSet) bool {
	if len(sets) == 0 || sets[0].Status.Phase != v1alpha1.SetFailed || !s.mayBeginSet(sets) {
		return false
	}
	left := sets[0].CreationTimestamp.Add(s.rules.Interval(true)).Sub(s.now)
	s.writer.RequeueAfter(left)
	return left <= 0
}

// planSet returns the PVCs to back up together with this one, or none if it goes alone, or else what to wait for. An application
// is backed up whole. PVCs that merely share a policy go together as far as they are due.
func (s *chainScope) planSet(ctx context.Context, sets []v1alpha1.BackupSet) (pvcs []string, wait string, err error) {
	followers, err := backupchain.Followers(ctx, s.Client, s.cluster, s.pvc.Namespace, s.policy.Name)
	if err != nil {
		return nil, "", err
	}
	whole := s.mayBeginSet(sets) && len(followers) <= v1alpha1.MaxSetSize
	if whole && len(sets) > 0 && !sets[0].Status.Phase.Final() {
		return nil, "the next backup waits until BackupSet " + sets[0].Name + " has ended", nil
	}
	pvcs = []string{s.pvc.Name}
	for _, follower := range followers {
		if follower.PVC == s.pvc.Name || len(pvcs) == v1alpha1.MaxSetSize {
			continue
		}
		joins := whole
		if !whole {
			if joins, err = s.alsoDue(ctx, follower, sets); err != nil {
				return nil, "", err
			}
		}
		if joins {
			pvcs = append(pvcs, follower.PVC)
		}
	}
	if len(pvcs) == 1 && !whole {
		return nil, "", nil
	}
	slices.Sort(pvcs)
	return pvcs, "", nil
}

// alsoDue reports whether another PVC has had no run in this period, and could begin one at once.
func (s *chainScope) alsoDue(ctx context.Context, other backupchain.Follower, sets []v1alpha1.BackupSet) (bool, error) {
	chain, pvc := backupchain.NewChain(s.cluster, other.Volume), &corev1.PersistentVolumeClaim{}
	objects, err := backupchain.Of(ctx, s.Client, other.Volume)
	err = cmp.Or(err, client.IgnoreNotFound(s.Client.Get(ctx, client.ObjectKeyFromObject(chain), chain)),
		client.IgnoreNotFound(s.Client.Get(ctx, client.ObjectKey{Namespace: s.pvc.Namespace, Name: other.PVC}, pvc)))
	start, _ := s.period(s.rules.Interval(false))
	busy := slices.ContainsFunc(objects, func(b v1alpha1.StorageBackup) bool {
		return b.Status.Phase.Open() || backupchain.Scheduled(&b) && !madeAt(&b).Before(start)
	})
	unfit := chain.Status.ForeignPolicy != "" || s.refusal(ctx, other.Volume) != "" || backupchain.CheckVolumeID(pvc, other.Volume) != nil
	return !busy && !unfit && lastRunOf(pvc, &chain.Status, sets).Before(start), err
}

// newSet is named after the minute and the PVCs, so that two leaders make one.
func (s *chainScope) newSet(pvcs []string) *v1alpha1.BackupSet {
	id := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, pvcs)))
	return &v1alpha1.BackupSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: s.pvc.Namespace, Name: backupchain.RunName(s.policy.Name, s.now, id),
			Labels: map[string]string{v1alpha1.LabelScheduled: "true"},
		},
		Spec: v1alpha1.BackupSetSpec{ClusterName: s.cluster.Name, PolicyName: s.policy.Name, PVCs: pvcs},
	}
}

// candidates describes the scheduled restore points, which are newest first, for the policy to choose from.
func (s *chainScope) candidates(ctx context.Context, points []*v1alpha1.StorageBackup) ([]retention.Candidate, error) {
	candidates, application := make([]retention.Candidate, len(points)), backupchain.Application(s.policy, s.pvc.Namespace)
	for i, point := range points {
		candidates[i].Made = madeAt(point)
		if set := point.Status.Set; set != nil && application {
			members, err := backupchain.InSet(ctx, s.Client, set.UID)
			if err != nil {
				return nil, err
			}
			candidates[i].Whole = v1alpha1.WholeSet(members) && set.Caveat == ""
			if i+1 < len(points) && !candidates[i].Whole && len(s.rules.Tiers) > 0 {
				start, _ := retention.Slot(s.periodKey(), s.rules.Interval(false), candidates[i].Made)
				open := slices.ContainsFunc(members, func(b v1alpha1.StorageBackup) bool { return b.Status.Phase.Open() })
				candidates[i].Repeat = !open && !madeAt(points[i+1]).Before(start)
			}
		}
	}
	return candidates, nil
}
