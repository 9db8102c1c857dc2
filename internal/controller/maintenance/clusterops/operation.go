package clusterops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// clusterOperation is an unfinished StorageClusterOps during one reconcile.
type clusterOperation struct {
	env     deps.Env
	backend Backend
	runner  *operation.Runner
	seq     *operation.Sequence

	op *v1alpha1.StorageClusterOps
	// outcome replaces the usual final message when there was nothing to do.
	outcome string
}

func (o *clusterOperation) run(ctx context.Context) error {
	if o.op.Ops().Inherited() {
		o.runner.Inherit()
		inheritStep(o.op)
	}
	if o.op.Status.Phase != v1alpha1.OpsRunning || o.op.Status.ClusterUUID == "" {
		if err := o.begin(ctx); err != nil || o.op.Status.Phase.Final() {
			return err
		}
	}
	if err := o.runner.LoadCluster(ctx); err != nil {
		return err
	}
	if !operation.IsPlaceholder(o.seq.Cluster) {
		o.runner.Target = o.seq.Cluster
	}
	return o.runner.Run(ctx, o.action())
}

// begin starts the operation once it has its cluster's lock.
func (o *clusterOperation) begin(ctx context.Context) error {
	if err := o.runner.FailIfCancelled(); err != nil {
		return err
	}
	// A list takes any text for a name, which a get does not.
	var clusters v1alpha1.StorageClusterList
	if err := o.env.Live.List(ctx, &clusters, client.InNamespace(o.op.Namespace)); err != nil {
		return fmt.Errorf("listing storage clusters: %w", err)
	}
	i := slices.IndexFunc(clusters.Items, func(c v1alpha1.StorageCluster) bool { return c.Name == o.op.Spec.ClusterRef })
	if i < 0 {
		return status.Failed("spec.clusterRef: no StorageCluster %q in namespace %s; take a name from `kubectl get storageclusters`",
			o.op.Spec.ClusterRef, o.op.Namespace)
	}
	cluster := &clusters.Items[i]
	o.runner.Target = cluster
	if o.runner.SkipFulfilled() {
		return nil
	}
	if cluster.Status.UUID == "" {
		return status.Blocked("waiting for the cluster", "it has not been created in the backend yet; its Ready condition says why")
	}
	if err := o.runner.Lock(ctx, func(other kinds.Operation) bool { return other.TargetName() == cluster.Name }); err != nil {
		return err
	}
	o.runner.Begin(cluster)
	return nil
}

// action returns the code of the operation's steps. kinds.ClusterOps has their order.
func (o *clusterOperation) action() operation.Action {
	action := func(success string, steps operation.Steps) operation.Action {
		return operation.Action{Steps: steps, Succeeded: func() string { return cmp.Or(o.outcome, success) }}
	}
	power := operation.Steps{
		kinds.ClusterRecordingNodes: o.recordNodes,
		kinds.ClusterStopping:       o.stopCluster,
		kinds.ClusterStarting:       o.startCluster,
		kinds.ClusterAwaitingStart:  o.awaitStart,
		kinds.ClusterAwaitingSync:   o.awaitClusterSync,

		kinds.ClusterAwaitingStop:       o.seq.IfDisrupted(o.awaitStop),
		kinds.StartingAgain:             o.seq.IfDisrupted(o.startCluster),
		kinds.ClusterAwaitingStartAgain: o.seq.IfDisrupted(o.awaitStart),
	}
	switch o.op.Spec.Action {
	case v1alpha1.ClusterActivate:
		return action("the cluster is active", operation.Steps{kinds.ClusterActivating: o.activate})
	case v1alpha1.ClusterExpand:
		return action("the new nodes have joined the cluster", operation.Steps{kinds.ClusterExpanding: o.expand})
	case v1alpha1.ClusterShutdown:
		return action("all nodes are offline", power)
	case v1alpha1.ClusterStart:
		return action("the cluster is active and in sync", power)
	case v1alpha1.ClusterRestart:
		return action("the cluster has restarted, and is active and in sync", power)
	case v1alpha1.ClusterRollingRestart:
		return action("all nodes have restarted and are in sync", o.rolling())
	case v1alpha1.ClusterUpgrade:
		return action("all nodes run their images and are in sync", o.upgrade())
	}
	return operation.Action{}
}

// read reads part of the cluster state anew, which must include the cluster's own record, and keeps the polling quick.
func (o *clusterOperation) read(ctx context.Context, scope observer.Scope) (*storage.State, error) {
	o.seq.Await(observer.Nodes)
	state, err := o.seq.Read(ctx, scope)
	if err == nil && state.ClusterUnreadable {
		err = status.Unreadable(errors.New("it does not report the cluster's state, as during a node removal"))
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
