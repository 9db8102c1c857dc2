package paths

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestConnectPassesOnlyIfTheKernelHasThePath(t *testing.T) {
	for name, tc := range map[string]struct {
		before    []path
		onConnect path
		wantErr   string
	}{
		"a missing path is connected":        {before: []path{source}, onConnect: active},
		"a standby may be inaccessible":      {before: []path{source, standby}},
		"a host that has not connected":      {wantErr: "no path to " + testNQN},
		"a path that is still reconnecting":  {before: []path{source, reconnecting}, wantErr: "not live"},
		"a controller that shows no volume":  {before: []path{source}, onConnect: bare, wantErr: "all namespaces"},
		"a node that refuses the connection": {before: []path{source}, wantErr: "did not connect"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, tc.before...)
			f.onConnect = tc.onConnect
			if err := f.agent(true).confirm(t.Context()); tc.wantErr == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, tc.wantErr)
			}
		})
	}
}

func TestPreconnectGivesAHostItsFirstPath(t *testing.T) {
	f := newFixture(t)
	require.ErrorContains(t, f.agent(true).preconnect(t.Context()), "did not connect")

	f.onConnect = active
	require.NoError(t, f.agent(true).preconnect(t.Context()))
	assert.Equal(t, []path{active}, f.paths())
	assert.NotContains(t, f.connects[1], "dhchap", "another subsystem's secrets are not this one's")

	require.NoError(t, f.agent(true).preconnect(t.Context()))
	assert.Len(t, f.connects, 2, "a path that is there is left alone")
}

func TestConnectMakesAPathHoldIOAsTheDriversDo(t *testing.T) {
	for before, after := range map[string]string{"8\n": "-1\n", "off\n": "off\n", "30\n": "30\n"} {
		f := newFixture(t, active)
		attribute := filepath.Join(f.controllerDir("nvme1"), "fast_io_fail_tmo")
		f.write(attribute, before)
		require.NoError(t, f.agent(true).confirm(t.Context()))
		content, err := os.ReadFile(attribute)
		require.NoError(t, err)
		assert.Equal(t, after, string(content))
	}
}
