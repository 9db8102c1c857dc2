package chain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	name, policy := backupchain.PolicyName(s.pvc), &v1alpha1.BackupPolicy{}
	namespaces := slices.Compact([]string{s.pvc.Namespace, s.cluster.Namespace})
	for _, namespace := range namespaces {
		if policy.Name == "" {
			if err := s.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, policy); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("reading the policy: %w", err)
			}
		}
	}
	rules, err := backupchain.Rules(policy.Spec)
	switch {
	case policy.Name == "" || policy.DeletionTimestamp != nil:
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
	if refusal := s.refusal(ctx); refusal != "" {
		s.policyProblem = status.Stalled(v1alpha1.ReasonBackupsRefused, "BackupPolicy %q makes no backups: %s", s.policy.Name, refusal)
		s.writer.RequeueAfter(mergePolls * s.Timing.IdlePoll)
		return nil
	}
	start, end := retention.Slot(s.chain.Name, s.rules.Interval(s.lastFailed()), s.now)
	s.writer.RequeueAfter(end.Sub(s.now))
	runs := s.where(backupchain.Scheduled)
	last := s.status.LastRunAt
	ranInSlot := last != nil && !last.Time.Before(start)
	backedUpInSlot := len(runs) > 0 && runs[0].Status.CreatedAt != nil && !madeAt(runs[0]).Before(start)
	done := ranInSlot || backedUpInSlot
	due := !done && !slices.ContainsFunc(runs, func(b *v1alpha1.StorageBackup) bool { return b.Status.Phase.Open() })
	if !due && s.status.ForeignPolicy == "" && s.status.Policy != "" {
		return nil
	}
	if foreign, err := s.foreignSchedule(ctx); foreign || !due || err != nil {
		return err
	}
	// The name makes a repeat harmless. Nothing of the policy is copied, so Git never prunes it.
	backup := &v1alpha1.StorageBackup{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: s.pvc.Namespace, Name: s.runName(start),
			Labels: map[string]string{v1alpha1.LabelScheduled: "true"}, Finalizers: []string{v1alpha1.FinalizerBackup},
		},
		Spec: v1alpha1.StorageBackupSpec{
			ClusterName:           s.cluster.Name,
			PVCRef:                &v1alpha1.PVCReference{Name: s.pvc.Name},
			ActiveDeadlineSeconds: s.policy.Spec.ActiveDeadlineSeconds,
			SnapshotName:          fmt.Sprintf("%s%s-%d", backupchain.ScheduledPrefix, s.chain.Name, start.Unix()),
		},
	}
	if err := s.Client.Create(ctx, backup); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating the scheduled backup: %w", err)
	}
	log.FromContext(ctx).Info("Scheduled a backup", "backup", client.ObjectKeyFromObject(backup), "policy", s.policy.Name,
		"reason", "none was made since "+formatTime(start))
	s.status.LastRunAt = backupchain.Now()
	return nil
}

// refusal says why every backup of the volume would be refused, or returns "".
func (s *chainScope) refusal(ctx context.Context) string {
	state, err := s.Observer.Cached(ctx, s.cluster)
	if err != nil {
		return "" // Each backup checks for itself.
	}
	if volume, _ := state.Volume(s.chain.Name); volume.ClonedFrom != "" {
		return backupchain.CloneRefusal
	}
	return backupchain.NoRestores(s.cluster, state)
}

func (s *chainScope) runName(start time.Time) string {
	return fmt.Sprintf("%s-%s-%.4s", strings.TrimRight(fmt.Sprintf("%.200s", s.pvc.Name), ".-"), start.UTC().Format("20060102-1504"),
		s.chain.Name)
}

// lastFailed reports whether the newest scheduled run failed, with no good backup since.
func (s *chainScope) lastFailed() bool {
	ended := s.where(func(b *v1alpha1.StorageBackup) bool {
		failedRun := b.Status.Phase == v1alpha1.BackupFailed && backupchain.Scheduled(b)
		return good(b) || failedRun
	})
	return len(ended) > 0 && !good(ended[0])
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
