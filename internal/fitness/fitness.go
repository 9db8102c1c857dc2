// Package fitness says what is wrong with a cluster, as pure functions of what has been read of it. The operator applies those that
// need the backend, and the plugin those that must work while the operator is down.
package fitness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
)

// The limits keep a review below what etcd takes for one object.
const (
	maxPerArea = 20
	maxCause   = 2000
)

// Areas are all that a check covers, with causes before their effects.
var Areas = []v1alpha1.Area{
	v1alpha1.AreaInstallation, v1alpha1.AreaBackend, v1alpha1.AreaNodes, v1alpha1.AreaDisks, v1alpha1.AreaPaths, v1alpha1.AreaRoom,
	v1alpha1.AreaBudgets, v1alpha1.AreaWebhooks, v1alpha1.AreaCertificates, v1alpha1.AreaBackups, v1alpha1.AreaWork,
}

// Error returns a finding that stands against maintenance.
func Error(area v1alpha1.Area, subject, cause, remedy string) v1alpha1.Finding {
	return v1alpha1.Finding{
		Area: area, Severity: v1alpha1.SeverityError, Subject: subject, Cause: status.Shorten(cause, maxCause), Remedy: remedy,
	}
}

// Warning returns a finding that does not.
func Warning(area v1alpha1.Area, subject, cause, remedy string) v1alpha1.Finding {
	finding := Error(area, subject, cause, remedy)
	finding.Severity = v1alpha1.SeverityWarning
	return finding
}

// Unchecked is the finding for something that could not be read, which never passes.
func Unchecked(area v1alpha1.Area, subject string, cause error) v1alpha1.Finding {
	return Error(area, subject, fmt.Sprintf("%s could not be checked: %v", subject, cause),
		"compare your rights with those that docs/plugin.md lists: kubectl auth can-i --list")
}

// Errors returns the findings that stand against maintenance.
func Errors(findings []v1alpha1.Finding) []v1alpha1.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f v1alpha1.Finding) bool { return f.Severity == v1alpha1.SeverityWarning })
}

// Sorted puts errors before warnings, and orders each by area and subject. It drops repeats.
func Sorted(findings []v1alpha1.Finding) []v1alpha1.Finding {
	sorted := slices.Clone(findings)
	slices.SortFunc(sorted, func(a, b v1alpha1.Finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), slices.Index(Areas, a.Area)-slices.Index(Areas, b.Area),
			prose.CompareNames(a.Subject, b.Subject), strings.Compare(a.Cause, b.Cause))
	})
	return slices.Compact(sorted)
}

// Bounded sorts the findings, and keeps the first few of each area and severity. One more finding counts the rest.
func Bounded(findings []v1alpha1.Finding) (kept []v1alpha1.Finding) {
	for rest := Sorted(findings); len(rest) > 0; {
		first := rest[0]
		alike := slices.IndexFunc(rest, func(f v1alpha1.Finding) bool { return f.Area != first.Area || f.Severity != first.Severity })
		if alike < 0 {
			alike = len(rest)
		}
		kept = append(kept, rest[:min(alike, maxPerArea)]...)
		if more := alike - maxPerArea; more > 0 {
			first.Subject, first.Cause = "others", fmt.Sprintf("%d more findings about %s are left out", more, first.Area)
			first.Remedy = "mend those that are listed, and then: kubectl ballast check"
			kept = append(kept, first)
		}
		rest = rest[alike:]
	}
	return kept
}

// describe is the command that shows an object with its conditions and events.
func describe(kind, namespace, name string) string {
	return fmt.Sprintf("kubectl -n %s describe %s %s", namespace, strings.ToLower(kind), name)
}
