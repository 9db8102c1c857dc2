package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
	"github.com/ballast-storage/ballast/internal/cli/screen"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/internal/volumes"
)

type volumeOptions struct {
	acting
	to string
}

func (p *plugin) volumeCommand() *cobra.Command {
	var moving, pinning, unpinning volumeOptions
	move := &cobra.Command{
		Use: "move PVC --to NODE", Short: "Move a volume to another storage node while it stays in use",
		Example: "  kubectl ballast volume move shop/data-0 --to worker-2",
		Args:    between(1, 2), ValidArgsFunction: p.completes(false, pvcNames, nodeNames), RunE: p.runs(moving.move),
	}
	moving.bindCreating(move)
	move.Flags().StringVar(&moving.to, "to", "", "the storage node to move to")
	p.completesFlag(move, "to", nodeNames)

	pin := &cobra.Command{
		Use: "pin PVC [--to NODE]", Short: "Keep a volume on a storage node, and move it there first",
		Example: "  kubectl ballast volume pin shop/data-0 --to worker-2",
		Args:    between(1, 2), ValidArgsFunction: p.completes(false, pvcNames, nodeNames), RunE: p.runs(pinning.pin),
	}
	pinning.bind(pin)
	pin.Flags().StringVar(&pinning.to, "to", "", "the storage node (default: where the volume is)")
	p.completesFlag(pin, "to", nodeNames)

	unpin := &cobra.Command{
		Use: "unpin PVC", Short: "Remove a volume's pin, in all its spellings",
		Args: between(1, 1), ValidArgsFunction: p.completes(false, pvcNames), RunE: p.runs(unpinning.unpin),
	}
	unpinning.bind(unpin)
	return group("volume", "Move, pin or unpin a volume", move, pin, unpin)
}

// nodeFor finds a node that can take the volume.
func (s *session) nodeFor(ctx context.Context, volume kube.Volume, name string) (kube.Node, error) {
	nodes, err := s.Nodes(ctx, []v1alpha1.StorageCluster{*volume.Cluster})
	if err != nil {
		return kube.Node{}, err
	}
	node, err := kube.FindNode(nodes, name)
	switch {
	case err != nil:
		return node, err
	case topology.Retired(node.StorageNode):
		return node, fmt.Errorf("the node on %s has been removed from its cluster; choose another", node.Label)
	}
	return node, joined(node)
}

func (o *volumeOptions) move(ctx context.Context, s *session, args []string) error {
	to, err := destination(o.to, args, "node")
	if err != nil {
		return err
	}
	if to == "" {
		return errors.New("--to is missing; name the storage node to move the volume to")
	}
	volume, err := s.FindVolume(ctx, s.InHome(args[0]))
	if err != nil {
		return err
	}
	node, err := s.nodeFor(ctx, volume, to)
	if err != nil {
		return err
	}
	if pin := volumes.Pins(volume.PVC.Annotations).Preferred; pin.Key != "" && !strings.EqualFold(pin.Value, node.Status.UUID) {
		s.warn("PVC %s keeps its pin to another node; to move both, use `volume pin`", volume)
	}
	return o.create(ctx, s, &v1alpha1.VolumeMigration{
		ObjectMeta: o.meta(volume.Cluster.Namespace, "move", volume.PVC.Name),
		Spec:       v1alpha1.VolumeMigrationSpec{PVName: volume.PVC.Spec.VolumeName, TargetNodeUUID: node.Status.UUID},
	})
}

// noPin removes a pin with the operator's answers to it, so that those that follow are about the next.
func noPin() map[string]*string {
	annotations := map[string]*string{
		v1alpha1.AnnotationPinApplied:  nil,
		v1alpha1.AnnotationPinRejected: nil,
		v1alpha1.AnnotationPinConflict: nil,
	}
	for _, key := range volumes.PinKeys {
		annotations[key] = nil
	}
	return annotations
}

func (o *volumeOptions) pin(ctx context.Context, s *session, args []string) error {
	to, err := destination(o.to, args, "node")
	if err != nil {
		return err
	}
	volume, err := s.FindVolume(ctx, s.InHome(args[0]))
	if err != nil {
		return err
	}
	if to == "" {
		facts, err := s.Facts(ctx, volume)
		if err != nil {
			return err
		}
		to = facts.NodeUUID
	}
	node, err := s.nodeFor(ctx, volume, to)
	if err != nil {
		return err
	}
	annotations := noPin()
	annotations[v1alpha1.AnnotationSelectedNode] = &node.Status.UUID
	if err := o.annotate(ctx, s, volume.PVC, annotations, "pinned to "+node.Label); err != nil {
		return err
	}
	if o.following() {
		if _, err = o.watch(ctx, s, volume.PVC, func(gone bool) (progress, error) { return s.pinProgress(ctx, volume, node, gone) }); err == nil {
			o.log(s).Line(screen.Good.Of("Done:"), screen.Plain.Sprintf("the volume is on %s", node.Label))
		}
	}
	return cmp.Or(o.print(s, volume.PVC), err)
}

func (s *session) pinProgress(ctx context.Context, volume kube.Volume, node kube.Node, gone bool) (progress, error) {
	switch annotations := volume.PVC.Annotations; {
	case gone || annotations[v1alpha1.AnnotationSelectedNode] != node.Status.UUID:
		return progress{}, fmt.Errorf("somebody has deleted PVC %s or changed its pin", volume)
	case annotations[v1alpha1.AnnotationPinApplied] == node.Status.UUID:
		return progress{done: true}, nil
	case annotations[v1alpha1.AnnotationPinRejected] == node.Status.UUID:
		return progress{}, fmt.Errorf("the backend does not list the node on %s; pin the volume to another", node.Label)
	case annotations[v1alpha1.AnnotationPinConflict] != "":
		return progress{}, errors.New("the pin is set, but cannot be followed: " + annotations[v1alpha1.AnnotationPinConflict])
	}
	// The migration only adds detail, so a failure to list it is none of the command's.
	var moves v1alpha1.VolumeMigrationList
	_ = s.List(ctx, &moves, client.InNamespace(volume.Cluster.Namespace), client.HasLabels{v1alpha1.LabelPinnedPV})
	for _, m := range moves.Items {
		if m.Spec.PVName != volume.PVC.Spec.VolumeName || m.Spec.TargetNodeUUID != node.Status.UUID {
			continue
		}
		p := progressOf(&m)
		if p.done && p.failed {
			p.message += "; it will be tried again"
		} else if p.done {
			p.share = 1
		}
		p.done = false
		return p, nil
	}
	return progress{stage: stageNew, message: "waiting for the operator to take it up"}, nil
}

func (o *volumeOptions) unpin(ctx context.Context, s *session, args []string) error {
	pvc := &corev1.PersistentVolumeClaim{}
	if err := s.Find(ctx, "PVC", s.InHome(args[0]), pvc); err != nil {
		return err
	}
	if volumes.Pins(pvc.Annotations).Preferred.Key == "" {
		o.announce(s, pvc, "has no pin")
	} else if err := o.annotate(ctx, s, pvc, noPin(), "unpinned"); err != nil {
		return err
	}
	return o.print(s, pvc)
}
