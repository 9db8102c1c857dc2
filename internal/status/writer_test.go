package status_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

const retry = 10 * time.Second

type fixture struct {
	config   status.Config
	recorder *events.FakeRecorder
	cluster  *v1alpha1.StorageCluster
}

func newFixture(t *testing.T) fixture {
	scheme := runtime.NewScheme()
	require.NoError(t, v1alpha1.AddToScheme(scheme))
	cluster := &v1alpha1.StorageCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "storage", Name: "one"}}
	c := fake.NewClientBuilder().WithScheme(scheme).WithStatusSubresource(cluster).Build()
	require.NoError(t, c.Create(t.Context(), cluster))
	recorder := events.NewFakeRecorder(10)
	return fixture{status.Config{Client: c, Events: status.Events{Recorder: recorder}, Retry: retry}, recorder, cluster}
}

func (f fixture) stored(t *testing.T) *v1alpha1.StorageCluster {
	cluster := &v1alpha1.StorageCluster{}
	require.NoError(t, f.config.Client.Get(t.Context(), client.ObjectKeyFromObject(f.cluster), cluster))
	return cluster
}

// overtake makes the fixture's copy stale.
func (f fixture) overtake(t *testing.T) {
	other := f.stored(t)
	other.Status.ActiveOpsRef = "other"
	require.NoError(t, f.config.Client.Status().Update(t.Context(), other))
}

// summary lists the conditions as Type=Status/Reason.
func summary(obj status.Object) string {
	var all []string
	for _, c := range obj.Standard().Conditions {
		all = append(all, fmt.Sprintf("%s=%s/%s", c.Type, c.Status, c.Reason))
	}
	return strings.Join(all, " ")
}

func TestFinishDerivesConditionsAndTheRequeue(t *testing.T) {
	down, secrets := errors.New("no answer"), schema.GroupResource{Resource: "secrets"}
	overdue, _ := status.AsWait(status.Unreadable(down))
	for name, tc := range map[string]struct {
		err              error
		conditions, says string
		requeue          time.Duration
		returned         bool
	}{
		"success": {requeue: time.Minute},
		"a wait": {
			err: status.Progressing("soon"), conditions: "Ready=False/Progressing Reconciling=True/Progressing", requeue: time.Minute,
		},
		"blockers": {
			err: status.Blocked("waiting", "a", "b"), conditions: "Ready=False/Blocked Reconciling=True/Blocked",
			says: "waiting: a | b", requeue: time.Minute,
		},
		"a wrapped stall": {
			err: fmt.Errorf("x: %w", status.Stalled("Odd", "look").Retried()), conditions: "Ready=False/Odd Stalled=True/Odd", requeue: retry,
		},
		"a failure": {err: status.Failed("never"), conditions: "Ready=False/Failed Stalled=True/Failed", requeue: time.Minute},
		"an unreadable backend": {
			err: status.Unreadable(down), conditions: "Ready=Unknown/BackendUnavailable Reconciling=True/BackendUnavailable", requeue: retry,
		},
		"one unreadable for long": {
			err: overdue.StalledIf(true), conditions: "Ready=Unknown/BackendUnavailable Stalled=True/BackendUnavailable", requeue: retry,
		},
		"a cluster that the backend lacks": {
			err: status.Unreadable(storage.ErrClusterNotFound), conditions: "Ready=False/MissingInBackend " +
				"Stalled=True/MissingInBackend", requeue: retry,
		},
		"a refused call": {
			err:        status.BackendError("trying", storage.ErrRefused),
			conditions: "Ready=False/BackendRefused Stalled=True/BackendRefused", requeue: retry,
		},
		"a missing permission": {
			err: apierrors.NewForbidden(secrets, "s", down), conditions: "Ready=False/Forbidden Stalled=True/Forbidden",
			says: "namespace storage holds a StorageCluster, add it to clusterNamespaces", requeue: retry,
		},
		"a lost lock":     {err: apierrors.NewConflict(secrets, "s", down)},
		"any other error": {err: down, conditions: "Ready=False/Progressing Reconciling=True/Progressing", returned: true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			w := status.NewWriter(f.config, f.cluster)
			w.RequeueAfter(time.Minute)
			w.RequeueAfter(time.Hour)
			result, err := w.Finish(t.Context(), tc.err)
			assert.Equal(t, tc.returned, err != nil)
			assert.Equal(t, tc.requeue, result.RequeueAfter)
			assert.Equal(t, apierrors.IsConflict(tc.err), status.Conflicted(result))
			assert.Equal(t, tc.conditions, summary(f.stored(t)))
			assert.Contains(t, status.Ready(f.stored(t)).Message, tc.says)
		})
	}
}

func TestAStaleObjectIsWrittenOnlyAsAPatch(t *testing.T) {
	for name, tc := range map[string]struct {
		option             status.Option
		condition, written bool
	}{
		"under the lock":        {option: status.Shared},
		"a patch":               {option: status.Patch, written: true},
		"a patch of conditions": {option: status.Patch, condition: true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			w := status.NewWriter(f.config, f.cluster, tc.option)
			f.overtake(t)
			f.cluster.Status.NQN = "mine"
			if tc.condition {
				status.SetCondition(f.cluster, "Mine", true, "Set", "")
			}
			w.Event(status.Event{Reason: "Told"})
			_, err := w.Finish(t.Context(), status.Progressing("soon"))
			require.NoError(t, err)

			stored := f.stored(t)
			assert.Equal(t, tc.written, stored.Status.NQN == "mine")
			assert.Equal(t, tc.written, len(f.recorder.Events) == 1)
			assert.Equal(t, "other", stored.Status.ActiveOpsRef)
			assert.Empty(t, summary(stored), "Ready is another controller's")
		})
	}
}

func TestOnlyAChangeIsWrittenLoggedAndAnnounced(t *testing.T) {
	f := newFixture(t)
	lines := 0
	ctx := log.IntoContext(t.Context(), funcr.New(func(_, _ string) { lines++ }, funcr.Options{}))
	revisions := sets.New[string]()
	for _, message := range []string{"first", "first", "second"} {
		_, err := status.NewWriter(f.config, f.stored(t), status.Announce).Finish(ctx, status.Stalled("Odd", "%s", message))
		require.NoError(t, err)
		revisions.Insert(f.stored(t).ResourceVersion)
	}
	assert.Len(t, revisions, 2)
	assert.Equal(t, 1, lines)
	assert.Len(t, f.recorder.Events, 1)
}

func TestAFinalizerKeepsUnsavedChanges(t *testing.T) {
	f := newFixture(t)
	w := status.NewWriter(f.config, f.cluster)
	f.cluster.Status.NQN = "mine"
	require.NoError(t, w.SetFinalizer(t.Context(), "example.com/keep", true))
	require.NoError(t, w.Save(t.Context()))
	assert.Equal(t, "mine", f.stored(t).Status.NQN)
	assert.Len(t, f.stored(t).Finalizers, 1)

	_, err := w.Finalize(t.Context(), "example.com/keep", nil)
	require.NoError(t, err)
	assert.Empty(t, f.stored(t).Finalizers)
}
