package sandbox_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
)

// The commands are those of the manual's section on a lost cluster.
func TestAnApplicationOutlivesItsWholeSandbox(t *testing.T) {
	prereq.Long(t)
	t.Parallel()
	options := harness.Options{Example: true, Sandbox: sandbox.Options{Workers: sandbox.MinExampleWorkers, S3: harness.SeaweedFS(t)}}
	const size = 4 << 20
	data, log := harness.Pattern(1, size), harness.Pattern(2, size)

	lost := harness.Start(t, options)
	dataVolume, logVolume := lost.AddApplication("crm")
	lost.Create(harness.ApplicationPolicy("crm", nil))
	for _, part := range []int{size / 2, size} {
		lost.Write(dataVolume, 0, data[:part])
		lost.Write(logVolume, 0, log[:part])
		lost.Plugin("backup", "create-set", "crm/db")
	}
	bucket := "simplyblock-backup-" + lost.Cluster().Status.UUID
	lost.Sandbox.Stop()
	require.NoError(t, os.RemoveAll(filepath.Join(lost.Sandbox.Dir, "state")))

	env := harness.Start(t, options)
	assert.Contains(t, env.Plugin("backup", "import", bucket), "imported 4 backups")
	assert.Contains(t, env.Plugin("backup", "list"), "crm/log")
	env.Plugin("backup", "restore-set", "crm/db")
	env.RequireData(env.VolumeOf("crm", "data"), data)
	env.RequireData(env.VolumeOf("crm", "log"), log)
	env.Plugin("backup", "create-set", "crm/db")
}
