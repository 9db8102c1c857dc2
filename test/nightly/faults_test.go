//go:build nightly

package nightly_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// plantedFault replaces one piece of text in one file below internal/.
type plantedFault struct {
	name, file, sound, broken string
	// The tests of the package that match run must fail. They are a part of `make test` that sees the fault early.
	pkg, run string
	// soak leaves it to the random soak instead.
	soak bool
}

var plantedFaults = []plantedFault{
	{
		name: "budget: parity is not counted", file: "policy/safety/stop.go",
		sound: "loss.dataBlockers(),", broken: "nil,", pkg: "internal/policy/safety",
	},
	{
		name: "budget: others' grants are not counted", file: "disruption/ledger/grant.go",
		sound: "Granted: Granted(budget, claim.Holder.UID),", broken: "", pkg: "internal/disruption/ledger",
	},
	{
		name: "budget: a grant is not checked again before its use", file: "disruption/claimant.go",
		sound: "return c.StillBlocked(ctx, fresh.State)", broken: "return nil", pkg: "test/sim/maintenance", run: "AfterTheGrant",
	},
	{
		name: "paths: a migration connects no new paths", file: "controller/volume/migration/jobs.go",
		sound:  "consumers consumers) (pathjob.Checks, error) {",
		broken: "consumers consumers) (pathjob.Checks, error) { consumers = nil", pkg: "test/sim/volume", run: "MigrationOfAVolumeInUse",
	},
	{
		name: "paths: a volume's last path may be stopped", file: "policy/safety/stop.go",
		sound: "loss.pathBlockers(),", broken: "nil,", pkg: "test/sim/maintenance", run: "LastPath",
	},
	{
		name: "removal: too few hosts may remain", file: "policy/removal/removal.go",
		sound:  "hostShortfall(state *storage.State, others []storage.Node) []Blocker {",
		broken: "hostShortfall(state *storage.State, others []storage.Node) []Blocker { if true { return nil }", pkg: "internal/policy/removal",
	},
	{
		name: "removal: a pinned volume is migrated away", file: "policy/removal/pins.go",
		sound:  "room *placement.Room) (string, []Blocker) {",
		broken: `room *placement.Room) (string, []Blocker) { if true { return "", nil }`, pkg: "test/sim/maintenance", run: "RemovalNames",
	},
	{
		name: "retention: the newest backup may expire", file: "policy/retention/keep.go",
		sound: "young := 1", broken: "young := 0", pkg: "internal/policy/retention",
	},
	{
		name: "retention: a restore point may be merged", file: "policy/retention/merge.go",
		sound:  "func Horizon(points []Point) (horizon time.Time) {",
		broken: "func Horizon(points []Point) (horizon time.Time) { if true { return time.Now() }",
		pkg:    "test/sim/backup", run: "PolicyRetention",
	},
	{
		name: "resumption: a call is sent before it is recorded", file: "operation/call.go",
		sound: "if err := save(ctx); err != nil {", broken: "if err := ctx.Err(); err != nil {", pkg: "test/sim/soak", run: "Fault",
	},
	{
		name: "resumption: a call without an answer is repeated without a look", file: "operation/call.go",
		sound:  "\tattempt.SentAt, attempt.Refused, attempt.Error =",
		broken: "if outcome != nil { <-time.After(time.Minute); outcome = send(ctx) }\n\tattempt.SentAt, attempt.Refused, attempt.Error =",
		pkg:    "test/sim/maintenance", run: "LostReplies",
	},
	{
		name: "resumption: a stored step is renamed", file: "operation/kinds/nodeops.go",
		sound: `"Starting"`, broken: `"Booting"`, pkg: "test/sim/stored", run: "LastRelease/.*restart",
	},
	{
		name: "bad day: the PDBs open when their cluster is deleted", file: "controller/maintenance/pdb/orphans.go",
		sound: "open := override != nil || len(storagePods) == 0", broken: "override = &v1alpha1.Override{}; open := true", soak: true,
	},
	{
		name: "bad day: a removal ignores the death of a node", file: "controller/maintenance/nodeops/recover.go",
		sound: "begun && state != nil", broken: "false && begun && state != nil", soak: true,
	},
	{
		name: "bad day: an empty list of volumes is believed", file: "observer/witness.go",
		sound: "listed := sets.New[string]()", broken: "listed := sets.New[string](); clear(bound)", soak: true,
	},
}

var (
	failedTest = regexp.MustCompile(`--- FAIL: (\S+)`)
	shrunkSeed = regexp.MustCompile(`make soak SEED=\d+ STEPS=.*(\n.* step \d+: .*)*`)
	firstError = regexp.MustCompile(`Error: .*\n.*\n.*`)
)

func TestTheTestsCatchAPlantedFault(t *testing.T) {
	for _, fault := range plantedFaults {
		t.Run(fault.name, func(t *testing.T) {
			plant := []edit{{"internal/" + fault.file, fault.sound, fault.broken}}
			args := []string{"-run", fault.run, "./" + fault.pkg}
			if fault.soak {
				args = []string{"-run", "TestSoak$", "-timeout=30m", "./test/sim/soak", "-seeds=200"}
			}
			output, _ := testWith(t, plant, args...) // A build that fails must not count, so the output decides.
			failure := failedTest.FindStringSubmatch(output)
			require.NotNil(t, failure, "no test failed:\n%s", output)
			t.Logf("caught by %s", failure[1])
			if fault.soak {
				shrunk := shrunkSeed.FindString(output)
				require.NotEmpty(t, shrunk, "no seed failed:\n%s", output)
				t.Log(shrunk, "\n", firstError.FindString(output))
			}
		})
	}
}
