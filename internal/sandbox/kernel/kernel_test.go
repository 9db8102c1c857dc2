package kernel_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/internal/sandbox/kernel"
)

var (
	primary = backend.Path{IP: "192.0.2.1", Port: 4420}
	standby = backend.Path{IP: "192.0.2.2", Port: 4420}
	both    = []backend.Path{primary, standby}
)

// host is a kernel, and the far ends of its paths.
type host struct {
	*kernel.Kernel

	t      *testing.T
	root   string
	states map[backend.Path]backend.PathState
}

func (h *host) PathState(_ string, path backend.Path) backend.PathState { return h.states[path] }
func (h *host) Latency(string) backend.Latency                          { return backend.Latency{} }

func withHost(t *testing.T, test func(h *host)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		h := &host{t: t, root: t.TempDir(), states: map[backend.Path]backend.PathState{
			primary: backend.PathAccessible, standby: backend.PathAccessible,
		}}
		var err error
		h.Kernel, err = kernel.New(h.root, kernel.Identity{}, h)
		require.NoError(t, err)
		defer h.Close()
		test(h)
	})
}

func (h *host) mount(volume string, paths ...backend.Path) {
	require.NoError(h.t, h.Mount(kernel.Mount{Pod: volume, VolumeID: volume, NQN: "nqn.shared", NamespaceID: "1"}, paths))
}

func (h *host) paths() []backend.Path {
	require.NoError(h.t, h.Sync())
	paths, _ := h.Paths("db")
	return paths
}

// afterOutage returns the paths that are left once the standby is back.
func (h *host) afterOutage(length time.Duration) []backend.Path {
	h.states[standby] = backend.PathDead
	require.NoError(h.t, h.Sync())
	<-time.After(length)
	h.states[standby] = backend.PathAccessible
	return h.paths()
}

func TestADeadPathExpiresAfterAMinute(t *testing.T) {
	withHost(t, func(h *host) {
		h.mount("db", both...)
		assert.Equal(h.t, both, h.afterOutage(59*time.Second))
		assert.Equal(h.t, both, h.afterOutage(59*time.Second), "each outage is timed anew")
		assert.Equal(h.t, both[:1], h.afterOutage(time.Minute))
	})
}

func TestAPathExpiresByItsOwnLossTimeout(t *testing.T) {
	for option, left := range map[string]int{",ctrl_loss_tmo=60": 1, ",ctrl_loss_tmo=-1": 2, "": 2} {
		withHost(t, func(h *host) {
			h.mount("db", primary)
			line := "nqn=nqn.shared,transport=tcp,traddr=192.0.2.2,trsvcid=4420" + option + "\n"
			require.NoError(h.t, os.WriteFile(filepath.Join(h.root, "dev", "nvme-fabrics"), []byte(line), 0o600))
			require.Equal(h.t, both, h.paths())
			assert.Len(h.t, h.afterOutage(2*time.Minute), left, option)
		})
	}
}

func TestAMountGetsOnlyThePathsThatAnswerTheFirstTime(t *testing.T) {
	withHost(t, func(h *host) {
		h.states[standby] = backend.PathDead
		h.mount("db", both...)
		h.states[standby] = backend.PathAccessible
		h.mount("neighbour", both...)
		assert.Equal(h.t, both[:1], h.paths())
	})
}
