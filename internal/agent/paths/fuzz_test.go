package paths

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// requireOneOfEach fails if a text has added an option of its own to a connect string.
func requireOneOfEach(t *testing.T, options string) {
	require.NotContains(t, options, "\n")
	known := strings.Fields("nqn transport traddr trsvcid nr_io_queues reconnect_delay ctrl_loss_tmo fast_io_fail_tmo keep_alive_tmo " +
		"hostnqn hostid dhchap_secret dhchap_ctrl_secret host_iface")
	seen := map[string]bool{}
	for option := range strings.SplitSeq(options, ",") {
		name, _, _ := strings.Cut(option, "=")
		require.Contains(t, known, name)
		require.False(t, seen[name], "%s comes twice in %s", name, options)
		seen[name] = true
	}
}

func FuzzSysfs(f *testing.F) {
	f.Add("live\n", "traddr=192.0.2.2,trsvcid=4420,host_iface=eth0\n", "inaccessible\n", "nqn.host\n")
	f.Add("connecting", "traddr,,=", "invalid state", "nqn.host,traddr=192.0.2.3")
	f.Fuzz(func(t *testing.T, state, address, ana, hostNQN string) {
		host := newFixture(t, source)
		for name, content := range map[string]string{"state": state, "address": address, "nvme0c1n1/ana_state": ana, "hostnqn": hostNQN} {
			host.write(filepath.Join(host.controllerDir("nvme1"), name), content)
		}
		found, err := host.controllers(testNQN)
		require.NoError(t, err)
		require.Len(t, found, 1)
		if found[0].serving() {
			assert.Equal(t, "live", strings.TrimSpace(state))
			assert.Contains(t, ana, "optimized")
		}
		if as, err := host.identity(found[0]); err == nil {
			requireOneOfEach(t, host.agent(false).targets[0].options(as))
		}
	})
}

func FuzzConnections(f *testing.F) {
	f.Add(targetJSON)
	f.Add(strings.Replace(targetJSON, targetIP, "fe80::1%a,b", 1))
	f.Fuzz(func(t *testing.T, text string) {
		targets, _ := parseTargets(text, testNQN)
		for _, target := range targets {
			requireOneOfEach(t, target.options(nil))
		}
	})
}
