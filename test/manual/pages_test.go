package manual_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	sandboxcli "github.com/ballast-storage/ballast/internal/sandbox/cli"
	"github.com/ballast-storage/ballast/test/prereq"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	link        = regexp.MustCompile(`\]\(([^):]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^a-z0-9 _-]`)
	// continuation matches the line breaks inside one shell command.
	continuation = regexp.MustCompile(`(\\|&&)\n\s*`)
	comment      = regexp.MustCompile(`(^|\s)#.*`)
)

// notRunHere maps the start of a command to the reason why this package cannot run it.
var notRunHere = map[string]string{
	"helm install ballast ":     "make e2e installs a real release",
	"helm upgrade ballast ":     "make e2e upgrades a real release",
	"helm uninstall ballast ":   "make e2e uninstalls a real release",
	"helm plugin install ":      "it changes the user's Helm; test/chart runs the post-renderer itself",
	"helm install simplyblock ": "simplyblock's chart is not in this repository",
	"helm upgrade simplyblock ": "simplyblock's chart is not in this repository",
	"crane push ":               "it needs a registry",
	"nbdcopy ":                  "the removal scenario runs nbdcopy against a sandbox",
	"install bin/":              "it writes outside the checkout",
	"ln -s ":                    "it writes outside the checkout",
}

// pages returns the Markdown files that match the patterns, relative to the checkout.
func pages(t *testing.T, patterns ...string) (found []string) {
	t.Helper()
	for _, pattern := range patterns {
		paths, err := filepath.Glob(filepath.Join(prereq.Root(), pattern))
		require.NoError(t, err)
		require.NotEmpty(t, paths, pattern)
		found = append(found, paths...)
	}
	return found
}

func readPage(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	all := pages(t, "*.md", "docs/*.md", "docs/reference/*.md")
	anchorsOf := map[string]map[string]bool{}
	for _, page := range all {
		anchorsOf[page] = anchors(readPage(t, page))
	}
	for _, page := range all {
		for _, match := range link.FindAllStringSubmatch(fencedBlock.ReplaceAllString(readPage(t, page), ""), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", filepath.Base(page), file)
			} else if anchor != "" && !anchorsOf[target][anchor] {
				t.Errorf("%s links to %s, which has no such heading", filepath.Base(page), match[1])
			}
		}
	}
}

// anchors returns the anchors that GitHub gives to a page's headings.
func anchors(page string) map[string]bool {
	found := map[string]bool{}
	for _, match := range heading.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
		found[strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")] = true
	}
	return found
}

func TestTheIndexListsEveryPage(t *testing.T) {
	t.Parallel()
	index := readPage(t, filepath.Join(prereq.Root(), "README.md"))
	for _, page := range pages(t, "docs/*.md", "docs/reference/*.md") {
		path, err := filepath.Rel(prereq.Root(), page)
		require.NoError(t, err)
		if !strings.Contains(index, "]("+path+")") {
			t.Errorf("README.md does not list %s", path)
		}
	}
}

// TestOtherCommandsAreValid covers the commands that are not kubectl's. Running make or the sandbox for real would take
// minutes, and other tests do that, so this checks their targets, subcommands and flags.
func TestOtherCommandsAreValid(t *testing.T) {
	t.Parallel()
	excused := map[string]bool{}
	for _, page := range pages(t, "*.md", "docs/*.md") {
		for _, command := range shellCommands(readPage(t, page)) {
			if prefix := excuseFor(command); prefix != "" {
				excused[prefix] = true
				continue
			}
			checkCommand(t, filepath.Base(page), command)
		}
	}
	assert.Len(t, excused, len(notRunHere), "an exception is no longer needed")
}

// shellCommands returns the commands of a page's sh blocks, each on one line.
func shellCommands(page string) (commands []string) {
	for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
		if block[1] != "sh" {
			continue
		}
		for line := range strings.Lines(continuation.ReplaceAllString(block[2], " ")) {
			if command := strings.TrimSpace(comment.ReplaceAllString(line, "")); command != "" {
				commands = append(commands, command)
			}
		}
	}
	return commands
}

func excuseFor(command string) string {
	for prefix := range notRunHere {
		if strings.HasPrefix(command, prefix) {
			return prefix
		}
	}
	return ""
}

func checkCommand(t *testing.T, page, command string) {
	t.Helper()
	words := strings.Fields(strings.TrimSuffix(strings.TrimPrefix(command, `eval "$(`), `)"`))
	switch words[0] {
	case "kubectl": // TestTheManualsCommandsWork runs it.
	case "make":
		dryRun := exec.CommandContext(t.Context(), prereq.Program(t, "make"), append([]string{"--dry-run"}, words[1:]...)...)
		dryRun.Dir = prereq.Root()
		output, err := dryRun.CombinedOutput()
		require.NoError(t, err, "%s: %s\n%s", page, command, output)
	case "bin/ballast-sandbox":
		subcommand, args, err := sandboxcli.Command().Find(words[1:])
		require.NoError(t, err, "%s: %s", page, command)
		assert.NoError(t, subcommand.ParseFlags(args), "%s: %s", page, command)
	case "go":
		for _, word := range words {
			if strings.HasPrefix(word, "./") {
				assert.DirExists(t, filepath.Join(prereq.Root(), strings.TrimSuffix(word, "...")), "%s: %s", page, command)
			}
		}
	default:
		t.Errorf("%s: no test runs %q; check it here, or give the reason in notRunHere", page, command)
	}
}
