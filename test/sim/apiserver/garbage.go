package apiserver

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// collectGarbageAfter has the collector run soon, if the write may have left work for it.
func (s *Server) collectGarbageAfter(old, next *object) {
	gainedOwner := next != nil && old == nil && len(next.GetOwnerReferences()) > 0
	if next == nil || gainedOwner || next.GetDeletionTimestamp() != nil {
		time.AfterFunc(s.config.Delay("garbage collector"), s.collectGarbage)
	}
}

// collectGarbage does the work of the garbage collector and of the namespace controller. A namespace
// counts as the owner of all that it holds.
func (s *Server) collectGarbage() {
	s.mu.Lock()
	defer s.mu.Unlock()
	var objects []*object
	for _, r := range resources() {
		if r.Kind != "Event" {
			objects = append(objects, s.all(r, everything)...)
		}
	}
	staying, orphaning, closing := sets.New[types.UID](), sets.New[types.UID](), map[string]types.UID{}
	for _, o := range objects {
		switch {
		case slices.Contains(o.GetFinalizers(), metav1.FinalizerOrphanDependents):
			orphaning.Insert(o.GetUID())
		case !slices.Contains(o.GetFinalizers(), metav1.FinalizerDeleteDependents):
			staying.Insert(o.GetUID())
		case o.GetKind() == "Namespace":
			closing[o.GetName()] = o.GetUID()
		}
	}
	waitedFor := sets.New[types.UID]()
	for _, o := range objects {
		owners := o.GetOwnerReferences()
		kept := slices.DeleteFunc(slices.Clone(owners), func(owner metav1.OwnerReference) bool { return orphaning.Has(owner.UID) })
		abandoned := len(kept) > 0 && !slices.ContainsFunc(kept, func(owner metav1.OwnerReference) bool { return staying.Has(owner.UID) })
		for _, owner := range owners {
			waitedFor.Insert(owner.UID)
		}
		waitedFor.Insert(closing[o.GetNamespace()])
		switch {
		case len(kept) < len(owners):
			next := o.draft()
			next.SetOwnerReferences(kept)
			s.commit(o, next)
			s.collectGarbageAfter(o, nil)
		case abandoned || closing[o.GetNamespace()] != "":
			_ = s.remove(o, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}) // It has no precondition.
		}
	}
	for _, o := range objects {
		if !staying.Has(o.GetUID()) && !waitedFor.Has(o.GetUID()) {
			s.releaseOwner(s.objects[o.resource][o.key()])
		}
	}
}

// releaseOwner takes the collector's finalizers off an object that has no dependents left.
func (s *Server) releaseOwner(old *object) {
	if old == nil {
		return
	}
	next := old.draft()
	next.SetFinalizers(slices.DeleteFunc(old.GetFinalizers(), func(finalizer string) bool {
		return finalizer == metav1.FinalizerOrphanDependents || finalizer == metav1.FinalizerDeleteDependents
	}))
	if readyToGo(next) {
		next = nil
	}
	s.commit(old, next)
}
