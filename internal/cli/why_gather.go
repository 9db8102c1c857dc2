package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
	"github.com/ballast-storage/ballast/internal/cli/why"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/topology"
)

// inquiry is one run of why. It asks the operator at least once, since nothing moves while that is down.
type inquiry struct {
	*directory
	// subjectCluster indexes the cluster that was last looked at.
	subjectCluster int
	asked          bool
	unanswered     error
}

func (d *inquiry) explain(ctx context.Context, obj client.Object) (why.Cause, error) {
	var workers corev1.NodeList
	if err := d.List(ctx, &workers); err != nil {
		return why.Cause{}, fmt.Errorf("listing workers: %w", err)
	}
	view := func(match func(v1alpha1.StorageCluster) bool) *why.ClusterView {
		return d.view(obj.GetNamespace(), workers.Items, match)
	}
	named := func(name string) *why.ClusterView {
		return view(func(c v1alpha1.StorageCluster) bool { return c.Namespace == obj.GetNamespace() && c.Name == name })
	}
	withUUID := func(uuid string) *why.ClusterView {
		return view(func(c v1alpha1.StorageCluster) bool { return c.Status.UUID == uuid })
	}
	switch obj := obj.(type) {
	case kinds.Operation:
		return named(kinds.Of(obj).Summarize(obj).Cluster).Operation(obj), nil
	case *v1alpha1.VolumeMigration:
		return withUUID(obj.Status.ClusterUUID).Migration(obj), nil
	case *v1alpha1.StorageNode:
		node := d.nodes[slices.IndexFunc(d.nodes, func(n kube.Node) bool { return n.UID == obj.UID })]
		return named(node.Cluster.Name).StorageNode(node), nil
	case *corev1.Node:
		return d.explainWorker(ctx, obj.Name, workers.Items), nil
	case *corev1.PersistentVolumeClaim:
		return d.explainPVC(ctx, obj, withUUID)
	}
	p := progressOf(obj)
	return why.Cause{Subject: d.Ref(obj), State: fmt.Sprintf("is %s: %s", p.stage, p.message), Waiting: !p.done}, nil
}

// view is that of the cluster that matches. An operation that has not begun names none, and gets
// the first of its namespace.
func (d *inquiry) view(namespace string, workers []corev1.Node, match func(v1alpha1.StorageCluster) bool) *why.ClusterView {
	i := slices.IndexFunc(d.clusters, match)
	if i < 0 {
		i = max(slices.IndexFunc(d.clusters, func(c v1alpha1.StorageCluster) bool { return c.Namespace == namespace }), 0)
	}
	d.subjectCluster = i
	w := &why.ClusterView{Cluster: &d.clusters[i], Work: d.work[d.clusters[i].Namespace], Workers: map[string]*corev1.Node{}}
	w.Nodes = slices.DeleteFunc(slices.Clone(d.nodes), func(n kube.Node) bool { return n.Cluster != w.Cluster })
	for i := range workers {
		w.Workers[workers[i].Name] = &workers[i]
	}
	return w
}

// explainWorker tells of the first cluster in which the worker waits, or would if it were drained.
func (d *inquiry) explainWorker(ctx context.Context, name string, workers []corev1.Node) why.Cause {
	cause := why.Cause{Subject: "worker " + name, State: "has no storage node, so Ballast never holds it"}
	for i := range d.clusters {
		w := d.view("", workers, func(c v1alpha1.StorageCluster) bool { return c.UID == d.clusters[i].UID })
		if cause.Waiting ||
			!slices.ContainsFunc(w.Nodes, func(n kube.Node) bool { return n.Spec.WorkerNode == name && !topology.Retired(n.StorageNode) }) {
			continue
		}
		cause = w.Worker(name)
		if cause.Waiting {
			break
		}
		answer, err := d.Ask(ctx, w.Cluster, v1alpha1.StorageReviewSpec{Question: v1alpha1.AskDrain, Workers: []string{name}})
		d.asked, d.unanswered = true, err
		if err != nil {
			break
		}
		cause = w.PlannedDrain(name, answer.Plan)
	}
	return cause
}

func (d *inquiry) explainPVC(
	ctx context.Context, pvc *corev1.PersistentVolumeClaim, view func(uuid string) *why.ClusterView,
) (why.Cause, error) {
	if pvc.Spec.VolumeName == "" {
		return d.explainUnbound(ctx, pvc)
	}
	volume, err := d.VolumeOf(ctx, pvc)
	if err != nil {
		return why.Cause{}, err
	}
	var known *v1alpha1.VolumeFacts
	facts, err := d.Facts(ctx, volume)
	d.asked, d.unanswered = true, err
	if err == nil {
		known = &facts
	}
	var chain v1alpha1.BackupChain
	if err := d.Get(ctx, client.ObjectKey{Namespace: volume.Cluster.Namespace, Name: volume.UUID}, &chain); client.IgnoreNotFound(err) != nil {
		d.warn("its backups are unknown: %v", err)
	}
	return view(volume.Cluster.Status.UUID).Volume(volume, known, chain), nil
}

// explainUnbound quotes the PVC's latest event, since binding is the work of Kubernetes and the CSI driver.
func (d *inquiry) explainUnbound(ctx context.Context, pvc *corev1.PersistentVolumeClaim) (why.Cause, error) {
	cause := why.Cause{Subject: "PVC " + client.ObjectKeyFromObject(pvc).String(), State: "has no volume yet", Waiting: true}
	var events corev1.EventList
	if err := d.List(
		ctx,
		&events,
		client.InNamespace(pvc.Namespace),
		client.MatchingFields{"involvedObject.uid": string(pvc.UID)},
	); err != nil {
		return cause, fmt.Errorf("listing the PVC's events: %w", err)
	}
	if len(events.Items) > 0 {
		latest := slices.MinFunc(events.Items, func(a, b corev1.Event) int {
			return cmp.Or(rank(a.Type == corev1.EventTypeWarning)-rank(b.Type == corev1.EventTypeWarning),
				b.LastTimestamp.Compare(a.LastTimestamp.Time))
		})
		cause.Blockers = []string{latest.Reason + ": " + latest.Message}
	}
	return cause, nil
}
