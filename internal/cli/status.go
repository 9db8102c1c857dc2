package cli

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/ballast-storage/ballast/internal/cli/screen"
)

type statusOptions struct {
	output
	watch    bool
	interval time.Duration
}

func (p *plugin) statusCommand() *cobra.Command {
	var o statusOptions
	command := &cobra.Command{
		Use:   "status",
		Short: "Show each cluster's health, its nodes, and what runs or waits",
		Long: "Show each cluster's health, how many more hosts it can lose, its nodes, and what\n" +
			"runs or waits. If the operator does not answer, show what was last known.",
		Example: "  kubectl ballast status --watch",
		Args:    between(0, 0),
		RunE:    p.runs(o.run),
	}
	o.bind(command)
	command.Flags().BoolVarP(&o.watch, "watch", "w", false, "keep the screen up to date")
	command.Flags().DurationVar(&o.interval, "interval", 2*time.Second, "pause between the updates of --watch")
	return command
}

func (o *statusOptions) run(ctx context.Context, s *session, _ []string) error {
	if o.interval <= 0 {
		return fmt.Errorf("--interval is %s; it must be above zero", o.interval)
	}
	status, err := s.status(ctx)
	switch {
	case err != nil:
		return err
	case !o.watch:
		return o.show(s.out, status)
	}
	for last := ""; ; {
		if last, err = o.refresh(s, status, last); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(o.interval):
		}
		// A watch outlasts the API server's restarts.
		if next, err := s.status(ctx); ctx.Err() != nil {
			return nil //nolint:nilerr // Ctrl-C is how a watch ends.
		} else if err == nil {
			status = next
		} else {
			status.forget(err)
		}
	}
}

// refresh redraws a terminal. A pipe gets another screenful only if something has changed.
func (o *statusOptions) refresh(s *session, status statusReport, last string) (string, error) {
	var frame bytes.Buffer
	page := screen.New(s.out.Out) // The window may have been resized.
	page.Out = &frame
	if err := o.show(page, status); err != nil {
		return "", err
	}
	if page.Terminal() && !o.forPrograms() {
		page.Blank()
		page.Line(screen.Dim.Sprintf("Read at %s. Ctrl-C ends.", time.Now().Format(time.TimeOnly)))
		page.Out = s.out.Out
		page.Redraw(frame.String())
		return "", nil
	}
	essence, err := status.essence()
	if err != nil || essence == last {
		return essence, err
	}
	if last != "" && o.value != "json" {
		fmt.Fprintln(s.out.Out, "---")
	}
	_, err = frame.WriteTo(s.out.Out)
	return essence, err
}

func (o *statusOptions) show(to *screen.Screen, status statusReport) error {
	if o.forPrograms() {
		return o.encode(to, status)
	}
	for i, cluster := range status.Clusters {
		if i > 0 {
			to.Blank()
		}
		showCluster(to, cluster, o.wide())
	}
	return nil
}
