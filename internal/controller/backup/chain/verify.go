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
func (p *pass) testRestore(ctx context.Context) error {
	if err := p.collectTests(ctx); err != nil {
		return err
	}
	points := p.where(good)
	if p.policy == nil {
		return nil // A failed test still counts when the policy is back.
	}
	if p.rules.TestInterval == 0 {
		meta.RemoveStatusCondition(&p.status.Conditions, v1alpha1.ConditionVerified)
		return nil
	}
	interval := p.rules.TestInterval
	if p.testFailed() {
		interval = min(interval, retention.RetestInterval)
	}
	start, end := retention.Slot(p.chain.Name, interval, p.now)
	p.writer.RequeueAfter(end.Sub(p.now))
	testedInSlot := p.status.LastTestAt != nil && !p.status.LastTestAt.Time.Before(start)
	if len(points) == 0 || testedInSlot {
		return nil
	}
	// One at a time, since each takes the room of a whole volume.
	for _, reader := range []client.Reader{p.Client, p.Live} {
		var tests v1alpha1.BackupRestoreList
		if err := reader.List(ctx, &tests, client.HasLabels{labelTestOf}); err != nil {
			return fmt.Errorf("listing the test restores: %w", err)
		}
		if slices.ContainsFunc(tests.Items, func(t v1alpha1.BackupRestore) bool {
			running := t.Status.Phase == "" || t.Status.Phase == v1alpha1.RestoreInProgress
			active := t.Spec.Test && running && !meta.IsStatusConditionTrue(t.Status.Conditions, v1alpha1.ConditionStalled)
			return p.owns(&t) || active
		}) {
			p.note = "a test restore is due, and runs now or waits for another to end"
			p.writer.RequeueAfter(p.Timing.Retry)
			return nil
		}
	}
	test := &v1alpha1.BackupRestore{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: points[0].Namespace,
			Name:      "test-" + p.runName(start),
			Labels:    map[string]string{labelTestOf: p.chain.Name},
		},
		Spec: v1alpha1.BackupRestoreSpec{
			ClusterName: p.cluster.Name,
			BackupRef:   v1alpha1.BackupReference{Name: points[0].Name},
			Test:        true,
		},
	}
	if err := p.Client.Create(ctx, test); err != nil {
		return fmt.Errorf("creating the test restore: %w", err)
	}
	log.FromContext(ctx).Info("Started a test restore", "restore", client.ObjectKeyFromObject(test), "backup", points[0].Name,
		"reason", "none has run since "+formatTime(start))
	return nil
}

// collectTests saves the result of each test that has ended, and then deletes it. A test that has
// stalled has failed too: the backup could not be restored when it was asked for.
func (p *pass) collectTests(ctx context.Context) error {
	var tests v1alpha1.BackupRestoreList
	if err := p.Client.List(ctx, &tests, client.MatchingLabels{labelTestOf: p.chain.Name}); err != nil {
		return fmt.Errorf("listing the test restores: %w", err)
	}
	for i := range tests.Items {
		test := &tests.Items[i]
		passed := test.Status.Phase == v1alpha1.RestoreDone
		if !p.owns(test) || test.DeletionTimestamp != nil {
			continue
		}
		if !passed && !meta.IsStatusConditionTrue(test.Status.Conditions, v1alpha1.ConditionStalled) {
			p.writer.RequeueAfter(p.Timing.IdlePoll)
			continue
		}
		p.status.LastTestAt = backupchain.Now()
		if passed {
			status.SetCondition(p.chain, v1alpha1.ConditionVerified, true, v1alpha1.ReasonSucceeded, test.Status.Message)
		} else {
			message := fmt.Sprintf("the test restore of %s failed: %s", test.Spec.BackupRef.Name, test.Status.Message)
			status.SetCondition(p.chain, v1alpha1.ConditionVerified, false, v1alpha1.ReasonTestRestoreFailed, message)
			p.warn(v1alpha1.ReasonTestRestoreFailed, message)
		}
		if err := p.writer.Save(ctx); err != nil {
			return err
		}
		if err := p.Client.Delete(ctx, test); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting the test restore: %w", err)
		}
	}
	return nil
}

// owns reports whether a restore is this chain's scheduled test. The label is not enough, since anybody can set it.
func (p *pass) owns(test *v1alpha1.BackupRestore) bool {
	if !test.Spec.Test || test.Labels[labelTestOf] != p.chain.Name {
		return false
	}
	if source := test.Status.SourceLvolID; source != "" {
		return source == p.chain.Name
	}
	return test.Namespace == p.status.PVCNamespace || test.Namespace == p.chain.Namespace
}

func (p *pass) testFailed() bool {
	return meta.IsStatusConditionFalse(p.status.Conditions, v1alpha1.ConditionVerified)
}
