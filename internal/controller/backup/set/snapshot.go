package set

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/freeze"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// grantRemedy tells a namespace's owner how to let the hooks run.
const grantRemedy = "bind the ClusterRole ballast-backup-hooks to Ballast's service account, with a RoleBinding in this namespace"

// snapshot freezes the application, takes the snapshots of the ready backups, and thaws it. All of that happens in this one call,
// so a reconcile that finds the phase Snapshotting knows that it was interrupted. If the freeze fails, the snapshots are taken all
// the same, since each volume's own backup is better than none.
func (s *setScope) snapshot(ctx context.Context, ready map[int]*v1alpha1.StorageBackup, hooks *v1alpha1.BackupHooks) error {
	var pods []v1alpha1.FrozenPod
	if hooks != nil && len(ready) > 0 {
		var err error
		if pods, err = s.recordFreeze(ctx, *hooks); err != nil {
			return err
		}
	}
	if err := s.enter(ctx, v1alpha1.SetSnapshotting, "taking the snapshots"); err != nil {
		s.status.Phase, s.status.Frozen = v1alpha1.SetPending, nil
		return err
	}

	sessions := s.freeze(ctx, pods)
	s.takeAll(ctx, ready)
	s.release(ctx, sessions)

	if hooks != nil {
		if after, err := s.consumers(
			ctx,
		); err != nil ||
			slices.ContainsFunc(after, func(pod v1alpha1.FrozenPod) bool { return !slices.Contains(pods, pod) }) {
			s.noteProblem("a pod that was not frozen may have used the PVCs meanwhile")
		}
		if s.status.Consistent = s.status.Problem == ""; !s.status.Consistent {
			s.status.Caveat = cmp.Or(s.status.Caveat, "its freeze failed")
		}
	}
	return s.enter(ctx, v1alpha1.SetInProgress, "uploading the snapshots")
}

func (s *setScope) enter(ctx context.Context, phase v1alpha1.SetPhase, message string) error {
	s.status.Phase, s.status.Message = phase, message
	status.MarkWaiting(s.set, v1alpha1.ReasonProgressing, message)
	return s.writer.Save(ctx)
}

// consumers returns the pods that use one of the set's PVCs, by name.
func (s *setScope) consumers(ctx context.Context) (pods []v1alpha1.FrozenPod, err error) {
	pvcs := make([]client.ObjectKey, len(s.status.Members))
	for i, member := range s.status.Members {
		pvcs[i] = client.ObjectKey{Namespace: s.set.Namespace, Name: member.PVC}
	}
	consumers, err := volumes.CachedConsumers(ctx, s.Client, pvcs)
	for _, consumer := range consumers {
		pods = append(pods, v1alpha1.FrozenPod{Name: consumer.Pod.Name, UID: consumer.UID})
	}
	slices.SortFunc(pods, func(a, b v1alpha1.FrozenPod) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(pods), err
}

// recordFreeze puts the pods to freeze into the status, and returns them.
func (s *setScope) recordFreeze(ctx context.Context, hooks v1alpha1.BackupHooks) ([]v1alpha1.FrozenPod, error) {
	sets, err := backupchain.SetsOf(ctx, s.Client, s.set.Namespace, s.set.Spec.PolicyName)
	if i := slices.IndexFunc(sets, func(set v1alpha1.BackupSet) bool { return set.Status.Frozen != nil && set.UID != s.set.UID }); i >= 0 {
		return nil, status.Progressing("waiting until BackupSet %s has thawed the application", sets[i].Name)
	}
	pods, consumersErr := s.consumers(ctx)
	if err := cmp.Or(err, consumersErr); err != nil || len(pods) == 0 {
		return nil, err
	}
	if len(pods) > v1alpha1.MaxSetSize {
		s.noteProblem("%d pods use the PVCs, and the hooks run in %d at most", len(pods), v1alpha1.MaxSetSize)
		return nil, nil
	}
	if err := s.writer.SetFinalizer(ctx, v1alpha1.FinalizerThaw, true); err != nil {
		return nil, err
	}
	s.status.Frozen = &v1alpha1.FrozenPods{Since: *backupchain.Now(), Pods: slices.Clone(pods), Hooks: hooks}
	return pods, nil
}

// freeze returns once each pod is frozen, or has failed to be.
func (s *setScope) freeze(ctx context.Context, pods []v1alpha1.FrozenPod) (sessions []*freeze.Session) {
	if len(pods) == 0 {
		return nil
	}
	hooks := s.status.Frozen.Hooks
	log.FromContext(ctx).Info("Freezing the application", "pods", len(pods), "reason", "the policy has hooks")
	for _, pod := range pods {
		sessions = append(sessions, freeze.Begin(ctx, s.exec, client.ObjectKey{Namespace: s.set.Namespace, Name: pod.Name}, hooks))
	}
	ctx, cancel := context.WithTimeout(ctx, freeze.Timeout(hooks)+s.Timing.Retry)
	defer cancel()
	for _, session := range sessions {
		if err := session.Frozen(ctx); freeze.Denied(err) {
			s.noteProblem("Ballast may not run the hooks in this namespace; %s", grantRemedy)
		} else if err != nil {
			s.noteProblem("%v", err)
		}
	}
	return sessions
}

// takeAll asks for all snapshots at once.
func (s *setScope) takeAll(ctx context.Context, ready map[int]*v1alpha1.StorageBackup) {
	began, errs := operation.Now(), make([]error, len(s.status.Members))
	var calls sync.WaitGroup
	for i, backup := range ready {
		calls.Go(func() {
			b := &backup.Status
			s.status.Members[i].SnapshotID, errs[i] = s.backend.CreateSnapshot(ctx, b.ClusterUUID, b.PoolUUID, b.LvolID, b.SnapshotName)
		})
	}
	calls.Wait()
	// The backend dates snapshots in whole seconds, so the calls give the closer bound.
	s.status.TakenAt, s.status.Spread = &began, &metav1.Duration{
		Duration: (time.Since(began.Time) + time.Millisecond).Truncate(time.Millisecond),
	}
	for i, err := range errs {
		if err != nil {
			s.noteProblem("the snapshot of PVC %s could not be taken with the others (%v), as while a volume migrates off its node",
				s.status.Members[i].PVC, err)
		}
	}
}

// release thaws all pods at once, and leaves in the status those whose thaw is in doubt.
func (s *setScope) release(ctx context.Context, sessions []*freeze.Session) {
	frozen := s.status.Frozen
	if len(sessions) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, freeze.Timeout(frozen.Hooks))
	defer cancel()
	outcomes := make([]freeze.Outcome, len(sessions))
	var thaws sync.WaitGroup
	for i, session := range sessions {
		thaws.Go(func() { outcomes[i] = session.Release(ctx) })
	}
	thaws.Wait()
	var doubtful []v1alpha1.FrozenPod
	for i, outcome := range outcomes {
		if !outcome.Held {
			s.noteProblem("pod %s did not stay frozen until the last snapshot; it restarted, or spec.hooks.timeoutSeconds is too short",
				frozen.Pods[i].Name)
		}
		if !outcome.Thawed {
			doubtful = append(doubtful, frozen.Pods[i])
		}
	}
	if frozen.Pods = doubtful; len(doubtful) == 0 {
		s.status.Frozen = nil
	}
}
