package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/screen"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
)

type overrideOptions struct {
	acting
	length time.Duration
	reason string
	clear  bool
	// dataLoss also lets a relocation or a removal give up disks that cannot be rebuilt.
	dataLoss bool
}

func (p *plugin) overrideCommand() *cobra.Command {
	var o overrideOptions
	command := &cobra.Command{
		Use: "override WORKER|OPERATION --reason TEXT", Short: "Set the safety budget aside for one drain or operation",
		Long: "Set the safety budget aside for one worker's drain or one operation.\n" +
			"This can cause an outage. It expires, and its use is recorded with the reason.",
		Example: `  kubectl ballast override worker-1 --for 30m --reason "kernel fix cannot wait"`,
		Args:    between(1, 1), ValidArgsFunction: p.completes(false, either(workerNames, runningNames)), RunE: p.runs(o.run),
	}
	o.bind(command)
	command.Flags().DurationVar(&o.length, "for", time.Hour, "how long it lasts, at most 24h")
	command.Flags().StringVar(&o.reason, "reason", "", "why, for the record")
	command.Flags().BoolVar(&o.clear, "clear", false, "take an override back")
	command.Flags().BoolVar(&o.dataLoss, "accept-data-loss", false, "let a relocation or a removal give up disks whose data cannot be rebuilt")
	command.MarkFlagsMutuallyExclusive("clear", "accept-data-loss")
	command.MarkFlagsMutuallyExclusive("clear", "reason")
	command.MarkFlagsMutuallyExclusive("clear", "for")
	return command
}

func (o *overrideOptions) run(ctx context.Context, s *session, args []string) error {
	annotations, outcome := map[string]*string{
		v1alpha1.AnnotationOverrideUntil:  nil,
		v1alpha1.AnnotationOverrideReason: nil,
	}, "no longer overrides the safety budget"
	if !o.clear {
		now := time.Now()
		until := now.Add(o.length).UTC().Format(time.RFC3339)
		if _, err := disruption.OverrideIn(map[string]string{v1alpha1.AnnotationOverrideUntil: until}, now); err != nil {
			return fmt.Errorf("--for is %s; give between 1s and 24h", o.length)
		}
		if strings.TrimSpace(o.reason) == "" {
			return errors.New("--reason is missing; an override can cause an outage, so say why for the record")
		}
		annotations[v1alpha1.AnnotationOverrideUntil], annotations[v1alpha1.AnnotationOverrideReason] = &until, &o.reason
		outcome = "overrides the safety budget until " + until
	}
	d, err := s.directory(ctx, false)
	if err != nil {
		return err
	}
	obj, err := d.read(ctx, "worker or operation", args[0])
	if err != nil {
		return err
	}
	blockers, err := d.overridable(obj)
	if err != nil {
		return err
	}
	// Every override states anew whether it accepts a loss of data.
	annotations[v1alpha1.AnnotationAcceptDataLoss] = nil
	if o.dataLoss {
		op, isNodeOp := obj.(*v1alpha1.StorageNodeOps)
		givesUpDisks := isNodeOp && (op.Spec.Action == v1alpha1.ActionMigrate || op.Spec.Action == v1alpha1.ActionRemove)
		if !givesUpDisks || op.Status.NodeUUID == "" {
			return fmt.Errorf("--accept-data-loss applies only to a running relocation or removal, which %s is not; leave it out", d.Ref(obj))
		}
		annotations[v1alpha1.AnnotationAcceptDataLoss] = &op.Status.NodeUUID
		outcome += ", and accepts the loss of data"
	}
	if err := o.annotate(ctx, s, obj, annotations, outcome); err != nil {
		return err
	}
	if len(blockers) > 0 && !o.clear {
		o.log(s).Line(screen.Warn.Of("It has been held by:"))
		for _, blocker := range blockers {
			o.log(s).Item(bullet(2, screen.Warn), plain(blocker))
		}
	}
	if _, isOperation := obj.(kinds.Operation); isOperation && o.following() && !o.clear {
		err = o.follow(ctx, s, obj)
	}
	return cmp.Or(o.print(s, obj), err)
}

// overridable returns what holds the object now, or says why no override can apply to it.
func (d *directory) overridable(obj client.Object) (blockers []string, err error) {
	switch obj := obj.(type) {
	case *corev1.Node:
		for i := range d.clusters {
			if drain := disruption.DrainOf(&d.clusters[i], obj.Name); drain != nil {
				blockers = append(blockers, drain.Blockers...)
			}
		}
		return blockers, nil
	case kinds.Operation:
		if phase := obj.Ops().Phase; phase.Final() {
			return nil, fmt.Errorf("%s has ended %s already, so there is nothing to override", d.Ref(obj), phase)
		}
		return obj.Ops().Blockers, nil
	}
	var names []string
	for _, kind := range kinds.All {
		names = append(names, kind.Name)
	}
	return nil, fmt.Errorf("%s takes no override; name a worker, for its drain, or a %s", d.Ref(obj), strings.Join(names, " or "))
}
