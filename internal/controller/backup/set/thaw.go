package set

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/freeze"
	"github.com/ballast-storage/ballast/internal/status"
)

// thawRetries is for how many retry intervals a thaw command that fails is run again.
const thawRetries = 6

// recover ends what an earlier reconcile has left: snapshots that were interrupted, and pods that may be frozen.
func (s *setScope) recover(ctx context.Context) error {
	if s.status.Phase == v1alpha1.SetSnapshotting {
		// This is saved before the thaw. If another leader is still taking the snapshots, it can then no longer call them consistent.
		s.noteProblem("Ballast was interrupted while it took the snapshots")
		if err := s.enter(ctx, v1alpha1.SetInProgress, "the backups go on one by one"); err != nil {
			return err
		}
	}
	if frozen := s.status.Frozen; frozen != nil {
		var failure error
		frozen.ThawingSince = cmp.Or(frozen.ThawingSince, backupchain.Now())
		frozen.Pods = slices.DeleteFunc(frozen.Pods, func(pod v1alpha1.FrozenPod) bool {
			err := s.thaw(ctx, pod, frozen)
			failure = cmp.Or(failure, err)
			return err == nil
		})
		if failure != nil {
			return status.Blocked("thawing the application", failure.Error()).Retried()
		}
		s.status.Frozen = nil
		if err := s.writer.Save(ctx); err != nil {
			return err
		}
	}
	return s.writer.SetFinalizer(ctx, v1alpha1.FinalizerThaw, false)
}

// thaw runs the thaw once more in one pod. It returns an error only if another attempt may help.
func (s *setScope) thaw(ctx context.Context, frozen v1alpha1.FrozenPod, record *v1alpha1.FrozenPods) error {
	pod, key := &corev1.Pod{}, client.ObjectKey{Namespace: s.set.Namespace, Name: frozen.Name}
	if err := s.Client.Get(ctx, key, pod); err != nil || pod.UID != frozen.UID {
		return client.IgnoreNotFound(err)
	}
	log.FromContext(ctx).Info("Thawing a pod", "pod", key, "reason", "nothing has shown that its thaw succeeded")
	err := freeze.Thaw(ctx, s.exec, key, record.Hooks)
	// A command may fail since the pod has thawed already, but also since its container is still starting.
	patience := s.Timing.Stall
	if freeze.Exited(err) {
		patience = thawRetries * s.Timing.Retry
	}
	if err == nil || !freeze.Denied(err) && time.Since(record.ThawingSince.Time) < patience {
		return err
	}
	message := fmt.Sprintf("%v; that is harmless if the pod had thawed by itself, but check that it can write", err)
	s.noteProblem("%s", message)
	s.writer.Event(status.Event{Warning: true, Reason: v1alpha1.EventThawFailed, Message: message}, pod)
	return nil
}
