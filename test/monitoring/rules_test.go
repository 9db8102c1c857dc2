// Package monitoring_test checks the files in deploy/monitoring. That their metrics exist is
// checked in a scenario, against a running operator.
package monitoring_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
)

func promtool(t *testing.T, args ...string) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), prereq.Program(t, "promtool"), args...).CombinedOutput()
	require.NoError(t, err, string(output))
}

func TestAlertsFire(t *testing.T) {
	t.Parallel()
	cases := string(harness.ReadFile(t, "test/monitoring/testdata/rules_test.yaml"))
	for _, alert := range harness.Alerts(t) {
		assert.Contains(t, cases, "alertname: "+alert.Alert+"\n        exp_alerts:", "no case makes it fire")
		assert.Contains(t, cases, "alertname: "+alert.Alert+"}", "no case keeps it silent")
	}
	promtool(t, "test", "rules", "testdata/rules_test.yaml")
}

func TestEachAlertHasARunbookEntry(t *testing.T) {
	t.Parallel()
	var alerts, entries []string
	for _, alert := range harness.Alerts(t) {
		alerts = append(alerts, alert.Alert)
		assert.True(t, strings.HasSuffix(alert.Annotations.RunbookURL, "/docs/runbook.md#"+strings.ToLower(alert.Alert)),
			alert.Annotations.RunbookURL)
	}
	for _, heading := range regexp.MustCompile(`(?m)^## (\w+)\n\n[^#\n]`).FindAllSubmatch(harness.ReadFile(t, "docs/runbook.md"), -1) {
		entries = append(entries, string(heading[1]))
	}
	assert.Equal(t, alerts, entries)
}

func TestDashboardQueriesParse(t *testing.T) {
	t.Parallel()
	queries, _ := harness.DashboardQueries(t)
	var rules strings.Builder
	rules.WriteString("groups:\n- name: dashboard\n  rules:\n")
	for i, query := range queries {
		fmt.Fprintf(&rules, "  - {record: query_%d, expr: %q}\n", i, strings.ReplaceAll(query, "$__rate_interval", "1m"))
	}
	file := filepath.Join(t.TempDir(), "rules.yaml")
	require.NoError(t, os.WriteFile(file, []byte(rules.String()), 0o600))
	promtool(t, "check", "rules", file)
}
