package scenario_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

// The operator dies twice over each call: just before it arrives, and just before its reply does.
func TestH15BringUpSurvivesAKillAtEveryCall(t *testing.T) {
	var box atomic.Pointer[sandbox.Sandbox]
	var mu sync.Mutex
	tries := map[string]int{}
	env := harness.Start(t, harness.Options{Sandbox: sandbox.Options{
		Workers: 3, Timing: "retry=200ms",
		WrapBackend: func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				mu.Lock()
				tries[r.Method+r.URL.Path]++
				try := tries[r.Method+r.URL.Path]
				mu.Unlock()
				if r.Method == http.MethodGet || try > 2 {
					next.ServeHTTP(w, r)
					return
				}
				if try == 2 {
					next.ServeHTTP(httptest.NewRecorder(), r)
				}
				assert.NoError(t, box.Load().KillOperator())
			})
		},
	}})
	box.Store(env.Sandbox)
	cluster, set, pool := plainCluster(sandbox.ExampleCluster), plainSet(1, 2, 3), plainPool(sandbox.ExamplePool)
	pool.Spec.QoS = &v1alpha1.PoolQoS{IOPS: 1000}
	env.Create(pool, set, cluster)
	awaitAllReady(t, env, cluster, set, pool)
	assert.Equal(t, map[string]int{"cluster.create": 1, "node.add": 3, "cluster.activate": 1, "pool.create": 1}, env.Backend.Stats().Effects)
}

func TestClustersComeAndGo(t *testing.T) {
	var spoil atomic.Bool
	env := harness.Start(t, harness.Options{Sandbox: sandbox.Options{
		Workers: 2, Timing: "retry=200ms,taskretry=10ms",
		// The backend fails every attempt to add a worker with a domain to a cluster without any.
		WrapBackend: func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if spoil.Load() && r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/storage-nodes/") {
					body, _ := io.ReadAll(r.Body)
					body = bytes.Replace(body, []byte("{"), []byte(`{"failure_domain":1,`), 1)
					r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
				}
				next.ServeHTTP(w, r)
			})
		},
	}})
	t.Run("other entries of the CSI Secret stay as they are", func(t *testing.T) { leavesOtherEntries(t, env.For(t)) })
	t.Run("another namespace needs the Role, and a name of its own", func(t *testing.T) { servesAnotherNamespace(t, env.For(t)) })
	t.Run("a failed add is explained, and tried again after an edit", func(t *testing.T) {
		env := env.For(t)
		spoil.Store(true)
		cluster, set := plainCluster(sandbox.ExampleCluster), plainSet(1)
		env.Create(cluster, set)
		awaitStalled(t, env, set, v1alpha1.ReasonAddFailed, "max retry reached", "too few CPUs")
		assert.Equal(t, 1, mutations(env)[routeAddHost])
		spoil.Store(false)
		env.Edit(set, func() { set.Spec.SPDKSystemMemory = "2G" })
		awaitAllReady(t, env, set)
		awaitCondition(t, env, cluster, v1alpha1.ConditionReady, v1alpha1.ReasonAwaitingNodes, "needs 3 nodes")
	})
	t.Run("a set that never made a node leaves nothing behind", func(t *testing.T) {
		env := env.For(t)
		set, worker := plainSet(2), workerObject(2)
		set.Name = "short-lived"
		env.Edit(worker, func() { worker.Spec.Unschedulable = true })
		env.Create(set)
		awaitCondition(t, env, set, v1alpha1.ConditionReady, v1alpha1.ReasonProgressing, "cordoned")
		env.WaitFor(worker, func() bool { return worker.Labels["io.simplyblock.storagenodeset"] == set.Name })
		env.Delete(set)
		env.WaitGone(set)
		env.WaitGone(&appsv1.DaemonSet{ObjectMeta: harness.Meta("simplyblock-storage-node-ds-short-lived")})
		env.Get(worker)
		assert.NotContains(t, worker.Labels, "io.simplyblock.storagenodeset")
	})
}

func leavesOtherEntries(t *testing.T, env *harness.Env) {
	const foreign = `{"clusters":[{"cluster_id":"theirs","cluster_secret":"s","weight":12345678901234567890}],"version":2}`
	env.Apply("{apiVersion: v1, kind: Secret, metadata: {name: simplyblock-csi-secret-v2, namespace: simplyblock}, stringData: {secret.json: '" + foreign + "'}}")
	cluster := plainCluster("brief")
	cluster.Spec.DeletionPolicy = v1alpha1.DeletionDelete
	env.Create(cluster)
	awaitCondition(t, env, cluster, v1alpha1.ConditionReady, v1alpha1.ReasonAwaitingNodes)
	assert.Contains(t, csiDocument(env), cluster.Status.UUID)
	env.Delete(cluster)
	env.WaitGone(cluster)
	assert.Equal(t, foreign, csiDocument(env)) //nolint:testifylint // JSONEq would round the large number.
	_, err := env.TryREST(http.MethodGet, "/clusters/"+cluster.Status.UUID+"/", nil, nil)
	require.ErrorContains(t, err, "404")
}

func servesAnotherNamespace(t *testing.T, env *harness.Env) {
	ours, theirs := plainCluster("shared-name"), plainCluster("shared-name")
	theirs.Namespace = "tenant"
	env.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "tenant"}}, ours, theirs)
	awaitStalled(t, env, theirs, v1alpha1.ReasonForbidden, "clusterNamespaces", "tenant")
	env.WaitFor(ours, func() bool { return ours.Status.UUID != "" })

	role, binding := &rbacv1.Role{ObjectMeta: harness.Meta("ballast")}, &rbacv1.RoleBinding{ObjectMeta: harness.Meta("ballast")}
	env.Get(role)
	env.Get(binding)
	role.ObjectMeta = metav1.ObjectMeta{Namespace: "tenant", Name: "ballast"}
	binding.ObjectMeta = role.ObjectMeta
	env.Create(role, binding)
	awaitStalled(t, env, theirs, v1alpha1.ReasonConflict, "simplyblock/shared-name")
	assert.Empty(t, theirs.Status.UUID)
}
