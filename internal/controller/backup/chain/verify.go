package chain

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	points := s.where(good)
	if s.policy == nil {
		return nil // A failed test still counts when the policy is back.
	}
	if s.rules.TestInterval == 0 {
		meta.RemoveStatusCondition(&s.status.Conditions, v1alpha1.ConditionVerified)
		return nil
	}
	interval := s.rules.TestInterval
	if s.testFailed() {
		interval = min(interval, retention.RetestInterval)
	}
	start, end := retention.Slot(s.chain.Name, interval, s.now)
	s.writer.RequeueAfter(end.Sub(s.now))
	testedInSlot := s.status.LastTestAt != nil && !s.status.LastTestAt.Time.Before(start)
	if len(points) == 0 || testedInSlot {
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
			Namespace: points[0].Namespace,
			Name:      "test-" + s.runName(start),
			Labels:    map[string]string{labelTestOf: s.chain.Name},
		},
		Spec: v1alpha1.BackupRestoreSpec{
			ClusterName: s.cluster.Name,
			BackupRef:   v1alpha1.BackupReference{Name: points[0].Name},
			Test:        true,
		},
	}
	if err := s.Client.Create(ctx, test); err != nil {
		return fmt.Errorf("creating the test restore: %w", err)
	}
	log.FromContext(ctx).Info("Started a test restore", "restore", client.ObjectKeyFromObject(test), "backup", points[0].Name,
		"reason", "none has run since "+formatTime(start))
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
		if passed {
			status.SetCondition(s.chain, v1alpha1.ConditionVerified, true, v1alpha1.ReasonSucceeded, test.Status.Message)
		} else {
			message := fmt.Sprintf("the test restore of %s failed: %s", test.Spec.BackupRef.Name, test.Status.Message)
			status.SetCondition(s.chain, v1alpha1.ConditionVerified, false, v1alpha1.ReasonTestRestoreFailed, message)
			s.warn(v1alpha1.ReasonTestRestoreFailed, message)
		}
		if err := s.writer.Save(ctx); err != nil {
			return err
		}
		if err := s.Client.Delete(ctx, test); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting the test restore: %w", err)
		}
	}
	return nil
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
