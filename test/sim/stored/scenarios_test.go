package stored_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
)

// opName is the name of the request in every recording.
const opName = "op"

var (
	firstWorker = harness.Worker(1)
	// spareWorker has no storage node, and runs the pod of the volume.
	spareWorker = harness.Worker(sandbox.DefaultWorkers)
)

type volumeUse int

const (
	inUse volumeUse = iota
	idle
	// noVolume also leaves out the example cluster, for a scenario that builds its own.
	noVolume
)

// effects counts what has really happened in the backend.
type effects = map[string]int

// scenario repeats the set-up of one recording, and says how its operation must end.
type scenario struct {
	volume  volumeUse
	prepare func(*upgrade)
	// start creates the request. steer, if set, does what else it takes to get to a moment.
	start func(*upgrade)
	steer func(*upgrade, *moment)
	// replay replaces start and steer where today's operator makes other calls than 1e07576 did.
	replay func(*upgrade, *moment)
	finish func(*upgrade)
	// effects are all that the backend may do from the request to the end.
	effects effects
	// check replaces effects where these depend on the moment.
	check func(*testing.T, effects)
}

func (s scenario) checkEffects(t *testing.T, got effects) {
	t.Helper()
	if s.check != nil {
		s.check(t, got)
		return
	}
	assert.Equal(t, s.effects, got)
}

var (
	restarted   = effects{"node.shutdown": 1, "node.restart": 1}
	relocated   = effects{"node.shutdown": 1, "node.restart": 1, "node.promote": 1}
	resumed     = effects{"node.suspend": 1, "node.resume": 1}
	allRolled   = effects{"node.shutdown": 4, "node.restart": 4}
	oneMigrated = effects{"migration.create": 1, "migration.continue": 1, "migration.cutover": 1}
)

// scenarios are keyed by the names of the files in testdata.
var scenarios = map[string]scenario{
	"node-restart":            nodeOp(v1alpha1.ActionRestart, "", "online", restarted),
	"node-restart-cancelled":  nodeOp(v1alpha1.ActionRestart, "Stopping call recorded", "online", restarted),
	"node-shutdown":           nodeOp(v1alpha1.ActionShutdown, "", "offline", effects{"node.shutdown": 1}),
	"node-shutdown-cancelled": nodeOp(v1alpha1.ActionShutdown, "Stopping call recorded", "online", restarted),
	"node-suspend":            nodeOp(v1alpha1.ActionSuspend, "", "suspended", effects{"node.suspend": 1}),
	"node-suspend-cancelled":  nodeOp(v1alpha1.ActionSuspend, "Suspending call recorded", "online", resumed),
	"node-resume":             nodeOp(v1alpha1.ActionResume, "", "online", effects{"node.resume": 1}).after(suspendFirstNode),
	"node-resume-cancelled": nodeOp(v1alpha1.ActionResume, "Resuming call recorded", "online", effects{"node.resume": 1}).
		after(suspendFirstNode),

	"node-remove": nodeOp(v1alpha1.ActionRemove, "", "removed",
		sum(oneMigrated, effects{"node.suspend": 1, "volume.delete": 1, "node.remove": 1})).after(prepareRemoval),
	"node-remove-cancelled-early": nodeOp(v1alpha1.ActionRemove, "Suspending call recorded", "online", resumed).after(prepareRemoval),
	"node-remove-cancelled": nodeOp(v1alpha1.ActionRemove, "migration Running prepare accepted continue accepted", "online",
		sum(oneMigrated, resumed)).after(prepareRemoval),

	"node-migrate":                 relocation("", spareWorker, relocated),
	"node-migrate-cancelled-early": relocation("Migrating call recorded", firstWorker, restarted),
	"node-migrate-cancelled-late":  relocation("Restarting call recorded", spareWorker, relocated).after(restartQuickly),
	"node-migrate-cancelled-slow":  relocation("Restarting call recorded", spareWorker, relocated).after(restartSlowly),

	"cluster-rolling-restart":            clusterOp(v1alpha1.ClusterRollingRestart, "", allRolled),
	"cluster-rolling-restart-cancelled":  clusterOp(v1alpha1.ClusterRollingRestart, "shutting-down call recorded", restarted),
	"cluster-rolling-restart-taken-over": takenOverRollingRestart(),

	"cluster-activate":           growth(v1alpha1.ClusterActivate, "", buildThreeNodes, "cluster.activate"),
	"cluster-activate-cancelled": growth(v1alpha1.ClusterActivate, "activating call recorded", buildThreeNodes, "cluster.activate"),
	"cluster-expand":             growth(v1alpha1.ClusterExpand, "", addNodesWithoutStore, "cluster.expand"),
	"cluster-expand-cancelled":   growth(v1alpha1.ClusterExpand, "expanding call recorded", addNodesWithoutStore, "cluster.expand"),

	"cluster-shutdown":           power(v1alpha1.ClusterShutdown, false),
	"cluster-shutdown-cancelled": power(v1alpha1.ClusterShutdown, true),
	"cluster-start":              power(v1alpha1.ClusterStart, false),
	"cluster-start-cancelled":    power(v1alpha1.ClusterStart, true),
	"cluster-restart":            power(v1alpha1.ClusterRestart, false),
	"cluster-restart-cancelled":  power(v1alpha1.ClusterRestart, true),

	"drain":           drain(evict, "online", restarted),
	"drain-suspended": drain(annotate, "suspended", sum(restarted, effects{"node.suspend": 1})).after(suspendFirstNode),

	"migration":         migration(false),
	"migration-aborted": migration(true),
	"backup":            backup(),
	"restore":           restore(),
}

func sum(a, b effects) effects {
	total := effects{}
	for _, part := range []effects{a, b} {
		for kind, count := range part {
			total[kind] += count
		}
	}
	return total
}

func (s scenario) after(prepare func(*upgrade)) scenario {
	s.prepare = prepare
	return s
}

// create creates a request, and deletes it at the position cancelAt, unless that is empty.
func (u *upgrade) create(request client.Object, cancelAt string) {
	if cancelAt != "" {
		u.after(at(cancelAt), func() { assert.NoError(u.t, u.env.Client.Delete(u.t.Context(), request)) })
	}
	u.env.Create(request.DeepCopyObject().(client.Object))
}

// requireEnd requires an operation to succeed or, if it was cancelled, to go away.
func (u *upgrade) requireEnd(op interface {
	client.Object
	Ops() *v1alpha1.OpsStatus
}, cancelled bool,
) {
	if cancelled {
		u.env.WaitGone(op)
		return
	}
	u.env.WaitFor(op, func() bool { return op.Ops().Phase.Final() && len(op.GetFinalizers()) == 0 })
	require.Equal(u.t, v1alpha1.OpsSucceeded, op.Ops().Phase, op.Ops().Message)
}

// requireFirstNode waits until no grant or lock is left, and requires the first node's status in the backend.
func (u *upgrade) requireFirstNode(status string) {
	if status == "offline" { // It stays charged.
		cluster := u.env.Cluster()
		u.env.WaitFor(cluster, func() bool { return len(cluster.Status.Budget.Claims) == 0 })
	} else {
		u.env.WaitIdle()
	}
	assert.Equal(u.t, status, u.env.BackendStatus(u.nodes[0]))
}

func nodeOp(action v1alpha1.NodeAction, cancelAt, endStatus string, want effects) scenario {
	return scenario{
		effects: want,
		start: func(u *upgrade) {
			op := harness.Op(opName, action, u.nodes[0])
			if action == v1alpha1.ActionMigrate {
				op.Spec.TargetWorkerNode = spareWorker
			}
			u.create(op, cancelAt)
		},
		finish: func(u *upgrade) {
			u.requireEnd(harness.Op(opName, action, u.nodes[0]), cancelAt != "")
			u.requireFirstNode(endStatus)
		},
	}
}

func suspendFirstNode(u *upgrade) {
	u.env.Run(harness.Op("before", v1alpha1.ActionSuspend, u.nodes[0]))
}

// prepareRemoval makes the last node the only empty one, and gives the first a system volume for the step Verifying.
func prepareRemoval(u *upgrade) {
	for i, node := range u.nodes[1:3] {
		u.env.AddVolume(fmt.Sprint("other-", i), harness.VolumeOptions{StorageNode: node.Status.UUID, NoPod: true})
	}
	u.env.REST(http.MethodPost, "/clusters/"+u.data.ClusterID+"/storage-pools/"+u.data.Pool+"/volumes/",
		map[string]string{"name": "sb-fio-baseline-1", "size": "1G", "host_id": u.nodes[0].Status.UUID}, nil)
}

// restartQuickly has a node online before its restart request has lapsed, as it was in the recording.
func restartQuickly(u *upgrade) {
	u.env.SetTiming(func(timing *backend.Timing) { timing.Restart = 5 * time.Second })
}

// restartSlowly has a node still starting when its restart request lapses, as it was in the recording.
func restartSlowly(u *upgrade) {
	u.env.SetTiming(func(timing *backend.Timing) { timing.Restart = time.Minute })
}

func relocation(cancelAt, endWorker string, want effects) scenario {
	s := nodeOp(v1alpha1.ActionMigrate, cancelAt, "online", want)
	finish := s.finish
	s.steer = func(u *upgrade, m *moment) {
		// The last step is stored only if it has to wait, which it does for a backend that cannot be read.
		if !strings.HasPrefix(m.NodeOp.Status.Step, "Completing") {
			return
		}
		op := &v1alpha1.StorageNodeOps{ObjectMeta: harness.Meta(opName)}
		u.env.Get(op)
		u.env.Backend.SetUnreachable(promotedAndRelisted(op))
		u.after(promotedAndRelisted, func() { u.env.Backend.SetUnreachable(true) })
	}
	s.finish = func(u *upgrade) {
		finish(u)
		node := u.nodes[0].DeepCopy()
		u.env.Get(node)
		assert.Equal(u.t, endWorker, node.Spec.WorkerNode)
	}
	return s
}

func promotedAndRelisted(object client.Object) bool {
	op, ok := object.(*v1alpha1.StorageNodeOps)
	return ok && op.Status.Relocation != nil && op.Status.Relocation.Promoted && op.Status.Relocation.Relisted
}

func drain(ask func(*upgrade) (giveBack func()), endStatus string, want effects) scenario {
	return scenario{
		effects: want,
		start:   func(u *upgrade) { u.giveBack = ask(u) },
		steer: func(u *upgrade, m *moment) {
			if m.Cluster.Drains[0].Phase == v1alpha1.DrainRestartCalled {
				u.giveBackOnceReleased()
			}
		},
		finish: func(u *upgrade) {
			u.giveBackOnceReleased()
			u.requireFirstNode(endStatus)
			assert.Len(u.t, u.pdbNames(), len(u.nodes))
		},
	}
}

func (u *upgrade) giveBackOnceReleased() {
	if u.giveBack != nil {
		u.env.DrainIs(firstWorker, v1alpha1.DrainDraining)
		u.giveBack()
		u.giveBack = nil
	}
}

// evict asks for the first worker as kubectl drain does. The worker is rebooted before it is given back.
func evict(u *upgrade) (giveBack func()) {
	u.env.Cordon(firstWorker)
	require.Error(u.t, u.env.Evict(u.env.SPDKPod(firstWorker)))
	return func() {
		require.NoError(u.t, u.env.Testbed.Workers.Reboot(u.t.Context(), firstWorker))
		u.env.Uncordon(firstWorker)
	}
}

func annotate(u *upgrade) (giveBack func()) {
	u.env.Release(firstWorker, true)
	return func() { u.env.Release(firstWorker, false) }
}

func migration(aborted bool) scenario {
	phase, endNode, want := v1alpha1.MigrationCompleted, 3, oneMigrated
	if aborted {
		phase, endNode, want = v1alpha1.MigrationAborted, 0, effects{"migration.create": 1, "migration.cancel": 1}
	}
	request := func(u *upgrade) *v1alpha1.VolumeMigration {
		return harness.Migration(opName, u.data, u.nodes[3].Status.UUID)
	}
	return scenario{
		effects: want,
		start: func(u *upgrade) {
			if m := request(u); aborted {
				u.after(at("migration Validating prepare accepted"), func() { u.env.Edit(m, func() { m.Spec.Abort = true }) })
			}
			u.env.Create(request(u))
		},
		finish: func(u *upgrade) {
			u.env.MigrationEnds(request(u), phase)
			u.env.WaitIdle()
			assert.Equal(u.t, u.nodes[endNode].Status.UUID, u.env.NodeOf(u.data))
		},
	}
}

func backup() scenario {
	return scenario{
		volume:  idle,
		effects: effects{"snapshot.create": 1, "backup.create": 1, "backup.complete": 1, "backup.restore": 1, "volume.create": 1},
		start:   func(u *upgrade) { u.env.Create(harness.Backup(opName, u.data)) },
		finish: func(u *upgrade) {
			made := harness.Backup(opName, u.data)
			u.env.BackupEnds(made, v1alpha1.BackupDone)
			assert.Equal(u.t, "backup-op", made.Status.SnapshotName)
			assert.Regexp(u.t, u.data.Name+" +"+opName+" +Done", u.env.Plugin("backup", "list"))
			proof := harness.Restore("proof", made)
			u.env.Create(proof)
			u.env.RequireData(u.env.Restored(proof), idleData())
		},
	}
}

func restore() scenario {
	request := func(u *upgrade) *v1alpha1.BackupRestore {
		r := harness.Restore(opName, harness.Backup("before", u.data))
		r.Spec.TargetNode = u.nodes[0].Status.UUID
		return r
	}
	return scenario{
		volume:  idle,
		effects: effects{"backup.restore": 1, "volume.create": 1},
		prepare: func(u *upgrade) { u.env.BackUp("before", u.data) },
		start:   func(u *upgrade) { u.env.Create(request(u)) },
		finish:  func(u *upgrade) { u.env.RequireData(u.env.Restored(request(u)), idleData()) },
	}
}
