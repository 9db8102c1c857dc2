package integration_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/harness"
)

// namesWhoAsked covers what only the real API server has: its match conditions, and names and UIDs that it gives after admission.
func namesWhoAsked(t *testing.T, env *harness.Env) {
	shows := func(pattern string) {
		env.Eventually(func() error {
			if text := env.Plugin("history", "--node", one); !regexp.MustCompile(pattern).MatchString(text) {
				return fmt.Errorf("no %q in:\n%s", pattern, text)
			}
			return nil
		})
	}
	as := func(user string, args ...string) {
		env.Kubectl(append(args, "--as="+user, "--as-group=system:masters")...)
	}
	request := filepath.Join(t.TempDir(), "request.yaml")
	require.NoError(t, os.WriteFile(request, fmt.Appendf(nil, `
apiVersion: storage.simplyblock.io/v1alpha1
kind: StorageNodeOps
metadata: {generateName: resume-, namespace: simplyblock, annotations: {%s: somebody-else}}
spec: {action: resume, storageNodeRef: %s}
`, v1alpha1.AnnotationRequestedBy, env.StorageNodes()[0].Name), 0o600))
	as("alice", "create", "-f", request)
	shows(`resume node on \S+ +alice +\S+ +Succeeded +StorageNodeOps/resume-\w{5}\b`)

	as("bob", "annotate", "node", one, v1alpha1.AnnotationRelease+"=true")
	shows(`for maintenance +bob `)
	as("bob", "annotate", "node", one, v1alpha1.AnnotationRelease+"-")
	shows(`for maintenance +bob +\S+ +(Succeeded|Cancelled)`)
	machine := harness.Machine(one)
	env.Get(machine)
	assert.NotContains(t, machine.Annotations, v1alpha1.AnnotationReleaseBy)
}
