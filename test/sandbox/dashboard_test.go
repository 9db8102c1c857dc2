package sandbox_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
)

// openDashboard starts the plugin's server and a headless browser on its page. It returns the browser, and what ends the server.
func openDashboard(t *testing.T, env *harness.Env) (browser context.Context, endServer func()) {
	t.Helper()
	server := exec.CommandContext(t.Context(), harness.Program(t, "kubectl-ballast"), "dashboard", "--port", "0")
	server.Env = env.PluginEnvironment()
	stdout, err := server.StdoutPipe()
	require.NoError(t, errors.Join(err, server.Start()))
	endServer = sync.OnceFunc(func() { _, _ = server.Process.Signal(os.Interrupt), server.Wait() })
	t.Cleanup(endServer)
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)

	// The default options keep the browser from calling home, and lift its sandbox only for root.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(prereq.Program(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.WSURLReadTimeout(harness.Timeout))
	browser, closeAllocator := chromedp.NewExecAllocator(t.Context(), options...)
	browser, closeBrowser := chromedp.NewContext(browser)
	t.Cleanup(func() {
		closeBrowser()
		closeAllocator()
	})
	require.NoError(t, chromedp.Do(browser, chromedp.Navigate(regexp.MustCompile(`http://\S+`).FindString(line))))
	return browser, endServer
}

func TestTheDashboardInARealBrowser(t *testing.T) {
	prereq.Long(t)
	prereq.Program(t, "chromium")
	t.Parallel()
	env := harness.Start(t, harness.Options{Example: true, Volumes: 4})
	browser, endServer := openDashboard(t, env)
	evaluate := func(expression string) string {
		result, err := chromedp.Run(browser, chromedp.Evaluate[string]("String("+expression+")"))
		require.NoError(t, err)
		return result
	}
	shows := func(part string, texts ...string) {
		t.Helper()
		env.Eventually(func() error {
			if text := evaluate(fmt.Sprintf("document.querySelector(%q).innerText", part)); !harness.ContainsAll(text, texts...) {
				return fmt.Errorf("%s should show %q, but shows:\n%s", part, texts, text)
			}
			return nil
		})
	}
	shows("#clusters", "It can lose 1 more host", "worker-4", "Nothing runs or waits")
	shows("#volumes", "simplyblock/data-3", "2 of 2")
	evaluate("window.neverReloaded = true")

	t.Log("the keyboard opens a node, which stays open and focused")
	require.NoError(t, chromedp.Do(browser, chromedp.KeyEvent(strings.Repeat(kb.Tab, 5)+kb.Enter)))
	shows("details[open]", "Node ", "online, ")

	t.Log("a drain progresses")
	env.WaitIdle()
	output, err := env.DrainPatiently(harness.Worker(2))
	require.NoError(t, err, output)
	shows("#clusters", harness.Worker(2), "released", "offline", "no further host")
	shows("#volumes", "1 of 2")
	env.Uncordon(harness.Worker(2))
	shows("#clusters", "It can lose 1 more host", "Nothing runs or waits")
	shows("#history", "worker-2", "asked by")
	assert.Equal(t, "true", evaluate(`document.activeElement.matches("details[open] summary")`))

	t.Log("markup stays text")
	const markup = `<img src=x onerror=window.attacked=1><b>bold</b>`
	env.Annotate(harness.PVC(env.Volumes[0]), v1alpha1.AnnotationBackupPolicy, markup)
	shows("#backups", markup)
	assert.Equal(t, "0 undefined", evaluate(`document.querySelectorAll("img, b").length + " " + window.attacked`))

	t.Log("it fits a narrow window, and finds")
	require.NoError(t, chromedp.Do(browser, chromedp.EmulateViewport(360, 740), chromedp.SendKeys(chromedp.CSS("#find"), "nothing")))
	assert.Equal(t, "true", evaluate("document.documentElement.scrollWidth <= innerWidth"))
	shows("#volumes", "None found")

	env.Sandbox.Stop()
	shows("[role=alert]", "Lost the cluster")
	endServer()
	shows("[role=alert]", "The dashboard has ended")
	assert.Equal(t, "true", evaluate("window.neverReloaded"))
}
