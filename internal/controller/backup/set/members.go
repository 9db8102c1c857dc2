package set

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
)

// begin gets the set's backups ready, and takes their snapshots.
func (s *setScope) begin(ctx context.Context) error {
	if err := operation.FailIfRestored(s.set); err != nil {
		return err
	}
	cluster, err := backupchain.Cluster(ctx, s.Env, s.set.Namespace, s.set.Spec.ClusterName)
	if err != nil {
		return err
	}
	policy, err := backupchain.FindPolicy(ctx, s.Client, cluster, s.set.Namespace, s.set.Spec.PolicyName)
	switch {
	case err != nil:
		return err
	case policy == nil:
		return status.Failed("spec.policyName: there is no BackupPolicy %q in this namespace or the cluster's", s.set.Spec.PolicyName)
	case policy.Spec.ClusterName != cluster.Name:
		return status.Failed("spec.clusterName: BackupPolicy %s is for cluster %s", policy.Name, policy.Spec.ClusterName)
	}
	if err := s.listMembers(ctx, cluster, policy); err != nil {
		return err
	}
	ready, err := s.gather(status.WithStep(ctx, "gather"), cluster, policy)
	if err != nil {
		return err
	}
	var hooks *v1alpha1.BackupHooks
	if policy.Namespace == s.set.Namespace {
		hooks = policy.Spec.Hooks
	}
	return s.snapshot(status.WithStep(ctx, "snapshot"), ready, hooks)
}

// listMembers saves the PVCs and the names of their backups, before any of those exists.
func (s *setScope) listMembers(ctx context.Context, cluster *v1alpha1.StorageCluster, policy *v1alpha1.BackupPolicy) error {
	if len(s.status.Members) > 0 {
		return nil
	}
	bound, restoring, err := s.followers(ctx, cluster)
	if err != nil {
		return err
	}
	pvcs := s.set.Spec.PVCs
	if len(pvcs) == 0 {
		pvcs = sets.List(bound)
	}
	// Only somebody who may run commands in pods chooses in which the hooks run, and does so through the policy.
	if others := sets.New(pvcs...).Difference(bound); len(others) > 0 && policy.Namespace == s.set.Namespace && policy.Spec.Hooks != nil {
		return status.Failed("spec.pvcs: the policy has hooks, so name only bound PVCs that follow it, and not %q", sets.List(others))
	}
	if lacking := bound.Union(restoring).Delete(pvcs...); len(lacking) > 0 && backupchain.Application(policy, s.set.Namespace) {
		s.status.Caveat = "it lacks PVC " + prose.List(sets.List(lacking))
	}
	if len(pvcs) == 0 || len(pvcs) > v1alpha1.MaxSetSize {
		return status.Failed("spec.policyName: %d bound PVCs of this namespace follow the policy, and a set holds from 1 to %d; "+
			"change its selector, or name some in spec.pvcs", len(pvcs), v1alpha1.MaxSetSize)
	}
	for _, pvc := range pvcs {
		if len(validation.IsDNS1123Subdomain(pvc)) > 0 {
			s.status.Members = nil
			return status.Failed("spec.pvcs: %q cannot name a PVC; give names without a namespace", pvc)
		}
		id := fmt.Sprintf("%x", sha256.Sum256([]byte(string(s.set.UID)+pvc)))
		s.status.Members = append(
			s.status.Members,
			v1alpha1.SetMember{PVC: pvc, Backup: backupchain.RunName(pvc, s.set.CreationTimestamp.Time, id)},
		)
	}
	s.status.Phase, s.status.Message = v1alpha1.SetPending, "creating the backups"
	status.MarkWaiting(s.set, v1alpha1.ReasonProgressing, s.status.Message)
	return s.writer.Save(ctx)
}

// followers returns the names of the PVCs that follow the policy: those that are bound, and those that a restore has yet to fill.
func (s *setScope) followers(ctx context.Context, cluster *v1alpha1.StorageCluster) (bound, restoring sets.Set[string], err error) {
	followers, followersErr := backupchain.Followers(ctx, s.Client, cluster, s.set.Namespace, s.set.Spec.PolicyName)
	policies, policiesErr := backupchain.PoliciesIn(ctx, s.Client, s.set.Namespace)
	var restores v1alpha1.BackupRestoreList
	if err := cmp.Or(followersErr, policiesErr, s.Client.List(ctx, &restores, client.UnsafeDisableDeepCopy)); err != nil {
		return nil, nil, err
	}
	bound, restoring = sets.New[string](), sets.New[string]()
	for _, follower := range followers {
		bound.Insert(follower.PVC)
	}
	for i := range restores.Items {
		restore := &restores.Items[i]
		if pvc := manifest.RestoredPVC(restore, ""); pvc.Namespace == s.set.Namespace && !restore.Spec.Test && !restore.Status.Phase.Final() &&
			policies.NameFor(pvc, cluster.Name) == s.set.Spec.PolicyName {
			restoring.Insert(pvc.Name)
		}
	}
	return bound, restoring, nil
}

// gather creates the backups, and returns those that are ready for their snapshot, by the index of their member. It waits for the
// others for a while. They then go on alone.
func (s *setScope) gather(
	ctx context.Context, cluster *v1alpha1.StorageCluster, policy *v1alpha1.BackupPolicy,
) (map[int]*v1alpha1.StorageBackup, error) {
	ready := map[int]*v1alpha1.StorageBackup{}
	var late []string
	for i, member := range s.status.Members {
		backup, err := s.backupOf(ctx, member)
		if backup == nil && err == nil {
			backup, err = s.create(ctx, policy, i)
		}
		switch {
		case err != nil:
			return nil, err
		case !backup.Status.Phase.Open():
			s.noteProblem("the backup of PVC %s is %s: %s", member.PVC, backup.Status.Phase, backup.Status.Message)
		case backup.Status.StartedAt != nil && backup.Status.SnapshotID == "" && backup.Status.ClusterUUID == cluster.Status.UUID:
			ready[i] = backup
		default:
			late = append(late, fmt.Sprintf("PVC %s: %s", member.PVC, cmp.Or(backup.Status.Message, "its backup is new")))
		}
	}
	// The time counts from the first that is ready. A wait that holds all back alike, as for an expansion, does not break the set up.
	since, patience := s.set.CreationTimestamp.Time, backupchain.TransferTimeout
	if len(ready) > 0 {
		first := slices.MinFunc(slices.Collect(maps.Values(ready)), func(a, b *v1alpha1.StorageBackup) int {
			return a.Status.StartedAt.Compare(b.Status.StartedAt.Time)
		})
		since, patience = first.Status.StartedAt.Time, gatherRetries*s.Timing.Retry
	}
	if len(late) > 0 && time.Since(since) < patience {
		return nil, status.Progressing("waiting until all backups are ready for their snapshots: %s", prose.Join(late, "; "))
	} else if len(late) > 0 {
		s.noteProblem("not all backups were ready for their snapshots within %s: %s", patience, prose.Join(late, "; "))
	}
	return ready, nil
}

func (s *setScope) create(ctx context.Context, policy *v1alpha1.BackupPolicy, i int) (*v1alpha1.StorageBackup, error) {
	backup := backupchain.NewRun(policy, s.set.Namespace, s.status.Members[i].PVC, s.status.Members[i].Backup)
	backup.Spec.SetName = s.set.Name
	if s.set.Labels[v1alpha1.LabelScheduled] == "true" {
		backupchain.MarkScheduled(backup, fmt.Sprintf("%s-%d", s.set.UID, i))
	}
	if err := s.Client.Create(ctx, backup); client.IgnoreAlreadyExists(err) != nil {
		return nil, fmt.Errorf("creating the backup of PVC %s: %w", s.status.Members[i].PVC, err)
	}
	return backup, nil
}
