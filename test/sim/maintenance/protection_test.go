package maintenance_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/internal/webhook/cert"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func TestProtectionOutlivesTheClusterUntilAnOverride(t *testing.T) {
	t.Parallel()
	for _, cascade := range []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground} {
		t.Run(string(cascade), func(t *testing.T) {
			sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
				cluster, two := env.Cluster(), harness.Worker(2)
				require.NoError(t, env.Client.Delete(t.Context(), cluster, client.PropagationPolicy(cascade)))
				env.WaitGone(cluster)
				env.Pass(time.Minute)
				env.BudgetsAre(4)
				require.ErrorContains(t, env.Evict(env.SPDKPod(two)), "has been deleted, but its storage still runs")
				inSyncIs(env, two, corev1.ConditionUnknown, v1alpha1.ReasonUnmanaged)

				env.Override(harness.Machine(two), time.Minute)
				env.Pass(2 * time.Minute)
				require.ErrorContains(t, env.Evict(env.SPDKPod(two)), "has been deleted", "the override has expired")
				env.Override(harness.Machine(two), time.Hour)
				env.Eventually(func() error { return env.Evict(env.SPDKPod(two)) })
				require.Error(t, env.Evict(env.SPDKPod(one)))
			})
		})
	}
}

func TestAClusterThatCannotBeDeletedIsStillDrained(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		cluster := env.Cluster()
		env.Edit(cluster, func() { cluster.Spec.DeletionPolicy = v1alpha1.DeletionDelete })
		require.NoError(t, env.Client.Delete(t.Context(), cluster))
		waitForCondition(env, v1alpha1.ConditionReady, v1alpha1.ReasonNotEmpty)
		env.Release(one, true)
		env.DrainIs(one, v1alpha1.DrainDraining)
		env.BudgetsAre(3)
		env.Release(one, false)
		env.BudgetsAre(4)
		inSyncIs(env, one, corev1.ConditionTrue, v1alpha1.ReasonInSync)
	})
}

func TestGuardThatIsEvictedWithoutADrainStopsNothing(t *testing.T) {
	sim.Run(t, withGuards(0), func(t *testing.T, env *sim.Env) {
		guard, effects := readyGuard(t, env, 1), env.Effects()
		require.ErrorContains(t, env.Evict(guard), "is not being drained")
		env.Pass(time.Minute)
		assert.Empty(t, effects())
		assert.Empty(t, env.Cluster().Status.Drains)
	})
}

func TestAnOverrideThatWasTooFarAheadNeverCounts(t *testing.T) {
	options := sim.WithVolumes(0)
	sim.Run(t, options, func(t *testing.T, env *sim.Env) {
		nodes := env.StorageNodes()
		env.Run(harness.Op("shutdown", v1alpha1.ActionShutdown, nodes[2]))
		effects, op := env.Effects(), harness.Op("restart", v1alpha1.ActionRestart, nodes[1])
		env.Create(op)
		env.Release(one, true)
		for _, object := range []client.Object{op, harness.Machine(one)} {
			env.Override(object, 24*time.Hour+time.Minute)
		}
		env.Pass(3 * time.Minute)
		env.OpSays(op, "was set more than a day ahead")
		env.DrainIs(one, v1alpha1.DrainDetected, "was set more than a day ahead")
		assert.Empty(t, effects())
		env.Override(harness.Machine(one), time.Hour)
		env.DrainIs(one, v1alpha1.DrainDraining)
	})
}

func inSyncIs(env *sim.Env, worker string, want corev1.ConditionStatus, reason string) {
	machine := harness.Machine(worker)
	env.WaitFor(machine, func() bool {
		condition := topology.InSyncCondition(machine)
		return condition.Status == want && condition.Reason == reason
	})
}

func TestWorkersShowWhetherTheirStorageIsInSync(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		inSyncIs(env, one, corev1.ConditionTrue, v1alpha1.ReasonInSync)
		inSyncIs(env, harness.Worker(5), "", "")
		env.Release(one, true)
		inSyncIs(env, one, corev1.ConditionFalse, v1alpha1.ReasonDraining)
		env.DrainIs(one, v1alpha1.DrainDraining)
		env.Release(one, false)
		inSyncIs(env, one, corev1.ConditionFalse, v1alpha1.ReasonResyncing)
		inSyncIs(env, one, corev1.ConditionTrue, v1alpha1.ReasonInSync)
		assert.Empty(t, env.Cluster().Status.Budget.Charges)

		env.Backend.SetUnreachable(true)
		inSyncIs(env, one, corev1.ConditionUnknown, v1alpha1.ReasonBackendUnavailable)
		env.Backend.SetUnreachable(false)
		env.Run(harness.Op("retire", v1alpha1.ActionRemove, env.StorageNodes()[0]))
		inSyncIs(env, one, "", "")
	})
}

func TestAServingPodIsNeitherEvictedNorDeletedWithoutADrain(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		pod, effects := env.SPDKPod(one), env.Effects()
		require.ErrorContains(t, env.Evict(pod), "is not being drained")
		require.ErrorContains(t, env.Client.Delete(t.Context(), pod), "is not being drained")
		env.StopOperator()
		require.ErrorContains(t, env.Client.Delete(t.Context(), pod), "has not released its worker")
		env.StartOperator()
		env.Pass(time.Minute)
		assert.Empty(t, effects())

		env.KillWorker(one)
		env.Eventually(func() error { return client.IgnoreNotFound(env.Client.Delete(t.Context(), pod)) })
	})
}

func TestAWebhookThatTheAPIServerCannotReachIsNamed(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		waitForCondition(env, v1alpha1.ConditionWebhookReachable, v1alpha1.ReasonReachable)
		env.BlockWebhooks(true)
		drainInVain(t, env, one)
		assert.Contains(t, waitForCondition(env, v1alpha1.ConditionWebhookReachable, v1alpha1.ReasonUnreachable).Message, "port 9443")
		env.BlockWebhooks(false)
		waitForCondition(env, v1alpha1.ConditionWebhookReachable, v1alpha1.ReasonReachable)
	})
}

func TestAForgedAdmissionReviewLearnsAndChangesNothing(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		env.Cordon(one)
		review := fmt.Sprintf(`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"namespace":%q,"name":%q,"object":{}}}`,
			sandbox.Namespace, env.SPDKPod(one).Name)
		post := func(path string) int {
			request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, strings.NewReader(review))
			request.Header.Set("Content-Type", "application/json")
			reply := httptest.NewRecorder()
			env.Webhooks().ServeHTTP(reply, request)
			return reply.Code
		}
		for _, path := range []string{"/validate-v1-pod-eviction", "/validate-v1-pod-eviction/", "/validate-v1-pod-eviction/guess"} {
			assert.NotEqual(t, http.StatusOK, post(path), path)
		}
		env.Pass(time.Minute)
		assert.Empty(t, env.Cluster().Status.Drains)

		// The same review counts at the path that only the API server knows.
		configuration := &admissionregistrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: cert.Validating}}
		env.Get(configuration)
		i := slices.IndexFunc(
			configuration.Webhooks,
			func(w admissionregistrationv1.ValidatingWebhook) bool { return strings.HasPrefix(w.Name, "eviction.") },
		)
		require.Equal(t, http.StatusOK, post(*configuration.Webhooks[i].ClientConfig.Service.Path))
		env.DrainIs(one, v1alpha1.DrainDraining)
	})
}

func TestADrainThatSkipsOwnerlessPodsMeetsTheGate(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		talos := kubectlDrain{timeout: 5 * time.Minute, skipOwnerless: true}
		require.True(t, tryDrain(t, env, one, talos))
		assert.Equal(t, "offline", env.BackendStatus(env.StorageNodes()[0]))
		require.False(t, tryDrain(t, env, two, talos))
		env.DrainIs(two, v1alpha1.DrainDetected, "2 hosts would be out")
	})
}

func TestADrainOutlivesTheClusterAsBallastsOwn(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		env.Release(one, true)
		env.DrainIs(one, v1alpha1.DrainDraining)
		env.Pass(time.Second)
		cluster := env.Cluster()
		env.Delete(cluster)
		env.WaitGone(cluster)
		again := &v1alpha1.StorageCluster{ObjectMeta: harness.Meta(cluster.Name), Spec: cluster.Spec}
		env.Create(again)
		env.DrainIs(one, v1alpha1.DrainDraining, "released")
		env.Release(one, false)
		env.DrainIs(one, v1alpha1.DrainRestartCalled, "back in sync")
		assert.Empty(t, env.Events(again, v1alpha1.EventTakenOver))
	})
}

func TestAWorkerWhoseNodeCannotBePatchedHoldsNoOtherDrain(t *testing.T) {
	var refusing atomic.Bool
	options := sim.WithVolumes(0)
	options.WrapKubernetes = func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if refusing.Load() && r.Method == http.MethodPatch && r.URL.Path == "/api/v1/nodes/"+harness.Worker(2) {
				http.Error(w, "a policy forbids it", http.StatusUnprocessableEntity)
				return
			}
			next.ServeHTTP(w, r)
		})
	}
	sim.Run(t, options, func(t *testing.T, env *sim.Env) {
		refusing.Store(true)
		stuck := harness.Machine(harness.Worker(2))
		env.Edit(stuck, func() {
			metav1.SetMetaDataAnnotation(&stuck.ObjectMeta, v1alpha1.AnnotationEvictionAttempt, "1999-01-01T00:00:00Z")
		})
		env.Release(one, true)
		env.DrainIs(one, v1alpha1.DrainDraining)
		assert.Regexp(t, `Reconciler error.*worker-2.*"controller"="drain"`, env.OperatorLog())
	})
}

func TestAHeldDrainWarnsOfThePlatformEvenWithoutADeadline(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(_ *testing.T, env *sim.Env) {
		env.KillWorker(harness.Worker(3))
		env.Release(one, true)
		env.WaitForEvent(env.Cluster(), v1alpha1.EventDrainDeadlineNear)
	})
}
