package soak_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/sim"
)

// endings sees every version of every request, even of one that is deleted as it ends.
type endings struct {
	mu    sync.Mutex
	fresh []*unstructured.Unstructured
}

// watch fails the test if a request fails without saying why, or changes its final phase. It passes each success to judge, and
// each suspect backup.
func (e *endings) watch(t *testing.T, env *sim.Env, judge func(*unstructured.Unstructured)) {
	for _, kind := range requestKinds {
		watcher, err := env.Client.Watch(t.Context(), listOf(v1alpha1.GroupVersion.WithKind(kind)))
		require.NoError(t, err)
		env.Go(func() {
			e.follow(t, watcher, judge)
			assert.Error(t, t.Context().Err(), "the watch of %s ended early", kind)
		})
	}
}

func (e *endings) follow(t *testing.T, watcher watch.Interface, judge func(*unstructured.Unstructured)) {
	final := map[types.UID]string{}
	for event := range watcher.ResultChan() {
		request, ok := event.Object.(*unstructured.Unstructured)
		if !ok {
			continue
		}
		phase, message := statusOf(request, "phase"), statusOf(request, "message")
		if phase == string(v1alpha1.BackupSuspect) {
			judge(request)
			phase = string(v1alpha1.BackupDone) // A failed restore casts doubt on a backup that has ended.
		}
		if was, ended := final[request.GetUID()]; ended {
			assert.Equal(t, was, phase, "the final phase of %s", request.GetName())
		} else if slices.Contains(finalPhases, phase) {
			final[request.GetUID()] = phase
			if phase == "Failed" && assert.NotEmpty(t, message, "why %s failed", request.GetName()) {
				t.Logf("%s %s failed: %s", request.GetKind(), request.GetName(), message)
			}
			if phase != "Failed" && phase != "Aborted" {
				judge(request)
			}
			e.mu.Lock()
			e.fresh = append(e.fresh, request)
			e.mu.Unlock()
		}
	}
}

// take returns the requests that have ended since the last call.
func (e *endings) take() (ended []*unstructured.Unstructured) {
	e.mu.Lock()
	defer e.mu.Unlock()
	ended, e.fresh = e.fresh, nil
	return ended
}

// has reports whether a request has ended since the last take.
func (e *endings) has(name string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.ContainsFunc(e.fresh, func(request *unstructured.Unstructured) bool { return request.GetName() == name })
}
