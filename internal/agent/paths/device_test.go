package paths

import (
	"errors"
	"path/filepath"
	"testing"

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
		"without multipath it bears the entry's name":    {path: path{targetIP, "live", ""}, namespaces: map[string]string{"nvme1n1": "1"}, device: "nvme1n1"},
		"another namespace under the first name":         {path: serving, namespaces: map[string]string{"nvme0c1n1": "2"}, refusal: "shows namespaces [2]"},
		"a shared subsystem":                             {path: serving, namespaces: map[string]string{"nvme0c1n1": "1", "nvme0c1n2": "2"}, refusal: "other paths or namespaces", stays: true},
		"somebody else's path":                           {path: source, refusal: "other paths or namespaces", stays: true},
		"a path that does not serve":                     {path: path{targetIP, "live", "inaccessible"}, refusal: "does not serve"},
		"a device that never appears":                    {path: path{targetIP, "live", ""}, namespaces: map[string]string{"nvme7n1": "1"}, refusal: "find the device"},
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
