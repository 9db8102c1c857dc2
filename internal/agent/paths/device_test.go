package paths

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyTheSubsystemsOwnDeviceIsUsed(t *testing.T) {
	serving := path{targetIP, "live", "optimized"}
	for name, tc := range map[string]struct {
		path path
		// namespaces maps the controller's entries to their nsid.
		namespaces      map[string]string
		device, refusal string
		stays           bool
	}{
		"multipath names the device after the subsystem": {path: serving, namespaces: map[string]string{"nvme0c1n1": "1"}, device: "nvme0n1"},
		"without multipath it bears the entry's name": {
			path: path{targetIP, "live", ""}, namespaces: map[string]string{"nvme1n1": "1"}, device: "nvme1n1",
		},
		"another namespace under the first name": {
			path: serving, namespaces: map[string]string{"nvme0c1n1": "2"}, refusal: "shows namespaces [2]",
		},
		"a shared subsystem": {
			path: serving, namespaces: map[string]string{"nvme0c1n1": "1", "nvme0c1n2": "2"}, refusal: "other paths or namespaces", stays: true,
		},
		"somebody else's path":       {path: source, refusal: "other paths or namespaces", stays: true},
		"a path that does not serve": {path: path{targetIP, "live", "inaccessible"}, refusal: "does not serve"},
		"a device that never appears": {
			path: path{targetIP, "live", ""}, namespaces: map[string]string{"nvme7n1": "1"}, refusal: "find the device",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, tc.path)
			for entry, id := range tc.namespaces {
				f.write(filepath.Join(f.controllerDir("nvme1"), entry, "nsid"), id)
			}
			for _, device := range []string{"nvme0n1", "nvme0n2", "nvme1n1"} {
				f.write(filepath.Join(f.devRoot, device), "")
			}
			var used string
			err := f.agent(false).withDevice(t.Context(), f.linuxHost, func(device string) error {
				used = filepath.Base(device)
				return nil
			})
			if tc.refusal == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, tc.refusal)
			}
			assert.Equal(t, tc.device, used)
			assert.Equal(t, tc.stays, len(f.paths()) > 0)
		})
	}
}

func TestDeviceIsDisconnectedAfterAFailure(t *testing.T) {
	f := newFixture(t)
	f.onConnect = path{targetIP, "live", "optimized"}
	f.write(filepath.Join(f.controllerDir("nvme1"), "nvme0c1n1", "nsid"), "1")
	f.write(filepath.Join(f.devRoot, "nvme0n1"), "")
	failure := errors.New("I/O error")
	require.ErrorIs(t, f.agent(false).withDevice(t.Context(), f.linuxHost, func(string) error { return failure }), failure)
	assert.Len(t, f.connects, 1)
	assert.Empty(t, f.paths())
}

// sharedHost has a subsystem with a second namespace, which sysfs does not show yet.
type sharedHost struct{ *fixture }

func (sharedHost) activeNamespaces(*os.File) ([]uint32, error) { return []uint32{1, 2}, nil }

func TestANamespaceThatIsNotScannedYetStopsTheProbe(t *testing.T) {
	f := newFixture(t, path{targetIP, "live", "optimized"})
	f.write(filepath.Join(f.controllerDir("nvme1"), "nvme0c1n1", "nsid"), "1")
	f.write(filepath.Join(f.devRoot, "nvme0n1"), "")
	a := f.agent(false)
	a.host = sharedHost{f}
	err := a.withDevice(t.Context(), f.linuxHost, func(string) error { return errors.New("the device was used") })
	require.ErrorContains(t, err, "has namespaces [1 2]")
	assert.Empty(t, f.paths())
}

// descriptors counts how often this process has a file open.
func descriptors(t *testing.T, file string) (count int) {
	t.Helper()
	want, err := os.Stat(file)
	require.NoError(t, err)
	entries, err := os.ReadDir("/dev/fd")
	require.NoError(t, err)
	for _, entry := range entries {
		if open, err := os.Stat(filepath.Join("/dev/fd", entry.Name())); err == nil && os.SameFile(want, open) {
			count++
		}
	}
	return count
}

// restlessHost runs meanwhile before each read at the controllers.
type restlessHost struct {
	*fixture
	meanwhile func()
}

func (h restlessHost) controllers(nqn string) ([]controller, error) {
	h.meanwhile()
	return h.fixture.controllers(nqn)
}

func TestADeviceIsHeldOpenAndCheckedAgain(t *testing.T) {
	for name, tc := range map[string]struct {
		// onceOpen is what the kernel turns out to have done by the time nvme0n1 is open.
		onceOpen func(f *fixture, controller string)
		used     []string
	}{
		"nothing changes": {func(*fixture, string) {}, []string{"nvme0n1"}},
		"another subsystem has the name": {func(f *fixture, controller string) {
			f.write(filepath.Join(controller, "subsysnqn"), "nqn.2023-02.io.simplyblock:c:lvol:other")
		}, nil},
		"the volume is back under another name": {func(f *fixture, controller string) {
			require.NoError(f.t, os.Rename(filepath.Join(controller, "nvme0c1n1"), filepath.Join(controller, "nvme5c1n1")))
		}, []string{"nvme5n1"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, path{targetIP, "live", "optimized"})
			first := filepath.Join(f.devRoot, "nvme0n1")
			f.write(filepath.Join(f.controllerDir("nvme1"), "nvme0c1n1", "nsid"), "1")
			f.write(first, "")
			f.write(filepath.Join(f.devRoot, "nvme5n1"), "")
			a := f.agent(false)
			if tc.used != nil {
				a.retryDelay = time.Minute
			}
			a.host = restlessHost{f, func() {
				if descriptors(t, first) > 0 {
					tc.onceOpen(f, f.controllerDir("nvme1"))
				}
			}}
			var used []string
			err := a.withDevice(t.Context(), f.linuxHost, func(device string) error {
				used = append(used, filepath.Base(device))
				assert.Equal(t, 1, descriptors(t, device))
				return nil
			})
			assert.Equal(t, tc.used, used)
			assert.Equal(t, tc.used == nil, err != nil, err)
			assert.Zero(t, descriptors(t, first))
		})
	}
}
