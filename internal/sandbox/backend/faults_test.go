package backend

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLostReplyTakesEffect(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		r.LoseReplies(1, "/resume")
		r.post(r.node(0)+"suspend", "")
		assert.PanicsWithValue(r.t, http.ErrAbortHandler, func() { r.post(r.node(0)+"resume", "") })
		assert.Equal(r.t, nodeOnline, r.nodeView(0).Status)
		assert.Equal(r.t, http.StatusInternalServerError, r.send(http.MethodPost, r.node(0)+"resume", "").Code)
		assert.Equal(r.t, 1, r.Stats().Effects["node.resume"])
		assert.Equal(r.t, 2, r.Stats().Requests["POST /api/v2/clusters/{cluster_id}/storage-nodes/{storage_node_id}/resume"])
	})
}

func TestRefusedAndDroppedCallsTakeNoEffect(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		r.Refuse(Always, "POST "+r.node(0))
		for range 3 {
			assert.Equal(r.t, http.StatusInternalServerError, r.send(http.MethodPost, r.node(0)+"suspend", "").Code)
		}
		r.SetUnreachable(true)
		assert.PanicsWithValue(r.t, http.ErrAbortHandler, func() { r.post(r.node(1)+"suspend", "") })
		assert.Zero(r.t, r.Stats().Effects["node.suspend"])
		r.ClearFaults()
		r.post(r.node(0)+"suspend", "")
	})
}

func TestDistortedReads(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		old := r.mountOn(1)
		migration, _ := r.prepare(old, 2)
		r.SetStale(true)
		r.post(r.node(0)+"suspend", "")
		assert.Equal(r.t, nodeOnline, r.nodeView(0).Status)
		assert.Equal(r.t, phasePreCreated, r.finish(migration).Phase)
		assert.Equal(r.t, http.StatusNotFound, r.send(http.MethodGet, r.mountOn(1).path, "").Code)
		assert.Len(r.t, read[[]volumeView](r, r.pool+"volumes/"), 1)

		r.SetStale(false)
		r.SetEmptyHanded(true)
		r.SetSlow(time.Minute)
		asked := time.Now()
		assert.Equal(r.t, "[]", r.must(http.MethodGet, r.pool+"volumes/", "").Body.String())
		assert.Equal(r.t, time.Minute, time.Since(asked), "on the virtual clock")
		assert.Equal(r.t, nodeSuspended, r.nodeView(0).Status)
	})
}

func TestPeakMigrations(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		first, _ := r.prepare(r.mountOn(0), 1)
		r.prepare(r.mountOn(2), 3)
		r.finish(first)
		r.prepare(r.mountOn(0), 2)
		assert.Equal(r.t, 2, r.Stats().PeakMigrations)
		assert.Equal(r.t, 2, r.Stats().PeakMigrationsPerNode)
	})
}

func TestFullClusterTurnsReadOnly(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		require.ErrorContains(r.t, r.SetNodeCapacity("nobody", 100, 0), "no storage node")
		for _, id := range r.nodeIDs {
			require.NoError(r.t, r.SetNodeCapacity(id, 100, 90))
		}
		r.settle()
		assert.Equal(r.t, int64(10), r.nodeView(0).Capacity.Free)
		assert.Equal(r.t, clusterReadOnly, r.clusterView().Status)
	})
}

func TestBodiesAreAsStrictAsTheRealOnes(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		for _, body := range []string{
			``, `[]`, `{"Name": "p"}`, `{"name": null}`, `{"name": "p", "pool_max": -1}`, `{"name": "p", "dhchap": 3}`,
		} {
			assert.Equal(r.t, http.StatusUnprocessableEntity, r.send(http.MethodPost, r.cluster+"storage-pools/", "%s", body).Code, body)
		}
	})
}

func TestParseTiming(t *testing.T) {
	want := DefaultTiming()
	want.Shutdown, want.Sync = time.Second, 0
	got, err := ParseTiming("shutdown=1s, sync=0")
	require.NoError(t, err)
	assert.Equal(t, want, got)

	for list, complaint := range map[string]string{
		"restart":     "STEP=DURATION",
		"reboot=1s":   "use one of activate, add",
		"restart=2":   "like 500ms",
		"restart=-1s": "zero or more",
	} {
		_, err := ParseTiming(list)
		assert.ErrorContains(t, err, complaint)
	}
}
