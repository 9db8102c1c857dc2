package guard

import (
	"context"
	"errors"
	"log"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

var (
	errForbidden = apierrors.NewForbidden(corev1.Resource("pods"), "guard", errors.New("no role"))
	errNetwork   = errors.New("connection refused")
)

// rig runs a guard against one pod, on synctest's clock.
type rig struct {
	terminate context.CancelFunc
	done      chan struct{}
	output    strings.Builder

	mu      sync.Mutex
	pod     corev1.Pod
	failure error
	changes *watch.RaceFreeFakeWatcher
}

func startRig(t *testing.T, failure error) *rig {
	r := &rig{done: make(chan struct{}), failure: failure, changes: watch.NewRaceFreeFake()}
	ctx, terminate := context.WithCancel(t.Context())
	r.terminate = terminate
	g := guard{name: "guard", connect: func() (pods, error) { return r, nil }, log: log.New(&r.output, "", 0)}
	go func() {
		defer close(r.done)
		g.run(ctx)
	}()
	synctest.Wait()
	return r
}

func (r *rig) Get(context.Context, string, metav1.GetOptions) (*corev1.Pod, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.pod.DeepCopy(), r.failure
}

func (r *rig) Watch(ctx context.Context, _ metav1.ListOptions) (watch.Interface, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.changes = watch.NewRaceFreeFake()
	r.changes.Add(r.pod.DeepCopy()) // As the API server does, so that no change is lost between two watches.
	context.AfterFunc(ctx, r.changes.Stop)
	return r.changes, nil
}

func (r *rig) change(edit func()) {
	r.mu.Lock()
	edit()
	r.changes.Modify(r.pod.DeepCopy())
	r.mu.Unlock()
	synctest.Wait()
}

func (r *rig) fail(failure error) { r.change(func() { r.failure = failure }) }

func (r *rig) release() {
	r.change(func() { r.pod.Annotations = map[string]string{v1alpha1.AnnotationGuardReleased: "drained"} })
}

func (r *rig) judge(status corev1.ConditionStatus, message string) {
	r.change(func() {
		r.pod.Status.Conditions = []corev1.PodCondition{{Type: v1alpha1.PodConditionSafeToLose, Status: status, Message: message}}
	})
}

func (r *rig) endsWithin(limit time.Duration) bool {
	select {
	case <-r.done:
		return true
	case <-time.After(limit):
		return false
	}
}

func TestLogsEachVerdictOnceAndHoldsUntilReleased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, nil)
		r.judge(corev1.ConditionFalse, "b is offline")
		r.judge(corev1.ConditionTrue, "all is well")
		r.terminate()
		require.False(t, r.endsWithin(time.Hour), "a safe verdict is no release")
		r.release()
		require.True(t, r.endsWithin(time.Second))
		assert.Equal(t, `held: the operator has given no verdict yet
held: b is offline
safe: all is well
asked to terminate; holding until the operator releases this worker
released: drained
`, r.output.String())
	})
}

func TestAReleaseStandsButEndsNoRunningGuard(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, nil)
		r.release()
		r.fail(errNetwork)
		require.False(t, r.endsWithin(time.Hour))
		r.terminate()
		require.True(t, r.endsWithin(time.Second))
	})
}

func TestFailuresEndOnlyATerminatingGuardAndOnlyIfFinal(t *testing.T) {
	for name, tc := range map[string]struct {
		failure error
		ends    bool
	}{
		"no network":     {errNetwork, false},
		"server error":   {apierrors.NewInternalError(errNetwork), false},
		"no role":        {errForbidden, true},
		"no account":     {apierrors.NewUnauthorized(""), true},
		"no credentials": {errNoCredentials, true},
		"no pod":         {apierrors.NewNotFound(corev1.Resource("pods"), "guard"), true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := startRig(t, tc.failure)
				require.False(t, r.endsWithin(time.Hour), "before SIGTERM")
				r.terminate()
				require.Equal(t, tc.ends, r.endsWithin(time.Hour))
				r.fail(nil)
				r.release()
				require.True(t, r.endsWithin(time.Minute))
			})
		})
	}
}

func TestOnlyALastingLossOfPermissionsReleases(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, nil)
		r.terminate()
		for range 5 {
			r.fail(errForbidden)
			require.False(t, r.endsWithin(refusalTimeout-time.Second))
			r.fail(nil)
			require.False(t, r.endsWithin(time.Minute))
		}
		r.fail(errForbidden)
		require.True(t, r.endsWithin(holdingWatch+refusalTimeout+2*retryPause))
	})
}
