package backend

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (r *rig) listedAddresses(m *mount) (addresses []string) {
	for _, c := range read[[]connection](r, m.path+"connect") {
		addresses = append(addresses, c.IP)
	}
	return addresses
}

func TestConnectNamesARemovedStandbyUntilTheVolumeMoves(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		m := r.mountOn(0)
		r.must(http.MethodDelete, r.node(1), "")
		r.settle()
		assert.Equal(r.t, []string{"192.0.2.1", "192.0.2.2"}, r.listedAddresses(m))
		assert.Equal(r.t, PathDead, r.PathState(m.nqn, m.paths[1]))
		assert.Equal(r.t, PathAccessible, r.PathState(m.nqn, Path{"192.0.2.3", m.paths[0].Port}))

		migration, _ := r.prepare(m, 2)
		r.finish(migration)
		assert.Equal(r.t, []string{"192.0.2.3", "192.0.2.4"}, r.listedAddresses(m))
	})
}

// driverBody is a request as simplyblock's CSI driver sends it, but for a name, a limit and a priority class.
const driverBody = `{"name": "pvc-%d", "size": "1073741824", "pool": "pool", "fabric": "tcp", "comp": false,
	"encrypt": false, "do_replicate": false, "max_size": "", "host_id": "", "uid": "", "pvc_name": "apps/db",
	"max_rw_iops": %s, "max_rw_mbytes": "0", "max_r_mbytes": "0", "max_w_mbytes": "0",
	"max_namespace_per_subsys": 1, "priority_class": %s, "namespaced": false}`

func TestCreateReadsNumbersAsTheRealServerDoes(t *testing.T) {
	const refused = -1
	withRig(t, layout{}, func(r *rig) {
		for i, tc := range []struct {
			iops, priority string
			want           natural
		}{
			{`"0"`, `0`, 0}, {`"5000"`, `1`, 5000}, {`" +1_000.0 "`, `0`, 1000}, {`"007"`, `0`, 7}, {`1e3`, `0`, 1000},
			{`""`, `0`, refused}, {`"-1"`, `0`, refused}, {`"5.5"`, `0`, refused}, {`"1e3"`, `0`, refused},
			{`"5k"`, `0`, refused}, {`"0"`, `2`, refused}, {`"0"`, `"1"`, refused},
		} {
			reply := r.send(http.MethodPost, r.pool+"volumes/", driverBody, i, tc.iops, tc.priority)
			if tc.want == refused {
				assert.Equal(r.t, http.StatusUnprocessableEntity, reply.Code, "%+v", tc)
				continue
			}
			require.Equal(r.t, http.StatusCreated, reply.Code, "%+v: %s", tc, reply.Body)
			volume := read[volumeView](r, reply.Header().Get("Location"))
			assert.Equal(r.t, tc.want, volume.IOPS)
			assert.EqualValues(r.t, 1<<30, volume.Size)
		}
	})
}
