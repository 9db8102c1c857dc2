package backend

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLatencyRisesWithLoadEvenBeyondSaturation(t *testing.T) {
	assert.Greater(t, queueLatency(10_000).P50, 2*queueLatency(0).P50)
	for iops := int64(0); iops < 4*nodeIOPS; iops += 100 {
		before, after := queueLatency(iops), queueLatency(iops+100)
		require.Greater(t, after.P50, before.P50, iops)
		require.Greater(t, after.P99, after.P50, iops)
	}
}

func TestLoadShowsInStatsAndGauges(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		volume := r.mountOn(1).path
		view := read[volumeView](r, volume)
		require.ErrorContains(r.t, r.SetLoad(view.ID, -1), "0 or more")
		require.ErrorIs(r.t, r.SetLoad("none", 1), ErrNoVolume)
		require.NoError(r.t, r.SetLoad(view.ID, 1000))
		assert.Equal(r.t, queueLatency(1000), r.Latency(view.NQN))

		record := read[[]ioRecord](r, volume+"iostats?history=1d2h")[0]
		assert.Equal(r.t, []int64{700, 300, 700 * ioSize, 600 * ioSize},
			[]int64{record.ReadRate, record.WriteRate, record.ReadBytesRate, record.WriteBytesRate})
		assert.Equal(r.t, http.StatusInternalServerError, r.send(http.MethodGet, volume+"iostats?history=30s", "").Code)

		cluster := r.clusterView()
		scrape := func(secret string) *httptest.ResponseRecorder {
			request, reply := httptest.NewRequestWithContext(r.t.Context(), http.MethodGet, MetricsPath, nil), httptest.NewRecorder()
			request.SetBasicAuth(cluster.ID, secret)
			r.Handler().ServeHTTP(reply, request)
			return reply
		}
		assert.Equal(r.t, http.StatusUnauthorized, scrape("wrong").Code)
		line := fmt.Sprintf(`lvol_write_bytes_ps{cluster=%q,cluster_name=%q,lvol=%q,lvol_name=%q,pool=%q,pvc_name=""} 1.2288e+06`,
			cluster.ID, r.clusters[0].ClusterName, view.ID, view.Name, view.PoolName)
		assert.Contains(r.t, scrape(cluster.Secret).Body.String(), line)
		r.must(http.MethodDelete, volume, "")
		r.settle()
		assert.Contains(r.t, scrape(cluster.Secret).Body.String(), line, "a deleted volume keeps its last value")
	})
}
