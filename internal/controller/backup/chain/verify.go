package chain

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/policy/retention"
	"github.com/ballast-storage/ballast/internal/status"
)

// labelTestOf marks a scheduled test restore with its volume's UUID.
const labelTestOf = "ballast.simplyblock.io/test-of"

// testRestore records the results of test restores, and starts the one that is due.
func (s *chainScope) testRestore(ctx context.Context) error {
	if err := s.collectTests(ctx); err != nil {
		return err
	}
	backup := s.dueForTest()
	if backup == nil {
		return nil
	}
	// One at a time, since each takes the room of a whole volume.
	for _, reader := range []client.Reader{s.Client, s.Live} {
		var tests v1alpha1.BackupRestoreList
		if err := reader.List(ctx, &tests, client.HasLabels{labelTestOf}); err != nil {
			return fmt.Errorf("listing the test restores: %w", err)
		}
		if slices.ContainsFunc(tests.Items, func(t v1alpha1.BackupRestore) bool {
			running := t.Status.Phase == "" || t.Status.Phase == v1alpha1.RestoreInProgress
			active := t.Spec.Test && running && !meta.IsStatusConditionTrue(t.Status.Conditions, v1alpha1.ConditionStalled)
			return s.owns(&t) || active
		}) {
			s.note = "a test restore is due, and runs now or waits for another to end"
			s.writer.RequeueAfter(s.Timing.Retry)
			return nil
		}
	}
	test := &v1alpha1.BackupRestore{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: backup.Namespace,
			Name:      "test-" + s.runName(s.now),
			Labels:    map[string]string{labelTestOf: s.chain.Name},
		},
		Spec: v1alpha1.BackupRestoreSpec{
			ClusterName: s.cluster.Name,
			BackupRef:   v1alpha1.BackupReference{Name: backup.Name},
			Test:        true,
		},
	}
	if err := s.Client.Create(ctx, test); err != nil {
		return fmt.Errorf("creating the test restore: %w", err)
	}
	log.FromContext(ctx).Info("Started a test restore", "restore", client.ObjectKeyFromObject(test), "backup", backup.Name,
		"reason", "one is due")
	return nil
}

// dueForTest returns the backup to test now, or nil.
func (s *chainScope) dueForTest() *v1alpha1.StorageBackup {
	points := s.where(restorable)
	if s.status.Suspect != nil && len(points) > 0 && s.pvc != nil {
		return s.dueWhileSuspect(points[0])
	}
	// A failed test still counts when the policy is back, but not once a restore has cleared it or a new chain has begun.
	if s.policy != nil && s.rules.TestInterval == 0 || s.status.Suspect == nil && s.lastTestReason() == v1alpha1.ReasonChainSuspect {
		meta.RemoveStatusCondition(&s.status.Conditions, v1alpha1.ConditionVerified)
	}
	interval := s.rules.TestInterval
	if interval == 0 {
		return nil
	}
	if s.testFailed() {
		interval = min(interval, retention.RetestInterval)
	}
	start, end := retention.Slot(s.chain.Name, interval, s.now)
	s.writer.RequeueAfter(end.Sub(s.now))
	if testedInSlot := s.status.LastTestAt != nil && !s.status.LastTestAt.Time.Before(start); testedInSlot || len(points) == 0 {
		return nil
	}
	return points[0]
}

// dueWhileSuspect tests, with or without a policy, until it is known which backups can be read. The broken link may be an older one,
// so the tests go backwards until one passes. The newest is tried again now and then, since S3 may only have been out of reach.
func (s *chainScope) dueWhileSuspect(newest *v1alpha1.StorageBackup) *v1alpha1.StorageBackup {
	since := s.status.Suspect.Since
	last := cmp.Or(s.status.LastTestAt, &since).Time
	if older := s.where(good); len(older) > 0 && (last.Before(since.Time) || s.lastTestReason() != v1alpha1.ReasonTestRestoreFailed) {
		if verified := older[0].Status.VerifiedAt; verified == nil || verified.Before(&since) {
			return older[0]
		}
	}
	left := retention.NextRetest(since.Time, last).Sub(s.now)
	if s.writer.RequeueAfter(left); left > 0 {
		return nil
	}
	return newest
}

// judge gives each completed backup the phase that the chain's suspicion calls for.
func (s *chainScope) judge(ctx context.Context) error {
	for _, cached := range s.where(restorable) {
		phase, message := backupchain.Judge(s.status.Suspect, cached.Status.S3ID)
		if phase == cached.Status.Phase {
			continue
		}
		backup := cached.DeepCopy()
		backupchain.SetOutcome(backup, phase, message)
		if err := status.SaveStatus(ctx, s.Client, backup, cached); client.IgnoreNotFound(err) != nil {
			return err
		}
		*cached = *backup // This changes only this reconcile's shallow copy.
	}
	return nil
}

// collectTests saves the result of each test that has ended, and then deletes it. A test that has
// stalled has failed too: the backup could not be restored when it was asked for.
func (s *chainScope) collectTests(ctx context.Context) error {
	var tests v1alpha1.BackupRestoreList
	if err := s.Client.List(ctx, &tests, client.MatchingLabels{labelTestOf: s.chain.Name}); err != nil {
		return fmt.Errorf("listing the test restores: %w", err)
	}
	for i := range tests.Items {
		test := &tests.Items[i]
		passed := test.Status.Phase == v1alpha1.RestoreDone
		if !s.owns(test) || test.DeletionTimestamp != nil {
			continue
		}
		if !passed && !meta.IsStatusConditionTrue(test.Status.Conditions, v1alpha1.ConditionStalled) {
			s.writer.RequeueAfter(s.Timing.IdlePoll)
			continue
		}
		s.status.LastTestAt = backupchain.Now()
		s.markVerified(test, passed)
		if err := s.writer.Save(ctx); err != nil {
			return err
		}
		if err := s.Client.Delete(ctx, test); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting the test restore: %w", err)
		}
	}
	return nil
}

// markVerified sets the condition from a test's outcome. Its reason is BackupChainSuspect while the tests still tell which backups
// can be read, and TestRestoreFailed after one that could not even be tried.
func (s *chainScope) markVerified(test *v1alpha1.BackupRestore, passed bool) {
	suspect := s.status.Suspect
	if passed && suspect == nil {
		status.SetCondition(s.chain, v1alpha1.ConditionVerified, true, v1alpha1.ReasonSucceeded, test.Status.Message)
		return
	}
	if passed {
		status.SetCondition(s.chain, v1alpha1.ConditionVerified, false, v1alpha1.ReasonChainSuspect, backupchain.DescribeSuspect(suspect))
		return
	}
	reason := v1alpha1.ReasonTestRestoreFailed
	tested := s.where(func(b *v1alpha1.StorageBackup) bool { return b.Status.BackupID == test.Status.BackupID })
	if len(tested) > 0 && tested[0].Status.Phase == v1alpha1.BackupSuspect {
		reason = v1alpha1.ReasonChainSuspect
	}
	message := fmt.Sprintf("the test restore of %s failed: %s", test.Spec.BackupRef.Name, test.Status.Message)
	status.SetCondition(s.chain, v1alpha1.ConditionVerified, false, reason, message)
	s.warn(v1alpha1.ReasonTestRestoreFailed, message)
}

func (s *chainScope) lastTestReason() string {
	return ptr.Deref(meta.FindStatusCondition(s.status.Conditions, v1alpha1.ConditionVerified), metav1.Condition{}).Reason
}

// owns reports whether a restore is this chain's scheduled test. The label is not enough, since anybody can set it.
func (s *chainScope) owns(test *v1alpha1.BackupRestore) bool {
	if !test.Spec.Test || test.Labels[labelTestOf] != s.chain.Name {
		return false
	}
	if source := test.Status.SourceLvolID; source != "" {
		return source == s.chain.Name
	}
	return test.Namespace == s.status.PVCNamespace || test.Namespace == s.chain.Namespace
}

func (s *chainScope) testFailed() bool {
	return meta.IsStatusConditionFalse(s.status.Conditions, v1alpha1.ConditionVerified)
}
