package plugin_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/pluginscript"
	"github.com/ballast-storage/ballast/test/sim"
)

var (
	seed   = flag.Uint64("plan.seed", 1, "seed of the random cluster states")
	rounds = flag.Int("plan.rounds", 6, "random cluster states for each scheme")
)

const questionsPerState = 4

// TestThePlanIsWhatTheOperatorDoes disturbs a cluster at random, plans a maintenance, and then asks
// for it. What can go ahead must be carried out, and what is blocked must be held for a reason that
// the plan gave, with the storage untouched.
func TestThePlanIsWhatTheOperatorDoes(t *testing.T) {
	t.Parallel()
	for _, parity := range []int32{1, 2} {
		t.Run(fmt.Sprintf("%d+%d", parity, parity), func(t *testing.T) {
			stripe := func(cluster *v1alpha1.StorageCluster) {
				cluster.Spec.Stripe = &v1alpha1.Stripe{DataChunks: &parity, ParityChunks: &parity}
			}
			sim.Run(t, sim.Options{Workers: 7, Example: &sandbox.Example{EditCluster: stripe}}, func(t *testing.T, env *sim.Env) {
				w := &walk{t: t, env: env, nodes: env.StorageNodes(), seen: map[string]int{}}
				w.random = rand.New(rand.NewPCG(*seed, uint64(parity)))
				for i, node := range w.nodes {
					env.Volumes = append(env.Volumes,
						env.AddVolume(fmt.Sprint("data-", i), harness.VolumeOptions{StorageNode: node.Status.UUID, NoPod: true}))
				}
				for range *rounds {
					w.round()
				}
				w.finalRemoval()
				t.Log(w.seen)
				assert.NotZero(t, w.seen["Go"])
				assert.NotZero(t, w.seen["Blocked"])
			})
		})
	}
}

type walk struct {
	t      *testing.T
	env    *sim.Env
	random *rand.Rand
	nodes  []v1alpha1.StorageNode
	seen   map[string]int
	names  int
}

func pick[T any](w *walk, items []T) T { return items[w.random.IntN(len(items))] }

func (w *walk) name() string {
	w.names++
	return fmt.Sprint("object-", w.names)
}

func (w *walk) round() {
	w.env.Eventually(func() error { return pluginscript.Idle(w.t.Context(), w.env.Env) })
	disturbed := slices.Clone(w.nodes)
	w.random.Shuffle(len(disturbed), func(i, j int) { disturbed[i], disturbed[j] = disturbed[j], disturbed[i] })
	disturbed = disturbed[:2]
	// Only the first disturbance takes a node away, since the budget might not allow another.
	undoFirst := pick(w, []disturbance{w.nothing, w.nothing, w.shutDown, w.suspend, w.drain})(disturbed[0])
	undoSecond := pick(w,
		[]disturbance{w.nothing, w.cordon, w.pin, w.lonelyVolume, w.fill, w.switchMigrationOff, w.allowTwoDrains})(disturbed[1])

	// Whatever goes ahead changes the state, so it comes last.
	var last func()
	for range questionsPerState {
		action, node := pick(w, []string{"drain", "restart", "remove"}), pick(w, slices.Concat(w.nodes, disturbed, disturbed))
		isDisturbed := slices.ContainsFunc(disturbed, func(n v1alpha1.StorageNode) bool { return n.UID == node.UID })
		canSpare := len(w.nodes) > 4 && !isDisturbed
		switch plan := w.plan(action, node); {
		case plan.Verdict == v1alpha1.VerdictBlocked:
			w.expectHeld(action, node, plan)
		case action != "remove" || canSpare:
			last = func() { w.expectDone(action, node, plan) }
		}
	}
	if last != nil {
		last()
	}
	undoSecond()
	undoFirst()
}

// finalRemoval asks for what few disturbed states allow.
func (w *walk) finalRemoval() {
	w.env.Eventually(func() error { return pluginscript.Idle(w.t.Context(), w.env.Env) })
	node := pick(w, w.nodes)
	if plan := w.plan("remove", node); plan.Verdict == v1alpha1.VerdictGo {
		w.expectDone("remove", node, plan)
	} else {
		w.expectHeld("remove", node, plan)
	}
}

func (w *walk) plan(action string, node v1alpha1.StorageNode) v1alpha1.Plan {
	result := w.env.RunPlugin(w.t.Context(), "", "plan", action, node.Spec.WorkerNode, "-o", "json")
	require.Empty(w.t, result.Stderr)
	var report struct{ Plans []v1alpha1.Plan }
	require.NoError(w.t, json.Unmarshal([]byte(result.Stdout), &report))
	require.Len(w.t, report.Plans, 1)
	plan := report.Plans[0]
	w.t.Logf("%s %s: %s %v", action, node.Spec.WorkerNode, plan.Verdict, plan.Blockers)
	require.Equal(w.t, map[v1alpha1.Verdict]int{v1alpha1.VerdictGo: 0, v1alpha1.VerdictBlocked: 2}[plan.Verdict], result.ExitCode)
	return plan
}

func (w *walk) expectHeld(action string, node v1alpha1.StorageNode, plan v1alpha1.Plan) {
	w.seen["Blocked"]++
	effects := w.env.Effects()
	foreseen := func(blockers ...string) bool {
		return len(blockers) > 0 && !slices.ContainsFunc(blockers, func(blocker string) bool {
			return !slices.ContainsFunc(plan.Blockers, func(planned v1alpha1.PlanBlocker) bool { return planned.Message == blocker })
		})
	}
	if worker := node.Spec.WorkerNode; action == "drain" {
		w.env.Release(worker, true)
		cluster := w.env.Cluster()
		w.env.WaitFor(cluster, func() bool {
			drain := disruption.DrainOf(cluster, worker)
			return drain != nil && (drain.Phase != v1alpha1.DrainDetected || foreseen(drain.Blockers...))
		})
		require.Equal(w.t, v1alpha1.DrainDetected, disruption.DrainOf(cluster, worker).Phase)
		w.env.Release(worker, false)
		w.env.DrainIs(worker, "")
	} else {
		op := harness.Op(w.name(), v1alpha1.NodeAction(action), node)
		w.env.Create(op)
		w.env.WaitFor(op, func() bool { return op.Status.Phase.Final() || foreseen(op.Status.Blockers...) })
		require.True(w.t, !op.Status.Phase.Final() || foreseen(op.Status.Message), "the operation ended: %s", op.Status.Message)
		w.env.Delete(op)
		w.env.WaitGone(op)
	}
	for effect := range effects() {
		require.False(w.t, strings.HasPrefix(effect, "node.") || strings.HasPrefix(effect, "migration."), "%s happened", effect)
	}
}

func (w *walk) expectDone(action string, node v1alpha1.StorageNode, plan v1alpha1.Plan) {
	w.seen["Go"]++
	w.seen["Go "+action]++
	w.t.Log("carrying out", action, node.Spec.WorkerNode)
	if worker := node.Spec.WorkerNode; action == "drain" {
		if disruption.DrainOf(w.env.Cluster(), worker) == nil {
			w.drain(node)()
		}
		return
	}
	w.env.Run(harness.Op(w.name(), v1alpha1.NodeAction(action), node))
	if action != "remove" {
		return
	}
	w.nodes = slices.DeleteFunc(w.nodes, func(n v1alpha1.StorageNode) bool { return n.UID == node.UID })
	require.NotEmpty(w.t, plan.Volumes)
	for _, planned := range plan.Volumes {
		volume := w.env.Volumes[slices.IndexFunc(w.env.Volumes, func(v harness.Volume) bool { return v.Name == path.Base(planned.Name) })]
		target := w.nodes[slices.IndexFunc(w.nodes, func(n v1alpha1.StorageNode) bool { return n.Spec.WorkerNode == planned.To })]
		assert.Equal(w.t, target.Status.UUID, w.env.NodeOf(volume), "the destination of %s", planned.Name)
	}
}

// disturbance changes the cluster, waits until the change has settled, and returns its undoing.
type disturbance func(v1alpha1.StorageNode) (undo func())

func (w *walk) nothing(v1alpha1.StorageNode) func() { return func() {} }

// awaitLoss waits until the backend and the ledger have both taken in that a node is down.
func (w *walk) awaitLoss() {
	cluster := w.env.Cluster()
	w.env.WaitFor(cluster, func() bool {
		down := len(cluster.Status.Budget.Charges)
		return down > 0 && len(cluster.Status.Budget.Claims) == 0 &&
			(down < int(*cluster.Spec.Stripe.ParityChunks) || cluster.Status.Status == "degraded")
	})
}

func (w *walk) shutDown(node v1alpha1.StorageNode) func() {
	w.t.Log("shutting down", node.Spec.WorkerNode)
	w.env.Run(harness.Op(w.name(), v1alpha1.ActionShutdown, node))
	w.awaitLoss()
	return func() {
		if w.env.BackendStatus(node) == "offline" {
			w.env.Run(harness.Op(w.name(), v1alpha1.ActionRestart, node))
		}
	}
}

func (w *walk) suspend(node v1alpha1.StorageNode) func() {
	w.t.Log("suspending", node.Spec.WorkerNode)
	w.env.Run(harness.Op(w.name(), v1alpha1.ActionSuspend, node))
	return func() {
		w.env.WaitFor(&node, func() bool { return disruption.DrainOf(w.env.Cluster(), node.Spec.WorkerNode) == nil })
		w.env.Run(harness.Op(w.name(), v1alpha1.ActionResume, node))
	}
}

func (w *walk) drain(node v1alpha1.StorageNode) func() {
	worker := node.Spec.WorkerNode
	w.t.Log("draining", worker)
	w.env.Release(worker, true)
	w.env.DrainIs(worker, v1alpha1.DrainDraining)
	w.awaitLoss()
	return func() { w.env.Release(worker, false) }
}

func (w *walk) cordon(node v1alpha1.StorageNode) func() {
	w.t.Log("cordoning", node.Spec.WorkerNode)
	machine := harness.Machine(node.Spec.WorkerNode)
	w.env.Edit(machine, func() { machine.Spec.Unschedulable = true })
	return func() { w.env.Edit(machine, func() { machine.Spec.Unschedulable = false }) }
}

func (w *walk) pin(node v1alpha1.StorageNode) func() {
	w.t.Log("pinning a volume to", node.Spec.WorkerNode)
	volume := w.env.Volumes[slices.IndexFunc(w.env.Volumes, func(v harness.Volume) bool { return w.env.NodeOf(v) == node.Status.UUID })]
	pvc := &corev1.PersistentVolumeClaim{ObjectMeta: harness.Meta(volume.Name)}
	w.env.Edit(pvc, func() { pvc.Annotations[v1alpha1.AnnotationSelectedNode] = node.Status.UUID })
	w.env.WaitFor(pvc, func() bool { return pvc.Annotations[v1alpha1.AnnotationPinApplied] != "" })
	return func() { w.env.Edit(pvc, func() { delete(pvc.Annotations, v1alpha1.AnnotationSelectedNode) }) }
}

// lonelyVolume has neither a standby nor a PV.
func (w *walk) lonelyVolume(node v1alpha1.StorageNode) func() {
	w.t.Log("creating a volume without a standby on", node.Spec.WorkerNode)
	volumes := "/clusters/" + w.env.Volumes[0].ClusterID + "/storage-pools/" + w.env.Volumes[0].Pool + "/volumes/"
	request := map[string]string{"name": w.name(), "size": "1G", "ha_type": "single", "host_id": node.Status.UUID}
	volume := volumes + path.Base(w.env.REST(http.MethodPost, volumes, request, nil)) + "/"
	return func() {
		w.env.REST(http.MethodDelete, volume, nil, nil)
		w.env.Eventually(func() error {
			if _, err := w.env.TryREST(http.MethodGet, volume, nil, nil); err == nil {
				return errors.New("the volume is still there")
			}
			return nil
		})
	}
}

func (w *walk) fill(v1alpha1.StorageNode) func() {
	w.t.Log("filling the cluster")
	use := func(used int64) {
		for _, node := range w.nodes {
			require.NoError(w.t, w.env.Backend.SetNodeCapacity(node.Status.UUID, 100<<30, used))
		}
	}
	use(80 << 30)
	return func() { use(0) }
}

func (w *walk) editCluster(change func(*v1alpha1.StorageClusterSpec)) func() {
	cluster := w.env.Cluster()
	before := *cluster.Spec.DeepCopy()
	w.env.Edit(cluster, func() { change(&cluster.Spec) })
	return func() { w.env.Edit(cluster, func() { cluster.Spec = before }) }
}

func (w *walk) switchMigrationOff(v1alpha1.StorageNode) func() {
	w.t.Log("switching migration off")
	return w.editCluster(func(spec *v1alpha1.StorageClusterSpec) {
		spec.VolumeMigrationSettings = &v1alpha1.VolumeMigrationSettings{Enabled: new(false)}
	})
}

func (w *walk) allowTwoDrains(v1alpha1.StorageNode) func() {
	w.t.Log("allowing two drains")
	return w.editCluster(func(spec *v1alpha1.StorageClusterSpec) { spec.MaxConcurrentWorkerRestarts = new(int32(2)) })
}
