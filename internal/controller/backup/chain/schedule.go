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
func (p *pass) findPolicy(ctx context.Context) error {
	if !p.namesPolicy() {
		return nil
	}
	name, policy := backupchain.PolicyName(p.pvc), &v1alpha1.BackupPolicy{}
	namespaces := slices.Compact([]string{p.pvc.Namespace, p.cluster.Namespace})
	for _, namespace := range namespaces {
		if policy.Name == "" {
			if err := p.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, policy); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("reading the policy: %w", err)
			}
		}
	}
	rules, err := backupchain.Rules(policy.Spec)
	switch {
	case policy.Name == "" || policy.DeletionTimestamp != nil:
		err = fmt.Errorf("it is not in namespace %s; create it, or correct the PVC's annotation", strings.Join(namespaces, " or "))
	case policy.Spec.ClusterName != p.cluster.Name:
		err = fmt.Errorf("it is for cluster %s, but the PVC is in %s", policy.Spec.ClusterName, p.cluster.Name)
	case err == nil:
		err = backupchain.CheckVolumeID(p.pvc, p.chain.Name)
	}
	if err != nil {
		p.policyProblem = status.Stalled(v1alpha1.ReasonPolicyUnusable, "BackupPolicy %.253q makes no backups: %s", name, err)
		return nil
	}
	p.policy, p.rules = policy, rules
	return nil
}

// schedule creates the StorageBackup that is due, if any.
func (p *pass) schedule(ctx context.Context) error {
	if p.policy == nil || len(p.rules.Tiers) == 0 {
		return nil
	}
	if refusal := p.refusal(ctx); refusal != "" {
		p.policyProblem = status.Stalled(v1alpha1.ReasonBackupsRefused, "BackupPolicy %q makes no backups: %s", p.policy.Name, refusal)
		p.writer.RequeueAfter(mergePolls * p.Timing.IdlePoll)
		return nil
	}
	start, end := retention.Slot(p.chain.Name, p.rules.Interval(p.lastFailed()), p.now)
	p.writer.RequeueAfter(end.Sub(p.now))
	runs := p.where(backupchain.Scheduled)
	last := p.status.LastRunAt
	ranInSlot := last != nil && !last.Time.Before(start)
	backedUpInSlot := len(runs) > 0 && runs[0].Status.CreatedAt != nil && !madeAt(runs[0]).Before(start)
	done := ranInSlot || backedUpInSlot
	due := !done && !slices.ContainsFunc(runs, func(b *v1alpha1.StorageBackup) bool { return b.Status.Phase.Open() })
	if !due && p.status.ForeignPolicy == "" && p.status.Policy != "" {
		return nil
	}
	if foreign, err := p.foreignSchedule(ctx); foreign || !due || err != nil {
		return err
	}
	// The name makes a repeat harmless. Nothing of the policy is copied, so Git never prunes it.
	backup := &v1alpha1.StorageBackup{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: p.pvc.Namespace, Name: p.runName(start),
			Labels: map[string]string{v1alpha1.LabelScheduled: "true"}, Finalizers: []string{v1alpha1.FinalizerBackup},
		},
		Spec: v1alpha1.StorageBackupSpec{
			ClusterName:           p.cluster.Name,
			PVCRef:                &v1alpha1.PVCReference{Name: p.pvc.Name},
			ActiveDeadlineSeconds: p.policy.Spec.ActiveDeadlineSeconds,
			SnapshotName:          fmt.Sprintf("%s%s-%d", backupchain.ScheduledPrefix, p.chain.Name, start.Unix()),
		},
	}
	if err := p.Client.Create(ctx, backup); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating the scheduled backup: %w", err)
	}
	log.FromContext(ctx).Info("Scheduled a backup", "backup", client.ObjectKeyFromObject(backup), "policy", p.policy.Name,
		"reason", "none was made since "+formatTime(start))
	p.status.LastRunAt = backupchain.Now()
	return nil
}

// refusal says why every backup of the volume would be refused, or returns "".
func (p *pass) refusal(ctx context.Context) string {
	state, err := p.Observer.Cached(ctx, p.cluster)
	if err != nil {
		return "" // Each backup checks for itself.
	}
	if volume, _ := state.Volume(p.chain.Name); volume.ClonedFrom != "" {
		return backupchain.CloneRefusal
	}
	return backupchain.NoRestores(p.cluster, state)
}

func (p *pass) runName(start time.Time) string {
	return fmt.Sprintf(
		"%s-%s-%.4s",
		strings.TrimRight(fmt.Sprintf("%.200s", p.pvc.Name), ".-"),
		start.UTC().Format("20060102-1504"),
		p.chain.Name,
	)
}

// lastFailed reports whether the newest scheduled run failed, with no good backup since.
func (p *pass) lastFailed() bool {
	ended := p.where(func(b *v1alpha1.StorageBackup) bool {
		failedRun := b.Status.Phase == v1alpha1.BackupFailed && backupchain.Scheduled(b)
		return good(b) || failedRun
	})
	return len(ended) > 0 && !good(ended[0])
}

// foreignSchedule reports whether the backend backs the volume up by itself.
func (p *pass) foreignSchedule(ctx context.Context) (bool, error) {
	volume, err := p.volume(ctx)
	if err != nil {
		return false, err
	}
	p.status.ForeignPolicy = ""
	if volume.BackupPolicy == "" || volume.BackupPolicy == backupchain.MergePolicy(p.chain.Name) {
		return false, nil
	}
	p.status.ForeignPolicy = volume.BackupPolicy
	p.writer.RequeueAfter(mergePolls * p.Timing.IdlePoll)
	policies, err := p.backend.BackupPolicies(ctx, p.cluster.Status.UUID)
	scheduled := slices.ContainsFunc(policies, func(b storage.BackupPolicy) bool { return b.Name == volume.BackupPolicy && b.Schedule != "" })
	message := fmt.Sprintf(
		"the backend's own policy %q applies to the volume, and may merge its restore points; detach it",
		volume.BackupPolicy,
	)
	if scheduled {
		message += ", and Ballast's schedule takes over"
	}
	p.policyProblem = status.Stalled(v1alpha1.ReasonForeignPolicy, "%s", message)
	return scheduled, err
}

// volume reads the volume, which must have a PV.
func (p *pass) volume(ctx context.Context) (storage.Volume, error) {
	handle, _ := volumes.HandleOf(p.pv)
	pool, isUUID := storage.ParseUUID(handle.Pool)
	if !isUUID {
		state, err := p.Observer.Read(ctx, p.cluster, observer.Volumes)
		if err != nil {
			return storage.Volume{}, err
		}
		named, ok := state.Pool(handle.Pool)
		if !ok {
			return storage.Volume{}, errors.New("the backend does not list pool " + handle.Pool)
		}
		pool = named.ID
	}
	return p.backend.Volume(ctx, p.cluster.Status.UUID, pool, p.chain.Name)
}
