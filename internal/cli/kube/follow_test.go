package kube

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

func TestFollowOutlastsAnOutageAndSeesTheDeletion(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a", UID: "1"}}
	changed := pod.DeepCopy()
	changed.Status.Phase = corev1.PodRunning
	var restarted atomic.Bool
	errDown := errors.New("restarting")
	events := watch.NewRaceFreeFake()
	events.Add(changed)
	events.Action(watch.Bookmark, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		ResourceVersion: "2",
		Annotations:     map[string]string{metav1.InitialEventsAnnotationKey: "true"},
	}})
	c := &Client{WithWatch: fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
		List: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error { return errDown },
		Watch: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) (watch.Interface, error) {
			if !restarted.Load() {
				return nil, errDown
			}
			return events, nil
		},
	}).Build()}

	var sawGone bool
	require.NoError(t, c.Follow(ctx, pod, func(gone bool, away error) (bool, error) {
		sawGone = gone
		if errors.Is(away, errDown) {
			restarted.Store(true)
		}
		if pod.Status.Phase == corev1.PodRunning {
			assert.NoError(t, away)
			events.Delete(changed)
		}
		return false, nil
	}))
	assert.True(t, sawGone)
	assert.Equal(t, corev1.PodRunning, pod.Status.Phase)
}
