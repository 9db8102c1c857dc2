package manual_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
)

// elsewhere are the manual's commands that need what a sandbox lacks.
var elsewhere = map[string]string{
	"dist/uninstall":              "make e2e uninstalls a real release",
	"ballast-uninstall":           "make e2e uninstalls a real release",
	"annotate deployment ballast": "the sandbox's operator has no Deployment",
	"replicationpairs":            "it needs the CRDs of simplyblock's operator",
	"backup import":               "it needs a lost cluster's bucket, which test/sandbox has",
	" crm/":                       "it needs an application and its loss, which test/sandbox has",
	"-n crm":                      "so does this",
	"ballast dashboard":           "it runs until it is interrupted, as in test/sandbox",
	"get lease":                   "the sandbox's one operator holds no election",
	"-n argocd":                   "it needs Argo CD",
	" logs ":                      "the sandbox's workers serve no logs",
}

// carriedOut are the commands that later ones of their page depend on. The other changes are
// server-side dry runs, so that each page finds the example as it was; the simulation covers their effects.
var (
	carriedOut    = regexp.MustCompile(`examples/migrate-node.yaml|ballast backup create`)
	changes       = regexp.MustCompile(`^kubectl (-n \S+ )?(apply|annotate|label|patch|delete|uncordon|drain) `)
	pluginChanges = regexp.MustCompile(`^kubectl ballast (node [\w-]+|cluster upgrade|volume \w+|backup restore)( |$)`)
)

func TestTheManualsCommandsWork(t *testing.T) {
	t.Parallel()
	prereq.Long(t)
	prereq.Program(t, "bash")
	env := harness.Start(t, harness.Options{Example: true, Volumes: 2})
	sh := shell{env: env, tools: filepath.Dir(harness.Program(t, "kubectl-ballast"))}
	env.Kubectl("config", "set-context", "--current", "--namespace=simplyblock")
	env.WaitIdle()
	// The relocation goes last, because plans are blocked while it runs.
	manual := slices.DeleteFunc(pages(t, "README.md", "docs/*.md"), func(p string) bool { return filepath.Base(p) == "relocation.md" })
	manual = append(manual, pages(t, "docs/relocation.md")...)
	names := strings.NewReplacer("<node UUID>", env.StorageNodes()[1].Status.UUID, "> ", "> "+t.TempDir()+"/")

	ran, excepted := 0, map[string]bool{}
	for _, page := range manual {
		for _, s := range readSnippets(t, page) {
			if text := exception(s.text); text != "" {
				excepted[text] = true
				continue
			}
			ran++
			t.Run(s.page, func(t *testing.T) { try(t, sh, s, names.Replace(s.text)) })
		}
	}
	assert.Len(t, excepted, len(elsewhere), "an exception is no longer needed")
	assert.Greater(t, ran, 40)
}

func exception(snippet string) string {
	for text := range elsewhere {
		if strings.Contains(snippet, text) {
			return text
		}
	}
	return ""
}

func try(t *testing.T, sh shell, s *snippet, script string) {
	t.Helper()
	switch {
	case !s.command():
		script = asCommand(script, "--dry-run=server")
	case strings.HasPrefix(script, "kubectl drain"):
		// A dry run is granted nothing, and the gate says so.
		script = "! " + strings.Replace(script, "kubectl drain", "kubectl drain --dry-run=server --timeout=1s", 1)
		sh.run(t, script, "dry run")
		return
	case changes.MatchString(script) && !carriedOut.MatchString(script):
		script = changes.ReplaceAllString(script, "$0--dry-run=server ")
	case pluginChanges.MatchString(script) && !strings.Contains(script, "--dry-run"):
		script = pluginChanges.ReplaceAllString(script, "$0 --dry-run=server ")
	}
	sh.run(t, script)
}
