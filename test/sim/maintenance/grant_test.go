package maintenance_test

import (
	"bytes"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

// The disk fails in the very instant in which the ledger's write gives the restart its turn.
func TestNodeOpsStopNothingIfAnotherDiskFailsAfterTheGrant(t *testing.T) {
	var atTheTurn atomic.Pointer[func()]
	options := sim.WithVolumes(1)
	options.WrapKubernetes = func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(w, r)
			if bytes.Contains(body, []byte(`"turn":true`)) && atTheTurn.Load() != nil {
				(*atTheTurn.Swap(nil))()
			}
		})
	}
	sim.Run(t, options, func(t *testing.T, env *sim.Env) {
		nodes, effects := env.StorageNodes(), env.Effects()
		var disks []struct{ ID string }
		env.REST(http.MethodGet, env.NodePath(nodes[2])+"devices/", nil, &disks)
		atTheTurn.Store(new(func() { assert.NoError(t, env.Backend.SetDeviceStatus(disks[0].ID, "unavailable")) }))

		op := harness.Op("restart", v1alpha1.ActionRestart, nodes[0])
		env.Create(op)
		env.Pass(5 * time.Minute)
		require.Nil(t, atTheTurn.Load(), "the restart must have had its turn")
		assert.Empty(t, effects())
		env.OpSays(op, "worker-3")

		require.NoError(t, env.Backend.SetDeviceStatus(disks[0].ID, "online"))
		env.OpEnds(op, v1alpha1.OpsSucceeded)
	})
}
