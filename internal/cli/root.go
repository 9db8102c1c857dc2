// Package cli holds the commands of `kubectl ballast`.
package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"

	"github.com/ballast-storage/ballast/internal/cli/kube"
	"github.com/ballast-storage/ballast/internal/cli/screen"
)

// The exit codes besides 0.
const (
	exitError       = 1
	exitBlocked     = 2
	exitInterrupted = 130
)

// errBlocked ends a command that has already said what blocks it.
var errBlocked = errors.New("blocked")

// plugin holds the flags that all commands share.
type plugin struct {
	kubectl         *genericclioptions.ConfigFlags
	cluster         string
	allNamespaces   bool
	operatorTimeout time.Duration
}

// Command returns the plugin's root command, with all the others below it.
func Command() *cobra.Command { return CommandWith(genericclioptions.NewConfigFlags(true)) }

// CommandWith is Command for a caller that has its own way to reach the API server.
func CommandWith(kubectl *genericclioptions.ConfigFlags) *cobra.Command {
	p := &plugin{kubectl: kubectl}
	root := &cobra.Command{
		Use:   "kubectl-ballast",
		Short: "See simplyblock storage, plan its maintenance, and ask why something waits",
		Long: "See simplyblock storage, plan its maintenance, and ask why something waits.\n\n" +
			"A NODE is named by its resource, its worker, or its UUID or a prefix of that.\n" +
			"A PVC is NAME or NAMESPACE/NAME. Without -n, commands that only look search all namespaces.",
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl ballast"},
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	flags := root.PersistentFlags()
	p.kubectl.AddFlags(flags)
	flags.StringVar(&p.cluster, "storage-cluster", "", "consider only this StorageCluster")
	flags.BoolVarP(&p.allNamespaces, "all-namespaces", "A", false, "search all namespaces, as without -n")
	flags.DurationVar(&p.operatorTimeout, "operator-timeout", 10*time.Second,
		"how long the operator may take to react before it counts as down")

	for _, section := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Look:", []*cobra.Command{
			p.statusCommand(), p.volumesCommand(), p.devicesCommand(), p.planCommand(), p.whyCommand(), p.historyCommand(),
			p.checkCommand(), p.dashboardCommand(), p.reportCommand(),
		}},
		{"Act:", []*cobra.Command{
			p.maintenanceCommand(), p.nodeCommand(), p.clusterCommand(), p.volumeCommand(), p.backupCommand(),
			p.cancelCommand(), p.overrideCommand(), p.drillCommand(),
		}},
	} {
		root.AddGroup(&cobra.Group{ID: section.title, Title: section.title})
		for _, command := range section.commands {
			command.GroupID = section.title
			root.AddCommand(command)
		}
	}
	root.AddCommand(optionsCommand())
	root.SetUsageTemplate(shortUsage(root.UsageTemplate()))
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	return root
}

// Run executes the root command with a program's arguments, and returns its exit code.
func Run(ctx context.Context, root *cobra.Command, args []string) int {
	program, args := filepath.Base(args[0]), args[1:]
	// kubectl completes a plugin's arguments through a program of this name.
	if strings.HasPrefix(program, "kubectl_complete-") {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root.SetArgs(args)
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return 0
	case errors.Is(err, errBlocked):
		return exitBlocked
	case ctx.Err() != nil:
		return exitInterrupted
	default:
		complain(screen.New(root.ErrOrStderr()), err)
		return exitError
	}
}

func complain(to *screen.Screen, err error) {
	first, more, _ := strings.Cut(strings.TrimSpace(err.Error()), "\n")
	to.Line(screen.Bad.Of("error:"), screen.Plain.Of(first))
	for line := range strings.Lines(more) {
		fmt.Fprintln(to.Out, strings.TrimRight(screen.Plain.Of(line).Value, " "))
	}
	if apierrors.IsForbidden(err) {
		to.Printf("Ballast's docs/plugin.md lists the permissions that each command needs.")
	}
}

// session is one run of a command.
type session struct {
	*kube.Client
	out, err *screen.Screen
	command  *cobra.Command
}

func (p *plugin) connect(command *cobra.Command) (*session, error) {
	if p.operatorTimeout <= 0 {
		return nil, fmt.Errorf("--operator-timeout is %s; it must be above zero", p.operatorTimeout)
	}
	client, err := kube.Connect(p.kubectl, rest.NewWarningWriter(command.ErrOrStderr(), rest.WarningWriterOptions{Deduplicate: true}))
	if err != nil {
		return nil, err
	}
	client.Cluster, client.OperatorTimeout = p.cluster, p.operatorTimeout
	if p.allNamespaces {
		client.Namespace = ""
	}
	return &session{Client: client, out: screen.New(command.OutOrStdout()), err: screen.New(command.ErrOrStderr()), command: command}, nil
}

// runs turns a command's work into its RunE.
func (p *plugin) runs(work func(ctx context.Context, s *session, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		s, err := p.connect(command)
		if err != nil {
			return err
		}
		return work(command.Context(), s, args)
	}
}

// nodes returns the clusters in view and their nodes.
func (s *session) nodes(ctx context.Context) ([]kube.Node, error) {
	clusters, err := s.Clusters(ctx)
	if err != nil {
		return nil, err
	}
	return s.Nodes(ctx, clusters)
}

func (s *session) findNode(ctx context.Context, name string) (kube.Node, error) {
	nodes, err := s.nodes(ctx)
	if err != nil {
		return kube.Node{}, err
	}
	return kube.FindNode(nodes, name)
}

func (s *session) warn(format string, args ...any) {
	s.err.Line(screen.Warn.Of("warning:"), screen.Plain.Sprintf(format, args...))
}
