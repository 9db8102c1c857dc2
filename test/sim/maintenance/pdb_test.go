package maintenance_test

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/test/sim"
)

func TestDrainThatCannotAdvanceDoesNotKeepOtherPDBsFromBeingRestored(t *testing.T) {
	var refusing atomic.Bool
	var refused atomic.Int64
	options := sim.WithVolumes(0)
	options.WrapKubernetes = func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if refusing.Load() && r.Method != http.MethodGet && r.URL.Path == "/api/v1/nodes/"+one {
				refused.Add(1)
				http.Error(w, "a broken admission webhook refuses this Node", http.StatusInternalServerError)
				return
			}
			next.ServeHTTP(w, r)
		})
	}
	sim.Run(t, options, func(t *testing.T, env *sim.Env) {
		env.BudgetsAre(4)
		refusing.Store(true)
		env.Release(one, true)
		env.Eventually(func() error { return complainUnless(refused.Load() >= 3, "the drain has not yet run into the refusal") })

		pdb := manifest.WorkerPDB(env.Cluster(), two, nil, false)
		env.Get(pdb)
		deleted := pdb.DeepCopy()
		env.Delete(deleted)
		env.Pass(10 * time.Second)
		env.Get(pdb)
		assert.NotEqual(t, deleted.UID, pdb.UID)
		assert.Equal(t, deleted.Spec, pdb.Spec)

		refusing.Store(false)
		env.DrainIs(one, v1alpha1.DrainDraining)
	})
}
