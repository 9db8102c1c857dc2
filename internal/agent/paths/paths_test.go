package paths

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	standby      = path{targetIP, "live", "inaccessible"}
	active       = path{targetIP, "live", "optimized"}
	reconnecting = path{targetIP, "connecting", "optimized"}
	bare         = path{targetIP, "live", ""}
)

func TestValidate(t *testing.T) {
	retired := path{sourceIP, "live", "inaccessible"}
	for name, tc := range map[string]struct {
		before, after []path
		onConnect     path
		continued     bool
		connects      int
		wantErr       string
	}{
		"a host without the subsystem passes": {},
		"the target is connected": {
			before: []path{source}, onConnect: standby, connects: 1, after: []path{source, standby},
		},
		"a second run changes nothing": {
			before: []path{source, standby}, after: []path{source, standby},
		},
		"a controller without a namespace is dropped": {
			before: []path{source, {"192.0.2.3", "live", ""}}, onConnect: standby, connects: 1, after: []path{source, standby},
		},
		"a dead leftover at the target's address is replaced": {
			before: []path{source, reconnecting}, onConnect: standby, connects: 1, after: []path{source, standby},
		},
		"a target that shows no namespace yet passes": {
			before: []path{source}, onConnect: bare, connects: 1, after: []path{source, bare},
		},
		"an unreachable target fails after every attempt": {
			before: []path{source}, connects: 3, after: []path{source}, wantErr: "did not connect",
		},
		"a path that never turns live is dropped": {
			before: []path{source}, onConnect: path{targetIP, "connecting", ""}, connects: 3,
			after: []path{source}, wantErr: "is connecting, not live",
		},
		"a path that is accessible too early is dropped": {
			before: []path{source}, onConnect: active, connects: 1, after: []path{source}, wantErr: "before the cutover",
		},
		"a path that is lost for good is dropped": {
			before: []path{source}, onConnect: path{targetIP, "live", "persistent-loss"}, connects: 1,
			after: []path{source}, wantErr: `ANA state "persistent-loss"`,
		},
		"a state that the kernel has not read is not taken for inaccessible": {
			before: []path{source}, onConnect: path{targetIP, "live", "invalid state"}, connects: 1,
			after: []path{source}, wantErr: `ANA state "invalid state"`,
		},
		"a late run keeps the only serving path": {
			before: []path{retired, active}, after: []path{retired, active}, wantErr: "before the cutover",
		},
		"once continued an accessible path is fine": {
			continued: true, before: []path{retired}, onConnect: active, connects: 1, after: []path{retired, active},
		},
		"once continued a failure drops nothing": {
			continued: true, before: []path{source, reconnecting}, after: []path{source, reconnecting}, wantErr: "not live",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, tc.before...)
			f.onConnect = tc.onConnect
			err := f.agent(tc.continued).validate(t.Context())
			if tc.wantErr == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, tc.wantErr)
				assert.NotContains(t, err.Error(), testSecret)
			}
			assert.Equal(t, tc.after, f.paths())
			assert.Len(t, f.connects, tc.connects)
			assert.NotContains(t, f.output.String(), testSecret)
		})
	}
}

func TestValidateWaitsForTheKernelToScanTheNamespaces(t *testing.T) {
	for name, tc := range map[string]struct {
		// later are the states of the namespaces that follow the target's first, one to each read.
		later   []string
		wantErr string
	}{
		"all stand by":               {later: []string{"inaccessible", "inaccessible", "inaccessible"}},
		"the target lacks some":      {later: []string{"inaccessible"}},
		"the last one is accessible": {later: []string{"inaccessible", "inaccessible", "optimized"}, wantErr: "before the cutover"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, source)
			show := func(controller, id int, state string) {
				f.write(filepath.Join(f.controllerDir(fmt.Sprint("nvme", controller)), fmt.Sprintf("nvme0c%dn%d/ana_state", controller, id)), state)
			}
			for id := 2; id <= 4; id++ {
				show(1, id, "optimized")
			}
			f.onConnect = standby
			a := f.agent(false)
			// Each read outlasts the delay, so only the scan's progress keeps the wait going.
			a.attempts, a.retryDelay = 1, -time.Second
			scanned := 0
			a.host = restlessHost{f, func() {
				if len(f.connects) > 0 && scanned < len(tc.later) {
					show(2, scanned+2, tc.later[scanned])
					scanned++
				}
			}}
			err := a.validate(t.Context())
			assert.Len(t, tc.later, scanned)
			if tc.wantErr == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, tc.wantErr)
				assert.Len(t, f.paths(), 1)
			}
		})
	}
}

func TestValidateConnectsAsTheExistingController(t *testing.T) {
	f := newFixture(t, source)
	f.onConnect = standby
	require.NoError(t, f.agent(false).validate(t.Context()))
	assert.Equal(t, []string{"nqn=" + testNQN + ",transport=tcp,traddr=192.0.2.2,trsvcid=4420,ctrl_loss_tmo=60," +
		"hostnqn=nqn.host,hostid=1234,dhchap_secret=" + testSecret + "\n"}, f.connects)
}

func TestValidateRefusesAnIdentityThatAddsOptions(t *testing.T) {
	f := newFixture(t, source)
	f.write(filepath.Join(f.controllerDir("nvme1"), "dhchap_secret"), testSecret+",duplicate_connect")
	err := f.agent(false).validate(t.Context())
	require.ErrorContains(t, err, "dhchap_secret of controller nvme1")
	assert.NotContains(t, err.Error(), testSecret)
	assert.Empty(t, f.connects)
}

func TestRelease(t *testing.T) {
	for name, tc := range map[string]struct{ before, after []path }{
		"a waiting target path goes":     {[]path{source, standby}, []path{source}},
		"so does one with no namespace":  {[]path{source, bare}, []path{source}},
		"a second run changes nothing":   {[]path{source}, []path{source}},
		"a serving path stays":           {[]path{source, active}, []path{source, active}},
		"so does one that may come back": {[]path{reconnecting}, []path{reconnecting}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, tc.before...)
			require.NoError(t, f.agent(false).release(t.Context()))
			assert.Equal(t, tc.after, f.paths())
		})
	}
}

func TestCommandFailsWhenSysfsShowsNoSubsystem(t *testing.T) {
	t.Setenv("VMIG_SUBSYSTEM_NQN", testNQN)
	t.Setenv("VMIG_CONNECTIONS", targetJSON)
	t.Setenv("VMIG_SYS_ROOT", t.TempDir())
	t.Setenv("VMIG_DEV_ROOT", t.TempDir())
	cmd := Command(os.Getenv)
	cmd.SetArgs([]string{"validate"})
	cmd.SetErr(io.Discard)
	require.ErrorContains(t, cmd.ExecuteContext(t.Context()), "no NVMe subsystem at all")
}

func TestBadConfigurationNamesTheVariable(t *testing.T) {
	edit := func(from, to string) string { return strings.Replace(targetJSON, from, to, 1) }
	for variable, values := range map[string][]string{
		"VMIG_SUBSYSTEM_NQN": {"", testNQN + ",hostnqn=x", testNQN + "\n"},
		"VMIG_CONNECTIONS": {
			"", "[]", "{", edit(testNQN, "nqn.other"), edit(targetIP, targetIP+",tls"), edit(targetIP, ""),
			edit(targetIP, "fe80::1%a,tls"), edit("4420", "70000"), edit(`"tcp"`, `"tcp,tls"`),
		},
		"VMIG_VALIDATE_ATTEMPTS":    {"0", "many"},
		"VMIG_VALIDATE_RETRY_DELAY": {"2", "-1s"},
		"VMIG_CONTINUED":            {"perhaps"},
	} {
		for _, value := range values {
			_, err := configFrom(environment(variable, value))
			assert.ErrorContains(t, err, variable, "value %q", value)
		}
	}
}
