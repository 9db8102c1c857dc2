package harness

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/ballast-storage/ballast/test/prereq"
)

// Alert is one of the shipped alerting rules.
type Alert struct {
	Alert, Expr string
	Annotations struct {
		RunbookURL string `json:"runbook_url"`
	}
}

// ReadFile returns a file of the checkout.
func ReadFile(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(prereq.Root(), path))
	require.NoError(t, err)
	return content
}

// Alerts returns the shipped alerting rules.
func Alerts(t testing.TB) (alerts []Alert) {
	t.Helper()
	var file struct{ Groups []struct{ Rules []Alert } }
	require.NoError(t, yaml.Unmarshal(ReadFile(t, "deploy/monitoring/rules.yaml"), &file))
	for _, group := range file.Groups {
		alerts = append(alerts, group.Rules...)
	}
	require.NotEmpty(t, alerts)
	return alerts
}

// DashboardQueries returns the queries of the shipped dashboard's panels and variables.
func DashboardQueries(t testing.TB) (panels, variables []string) {
	t.Helper()
	var dashboard struct {
		Panels     []struct{ Targets []struct{ Expr string } }
		Templating struct {
			List []struct{ Type, Query string }
		}
	}
	require.NoError(t, json.Unmarshal(ReadFile(t, "deploy/monitoring/dashboard.json"), &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			panels = append(panels, target.Expr)
		}
	}
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			variables = append(variables, variable.Query)
		}
	}
	require.NotEmpty(t, panels)
	return panels, variables
}
