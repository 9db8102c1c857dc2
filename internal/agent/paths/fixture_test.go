package paths

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	testNQN    = "nqn.2023-02.io.simplyblock:c:lvol:v"
	testSecret = "DHHC-1:00:c2VjcmV0+/=:"
	sourceIP   = "192.0.2.1"
	targetIP   = "192.0.2.2"
	targetJSON = `[{"nqn":"` + testNQN + `","ip":"` + targetIP + `","port":4420,"transport":"tcp","ctrlLossTmo":60}]`
)

// path describes a controller in a fixture tree. An empty ana shows no namespace.
type path struct{ ip, state, ana string }

var source = path{sourceIP, "live", "optimized"}

// fixture is a sysfs tree that reacts to the agent's writes as the kernel does.
type fixture struct {
	linuxHost
	t    *testing.T
	next int
	// onConnect is the controller that a connect creates; none if it has no state.
	onConnect path
	connects  []string
	output    bytes.Buffer
}

func newFixture(t *testing.T, existing ...path) *fixture {
	f := &fixture{t: t, linuxHost: linuxHost{sysRoot: t.TempDir(), devRoot: t.TempDir()}}
	f.write(filepath.Join(f.sysRoot, "class/nvme-subsystem/nvme-subsys0/subsysnqn"), testNQN)
	f.add("nqn.2023-02.io.simplyblock:c:lvol:other", path{targetIP, "live", ""})
	for _, p := range existing {
		f.add(testNQN, p)
	}
	return f
}

func (f *fixture) write(file, content string) {
	require.NoError(f.t, os.MkdirAll(filepath.Dir(file), 0o700))
	require.NoError(f.t, os.WriteFile(file, []byte(content), 0o600))
}

func (f *fixture) add(nqn string, p path) {
	files := map[string]string{
		"subsysnqn": nqn, "state": p.state, "transport": "tcp", "delete_controller": "",
		"address": "traddr=" + p.ip + ",trsvcid=4420,src_addr=192.0.2.9",
		"hostnqn": "nqn.host", "hostid": "1234", "dhchap_secret": testSecret, "dhchap_ctrl_secret": "none",
	}
	if p.ana != "" {
		files[fmt.Sprintf("nvme0c%dn1/ana_state", f.next)] = p.ana
	}
	for name, content := range files {
		f.write(filepath.Join(f.controllerDir(fmt.Sprint("nvme", f.next)), name), content+"\n")
	}
	f.next++
}

func (f *fixture) connect(target connection, as identity) error {
	device := filepath.Join(f.devRoot, "nvme-fabrics")
	f.write(device, "")
	require.NoError(f.t, f.linuxHost.connect(target, as))
	written, err := os.ReadFile(device)
	require.NoError(f.t, err)
	f.connects = append(f.connects, string(written))
	if f.onConnect.state != "" {
		f.add(testNQN, f.onConnect)
	}
	return nil
}

func (f *fixture) disconnect(ctrl controller) error {
	require.NoError(f.t, f.linuxHost.disconnect(ctrl))
	written, err := os.ReadFile(filepath.Join(f.controllerDir(ctrl.name), "delete_controller"))
	require.NoError(f.t, err)
	require.Equal(f.t, "1\n", string(written))
	return os.RemoveAll(f.controllerDir(ctrl.name))
}

func (f *fixture) agent(continued bool) agent {
	cfg, err := configFrom(environment("VMIG_CONTINUED", fmt.Sprint(continued)))
	require.NoError(f.t, err)
	return agent{config: cfg, host: f, out: &f.output}
}

func (f *fixture) paths() []path {
	require.DirExists(f.t, f.controllerDir("nvme0"), "another subsystem's controller must stay")
	all, err := f.controllers(testNQN)
	require.NoError(f.t, err)
	var found []path
	for _, ctrl := range all {
		found = append(found, path{ctrl.address["traddr"], ctrl.state, strings.Join(ctrl.anaStates, ",")})
	}
	return found
}

// environment is a valid environment with one variable replaced.
func environment(name, value string) func(string) string {
	env := map[string]string{
		"VMIG_SUBSYSTEM_NQN": testNQN, "VMIG_CONNECTIONS": targetJSON, "VMIG_VALIDATE_RETRY_DELAY": "1ms",
	}
	env[name] = value
	return func(key string) string { return env[key] }
}
