//go:build nightly

package nightly_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/test/prereq"
)

// mutant is the operator with one safeguard broken: sabotage follows the text of anchor in file.
type mutant struct {
	name, file, anchor, sabotage string
	// tests must fail with the complaint.
	tests, complaint string
}

var mutants = []mutant{
	{
		name: "budget check", file: "internal/policy/safety/stop.go",
		anchor: "func MayStop(state *storage.State, outage Outage) []string {\n", sabotage: "if true { return nil }\n",
		tests: "TestSoak/cluster_[1-4]$", complaint: "hosts down at once",
	},
	{
		name: "look before sending again", file: "internal/operation/call.go",
		anchor: "\toutcome, err := RecordThenSend(ctx, request, save, send)\n", sabotage: "if outcome != nil { <-time.After(time.Second); outcome = send(ctx) }\n",
		tests: "TestH15/^(undisturbed|lost_reply)$", complaint: "the backend's effects",
	},
	{
		name: "path validation", file: "internal/controller/volume/migration/jobs.go",
		anchor: "func (p *pass) checkPaths(ctx context.Context, users users) (pathjob.Checks, error) {\n", sabotage: "users = nil\n",
		tests: "TestH15/^undisturbed$", complaint: "I/O errors",
	},
}

func TestTheHarnessCatchesABrokenSafeguard(t *testing.T) {
	t.Parallel()
	for _, m := range mutants {
		source := m.source(t) // Even a quick run notices an anchor that has moved.
		if !*everything {
			continue
		}
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			tests := exec.CommandContext(t.Context(), os.Args[0], "-all", "-operator", m.build(t, source), "-test.run", m.tests, "-test.parallel=1", "-test.failfast")
			output, err := tests.CombinedOutput()
			require.Error(t, err, "the tests pass")
			assert.Regexp(t, `Messages:\s+`+m.complaint, string(output))
		})
	}
}

func (m mutant) source(t *testing.T) string {
	original, err := os.ReadFile(filepath.Join(prereq.Root(), m.file))
	require.NoError(t, err)
	require.Equal(t, 1, strings.Count(string(original), m.anchor), "%q in %s", m.anchor, m.file)
	return strings.Replace(string(original), m.anchor, m.anchor+m.sabotage, 1)
}

// build lays the source over the tree, which stays as it is.
func (m mutant) build(t *testing.T, source string) string {
	dir := t.TempDir()
	file, overlay, binary := filepath.Join(dir, "mutant.go"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "ballast")
	replace, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{filepath.Join(prereq.Root(), m.file): file}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, []byte(source), 0o600))
	require.NoError(t, os.WriteFile(overlay, replace, 0o600))
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-overlay", overlay, "-o", binary, "./cmd/ballast")
	build.Dir = prereq.Root()
	output, err := build.CombinedOutput()
	require.NoError(t, err, string(output))
	return binary
}
