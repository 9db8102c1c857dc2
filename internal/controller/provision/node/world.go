package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// world is everything that one pass knows about a cluster's nodes, and what it decides.
type world struct {
	now     time.Time
	timing  deps.Timing
	members []*member
	cluster *v1alpha1.StorageCluster
	state   *storage.State
	// blind says why there is no state.
	blind   error
	workers map[string]*corev1.Node
	// agents and databases hold the workers with an agent that can be dialled, and those that run
	// FoundationDB. They are read only while a node is still to be added.
	agents, databases sets.Set[string]
	// moves are the relocations under way. They too are read only then.
	moves topology.Relocations
	// tasks are the add tasks, by UUID. Only a fresh look reads them, before it reads the state.
	tasks map[string]storage.Task

	// toRecord are the members that the backend should now record as the cluster's.
	toRecord []*member
	// due are the workers to add now.
	due []*host
	// tasksDue means that an add is taking long enough to ask how it is going.
	tasksDue     bool
	awaitedSince time.Time
	retryIn      time.Duration
}

// member is a StorageNode during a pass.
type member struct {
	*v1alpha1.StorageNode
	// saved is the object as the API server has it.
	saved *v1alpha1.StorageNode
	set   *v1alpha1.StorageNodeSet
	// hold says why the node is not Ready.
	hold error
	// reenrolled means that its enroll-again annotation has been acted on.
	reenrolled bool
}

func (w *world) mustAct() bool { return len(w.due) > 0 || len(w.toRecord) > 0 || w.tasksDue }

func (w *world) await(since time.Time) {
	if since.After(w.awaitedSince) {
		w.awaitedSince = since
	}
}

// look gathers a world, from the caches or, if fresh, from the API server and the backend.
func (r *Reconciler) look(ctx context.Context, cluster client.ObjectKey, fresh bool) (*world, error) {
	reader := client.Reader(r.Client)
	if fresh {
		reader = r.Live
	}
	roster, err := topology.ReadNodeInventory(ctx, reader, cluster.Namespace)
	if err != nil {
		return nil, err
	}
	w := &world{now: time.Now(), timing: r.Timing}
	for _, node := range roster.InCluster(cluster.Name) {
		w.members = append(w.members, &member{StorageNode: node, saved: node.DeepCopy(), set: roster.Sets[node.Spec.StorageNodeSetRef]})
	}
	if len(w.members) == 0 || cluster.Name == "" {
		return w, nil
	}
	if w.cluster, w.blind = topology.ReadCluster(ctx, reader, cluster.Namespace, cluster.Name); w.blind != nil {
		return w, nil //nolint:nilerr // The members report it.
	}
	if w.workers, err = topology.ReadWorkers(ctx, r.Client); err != nil {
		return nil, err
	}
	if fresh {
		r.readTasks(ctx, w)
		w.state, err = r.Observer.Read(ctx, w.cluster, observer.Volumes)
	} else {
		w.state, err = r.Observer.Cached(ctx, w.cluster)
	}
	if err != nil {
		w.blind = status.Unreadable(err)
		return w, nil
	}
	if slices.ContainsFunc(w.members, func(m *member) bool { return m.Status.UUID == "" }) {
		if w.moves, err = topology.ReadRelocations(ctx, reader, cluster.Namespace, roster.Nodes); err != nil {
			return nil, err
		}
		return w, r.readPods(ctx, w)
	}
	return w, nil
}

// readTasks leaves out a task that it cannot read. The nodes themselves tell of success.
func (r *Reconciler) readTasks(ctx context.Context, w *world) {
	w.tasks = map[string]storage.Task{}
	for _, m := range w.members {
		add := m.Status.Add
		if !topology.Adding(m.StorageNode) || add == nil || add.Task == "" || w.tasks[add.Task].ID != "" {
			continue
		}
		if task, err := r.Backend.Task(ctx, w.cluster.Status.UUID, add.Task); err == nil {
			w.tasks[add.Task] = task
		}
	}
}

func (r *Reconciler) readPods(ctx context.Context, w *world) error {
	var agents, databases corev1.PodList
	var endpoints discoveryv1.EndpointSliceList
	namespace := client.InNamespace(w.cluster.Namespace)
	if err := errors.Join(
		r.Client.List(ctx, &agents, namespace, client.MatchingLabels{manifest.LabelApp: manifest.StorageNodeApp}),
		r.Client.List(ctx, &databases, client.HasLabels{manifest.LabelFoundationDB}),
		r.Client.List(ctx, &endpoints, namespace, client.MatchingLabels{discoveryv1.LabelServiceName: manifest.NodeAPIServiceName}),
	); err != nil {
		return fmt.Errorf("listing agents: %w", err)
	}
	w.agents, w.databases = sets.New[string](), sets.New[string]()
	for _, pod := range agents.Items {
		worker := pod.Spec.NodeName
		if topology.PodReady(&pod) && slices.ContainsFunc(endpoints.Items, func(slice discoveryv1.EndpointSlice) bool {
			return manifest.Publishes(&slice, worker, topology.WorkerIP(w.workers[worker]))
		}) {
			w.agents.Insert(worker)
		}
	}
	for _, pod := range databases.Items {
		w.databases.Insert(pod.Spec.NodeName)
	}
	return nil
}
