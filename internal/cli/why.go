package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/screen"
	"github.com/ballast-storage/ballast/internal/cli/why"
)

// explanation is the output of why -o json.
type explanation struct {
	why.Cause
	RootCauses []why.Cause `json:"rootCauses,omitempty"`
}

func (p *plugin) whyCommand() *cobra.Command {
	var o output
	command := &cobra.Command{
		Use: "why NAME", Short: "Tell what a worker, node, PVC or operation waits for",
		Long: "Tell what a worker, node, PVC or operation waits for, down to the root cause.\n" +
			"Put worker/, node/, pvc/ or op/ before a name that could mean several things.",
		Example: "  kubectl ballast why worker-2\n  kubectl ballast why pvc/shop/data-0",
		Args:    between(1, 1), ValidArgsFunction: p.completes(false, either(workerNames, runningNames, pvcNames)), RunE: p.runs(o.why),
	}
	o.bind(command)
	return command
}

func (o *output) why(ctx context.Context, s *session, args []string) error {
	names, err := s.directory(ctx, true)
	if err != nil {
		return err
	}
	d := &inquiry{directory: names}
	obj, err := d.read(ctx, "worker, node, PVC or operation", args[0])
	if err != nil {
		return err
	}
	cause, err := d.explain(ctx, obj)
	if err != nil {
		return err
	}
	if !d.asked {
		_, d.unanswered = d.Ask(ctx, &d.clusters[d.subjectCluster], v1alpha1.StorageReviewSpec{Question: v1alpha1.AskOverview})
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if d.unanswered != nil {
		s.warn("this is the last known state: %v", d.unanswered)
		if cause.Waiting && !apierrors.IsForbidden(d.unanswered) {
			cause.Causes = append(cause.Causes,
				why.Cause{Subject: "the operator", State: "gives no fresh cluster state", Blockers: []string{d.unanswered.Error()}, Waiting: true})
		}
	}
	if o.forPrograms() {
		return o.encode(s.out, explanation{cause, cause.Roots()})
	}
	showCause(s.out, cause, 0)
	if len(cause.Causes) > 0 {
		s.out.Heading("Root cause")
		for _, root := range cause.Roots() {
			s.out.Item(margin(2), screen.Bold.Of(root.Subject), plain(root.State))
			showBlockers(s.out, root, 2)
			showRemedy(s.out, root, 2)
		}
	} else {
		showRemedy(s.out, cause, 0)
	}
	return nil
}

func showCause(to *screen.Screen, cause why.Cause, indent int) {
	if indent == 0 {
		to.Line(screen.Bold.Of(cause.Subject), plain(cause.State))
	} else {
		to.Item(screen.Dim.Of(strings.Repeat(" ", indent)+"because "), screen.Bold.Of(cause.Subject), plain(cause.State))
	}
	// The blockers of a root are told with it at the end.
	if indent == 0 || len(cause.Causes) > 0 {
		showBlockers(to, cause, indent)
	}
	for _, inner := range cause.Causes {
		showCause(to, inner, indent+2)
	}
}

func showBlockers(to *screen.Screen, cause why.Cause, indent int) {
	for _, blocker := range cause.Blockers {
		to.Item(bullet(indent+2, screen.Warn), plain(blocker))
	}
}

func showRemedy(to *screen.Screen, cause why.Cause, indent int) {
	if cause.Remedy != "" {
		to.Item(screen.Good.Of(strings.Repeat(" ", indent+2)+"Remedy: "), plain(cause.Remedy))
	}
}
