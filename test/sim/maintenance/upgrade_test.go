package maintenance_test

import (
	"context"
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

// upgrade does to a worker what a platform does. It returns once the worker is uncordoned.
func upgrade(ctx context.Context, env *sim.Env, worker string, drained chan<- struct{}) error {
	command := kubectlDrain{client: env.Client, timeout: env.Timeout}
	if refusals, err := command.run(ctx, worker); err != nil {
		return fmt.Errorf("draining %s: %w\n%s", worker, err, refusals)
	}
	drained <- struct{}{}
	if err := env.Testbed.Workers.Kill(ctx, worker); err != nil {
		return err
	}
	env.Pass(time.Minute)
	if err := env.Testbed.Workers.Revive(ctx, worker); err != nil {
		return err
	}
	return env.Client.Patch(ctx, harness.Machine(worker), client.RawPatch(types.MergePatchType, []byte(`{"spec":{"unschedulable":null}}`)))
}

var everyUpgrade = flag.Bool("all", false, "upgrade every layout both with and without Node Guard")

func TestUpgradeOfEveryWorkerAtOnce(t *testing.T) {
	t.Parallel()
	// These are the dearest simulations, so half of them run only with -all, and only the first with -short.
	long := !testing.Short()
	all := long && *everyUpgrade
	for _, c := range []struct {
		layout          layout
		nodeGuard, runs bool
	}{
		{layout: layouts[0], runs: true},
		{layout: layouts[0], nodeGuard: true, runs: all},
		{layout: layouts[1], runs: all},
		{layout: layouts[1], nodeGuard: true, runs: long},
		{layout: layouts[2], runs: long},
		{layout: layouts[2], nodeGuard: true, runs: all},
	} {
		switch l := c.layout; {
		case !c.runs:
		case c.nodeGuard:
			t.Run(l.name+", Node Guard on", func(t *testing.T) { l.run(t, new(""), l.upgradeAllGuarded) })
		default:
			t.Run(l.name+", Node Guard off", func(t *testing.T) { l.run(t, nil, l.upgradeAll) })
		}
	}
}

// upgradeAllGuarded is upgradeAll, once every worker's guard is ready.
func (l layout) upgradeAllGuarded(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
	for i := range l.workers {
		readyGuard(t, env, i+1)
	}
	l.upgradeAll(t, env, nodes)
}

// upgradeAll upgrades every worker at once, beside a restart, a migration and a crash of the operator.
func (l layout) upgradeAll(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
	workload, effects := env.StartWorkload(), env.Effects()

	var upgrades errgroup.Group
	drained := make(chan struct{}, l.workers)
	for i := range l.workers {
		upgrades.Go(func() error { return upgrade(t.Context(), env, harness.Worker(i+1), drained) })
	}
	restart := harness.Op("restart", v1alpha1.ActionRestart, nodes[1])
	migration := harness.Migration("migration", env.Volumes[0], nodes[2].Status.UUID)
	env.Create(restart, migration)
	for count := range 2 {
		select {
		case <-drained:
		case <-time.After(env.Timeout):
			require.FailNow(t, "the upgrade is stuck", "%d workers are drained: %+v", count, env.Cluster().Status.Drains)
		}
	}
	env.KillOperator()

	require.NoError(t, upgrades.Wait())
	env.OpEnds(restart, v1alpha1.OpsSucceeded)
	env.MigrationEnds(migration, v1alpha1.MigrationCompleted)
	env.WaitIdle()
	env.BudgetsAre(l.workers)
	workload.Verify()
	assertAllNodesAre(t, env, "online")
	assert.Zero(t, env.Backend.Stats().IOErrors)
	assert.Equal(t, l.hostsDown, env.Backend.Stats().MaxHostsDown, "as many as parity covers, and no more")
	assert.Zero(t, effects()["node.autorestart"], "every node was stopped gracefully")
	assert.Equal(t, effects()["node.shutdown"], effects()["node.restart"])
}
