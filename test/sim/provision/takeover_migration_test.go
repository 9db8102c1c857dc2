package provision_test

import (
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

// inheritedCopy is a migration that Ballast has taken over during its copy, and whose volume has got a pod since. The
// backend names a migration's paths only when it is prepared, so Ballast can learn them only after the cutover.
type inheritedCopy struct {
	*v1alpha1.VolumeMigration

	volume          harness.Volume
	target, standby v1alpha1.StorageNode
}

// inheritCopy leaves the backend's migrations held.
func inheritCopy(t *testing.T, env *sim.Env) inheritedCopy {
	nodes := env.StorageNodes()
	c := inheritedCopy{volume: env.Volumes[0], target: nodes[2]}
	var reply struct {
		Standby string `json:"secondary_node_id"`
	}
	env.REST(http.MethodGet, env.NodePath(c.target), nil, &reply)
	c.standby = nodes[slices.IndexFunc(nodes, func(n v1alpha1.StorageNode) bool { return n.Status.UUID == reply.Standby })]

	pod := &corev1.Pod{ObjectMeta: harness.Meta(c.volume.Name)}
	env.Delete(pod)
	env.WaitGone(pod)
	env.Backend.HoldMigrations(true)
	c.VolumeMigration = harness.Migration("move", c.volume, c.target.Status.UUID)
	env.Create(c.VolumeMigration)
	env.MigrationSays(c.VolumeMigration, "copying")

	p := precede(t, env)
	p.leaveRunning(c.VolumeMigration)
	p.handOver()
	env.MigrationSays(c.VolumeMigration, "until the copy ends: at the cutover, its I/O stalls")
	env.AddPod("latecomer", c.volume, harness.Worker(5)) // It has no storage node.
	return c
}

func TestAnInheritedMigrationCompletesOnlyOnceALatePodHasItsPaths(t *testing.T) {
	sim.Run(t, withInheritedFlags(), func(t *testing.T, env *sim.Env) {
		c := inheritCopy(t, env)
		env.Backend.HoldMigrations(false)
		env.MigrationEnds(c.VolumeMigration, v1alpha1.MigrationCompleted)
		env.StartWorkload(c.volume).Verify()
	})
}

func TestAnInheritedMigrationConnectsALatePodBeforeTheBackendHasCleanedUp(t *testing.T) {
	sim.Run(t, withInheritedFlags(), func(t *testing.T, env *sim.Env) {
		env.SetTiming(func(timing *backend.Timing) { timing.Migration = 10 * time.Minute })
		c := inheritCopy(t, env)
		env.Backend.HoldMigrations(false)
		env.WaitFor(c.VolumeMigration, func() bool {
			return c.Status.Phase.Final() || len(c.Status.ValidationJobs) > 0 && c.Status.ValidationJobs[0].Succeeded
		})
		assert.Contains(t, c.Status.Message, "the backend is copying")
	})
}

func TestAnInheritedMigrationLeavesOutThePathToAStandbyThatDies(t *testing.T) {
	sim.Run(t, withInheritedFlags(), func(t *testing.T, env *sim.Env) {
		c := inheritCopy(t, env)
		env.Backend.HoldMigrations(false)
		env.WaitFor(c.VolumeMigration, func() bool { return len(c.Status.Connections) > 0 })
		env.StopOperator()
		env.KillWorker(c.standby.Spec.WorkerNode)
		env.StartOperator()
		env.MigrationEnds(c.VolumeMigration, v1alpha1.MigrationCompleted)
	})
}

func TestAnInheritedMigrationWaitsWhileNoNodeServesItsVolume(t *testing.T) {
	sim.Run(t, withInheritedFlags(), func(t *testing.T, env *sim.Env) {
		c := inheritCopy(t, env)
		env.StopOperator()
		env.Backend.HoldMigrations(false)
		env.Eventually(func() error {
			if env.NodeOf(c.volume) != c.target.Status.UUID {
				return errors.New("the backend has not cut over")
			}
			return nil
		})
		env.KillWorker(c.target.Spec.WorkerNode)
		env.KillWorker(c.standby.Spec.WorkerNode)
		env.Pass(2 * time.Minute)
		env.StartOperator()
		env.MigrationSays(c.VolumeMigration, "no node serves it")
	})
}

func TestAnInheritedMigrationWhosePathsCannotBeReadSaysSoAndCanBeDeleted(t *testing.T) {
	sim.Run(t, withInheritedFlags(), func(t *testing.T, env *sim.Env) {
		c := inheritCopy(t, env)
		env.Backend.Refuse(backend.Always, "/connect")
		env.Backend.HoldMigrations(false)
		env.MigrationSays(c.VolumeMigration, "finding the new paths")
		env.Delete(c.VolumeMigration)
		env.WaitGone(c.VolumeMigration)
	})
}
