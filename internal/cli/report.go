package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ballast-storage/ballast/internal/cli/bundle"
	"github.com/ballast-storage/ballast/internal/cli/kube"
	"github.com/ballast-storage/ballast/internal/cli/screen"
)

type reportOptions struct {
	file, operatorNamespace string
}

func (p *plugin) reportCommand() *cobra.Command {
	var o reportOptions
	command := &cobra.Command{
		Use: "report", Short: "Write a support bundle, with secrets redacted",
		Long: "Write a support bundle: status, volumes, the upgrade plan, objects, events and\n" +
			"Ballast's own logs. It reads no Secret, and redacts credentials in the rest.\n" +
			"Names and addresses stay. What cannot be read is listed in problems.txt.",
		Args: between(0, 0), RunE: p.runs(o.run),
	}
	command.Flags().StringVarP(&o.file, "file", "f", "", "where to write, or - for standard output (default: ballast-report-TIME.tar.gz)")
	command.Flags().StringVar(&o.operatorNamespace, "operator-namespace", "", "the operator's namespace, if it holds no StorageCluster")
	return command
}

func (o *reportOptions) run(ctx context.Context, s *session, _ []string) error {
	clusters, err := s.Clusters(ctx)
	if err != nil && o.operatorNamespace == "" {
		return fmt.Errorf("%w; or report on the operator alone, with --operator-namespace", err)
	}
	namespaces := kube.Namespaces(clusters)
	if o.operatorNamespace != "" && !slices.Contains(namespaces, o.operatorNamespace) {
		namespaces = append(namespaces, o.operatorNamespace)
	}
	if o.file == "-" {
		if s.out.Terminal() {
			return errors.New("the bundle is binary; redirect it, or name a file with --file")
		}
		return s.writeBundle(ctx, s.out.Out, namespaces, "standard output")
	}
	name := cmp.Or(o.file, time.Now().UTC().Format("ballast-report-20060102-150405.tar.gz"))
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists; delete it, or name another with --file", name)
	} else if err != nil {
		return err
	}
	if err := errors.Join(s.writeBundle(ctx, file, namespaces, name), file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}

func (s *session) writeBundle(ctx context.Context, out io.Writer, namespaces []string, name string) error {
	b := bundle.New(out)
	add := func(file string, show func(to *screen.Screen) error) {
		var text strings.Builder
		err := show(screen.New(&text))
		b.AddText(file, text.String(), err)
	}
	var down error
	add("status.txt", func(to *screen.Screen) error {
		status, err := s.status(ctx)
		for _, cluster := range status.Clusters {
			if showCluster(to, cluster, true); cluster.Stale != "" && len(status.Clusters) == 1 {
				down = errors.New(cluster.Stale) // Asking again would only double the wait.
			}
		}
		return err
	})
	add("volumes.txt", func(to *screen.Screen) error {
		if down != nil {
			return down
		}
		volumes, err := s.listVolumes(ctx, nil)
		to.Table(volumeTable(volumes, true))
		return err
	})
	add("plan-upgrade.txt", func(to *screen.Screen) error {
		questions, err := upgradeQuestions(ctx, s, nil)
		if err := cmp.Or(down, err); err != nil {
			return err
		}
		report, err := s.plan(ctx, questions)
		showPlans(to, report, true)
		return err
	})
	b.AddObjects(ctx, s.Client, namespaces)
	for _, namespace := range namespaces {
		b.AddLogs(ctx, s.Client, namespace)
	}
	if err := cmp.Or(b.Close(), ctx.Err()); err != nil {
		return err
	}
	if len(b.Problems) > 0 {
		s.warn("%s could not be read; problems.txt in the bundle says why", count(len(b.Problems), "part"))
	}
	s.err.Printf("Wrote %s to %s. Look through it before you send it.", count(b.Files, "file"), name)
	return nil
}
