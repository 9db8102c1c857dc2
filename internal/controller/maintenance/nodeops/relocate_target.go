package nodeops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// relocationScope is what Kubernetes knows around one relocation. Its Node and set are nil once deleted.
type relocationScope struct {
	topology.Relocation

	set   *v1alpha1.StorageNodeSet
	nodes []*v1alpha1.StorageNode
	// members are those of the nodes that belong to the same cluster.
	members     []*v1alpha1.StorageNode
	relocations topology.Relocations
	workers     map[string]*corev1.Node
}

func (r relocation) readScope(ctx context.Context, from client.Reader) (relocationScope, error) {
	inventory, err := topology.ReadNodeInventory(ctx, from, r.op.Namespace)
	if err != nil {
		return relocationScope{}, err
	}
	s := relocationScope{
		Relocation: topology.Relocation{Op: r.op},
		nodes:      inventory.Nodes,
		members:    inventory.InCluster(r.op.Status.ClusterName),
	}
	for _, node := range inventory.Nodes {
		if node.Name == r.op.Status.StorageNode {
			s.Node, s.set = node, inventory.Sets[node.Spec.StorageNodeSetRef]
		}
	}
	if s.relocations, err = topology.ReadRelocations(ctx, from, r.op.Namespace, inventory.Nodes); err != nil {
		return relocationScope{}, err
	}
	s.workers, err = topology.ReadWorkers(ctx, from)
	return s, err
}

// prepare checks the target, which has the set's controller draw it into the storage plane.
func (r relocation) prepare(ctx context.Context) error {
	state, _, err := r.read(ctx, observer.Volumes)
	if err != nil {
		return err
	}
	return r.awaitTarget(ctx, state)
}

// awaitTarget returns nil if the node could be started on the target. It fails on a target that is
// unfit, also one that has become so since the last reconcile.
func (r relocation) awaitTarget(ctx context.Context, state *storage.State) error {
	s, err := r.readScope(ctx, r.env.Client)
	if err == nil && s.refusal(state) != "" {
		s, err = r.readScope(ctx, r.env.Live) // A stale cache must not fail the operation.
	}
	if err != nil {
		return err
	}
	if cause := s.refusal(state); cause != "" {
		return status.Failed("%s", cause)
	}
	if r.record() == nil {
		r.op.Status.Relocation = &v1alpha1.Relocation{}
	}
	if err := r.awaitAgent(ctx, s); err != nil {
		r.seq.Release()
		return err
	}
	r.record().TargetIP = topology.WorkerIP(s.workers[r.target()])
	return nil
}

func (r relocation) awaitAgent(ctx context.Context, s relocationScope) error {
	worker, arrivals := s.workers[r.target()], s.relocations.To(r.target())
	configured := func() bool {
		revision := manifest.WorkerConfigRevision(s.set, manifest.WorkerConfig(r.seq.Cluster, arrivals.Settings(s.set)))
		return worker.Annotations[v1alpha1.AnnotationAgentConfig] == revision
	}
	// The target has settings only once this relocation is among its arrivals.
	if !arrivals.Has(s.Node) || worker.Labels[manifest.LabelSet] != s.set.Name || !configured() {
		return status.Progressing("waiting for StorageNodeSet %s to configure and label %s; if this lasts, "+
			"its Ready condition says why", s.set.Name, worker.Name)
	}
	if !r.record().Labeled {
		r.record().Labeled = true
		r.runner.Notify(status.Event{Reason: v1alpha1.EventTargetWorkerLabeled, Message: worker.Name + " was labeled into the storage plane"})
	}
	var pods corev1.PodList
	var endpoints discoveryv1.EndpointSliceList
	ofSet := client.MatchingLabels{manifest.LabelApp: manifest.StorageNodeApp, manifest.LabelSet: s.set.Name}
	namespace := client.InNamespace(r.op.Namespace)
	blockers, err := topology.CannotStartOn(ctx, r.env.Client, worker.Name)
	switch err := errors.Join(err,
		r.env.Client.List(ctx, &pods, namespace, ofSet),
		r.env.Client.List(ctx, &endpoints, namespace, client.MatchingLabels{discoveryv1.LabelServiceName: manifest.NodeAPIServiceName}),
	); {
	case err != nil:
		return fmt.Errorf("looking for the agent of %s: %w", worker.Name, err)
	case len(blockers) > 0:
		return status.Blocked("waiting for the worker", blockers...)
	case !slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Spec.NodeName == worker.Name && topology.PodReady(&pod) }):
		why, err := topology.StorageNodePodBlocker(ctx, r.env.Client, r.op.Namespace, worker.Name)
		return cmp.Or[error](err, status.Progressing("waiting for storage-node-api pod on %s (%s); if there is none, "+
			"compare the worker's taints with the set's tolerations", worker.Name, cmp.Or(why, "another set's pod runs there")))
	case !slices.ContainsFunc(endpoints.Items, func(slice discoveryv1.EndpointSlice) bool {
		return manifest.Publishes(&slice, worker.Name, topology.WorkerIP(worker))
	}):
		return status.Progressing("waiting for the DNS name of %s to be published", worker.Name)
	}
	return nil
}

// refusal says why the node must not go to the target, or returns "".
func (s relocationScope) refusal(state *storage.State) string {
	node, listed := state.Node(s.Op.Status.NodeUUID)
	switch {
	case s.Node == nil || s.set == nil || s.set.DeletionTimestamp != nil:
		return fmt.Sprintf("StorageNode %s or its StorageNodeSet was deleted; apply it again, then create a new request", s.Op.Status.StorageNode)
	case !listed || node.Status == storage.NodeRemoved:
		return fmt.Sprintf("node %s has been removed from the cluster", state.NodeName(s.Op.Status.NodeUUID))
	}
	if denied := s.Denied(s.set); len(denied) > 0 {
		return fmt.Sprintf("spec.newSsdPcie: the pcieDenyList of StorageNodeSet %s excludes %s; take it off that list",
			s.set.Name, prose.List(denied))
	}
	cause := s.unfitWorker()
	if cause == "" {
		cause = cmp.Or(s.unfitNeighbors(state, node), s.unfitZone())
	}
	if cause == "" {
		return ""
	}
	return fmt.Sprintf("spec.targetWorkerNode: %s %s", s.Op.Spec.TargetWorkerNode, cause)
}

func (s relocationScope) unfitWorker() string {
	target := s.Op.Spec.TargetWorkerNode
	switch worker := s.workers[target]; {
	case target == s.Op.Status.WorkerNode:
		return "is the worker that the node runs on; name another"
	case worker == nil:
		return "is not a Node of this cluster; take a name from `kubectl get nodes`"
	case !topology.WorkerReady(worker):
		return "is not Ready; bring it up, or name another worker"
	case topology.Misnamed(worker) != "":
		return topology.Misnamed(worker) + "; correct the label"
	case topology.Leaving(worker):
		return "is about to go for good; name another worker"
	case topology.WorkerIP(worker) == "":
		return "has no internal IPv4 address; name another worker"
	case worker.Labels[manifest.LabelSet] != "" &&
		(worker.Labels[manifest.LabelSet] != s.set.Name || worker.Labels[manifest.LabelNodeType] != manifest.NodeType(s.set.Spec.ClusterName)):
		return fmt.Sprintf("serves another StorageNodeSet, %s; name a worker without storage", worker.Labels[manifest.LabelSet])
	}
	for _, other := range slices.Sorted(maps.Keys(s.namesInUse())) {
		if other != target && manifest.ShortHost(other) == manifest.ShortHost(target) {
			return fmt.Sprintf("has the same name as %s up to the first dot, which is their name in DNS; name another worker", other)
		}
	}
	return ""
}

func (s relocationScope) unfitZone() string {
	if cause, remedy := topology.ZoneRefusal(s.set, s.members, s.Node, s.workers[s.Op.Spec.TargetWorkerNode]); cause != "" {
		return cause + "; " + remedy
	}
	return ""
}

// namesInUse returns the workers that the control plane may dial.
func (s relocationScope) namesInUse() map[string]bool {
	names := map[string]bool{}
	for _, node := range s.nodes {
		names[node.Spec.WorkerNode] = true
	}
	for name, worker := range s.workers {
		if worker.Labels[manifest.LabelSet] != "" {
			names[name] = true
		}
	}
	return names
}

// unfitNeighbors lets only the nodes of one multi-socket worker share a target, as they shared the
// source. Any others would lose two copies of a stripe, or both paths of a volume, with one host.
func (s relocationScope) unfitNeighbors(state *storage.State, node storage.Node) string {
	nodesOnTarget := s.nodesOnTarget(state)
	for _, other := range nodesOnTarget {
		peer, _ := state.Node(other.Status.UUID)
		switch {
		case other.Status.UUID == "" || topology.Retired(other):
			return fmt.Sprintf("is held by StorageNode %s, which runs no node; drop the worker from its set's workerNodes, "+
				"and delete that StorageNode", other.Name)
		case standsBy(state, peer, node):
			return fmt.Sprintf("carries the node's standby, StorageNode %s, so one host would hold both paths of its volumes; "+
				"name a worker without storage", other.Name)
		case standsBy(state, node, peer):
			return fmt.Sprintf("carries StorageNode %s, which the node stands by for, so one host would hold both paths of its volumes; "+
				"name a worker without storage", other.Name)
		case !topology.Siblings(s.Node, other) || peer.Domain != node.Domain:
			return fmt.Sprintf("carries, or is about to get, StorageNode %s; name a worker without storage", other.Name)
		}
	}
	ip := topology.WorkerIP(s.workers[s.Op.Spec.TargetWorkerNode])
	for _, peer := range state.Members() {
		known := slices.ContainsFunc(nodesOnTarget, func(other *v1alpha1.StorageNode) bool { return other.Status.UUID == peer.ID })
		// A new machine may have been given the address of the source, with its dead siblings.
		if peer.Host == ip && peer.Host != node.Host && !known {
			return fmt.Sprintf("has the address of storage node %s; name a worker without storage", peer)
		}
	}
	return ""
}

// nodesOnTarget returns the other nodes that are on the target, or that go there first. Of two
// relocations that passed their checks at once, the later gives way while it still prepares.
func (s relocationScope) nodesOnTarget(state *storage.State) []*v1alpha1.StorageNode {
	target := s.Op.Spec.TargetWorkerNode
	nodesOnTarget := slices.DeleteFunc(slices.Clone(s.nodes), func(node *v1alpha1.StorageNode) bool {
		return node.Spec.WorkerNode != target || node.Name == s.Node.Name
	})
	prepared := func(op *v1alpha1.StorageNodeOps) bool {
		return op.Status.Relocation != nil && op.Status.Relocation.TargetIP != ""
	}
	for _, move := range s.relocations.To(target) {
		peer, _ := state.Node(move.Node.Status.UUID)
		if move.Op.UID != s.Op.UID && (goesFirst(move.Op, s.Op, prepared) || peer.Host == topology.WorkerIP(s.workers[target])) {
			nodesOnTarget = append(nodesOnTarget, move.Node)
		}
	}
	return nodesOnTarget
}

// goesFirst orders two operations by whether they have got somewhere, and then by age.
func goesFirst(a, b *v1alpha1.StorageNodeOps, ahead func(*v1alpha1.StorageNodeOps) bool) bool {
	if ahead(a) != ahead(b) {
		return ahead(a)
	}
	return kinds.CompareArrival(a, b) < 0
}

func standsBy(state *storage.State, standby, primary storage.Node) bool {
	return standby.ID != "" && (primary.SecondaryID == standby.ID ||
		slices.ContainsFunc(state.VolumesOn(primary.ID), func(v storage.Volume) bool { return v.TertiaryID == standby.ID }))
}
