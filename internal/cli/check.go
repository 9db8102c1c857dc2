package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/screen"
	"github.com/ballast-storage/ballast/internal/fitness"
)

// checkReport is the output of check -o json.
type checkReport struct {
	// Fit means that no cluster has a finding of severity error.
	Fit      bool           `json:"fit"`
	Clusters []clusterCheck `json:"clusters"`
}

type clusterCheck struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	Fit       bool      `json:"fit"`
	Findings  []finding `json:"findings"`

	view clusterStatus
}

func (p *plugin) checkCommand() *cobra.Command {
	var o output
	command := &cobra.Command{
		Use:   "check",
		Short: "Say whether each cluster is fit for maintenance, and if not, why",
		Long: "Say whether each cluster is fit for maintenance. Each finding has its cause and\n" +
			"its remedy. It changes nothing, and exits 2 if a finding is an error. What could\n" +
			"not be checked is an error too.",
		Example: "  kubectl ballast check -o json",
		Args:    between(0, 0),
		RunE: p.runs(func(ctx context.Context, s *session, _ []string) error {
			view, err := s.View(ctx)
			if err != nil {
				return err
			}
			if view.Limit != "" {
				s.warn("%s", view.Limit)
			}
			report, err := s.check(ctx, view.Clusters)
			if err != nil {
				return err
			}
			if o.forPrograms() {
				err = o.encode(s.out, report)
			} else {
				report.show(s.out)
			}
			if err == nil && !report.Fit {
				return errBlocked
			}
			return err
		}),
	}
	o.bind(command)
	return command
}

// check judges the view that status shows, read thoroughly, together with the installation.
func (s *session) check(ctx context.Context, clusters []v1alpha1.StorageCluster) (checkReport, error) {
	installation, report := s.checkInstallation(ctx), checkReport{Fit: true}
	for i, view := range s.statusOf(ctx, clusters, true).Clusters {
		findings := fitness.Sorted(slices.Concat(view.Findings, installation, s.checkCanary(ctx, &clusters[i])))
		fit := len(fitness.Errors(findings)) == 0
		report.Clusters = append(report.Clusters, clusterCheck{view.Namespace, view.Name, fit, append([]finding{}, findings...), view})
		report.Fit = report.Fit && fit
	}
	return report, ctx.Err()
}

// findings returns those of all clusters.
func (r checkReport) findings() (all []finding) {
	for _, c := range r.Clusters {
		all = append(all, c.Findings...)
	}
	return fitness.Sorted(all)
}

func (r checkReport) show(to *screen.Screen) {
	for i, c := range r.Clusters {
		if i > 0 {
			to.Blank()
		}
		verdict := screen.Good.Of("is fit for maintenance")
		if !c.Fit {
			verdict = screen.Bad.Of("is not fit for maintenance")
		}
		to.Line(screen.Bold.Sprintf("%s/%s", c.Namespace, c.Name), verdict)
		for _, area := range fitness.Areas {
			c.showArea(to, area)
		}
	}
}

func (c clusterCheck) showArea(to *screen.Screen, area v1alpha1.Area) {
	findings := slices.DeleteFunc(slices.Clone(c.Findings), func(f finding) bool { return f.Area != area })
	switch {
	case len(fitness.Errors(findings)) > 0:
		to.Item(screen.Bad.Of("  error    "), plain(string(area)))
	// Without the operator's answer, all that is known of an area is what Kubernetes holds.
	case c.view.judgement == nil && area != v1alpha1.AreaCertificates, area == v1alpha1.AreaRoom && c.view.CanLose == nil:
		to.Item(screen.Dim.Of("  unknown  "), plain(string(area)))
	case len(findings) > 0:
		to.Item(screen.Warn.Of("  warning  "), plain(string(area)))
	default:
		to.Item(screen.Good.Of("  ok       "), plain(string(area)))
	}
	for _, f := range findings {
		to.Item(bullet(4, severityStyle(f)), plain(f.Cause))
		to.Item(margin(6), screen.Dim.Of("Remedy:"), plain(f.Remedy))
	}
}
