//go:build nightly

package nightly_test

import (
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/test/prereq"
)

// restTest tries the action that the manual adds as its example.
const restTest = `
func TestRest(t *testing.T) {
	runUnderLoad(t, func(t *testing.T, env *sim.Env, nodes []v1alpha1.StorageNode) {
		effects, op := env.Effects(), harness.Op("rest", v1alpha1.ActionRest, nodes[1])
		env.Create(op)
		env.OpSays(op, "the node is resting")
		env.Pass(50 * time.Second)
		assert.Equal(t, "offline", env.BackendStatus(nodes[1]))
		env.OpEnds(op, v1alpha1.OpsSucceeded)
		assert.Equal(t, oneRestart, effects())
	})
}
`

// The walk-through is followed to the letter, so a new action can need no place that it leaves out.
func TestTheManualsGoExamplesWork(t *testing.T) {
	walkThrough, exampleTest := goBlocks(t, "docs/adding-an-operation.md"), goBlocks(t, "docs/testing.md")
	require.Len(t, walkThrough, 3)
	require.Len(t, exampleTest, 1)
	insertBefore := func(file, anchor, text string) edit { return edit{file, anchor, text + anchor} }
	const registry, controller = "internal/operation/kinds/nodeops.go", "internal/controller/maintenance/nodeops/operation.go"

	output, err := testWith(t, []edit{
		insertBefore("api/v1alpha1/storagenodeops.go", "\tActionShutdown NodeAction", "ActionRest NodeAction = \"rest\"\n"),
		// This is what `make generate` would write.
		insertBefore("deploy/crd/storage.simplyblock.io_storagenodeops.yaml", "- shutdown\n", "- rest\n                "),
		insertBefore(registry, "\tStopping  ", "Resting = \"Resting\"\n"),
		insertBefore(registry, "\tstring(v1alpha1.ActionShutdown)", walkThrough[0]),
		insertBefore(controller, "\t\"context\"\n", "\"time\"\n"),
		insertBefore(controller, "\tcase v1alpha1.ActionShutdown:", walkThrough[1]),
		insertBefore(controller, "// asSubPhase makes", walkThrough[2]),
		insertBefore("test/sim/maintenance/nodeops_test.go", "func TestNodeOpsRepeatNoStep", restTest+exampleTest[0]),
	}, "-v", "-run", "^TestRest$|^TestNodeOpsRestartANodeOnce$", "./test/sim/maintenance")

	require.NoError(t, err, output)
	assert.Contains(t, output, "--- PASS: TestRest ")
	assert.Contains(t, output, "--- PASS: TestNodeOpsRestartANodeOnce ")
}

var goBlock = regexp.MustCompile("(?ms)^```go\n(.*?)^```$")

func goBlocks(t *testing.T, page string) (blocks []string) {
	t.Helper()
	for _, match := range goBlock.FindAllStringSubmatch(read(t, filepath.Join(prereq.Root(), page)), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}
