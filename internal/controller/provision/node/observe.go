package node

import (
	"cmp"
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

// nodesScope is everything that one reconcile knows about a cluster's nodes, and what it decides.
type nodesScope struct {
	now     time.Time
	timing  deps.Timing
	members []*member
	cluster *v1alpha1.StorageCluster
	state   *storage.State
	// readErr says why there is no state.
	readErr error
	workers map[string]*corev1.Node
	engines topology.Engines
	// dialable holds the workers whose storage-node pod is ready and in DNS, and databases those that
	// run FoundationDB. Both are read only while a node is still to be added.
	dialable, databases sets.Set[string]
	// agentProblems say, by worker, why a storage-node pod does not run.
	agentProblems map[string]string
	// relocations are those under way. They too are read only while a node is to be added.
	relocations topology.Relocations
	// tasks are the add tasks, by UUID. They are read only with a fresh state, and before it.
	tasks map[string]storage.Task

	// toRecord are the members that the backend should now record as the cluster's.
	toRecord []*member
	// due are the workers to add now.
	due []*host
	// tasksDue means that an add is taking long enough to ask how it is going.
	tasksDue     bool
	awaitedSince time.Time
	requeueAfter time.Duration
}

// member is a StorageNode during a reconcile.
type member struct {
	*v1alpha1.StorageNode

	writer *status.Writer[*v1alpha1.StorageNode]
	set    *v1alpha1.StorageNodeSet
	// notReady says why the node is not Ready.
	notReady error
	// reenrolled means that its enroll-again annotation has been acted on.
	reenrolled bool
}

func (s *nodesScope) mustAct() bool { return len(s.due) > 0 || len(s.toRecord) > 0 || s.tasksDue }

// requeueWithin asks for another reconcile. The earliest request wins.
func (s *nodesScope) requeueWithin(pause time.Duration) {
	if pause <= 0 {
		return
	}
	s.requeueAfter = min(cmp.Or(s.requeueAfter, pause), pause)
}

// await notes that a change is expected, which was set off at the given time.
func (s *nodesScope) await(since time.Time) {
	if since.After(s.awaitedSince) {
		s.awaitedSince = since
	}
}

// observe gathers the inputs of a decision, from the caches or, if fresh, from the API server and the backend.
func (r *Reconciler) observe(ctx context.Context, cluster client.ObjectKey, fresh bool) (*nodesScope, error) {
	reader := client.Reader(r.Client)
	if fresh {
		reader = r.Live
	}
	inventory, err := topology.ReadNodeInventory(ctx, reader, cluster.Namespace)
	if err != nil {
		return nil, err
	}
	s := &nodesScope{now: time.Now(), timing: r.Timing}
	for _, node := range inventory.InCluster(cluster.Name) {
		s.members = append(s.members, &member{
			StorageNode: node,
			writer:      status.NewWriter(r.StatusConfig(), node, status.Announce),
			set:         inventory.Sets[node.Spec.StorageNodeSetRef],
		})
	}
	if len(s.members) == 0 || cluster.Name == "" {
		return s, nil
	}
	s.cluster, s.readErr = topology.ReadCluster(ctx, reader, cluster.Namespace, cluster.Name)
	if s.readErr != nil {
		return s, nil //nolint:nilerr // The members report it.
	}
	if s.workers, err = topology.ReadWorkers(ctx, r.Client); err != nil {
		return nil, err
	}
	if s.engines, err = topology.ReadEngines(ctx, r.Client, cluster.Namespace); err != nil {
		return nil, err
	}
	if fresh {
		r.readTasks(ctx, s)
		s.state, err = r.Observer.Read(ctx, s.cluster, observer.Volumes)
	} else {
		s.state, err = r.Observer.Cached(ctx, s.cluster)
	}
	if err != nil {
		s.readErr = status.Unreadable(err)
		return s, nil
	}
	if slices.ContainsFunc(s.members, func(m *member) bool { return m.Status.UUID == "" }) {
		if s.relocations, err = topology.ReadRelocations(ctx, reader, cluster.Namespace, inventory.Nodes); err != nil {
			return nil, err
		}
		return s, r.readPods(ctx, s)
	}
	return s, nil
}

// readTasks reads the tasks of the adds under way. It skips one that it cannot read, since success
// shows in the nodes themselves.
func (r *Reconciler) readTasks(ctx context.Context, s *nodesScope) {
	s.tasks = map[string]storage.Task{}
	for _, m := range s.members {
		add := m.Status.Add
		if !topology.Adding(m.StorageNode) || add == nil || add.Task == "" || s.tasks[add.Task].ID != "" {
			continue
		}
		if task, err := r.Backend.Task(ctx, s.cluster.Status.UUID, add.Task); err == nil {
			s.tasks[add.Task] = task
		}
	}
}

func (r *Reconciler) readPods(ctx context.Context, s *nodesScope) error {
	var nodePods, databases corev1.PodList
	var endpoints discoveryv1.EndpointSliceList
	namespace := client.InNamespace(s.cluster.Namespace)
	if err := errors.Join(
		r.Client.List(ctx, &nodePods, namespace, client.MatchingLabels{manifest.LabelApp: manifest.StorageNodeApp}),
		r.Client.List(ctx, &databases, client.HasLabels{manifest.LabelFoundationDB}),
		r.Client.List(ctx, &endpoints, namespace, client.MatchingLabels{discoveryv1.LabelServiceName: manifest.NodeAPIServiceName}),
	); err != nil {
		return fmt.Errorf("listing storage-node pods: %w", err)
	}
	s.dialable, s.databases = sets.New[string](), sets.New[string]()
	for _, pod := range nodePods.Items {
		worker := pod.Spec.NodeName
		if topology.PodReady(&pod) && slices.ContainsFunc(endpoints.Items, func(slice discoveryv1.EndpointSlice) bool {
			return manifest.Publishes(&slice, worker, topology.WorkerIP(s.workers[worker]))
		}) {
			s.dialable.Insert(worker)
		}
	}
	s.agentProblems = map[string]string{}
	for name := range s.workers {
		if !s.dialable.Has(name) {
			s.agentProblems[name], _ = topology.StorageNodePodProblem(ctx, r.Client, s.cluster.Namespace, name, nodePods.Items) // It only explains.
		}
	}
	for _, pod := range databases.Items {
		s.databases.Insert(pod.Spec.NodeName)
	}
	return nil
}
