package volumes

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// listTimeout keeps a list that hangs from holding up everyone behind it.
const listTimeout = 30 * time.Second

// notSucceeded leaves out the pods of finished Jobs, which hold no volumes.
var notSucceeded = client.MatchingFieldsSelector{Selector: fields.OneTermNotEqualSelector("status.phase", string(corev1.PodSucceeded))}

// LivePods lists pods from the API server. A namespace can hold many, so it runs one list at a time, and the callers
// that arrive meanwhile share the next one.
type LivePods struct {
	callers atomic.Int32
	// lock guards last, and is held while the API server lists.
	lock *semaphore.Weighted
	last podList
}

// NewLivePods returns a LivePods that has listed nothing yet.
func NewLivePods() *LivePods { return &LivePods{lock: semaphore.NewWeighted(1)} }

type podList struct {
	namespace string
	began     time.Time
	pods      []corev1.Pod
}

// Consumers returns the PVCs' consumers, from lists that began after this call.
func (l *LivePods) Consumers(ctx context.Context, live client.Reader, pvcs []client.ObjectKey) ([]Consumer, error) {
	namespaces := sets.New[string]()
	for _, pvc := range pvcs {
		namespaces.Insert(pvc.Namespace)
	}
	var found []Consumer
	for _, namespace := range sets.List(namespaces) {
		pods, err := l.in(ctx, live, namespace)
		if err != nil {
			return nil, err
		}
		found = append(found, consumers(pods, pvcs)...)
	}
	return found, nil
}

func (l *LivePods) in(ctx context.Context, live client.Reader, namespace string) ([]corev1.Pod, error) {
	asked := time.Now()
	l.callers.Add(1)
	if err := l.lock.Acquire(ctx, 1); err != nil {
		l.callers.Add(-1)
		return nil, err
	}
	defer func() {
		if l.callers.Add(-1) == 0 {
			l.last = podList{}
		}
		l.lock.Release(1)
	}()
	if l.last.namespace != namespace || !l.last.began.After(asked) {
		began := time.Now()
		ctx, cancel := context.WithTimeout(ctx, listTimeout)
		defer cancel()
		var list corev1.PodList
		if err := live.List(ctx, &list, client.InNamespace(namespace), notSucceeded); err != nil {
			return nil, fmt.Errorf("listing the pods of namespace %s: %w", namespace, err)
		}
		l.last = podList{namespace: namespace, began: began, pods: list.Items}
	}
	return l.last.pods, nil
}
