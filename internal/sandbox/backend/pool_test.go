package backend

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPoolThatGetsQoSLaterMakesNoMoreVolumes(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		r.must(http.MethodPut, r.pool, `{"max_rw_iops": 1000}`)
		assert.Equal(t, http.StatusInternalServerError, r.send(http.MethodPost, r.pool+"volumes/",
			`{"name": "v", "size": "1GiB"}`).Code)
	})
}

func TestAPoolUpdateLiftsWhatItLeavesOut(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		r.pool = r.create(r.cluster+"storage-pools/",
			`{"name": "p", "volume_max_size": 2000000000, "max_rw_iops": 10, "max_r_mbytes": 10}`)
		r.mountOn(0)
		r.must(http.MethodPut, r.pool, `{"volume_max_size": 9000000000, "max_rw_iops": 11, "max_r_mbytes": 11}`)
		kept := read[poolView](r, r.pool)
		assert.Equal(t, []natural{9e9, 2e9}, []natural{kept.MaxSize, kept.MaxVolumeSize})
		assert.Zero(t, r.Stats().Effects["pool.qos.lift"])

		r.must(http.MethodPut, r.pool, `{"max_size": 9000000000, "max_rw_iops": 12}`)
		lifted := read[poolView](r, r.pool)
		assert.Equal(t, []natural{0, 11}, []natural{lifted.MaxVolumeSize, lifted.Read})
		assert.Equal(t, 1, r.Stats().Effects["pool.qos.lift"])
	})
}

func TestAVolumeNeedsAFabricThatItsClusterOffers(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		create := func(name, fabric string) int {
			return r.send(http.MethodPost, r.pool+"volumes/", `{"name": %q, "size": "1GiB"%s}`, name, fabric).Code
		}
		assert.Equal(t, http.StatusInternalServerError, create("a", `, "fabric": "rdma"`))
		r.locked(func() { r.clusters[0].Fabric = "RDMA" })
		assert.Equal(t, http.StatusInternalServerError, create("b", ""))
		assert.Equal(t, http.StatusCreated, create("c", `, "fabric": "rdma"`))
	})
}
