// Package insync keeps the condition StorageInSync on the Node of each storage worker, for rollout tools to wait on.
package insync

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/topology"
)

// +kubebuilder:rbac:groups="",resources=nodes/status,verbs=patch

// Reconciler judges all workers at once, since several clusters can share one.
type Reconciler struct {
	deps.Env
}

var everyWorker = []reconcile.Request{{NamespacedName: client.ObjectKey{Name: "workers"}}}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	wake := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request { return everyWorker })
	return ctrl.NewControllerManagedBy(manager).Named("insync").
		WithOptions(watch.Options(1)).
		Watches(&v1alpha1.StorageCluster{}, wake, watch.OnChangeOf(inputsOf)).
		Watches(&v1alpha1.StorageNode{}, wake, watch.OnChangeOf(func(node *v1alpha1.StorageNode) [2]string {
			return [2]string{node.Status.UUID, node.Spec.WorkerNode}
		})).
		Watches(&corev1.Node{}, wake, watch.OnChangeOf(func(node *corev1.Node) workerInputs {
			return workerInputs{topology.WorkerReady(node), shownOn(node)}
		})).
		WatchesRawSource(r.Observer.Source(func(_ context.Context, change observer.Change) []reconcile.Request {
			if !change.Health() {
				return nil
			}
			return everyWorker
		})).
		Complete(r)
}

type workerInputs struct {
	ready bool
	shown verdict
}

// inputsOf is what this controller reads of a StorageCluster. The rest of its status changes far more often.
func inputsOf(cluster *v1alpha1.StorageCluster) []string {
	inputs := append(ledger.Granted(cluster.Status.Budget, ""), "cluster", cluster.Status.UUID)
	for _, charge := range cluster.Status.Budget.Charges {
		inputs = append(inputs, charge.Node)
	}
	for _, drain := range cluster.Status.Drains {
		inputs = append(inputs, drain.Worker, string(drain.Phase))
	}
	return inputs
}

// Reconcile writes the conditions that have changed, and removes those of workers without storage.
func (r *Reconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	verdicts, err := r.verdicts(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	workers, err := topology.ReadWorkers(ctx, r.Client)
	errs := []error{err}
	for _, name := range slices.Sorted(maps.Keys(workers)) {
		if shownOn(workers[name]) != verdicts[name] {
			errs = append(errs, r.show(ctx, workers[name], verdicts[name]))
		}
	}
	return reconcile.Result{}, errors.Join(errs...)
}

// verdicts are by worker. One that several clusters share is in sync only if it is so in all.
func (r *Reconciler) verdicts(ctx context.Context) (map[string]verdict, error) {
	var clusters v1alpha1.StorageClusterList
	var pdbs policyv1.PodDisruptionBudgetList
	if err := errors.Join(r.Client.List(ctx, &clusters), r.Client.List(ctx, &pdbs, client.HasLabels{manifest.LabelWorker})); err != nil {
		return nil, fmt.Errorf("listing clusters and their PDBs: %w", err)
	}
	slices.SortFunc(clusters.Items, func(a, b v1alpha1.StorageCluster) int { return strings.Compare(string(a.UID), string(b.UID)) })
	verdicts := map[string]verdict{}
	add := func(worker string, v verdict) {
		if earlier, judged := verdicts[worker]; !judged || earlier == inSync {
			verdicts[worker] = v
		}
	}
	for i := range clusters.Items {
		cluster := &clusters.Items[i]
		if cluster.Status.UUID == "" {
			continue
		}
		state, _ := r.Observer.Cached(ctx, cluster)
		workers, err := topology.StorageWorkers(ctx, r.Client, cluster, state)
		if err != nil {
			return nil, err
		}
		// The ledger may not have seen this state yet, and the state may be too old to end a charge. Either charge counts.
		charges := cluster.Status.Budget.Charges
		if state != nil {
			charges = slices.Concat(charges, ledger.Charges(cluster.Status.Budget, state, r.Timing.Sync()))
		}
		for _, worker := range workers {
			add(worker.Name, judge(worker, cluster, state, charges))
		}
	}
	for i := range pdbs.Items {
		if orphaned, _ := disruption.Orphaned(ctx, r.Client, &pdbs.Items[i]); orphaned {
			add(pdbs.Items[i].Annotations[manifest.AnnotationPDBWorker], unmanaged)
		}
	}
	return verdicts, nil
}

func shownOn(node *corev1.Node) verdict {
	condition := topology.InSyncCondition(node)
	return verdict{condition.Status, condition.Reason, condition.Message}
}

// show patches only this condition, so that the kubelet's stay as they are. An empty verdict removes it.
func (r *Reconciler) show(ctx context.Context, node *corev1.Node, v verdict) error {
	changed := topology.WithoutInSyncCondition(node)
	if v != (verdict{}) {
		condition := corev1.NodeCondition{
			Type: v1alpha1.ConditionStorageInSync, Status: v.status, Reason: v.reason, Message: v.message,
			LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now(),
		}
		if old := topology.InSyncCondition(node); old.Status == v.status {
			condition.LastTransitionTime = old.LastTransitionTime
		}
		changed.Status.Conditions = append(changed.Status.Conditions, condition)
	}
	if err := r.Client.Status().Patch(ctx, changed, client.StrategicMergeFrom(node)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("setting %s of worker %s: %w", v1alpha1.ConditionStorageInSync, node.Name, err)
	}
	log.FromContext(ctx).Info("Changed a worker's condition", "worker", node.Name, "inSync", v.status, "reason", v.reason)
	return nil
}
