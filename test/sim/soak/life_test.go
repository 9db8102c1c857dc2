package soak_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

// life is one cluster, from its bring-up to the removal of a node.
type life struct {
	t     *testing.T
	env   *sim.Env
	nodes []v1alpha1.StorageNode
	// archive is the volume that is backed up, and the workload leaves alone.
	archive harness.Volume
}

// stage is one operation in a life.
type stage struct {
	name string
	run  func(*life)
	// calls are the backend calls that faults must have struck.
	calls []string
}

const (
	nodeCall      = "POST /clusters/*/storage-nodes/*/"
	migrationCall = "POST /clusters/*/subsystems/*/migrations/"
)

var stages = []stage{
	{"bring-up", (*life).bringUp, []string{
		"POST /clusters/", "POST /clusters/*/storage-nodes/", "POST /clusters/*/activate", "POST /clusters/*/storage-pools/",
	}},
	{"suspend", func(l *life) { l.operate("suspend", v1alpha1.ActionSuspend) }, []string{nodeCall + "suspend"}},
	{"resume", func(l *life) { l.operate("resume", v1alpha1.ActionResume) }, []string{nodeCall + "resume"}},
	{"shutdown", func(l *life) { l.operate("shutdown", v1alpha1.ActionShutdown) }, []string{nodeCall + "shutdown"}},
	{"start", func(l *life) { l.operate("start", v1alpha1.ActionRestart) }, []string{nodeCall + "restart"}},
	{"forced restart", (*life).forceRestart, []string{nodeCall + "shutdown", nodeCall + "restart"}},
	{"migration", func(l *life) { l.migrate(l.env.Volumes[0]) }, []string{migrationCall, migrationCall + "*/continue"}},
	{"unmounted migration", func(l *life) { l.migrate(l.archive) }, []string{migrationCall, migrationCall + "*/continue"}},
	{"drain", (*life).drain, []string{nodeCall + "shutdown", nodeCall + "restart"}},
	{"backup", (*life).backUp, []string{
		"POST /clusters/*/storage-pools/*/volumes/*/snapshots", "POST /clusters/*/backups/", "DELETE /clusters/*/storage-pools/*/snapshots/*/",
	}},
	{"restore", (*life).restore, []string{"POST /clusters/*/backups/restore"}},
	{"rolling restart", func(l *life) { l.succeed(harness.ClusterOp("roll", v1alpha1.ClusterRollingRestart)) }, []string{
		nodeCall + "shutdown", nodeCall + "restart",
	}},
	{"relocation", (*life).relocate, []string{nodeCall + "shutdown", nodeCall + "restart", nodeCall + "promote"}},
	{"removal", func(l *life) { l.succeed(harness.Op("retire", v1alpha1.ActionRemove, l.nodes[1])) }, []string{
		nodeCall + "suspend", migrationCall, "DELETE /clusters/*/storage-nodes/*/",
	}},
}

// consumers is the worker of all the pods. It never goes down.
var consumers = harness.Worker(sandbox.DefaultWorkers)

func (l *life) bringUp() {
	l.env.CreateExample(sandbox.Example{})
	l.nodes = l.env.StorageNodes()
}

// fill leaves the last node empty, so that a removal has one best target.
func (l *life) fill() {
	for i, node := range l.nodes[:2] {
		l.env.Volumes = append(l.env.Volumes, l.env.AddVolume(fmt.Sprint("data-", i),
			harness.VolumeOptions{StorageNode: node.Status.UUID, Worker: consumers}))
	}
	l.archive = l.env.AddVolume("archive", harness.VolumeOptions{StorageNode: l.nodes[0].Status.UUID, NoPod: true})
}

// succeed creates a request, and requires it to end well.
func (l *life) succeed(request client.Object) {
	l.env.Create(request)
	l.env.Eventually(func() error { return unfinished(l.t, l.env) })
	l.env.Get(request)
	require.EqualValues(l.t, "Current", l.env.KStatus(request), "%+v", request)
}

func (l *life) operate(name string, action v1alpha1.NodeAction) {
	l.succeed(harness.Op(name, action, l.nodes[0]))
}

// forceRestart is the call that the backend would carry out twice if it got it twice.
func (l *life) forceRestart() {
	op := harness.Op("restart", v1alpha1.ActionRestart, l.nodes[0])
	op.Spec.Force = new(true)
	l.succeed(op)
}

func (l *life) migrate(volume harness.Volume) {
	l.succeed(harness.Migration("move-"+volume.Name, volume, l.nodes[2].Status.UUID))
	require.Equal(l.t, l.nodes[2].Status.UUID, l.env.NodeOf(volume))
}

func (l *life) drain() {
	worker := harness.Machine(harness.Worker(2))
	pod := l.env.SPDKPod(worker.Name)
	l.env.Cordon(worker.Name)
	l.env.Eventually(func() error {
		_ = l.env.Evict(pod) // It is refused until the pod is gone anyway.
		if drains := l.env.Cluster().Status.Drains; len(drains) != 1 || drains[0].Phase != v1alpha1.DrainDraining {
			return fmt.Errorf("the worker is not released: %+v", drains)
		}
		return nil
	})
	require.NoError(l.t, l.env.Testbed.Workers.Reboot(l.t.Context(), worker.Name))
	l.env.Uncordon(worker.Name)
}

func archived() []byte { return harness.Pattern(1, 1<<20) }

// backUp makes two backups, since the second one also cleans up after the first.
func (l *life) backUp() {
	l.succeed(harness.Backup("first", l.archive))
	l.env.Write(l.archive, 0, archived())
	l.succeed(harness.Backup("second", l.archive))
	chain := harness.Chain(l.archive)
	l.env.WaitFor(chain, func() bool {
		return len(chain.Status.Snapshots) == 1 && l.env.Backend.Stats().Effects["snapshot.delete"] > 0
	})
}

func (l *life) restore() {
	restore := harness.Restore("restored", harness.Backup("second", l.archive))
	restore.Spec.TargetNode = l.nodes[0].Status.UUID
	l.succeed(restore)
	l.env.RequireData(l.env.Restored(restore), archived())
}

func (l *life) relocate() {
	op := harness.Op("relocate", v1alpha1.ActionMigrate, l.nodes[2])
	op.Spec.TargetWorkerNode = consumers
	l.succeed(op)
}
