package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/topology"
)

type nodeOptions struct {
	acting
	action                      v1alpha1.NodeAction
	force, reattach, yes, queue bool
	to, device                  string
	devices                     []string
	deadline                    time.Duration
}

func (p *plugin) nodeCommand() *cobra.Command {
	return group("node", "Restart, stop, suspend, remove or relocate a node, or change its disks",
		p.nodeAction(v1alpha1.ActionRestart, "Restart a node, or start one that is offline"),
		p.nodeAction(v1alpha1.ActionShutdown, "Shut a node down until it is restarted"),
		p.nodeAction(v1alpha1.ActionSuspend, "Keep new volumes off a node"),
		p.nodeAction(v1alpha1.ActionResume, "Put a suspended node back in service"),
		p.nodeAction(v1alpha1.ActionRemove, "Move a node's volumes away and remove it for good"),
		p.nodeAction(v1alpha1.ActionMigrate, "Relocate a node to another worker"),
		p.nodeAction(v1alpha1.ActionRemoveDevice, "Rebuild the data of a node's failed disks on the other disks"),
		p.nodeAction(v1alpha1.ActionReplaceDevice, "Rebuild the data of a node's failed disks, and take in new ones"),
	)
}

func (p *plugin) nodeAction(action v1alpha1.NodeAction, short string) *cobra.Command {
	o := &nodeOptions{action: action}
	command := &cobra.Command{
		Use: string(action) + " NODE", Short: short,
		Long:    short + ".\n\nIt creates a StorageNodeOps and follows it. Ctrl-C stops only the watching.",
		Example: fmt.Sprintf("  kubectl ballast node %s worker-1", action),
		Args:    between(1, 1), ValidArgsFunction: p.completes(false, nodeNames), RunE: p.runs(o.run),
	}
	o.bindCreating(command)
	flags := command.Flags()
	flags.DurationVar(&o.deadline, "deadline", 0, "restore service and fail if the operation takes longer")
	switch action {
	case v1alpha1.ActionRemove:
		flags.BoolVarP(&o.yes, "yes", "y", false, "do not ask")
		flags.BoolVar(&o.queue, "queue", false, "create the removal even if it is blocked; it begins once it can")
	case v1alpha1.ActionReplaceDevice:
		flags.StringSliceVar(&o.devices, "new-ssd", nil, "PCIe addresses of new disks that are not in an old one's slot")
		fallthrough
	case v1alpha1.ActionRemoveDevice:
		flags.BoolVarP(&o.yes, "yes", "y", false, "do not ask")
		flags.StringVar(&o.device, "device", "", "also take this disk out, by its serial number, address or UUID")
	case v1alpha1.ActionMigrate:
		command.Use, command.Args, command.Example = "migrate NODE --to WORKER", between(1, 2), command.Example+" --to worker-5"
		flags.BoolVarP(&o.yes, "yes", "y", false, "do not ask")
		flags.StringVar(&o.to, "to", "", "a Ready worker without storage")
		flags.StringSliceVar(&o.devices, "new-ssd", nil, "PCIe addresses of further devices on that worker")
		p.completesFlag(command, "to", workerNames)
		fallthrough
	case v1alpha1.ActionRestart:
		flags.BoolVar(&o.reattach, "reattach-volume", false, "set the backend's flag of that name")
		fallthrough
	case v1alpha1.ActionShutdown:
		flags.BoolVar(&o.force, "force", action == v1alpha1.ActionMigrate, "set the backend's force flag; the safety budget still applies")
	default: // The other actions have no flags of their own.
	}
	return command
}

func (o *nodeOptions) run(ctx context.Context, s *session, args []string) error {
	if o.deadline < 0 {
		return fmt.Errorf("--deadline is %s; it must be above zero", o.deadline)
	}
	node, err := s.findNode(ctx, args[0])
	if err != nil {
		return err
	}
	if topology.Retired(node.StorageNode) {
		return fmt.Errorf("the node on %s has been removed from its cluster", node.Label)
	}
	op := &v1alpha1.StorageNodeOps{
		ObjectMeta: o.meta(node.Namespace, string(o.action), manifest.ShortHost(node.Spec.WorkerNode)),
		Spec: v1alpha1.StorageNodeOpsSpec{
			StorageNodeRef: node.Name,
			Action:         o.action,
			Force:          ifSet(o.force),
			ReattachVolume: ifSet(o.reattach),
			NewSSDPCIe:     o.devices,
			Device:         o.device,
		},
	}
	if o.deadline > 0 {
		op.Spec.ActiveDeadlineSeconds = new(int64(math.Ceil(o.deadline.Seconds())))
	}
	switch {
	case o.action == v1alpha1.ActionMigrate:
		op.Spec.Force = &o.force // Left out, it would mean true.
		op.Spec.TargetWorkerNode, err = o.targetWorker(ctx, s, args)
		if err == nil && !o.isDryRun() {
			err = o.confirmRelocation(ctx, s, node, op.Spec.TargetWorkerNode)
		}
	case o.action == v1alpha1.ActionRemove && !o.isDryRun():
		err = o.confirmRemoval(ctx, s, node)
	case (o.action == v1alpha1.ActionRemoveDevice || o.action == v1alpha1.ActionReplaceDevice) && !o.isDryRun():
		err = o.confirmDevices(ctx, s, node)
	}
	if err != nil {
		return err
	}
	return o.create(ctx, s, op)
}

func ifSet(flag bool) *bool {
	if !flag {
		return nil
	}
	return &flag
}

func (o *nodeOptions) targetWorker(ctx context.Context, s *session, args []string) (string, error) {
	name, err := destination(o.to, args, "worker")
	if err != nil {
		return "", err
	}
	if name == "" {
		return "", errors.New("--to is missing; name the worker to relocate the node to")
	}
	workers, err := s.Workers(ctx, nil)
	if err != nil {
		return "", err
	}
	return kube.FindWorker(workers, name)
}

// confirmRemoval refuses a blocked removal, which would otherwise begin whenever its last blocker goes.
func (o *nodeOptions) confirmRemoval(ctx context.Context, s *session, node kube.Node) error {
	questions, err := questionsAbout(v1alpha1.StorageReviewSpec{Question: v1alpha1.AskRemove}, []kube.Node{node})
	if err != nil {
		return err
	}
	report, err := s.plan(ctx, questions)
	if err != nil {
		return err
	}
	showPlans(o.log(s), report, o.wide())
	o.log(s).Blank()
	if report.outcome() != nil && !o.queue {
		s.err.Printf("Nothing was created. Clear the blockers, or pass --queue to let the removal wait for that.")
		return errBlocked
	}
	return o.confirm(ctx, s, fmt.Sprintf("Remove the node on %s for good?", node.Label))
}

// confirmRelocation says what a relocation does. The safety budget and the check of the disks come later, on fresh state.
func (o *nodeOptions) confirmRelocation(ctx context.Context, s *session, node kube.Node, target string) error {
	o.log(s).Printf("The node on %s will be stopped once the safety budget allows, and started on %s. The disks that stay behind "+
		"are then given up for good, and their data is rebuilt from the other nodes.", node.Label, target)
	return o.confirm(ctx, s, fmt.Sprintf("Relocate the node to %s?", target))
}

// confirmDevices says what becomes of the disks. The check that the others can rebuild them comes later, on fresh state.
func (o *nodeOptions) confirmDevices(ctx context.Context, s *session, node kube.Node) error {
	disks := "the failed disks"
	if o.device != "" {
		disks = fmt.Sprintf("disk %s and any failed ones", o.device)
	}
	o.log(s).Printf("The data of %s on %s will be rebuilt from the other nodes, and any new disk that the node has found is overwritten.",
		disks, node.Label)
	if o.action == v1alpha1.ActionReplaceDevice {
		o.log(s).Printf("Unless it has found one already, the node then restarts to look for it, once the safety budget allows.")
	}
	return o.confirm(ctx, s, "Give those disks up for good?")
}

// confirm asks before a step that cannot be undone, unless --yes is given.
func (o *nodeOptions) confirm(ctx context.Context, s *session, question string) error {
	if o.yes {
		return nil
	}
	fmt.Fprint(s.err.Out, plain(question).Value+" [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(s.command.InOrStdin()).ReadString('\n') // No input means no.
		answer <- line
	}()
	select {
	case <-ctx.Done():
	case line := <-answer:
		if word := strings.ToLower(strings.TrimSpace(line)); word == "y" || word == "yes" {
			return nil
		} else if strings.HasSuffix(line, "\n") && s.err.Terminal() {
			return errNotConfirmed
		}
	}
	s.err.Blank()
	return errNotConfirmed
}

var errNotConfirmed = errors.New("not confirmed, so nothing was created; answer y, or pass --yes")
