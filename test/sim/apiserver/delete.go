package apiserver

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

func deleteOptions(r *request) (options metav1.DeleteOptions, err error) {
	if len(r.body) > 0 {
		err = json.Unmarshal(r.body, &options)
	}
	return options, err
}

func (s *Server) delete(r *request) (*object, error) {
	options, err := deleteOptions(r)
	if err != nil {
		return nil, err
	}
	if seen, err := s.get(r.resource, r.key); err == nil {
		if err := s.admitDeletion(r, seen); err != nil {
			return nil, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.objects[r.resource][r.key]
	if old == nil {
		return nil, apierrors.NewNotFound(r.resource.groupResource(), r.key.Name)
	}
	return old, s.remove(old, options)
}

func (s *Server) deleteCollection(w http.ResponseWriter, r *request) error {
	options, optionsErr := deleteOptions(r)
	matches, selectorErr := selectorOf(r)
	if err := errors.Join(optionsErr, selectorErr); err != nil {
		return err
	}
	s.mu.Lock()
	selected := s.all(r.resource, matches)
	s.mu.Unlock()
	for _, old := range selected {
		if err := s.admitDeletion(r, old); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, old := range s.all(r.resource, matches) {
		if err := s.remove(old, options); err != nil {
			return err
		}
	}
	writeStatus(w, metav1.Status{Status: metav1.StatusSuccess, Code: http.StatusOK})
	return nil
}

// remove deletes an object, or marks it if finalizers or a grace period hold it. The lock must be held.
func (s *Server) remove(old *object, options metav1.DeleteOptions) error {
	expected := ptr.Deref(options.Preconditions, metav1.Preconditions{})
	if ptr.Deref(expected.UID, old.GetUID()) != old.GetUID() ||
		ptr.Deref(expected.ResourceVersion, old.GetResourceVersion()) != old.GetResourceVersion() {
		return apierrors.NewConflict(old.resource.groupResource(), old.GetName(), errors.New("the precondition does not hold"))
	}
	grace := gracePeriod(old, options)
	alreadyMarked := old.GetDeletionTimestamp() != nil && grace >= ptr.Deref(old.GetDeletionGracePeriodSeconds(), 0)
	if len(options.DryRun) > 0 || alreadyMarked {
		return nil
	}
	next := old.draft()
	if old.GetDeletionTimestamp() == nil && old.resource.hasGeneration {
		next.SetGeneration(old.GetGeneration() + 1)
	}
	next.SetDeletionTimestamp(&metav1.Time{Time: time.Now().Add(time.Duration(grace) * time.Second)})
	next.SetDeletionGracePeriodSeconds(&grace)
	if finalizer := collectorsFinalizer(old, options); finalizer != "" && !slices.Contains(old.GetFinalizers(), finalizer) {
		next.SetFinalizers(append(old.GetFinalizers(), finalizer))
	}
	if readyToGo(next) {
		next = nil
	}
	s.commit(old, next)
	return nil
}

// gracePeriod is zero but for a pod that a kubelet may be running.
func gracePeriod(o *object, options metav1.DeleteOptions) int64 {
	if o.GetKind() != "Pod" {
		return 0
	}
	pod := typed[corev1.Pod](o)
	if pod.Spec.NodeName == "" || hasEnded(pod) {
		return 0
	}
	return ptr.Deref(options.GracePeriodSeconds, *pod.Spec.TerminationGracePeriodSeconds)
}

func hasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// collectorsFinalizer returns the finalizer that holds an object until its dependents have been dealt with, or "".
func collectorsFinalizer(o *object, options metav1.DeleteOptions) string {
	policy := metav1.DeletePropagationBackground
	if o.GetKind() == "Job" {
		policy = metav1.DeletePropagationOrphan
	}
	switch policy = ptr.Deref(options.PropagationPolicy, policy); {
	case policy == metav1.DeletePropagationOrphan:
		return metav1.FinalizerOrphanDependents
	case policy == metav1.DeletePropagationForeground || o.GetKind() == "Namespace":
		return metav1.FinalizerDeleteDependents
	}
	return ""
}

// readyToGo reports whether an object is being deleted, and nothing holds it any longer.
func readyToGo(o *object) bool {
	return o.GetDeletionTimestamp() != nil && len(o.GetFinalizers()) == 0 && ptr.Deref(o.GetDeletionGracePeriodSeconds(), 0) == 0
}
