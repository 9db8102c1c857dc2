package chain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/policy/retention"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// findPolicy finds the BackupPolicy that the PVC names, in the PVC's namespace or else in the cluster's.
func (s *chainScope) findPolicy(ctx context.Context) error {
	if !s.namesPolicy() {
		return nil
	}
	name := s.policyName
	policy, err := backupchain.FindPolicy(ctx, s.Client, s.cluster, s.pvc.Namespace, name)
	if err != nil {
		return err
	}
	rules, err := backupchain.Rules(ptr.Deref(policy, v1alpha1.BackupPolicy{}).Spec)
	switch {
	case policy == nil:
		namespaces := slices.Compact([]string{s.pvc.Namespace, s.cluster.Namespace})
		err = fmt.Errorf("it is not in namespace %s; create it, or correct the PVC's annotation", strings.Join(namespaces, " or "))
	case policy.Spec.ClusterName != s.cluster.Name:
		err = fmt.Errorf("it is for cluster %s, but the PVC is in %s", policy.Spec.ClusterName, s.cluster.Name)
	case err == nil:
		err = backupchain.CheckVolumeID(s.pvc, s.chain.Name)
	}
	if err != nil {
		s.policyProblem = status.Stalled(v1alpha1.ReasonPolicyUnusable, "BackupPolicy %.253q makes no backups: %s", name, err)
		return nil
	}
	s.policy, s.rules = policy, rules
	return nil
}

// schedule creates the StorageBackup that is due, if any.
func (s *chainScope) schedule(ctx context.Context) error {
	if s.policy == nil || len(s.rules.Tiers) == 0 {
		return nil
	}
	if refusal := s.refusal(ctx, s.chain.Name); refusal != "" {
		s.policyProblem = status.Stalled(v1alpha1.ReasonBackupsRefused, "BackupPolicy %q makes no backups: %s", s.policy.Name, refusal)
		s.writer.RequeueAfter(mergePolls * s.Timing.IdlePoll)
		return nil
	}
	start, end := s.period(s.rules.Interval(s.lastFailed()))
	s.writer.RequeueAfter(end.Sub(s.now))
	sets, err := s.scheduledSets(ctx, s.Client)
	if err != nil {
		return err
	}
	if !s.due(start, sets) && s.status.ForeignPolicy == "" && s.status.Policy != "" {
		return nil
	}
	if foreign, err := s.foreignSchedule(ctx); foreign || err != nil {
		return err
	}
	// The chain of another PVC may just have begun a set that includes this one.
	if sets, err = s.scheduledSets(ctx, s.Live); err != nil || !s.due(start, sets) {
		return err
	}
	return s.run(ctx, start, sets)
}

// period returns the one of that length in which now lies.
func (s *chainScope) period(length time.Duration) (start, end time.Time) {
	return retention.Slot(s.periodKey(), length, s.now)
}

// periodKey gives all PVCs of one namespace and policy the same periods.
func (s *chainScope) periodKey() string { return s.pvc.Namespace + "/" + s.policy.Name }

// due reports whether the volume needs a run, in the period that began at start. It notes the run of a set that includes it.
func (s *chainScope) due(start time.Time, sets []v1alpha1.BackupSet) bool {
	if last := lastRunOf(s.pvc, s.status, sets); !last.IsZero() {
		s.status.LastRunAt = new(metav1.NewTime(last))
	}
	runs := s.where(backupchain.Scheduled)
	if slices.ContainsFunc(runs, func(b *v1alpha1.StorageBackup) bool { return b.Status.Phase.Open() }) {
		return false
	}
	ranInPeriod := s.status.LastRunAt != nil && !s.status.LastRunAt.Time.Before(start)
	backedUpInPeriod := len(runs) > 0 && runs[0].Status.CreatedAt != nil && !madeAt(runs[0]).Before(start)
	return !ranInPeriod && !backedUpInPeriod || s.setNeedsRepeat(sets)
}

// run backs the volume up: in a set with others that follow the policy, or else alone.
func (s *chainScope) run(ctx context.Context, start time.Time, sets []v1alpha1.BackupSet) error {
	pvcs, wait, err := s.planSet(ctx, sets)
	if err != nil {
		return err
	}
	if wait != "" {
		s.note = wait
		s.writer.RequeueAfter(s.Timing.Retry)
		return nil
	}
	var run client.Object
	if len(pvcs) > 0 {
		run = s.newSet(pvcs)
	} else {
		backup := backupchain.NewRun(s.policy, s.pvc.Namespace, s.pvc.Name, s.runName(start))
		backupchain.MarkScheduled(backup, fmt.Sprintf("%s-%d", s.chain.Name, start.Unix()))
		run = backup
	}
	if err := s.Client.Create(ctx, run); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating the scheduled backup: %w", err)
	}
	log.FromContext(ctx).Info("Scheduled a backup", "backup", client.ObjectKeyFromObject(run), "policy", s.policy.Name,
		"reason", "none was made since "+formatTime(start))
	s.status.LastRunAt = backupchain.Now()
	return nil
}

// refusal says why every backup of a volume would be refused, or returns "".
func (s *chainScope) refusal(ctx context.Context, id string) string {
	state, err := s.Observer.Cached(ctx, s.cluster)
	if err != nil {
		return "" // Each backup checks for itself.
	}
	if volume, _ := state.Volume(id); volume.ClonedFrom != "" {
		return backupchain.CloneRefusal
	}
	return backupchain.NoRestores(s.cluster, state)
}

func (s *chainScope) runName(start time.Time) string {
	return backupchain.RunName(s.pvc.Name, start, s.chain.Name)
}

// lastFailed reports whether the newest scheduled run failed, with no good backup since.
func (s *chainScope) lastFailed() bool {
	ended := s.where(func(b *v1alpha1.StorageBackup) bool {
		failedRun := b.Status.Phase == v1alpha1.BackupFailed && backupchain.Scheduled(b)
		return restorable(b) || failedRun
	})
	return len(ended) > 0 && !restorable(ended[0])
}

// foreignSchedule reports whether the backend backs the volume up by itself.
func (s *chainScope) foreignSchedule(ctx context.Context) (bool, error) {
	volume, err := s.volume(ctx)
	if err != nil {
		return false, err
	}
	s.status.ForeignPolicy = ""
	if volume.BackupPolicy == "" || volume.BackupPolicy == backupchain.MergePolicy(s.chain.Name) {
		return false, nil
	}
	s.status.ForeignPolicy = volume.BackupPolicy
	s.writer.RequeueAfter(mergePolls * s.Timing.IdlePoll)
	policies, err := s.backend.BackupPolicies(ctx, s.cluster.Status.UUID)
	scheduled := slices.ContainsFunc(policies, func(b storage.BackupPolicy) bool { return b.Name == volume.BackupPolicy && b.Schedule != "" })
	message := fmt.Sprintf("the backend's own policy %q applies to the volume, and may merge its restore points; detach it",
		volume.BackupPolicy)
	if scheduled {
		message += ", and Ballast's schedule takes over"
	}
	s.policyProblem = status.Stalled(v1alpha1.ReasonForeignPolicy, "%s", message)
	return scheduled, err
}

// volume reads the volume, which must have a PV.
func (s *chainScope) volume(ctx context.Context) (storage.Volume, error) {
	handle, _ := volumes.HandleOf(s.pv)
	pool, isUUID := storage.ParseUUID(handle.Pool)
	if !isUUID {
		state, err := s.Observer.Read(ctx, s.cluster, observer.Volumes)
		if err != nil {
			return storage.Volume{}, err
		}
		named, ok := state.Pool(handle.Pool)
		if !ok {
			return storage.Volume{}, errors.New("the backend does not list pool " + handle.Pool)
		}
		pool = named.ID
	}
	return s.backend.Volume(ctx, s.cluster.Status.UUID, pool, s.chain.Name)
}
