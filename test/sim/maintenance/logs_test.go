package maintenance_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func TestNodeOpsLogTheGrantTheStepsAndEachMutationOfARestartOnce(t *testing.T) {
	sim.Run(t, sim.WithVolumes(1), func(t *testing.T, env *sim.Env) {
		before, node := env.OperatorLog(), env.StorageNodes()[0]
		op := harness.Op("kernel-update", v1alpha1.ActionRestart, node)
		env.Run(op)
		env.WaitIdle()
		env.Pass(5 * time.Minute)

		log := strings.TrimPrefix(env.OperatorLog(), before)
		linesWith := func(parts ...string) []string {
			return slices.DeleteFunc(strings.Split(log, "\n"), func(line string) bool { return !harness.ContainsAll(line, parts...) })
		}
		const mutation, change = `"Called the control plane"`, `"Status changed"`
		for _, parts := range [][]string{
			{`"Granted a claim"`, `"intent"="Stop"`, node.Status.UUID},
			{change, `"step"="Stopping"`, `"reason"="Progressing"`},
			{mutation, `"step"="Stopping"`, `/shutdown"`, node.Status.UUID},
			{change, `"step"="Starting"`, `"reason"="Progressing"`},
			{mutation, `"step"="Starting"`, `/restart"`, node.Status.UUID},
			{change, `"phase"="Succeeded"`},
		} {
			if lines := linesWith(parts...); assert.Len(t, lines, 1, "lines with %s", parts) {
				assert.Contains(t, lines[0], op.Name)
			}
		}
		assert.Len(t, linesWith(mutation), 2)
		if t.Failed() {
			t.Log(strings.Join(linesWith(op.Name), "\n"))
		}
	})
}
