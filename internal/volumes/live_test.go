package volumes_test

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/volumes"
)

// numberedLists answers each list slowly, with one pod that is named after the list's number.
type numberedLists struct {
	client.Reader

	begun atomic.Int64
}

func (l *numberedLists) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	name := strconv.FormatInt(l.begun.Add(1), 10)
	<-time.After(5 * time.Millisecond)
	list.(*corev1.PodList).Items = []corev1.Pod{{
		ObjectMeta: metav1.ObjectMeta{Namespace: new(client.ListOptions).ApplyOptions(options).Namespace, Name: name},
		Spec: corev1.PodSpec{NodeName: "worker", Volumes: []corev1.Volume{
			{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}},
		}},
	}}
	return nil
}

func TestLivePodsShareOnlyListsThatBeganLater(t *testing.T) {
	const callers, calls = 20, 5
	var lists numberedLists
	pods := volumes.NewLivePods()
	var running sync.WaitGroup
	for i := range callers {
		pvc := client.ObjectKey{Namespace: "shop", Name: "data"}
		if i == 0 {
			pvc.Namespace = "other"
		}
		running.Go(func() {
			for range calls {
				before := lists.begun.Load()
				found, err := pods.Consumers(t.Context(), &lists, []client.ObjectKey{pvc})
				if assert.NoError(t, err) && assert.Len(t, found, 1) {
					number, _ := strconv.ParseInt(found[0].Pod.Name, 10, 64)
					assert.Greater(t, number, before)
				}
			}
		})
	}
	running.Wait()
	assert.Less(t, lists.begun.Load(), int64(callers*calls))
}

type hangingLists struct{ client.Reader }

func (hangingLists) List(ctx context.Context, _ client.ObjectList, _ ...client.ListOption) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestLivePodsGiveUpOnAListThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pods := volumes.NewLivePods()
		pvcs := []client.ObjectKey{{Namespace: "shop", Name: "data"}}
		_, err := pods.Consumers(t.Context(), hangingLists{}, pvcs)
		require.ErrorIs(t, err, context.DeadlineExceeded)

		found, err := pods.Consumers(t.Context(), &numberedLists{}, pvcs)
		require.NoError(t, err)
		assert.Len(t, found, 1)
	})
}
