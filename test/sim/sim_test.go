package sim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func TestAQuietClusterWritesAndLogsNothing(t *testing.T) {
	sim.Run(t, sim.WithVolumes(4), func(t *testing.T, env *sim.Env) {
		env.Pass(5 * time.Minute)
		env.Traffic.Reset()
		logged := env.OperatorLog()
		env.Pass(time.Hour)
		writes, requests := env.Traffic.Counts()
		assert.Empty(t, writes)
		assert.Empty(t, strings.TrimPrefix(env.OperatorLog(), logged))
		require.NotEmpty(t, requests, "the operator must still be watching the backend")
	})
}

func TestRestart(t *testing.T) {
	sim.Run(t, sim.WithVolumes(4), func(t *testing.T, env *sim.Env) {
		t.Log(time.Now())
		w := env.StartWorkload()
		env.Run(harness.Op("r", v1alpha1.ActionRestart, env.StorageNodes()[0]))
		env.Run(harness.Op("x", v1alpha1.ActionRemove, env.StorageNodes()[0]))
		w.Verify()
		t.Log(time.Now())
	})
}
