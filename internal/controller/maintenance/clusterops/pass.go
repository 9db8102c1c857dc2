package clusterops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// pass is one reconcile of an unfinished operation.
type pass struct {
	*Reconciler
	*operation.OneShot

	op *v1alpha1.StorageClusterOps
	// outcome replaces the usual final message when there was nothing to do.
	outcome string
}

func (p *pass) progress(ctx context.Context) (*operation.Wait, error) {
	if len(p.action().Steps) == 0 {
		return nil, operation.UnknownAction(string(p.op.Spec.Action))
	}
	if p.op.Ops().Inherited() {
		p.inherit()
	}
	if p.op.Status.Phase != v1alpha1.OpsRunning || p.op.Status.ClusterUUID == "" {
		if wait, err := p.begin(ctx); wait != nil || err != nil || p.op.Status.Phase.Final() {
			return wait, err
		}
	}
	if err := p.Prepare(ctx, "StorageClusterOps"); err != nil {
		return nil, err
	}
	if !operation.IsStandIn(p.Steps.Cluster) {
		p.Subject = p.Steps.Cluster
	}
	return p.Carry(ctx, p.action())
}

// begin starts the operation once it has its cluster's lock.
func (p *pass) begin(ctx context.Context) (*operation.Wait, error) {
	if cause := p.Cancelled(); cause != "" {
		return nil, operation.Fail("%s", cause)
	}
	var clusters v1alpha1.StorageClusterList
	var ops v1alpha1.StorageClusterOpsList
	if err := errors.Join(
		p.Live.List(ctx, &clusters, client.InNamespace(p.op.Namespace)),
		p.Live.List(ctx, &ops, client.InNamespace(p.op.Namespace)),
	); err != nil {
		return nil, fmt.Errorf("listing clusters and their operations: %w", err)
	}
	i := slices.IndexFunc(clusters.Items, func(c v1alpha1.StorageCluster) bool { return c.Name == p.op.Spec.ClusterRef })
	if i < 0 {
		return nil, operation.Fail(
			"spec.clusterRef: no StorageCluster %q in namespace %s; take a name from `kubectl get storageclusters`",
			p.op.Spec.ClusterRef,
			p.op.Namespace,
		)
	}
	cluster := &clusters.Items[i]
	if p.Subject = cluster; p.SkipFulfilled(cluster.Status.FulfilledRequests, string(p.op.Spec.Action)) {
		return nil, nil
	}
	if cluster.Status.UUID == "" {
		return operation.Blocked("waiting for the cluster", "it has not been created in the backend yet; its Ready condition says why"), nil
	}
	var rivals []*v1alpha1.StorageClusterOps
	for i := range ops.Items {
		if ops.Items[i].Spec.ClusterRef == cluster.Name {
			rivals = append(rivals, &ops.Items[i])
		}
	}
	if ahead, found := operation.Ahead(p.op, rivals); found {
		return operation.Blocked("waiting for the cluster's lock",
			fmt.Sprintf("StorageClusterOps/%s (%s) comes first; wait for it, or delete it", ahead.Name, ahead.Spec.Action)), nil
	}
	if err := p.Hold(ctx, v1alpha1.FinalizerClusterOps); err != nil {
		return nil, err
	}
	if err := p.editCluster(ctx, cluster, func() { cluster.Status.ActiveOpsRef = p.op.Name }); err != nil {
		return nil, err
	}
	p.Begin(cluster)
	return nil, nil
}

func (p *pass) editCluster(ctx context.Context, cluster *v1alpha1.StorageCluster, edit func()) error {
	before := cluster.DeepCopy()
	edit()
	return status.SaveStatus(ctx, p.Client, cluster, before)
}

// action returns the steps of the operation's action, and none for one that this build does not know.
func (p *pass) action() operation.Action {
	settle := operation.Step{Name: "Settling", Do: func(ctx context.Context) (*operation.Wait, error) { return p.Steps.Settle(ctx) }}
	stop := []operation.Step{{Name: "recording-nodes", Do: p.recordNodes}, {Name: stepStopping, Do: p.stopCluster}}
	start := []operation.Step{
		{Name: stepStarting, Do: p.startCluster}, {Name: "awaiting-start", Do: p.awaitStart}, {Name: "awaiting-sync", Do: p.awaitClusterSync},
	}
	startAgain := []operation.Step{
		settle, {Name: "AwaitingStop", Do: p.ifDisrupted(p.awaitStop)},
		{Name: "StartingAgain", Do: p.ifDisrupted(p.startCluster)}, {Name: "AwaitingStart", Do: p.ifDisrupted(p.awaitStart)},
	}
	action := func(success string, undo []operation.Step, steps ...operation.Step) operation.Action {
		return operation.Action{Steps: steps, Undo: undo, Succeed: func(ctx context.Context) (string, error) {
			cluster := p.Steps.Cluster
			return cmp.Or(p.outcome, success), p.editCluster(ctx, cluster, func() {
				cluster.Status.FulfilledRequests = operation.Fulfil(cluster.Status.FulfilledRequests, p.op, string(p.op.Spec.Action))
			})
		}}
	}
	nothing := []operation.Step{settle}
	switch p.op.Spec.Action {
	case v1alpha1.ClusterActivate:
		return action("the cluster is active", nothing, operation.Step{Name: "activating", Do: p.activate})
	case v1alpha1.ClusterExpand:
		return action("the new nodes have joined the cluster", nothing, operation.Step{Name: "expanding", Do: p.expand})
	case v1alpha1.ClusterShutdown:
		return action("all nodes are offline", startAgain, stop...)
	case v1alpha1.ClusterStart:
		return action("the cluster is active and in sync", nothing, start...)
	case v1alpha1.ClusterRestart:
		return action("the cluster has restarted, and is active and in sync", startAgain, slices.Concat(stop, start)...)
	case v1alpha1.ClusterRollingRestart:
		return action(
			"all nodes have restarted and are in sync",
			[]operation.Step{settle, {Name: "StartingAgain", Do: p.ifDisrupted(p.startCurrent)}},
			p.rolling()...)
	}
	return operation.Action{}
}

func (p *pass) ifDisrupted(do func(context.Context) (*operation.Wait, error)) func(context.Context) (*operation.Wait, error) {
	return func(ctx context.Context) (*operation.Wait, error) {
		if len(p.op.Status.Disrupted) == 0 {
			return nil, nil
		}
		return do(ctx)
	}
}

// read takes a fresh reading that includes the cluster's own record, and keeps the polling brisk.
func (p *pass) read(ctx context.Context, scope observer.Scope) (*storage.State, error) {
	p.Steps.Await(observer.Nodes)
	state, err := p.Steps.Read(ctx, scope)
	if err == nil && state.ClusterUnreadable {
		err = operation.Unreadable(errors.New("it does not report the cluster's state, as during a node removal"))
	}
	return state, err
}

func ids(nodes []storage.Node) []string {
	all := make([]string, len(nodes))
	for i, node := range nodes {
		all[i] = node.ID
	}
	return all
}
