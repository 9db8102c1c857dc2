// Package task mirrors the backend's background work into Task objects.
package task

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=tasks,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=tasks/status,verbs=update

const listBroken = "the backend's task list fails, as it does for 30 days after a node removal, an expansion or a batch migration; " +
	"no operation depends on it, and spec.taskID can still show one task by its UUID"

// Backend reads the backend's tasks.
type Backend interface {
	Tasks(ctx context.Context, cluster string) ([]storage.Task, error)
	Task(ctx context.Context, cluster, id string) (storage.Task, error)
}

// Reconciler keeps Tasks up to date.
type Reconciler struct {
	deps.Env

	Backend Backend

	// lists are the last answers by cluster UUID, which all Tasks of a cluster share. The
	// controller's one worker is their only user.
	lists map[string]listing
}

type listing struct {
	at    time.Time
	tasks []storage.Task
	err   error
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	r.lists = map[string]listing{}
	return ctrl.NewControllerManagedBy(manager).Named("task").
		WithOptions(watch.Options(1)).
		For(&v1alpha1.Task{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesRawSource(r.Observer.Source(func(ctx context.Context, change observer.Change) []reconcile.Request {
			return watch.Requests(ctx, r.Client, &v1alpha1.TaskList{}, change.Cluster.Namespace, func(t *v1alpha1.Task) bool {
				return change.Health() && t.Spec.ClusterName == change.Cluster.Name
			})
		})).
		Complete(r)
}

// Reconcile mirrors the tasks. The observer does not read them, so that a failing task list cannot make the cluster
// state unreadable.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	task := &v1alpha1.Task{}
	if err := r.Client.Get(ctx, request.NamespacedName, task); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if task.DeletionTimestamp != nil {
		return status.Result(0, r.removeInheritedFinalizer(ctx, task))
	}
	writer := status.NewWriter(r.StatusConfig(), task)
	var notes []string
	if ptr.Deref(task.Spec.Subtasks, false) {
		notes = append(notes, "spec.subtasks: the backend lists no subtasks")
	}
	status.MarkIneffective(task, notes)
	task.Status.Tasks = nil
	writer.RequeueAfter(r.Timing.IdlePoll)
	return writer.Finish(ctx, r.mirror(ctx, task))
}

func (r *Reconciler) clusterUUID(ctx context.Context, task *v1alpha1.Task) (string, error) {
	var cluster v1alpha1.StorageCluster
	switch err := r.Client.Get(ctx, client.ObjectKey{Namespace: task.Namespace, Name: task.Spec.ClusterName}, &cluster); {
	case apierrors.IsNotFound(err):
		return "", status.Waiting(v1alpha1.ReasonInvalidCluster,
			"spec.clusterName: no StorageCluster %.253q in this namespace; create it, or correct the name", task.Spec.ClusterName)
	case err != nil:
		return "", fmt.Errorf("reading the cluster: %w", err)
	case cluster.Status.UUID == "":
		return "", status.Progressing("the StorageCluster has no UUID yet; its Ready condition says why")
	}
	return cluster.Status.UUID, nil
}

// mirror puts the backend's tasks into the status.
func (r *Reconciler) mirror(ctx context.Context, task *v1alpha1.Task) error {
	cluster, err := r.clusterUUID(ctx, task)
	if err != nil {
		return err
	}
	list := r.lists[cluster]
	if time.Since(list.at) >= min(r.Timing.Retry, r.Timing.IdlePoll) {
		list.tasks, list.err = r.Backend.Tasks(ctx, cluster)
		list.at = time.Now()
		r.lists[cluster] = list
	}
	switch {
	case list.err == nil:
		status.SetCondition(task, v1alpha1.ConditionTaskListReadable, true, v1alpha1.ReasonListed, "")
		return show(task, list.tasks)
	case simplyblock.IsBare(list.err):
		status.SetCondition(task, v1alpha1.ConditionTaskListReadable, false, v1alpha1.ReasonTaskListFailed, listBroken)
		return r.fetch(ctx, task, cluster)
	}
	status.SetCondition(task, v1alpha1.ConditionTaskListReadable, false, v1alpha1.ReasonBackendUnavailable, list.err.Error())
	return status.Waiting(v1alpha1.ReasonBackendUnavailable, "%v", list.err)
}

// fetch shows the one task that the spec names, for when the list fails.
func (r *Reconciler) fetch(ctx context.Context, task *v1alpha1.Task, cluster string) error {
	id, ok := storage.ParseUUID(task.Spec.TaskID)
	if !ok {
		return status.Stalled(v1alpha1.ReasonTaskListFailed, listBroken)
	}
	one, err := r.Backend.Task(ctx, cluster, id)
	switch {
	case simplyblock.IsBare(err):
		return status.Stalled(v1alpha1.ReasonTaskNotFound,
			"spec.taskID: the backend does not know this task, or cannot show its kind; check the UUID")
	case err != nil:
		return status.Waiting(v1alpha1.ReasonBackendUnavailable, "%v", err)
	}
	return show(task, []storage.Task{one})
}
