package nodeops

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=pods,verbs=delete

// awaitRebuildable holds the relocation until the other nodes could rebuild the disks that stay
// behind on the source. Ballast cannot see beforehand whether any come along.
func (r relocation) awaitRebuildable(ctx context.Context) error {
	fresh, err := r.seq.Fresh(ctx)
	if err != nil {
		return err
	}
	state, node := fresh.State, r.nodeIn(fresh.State)
	if !r.moved(node) {
		r.record().LeftAt = ledger.DownSince(r.seq.Charges(state), node.ID)
	}
	s, err := r.readScope(ctx, r.env.Client)
	if err != nil {
		return err
	}
	blockers, err := r.writeOffBlockers(ctx, fresh, s.sharedSource(state), r.record().LeftAt)
	if err != nil || len(blockers) == 0 {
		return err
	}
	return r.waitWithoutClaim("cannot give up the node's disks", blockers...)
}

// sharedSource returns the node's siblings that are still on the source, or have gone ahead to the
// target and serve there. All that they can have lost was in the source.
func (s relocationScope) sharedSource(state *storage.State) []string {
	var siblings []string
	for _, other := range s.nodes {
		peer, listed := state.Node(other.Status.UUID)
		if !listed || s.Node == nil || !topology.Siblings(s.Node, other) {
			continue
		}
		onTarget := peer.Host == s.Op.Status.Relocation.TargetIP
		onSource := !onTarget && other.Spec.WorkerNode == s.Op.Status.WorkerNode
		if onSource || (onTarget && peer.Serving()) {
			siblings = append(siblings, peer.ID)
		}
	}
	return siblings
}

// oldPodBlocker names the node's SPDK pod on a dead source, or returns "". The new pod needs its
// name, and no kubelet is left to finish its deletion. NotReady does not prove that the process has
// ended, so Ballast forces the deletion only where Kubernetes itself takes the worker to be off.
func (r relocation) oldPodBlocker(ctx context.Context, node storage.Node) (string, error) {
	var pods corev1.PodList
	if err := r.env.Client.List(ctx, &pods, client.InNamespace(r.op.Namespace), client.MatchingLabels{
		manifest.LabelRole: manifest.SPDKRole, manifest.LabelApp: manifest.SPDKApp(node.RPCPort),
	}); err != nil {
		return "", fmt.Errorf("listing SPDK pods: %w", err)
	}
	i := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Spec.NodeName == r.source() })
	if i < 0 {
		return "", nil
	}
	pod, worker := &pods.Items[i], &corev1.Node{}
	err := r.env.Live.Get(ctx, client.ObjectKey{Name: r.source()}, worker)
	if client.IgnoreNotFound(err) != nil {
		return "", fmt.Errorf("reading worker %s: %w", r.source(), err)
	}
	deleted := err != nil
	switch {
	case topology.WorkerReady(worker):
		return "", nil
	case deleted || topology.OutOfService(worker):
		err := r.env.Client.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
		return "", client.IgnoreNotFound(err)
	}
	return fmt.Sprintf("pod %s cannot end while worker %s is not Ready, and the new pod needs its name; make sure that the "+
		"machine is off, then run `kubectl taint node %s %s=nodeshutdown:NoExecute`",
		pod.Name, worker.Name, worker.Name, corev1.TaintNodeOutOfService), nil
}
