package nodeset

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=pods,verbs=delete

// labelTemplateGeneration is where the DaemonSet controller notes the template that a pod came from.
const labelTemplateGeneration = "pod-template-generation"

// podUpdater replaces a set's outdated storage-node pods one at a time, each under a grant from the safety
// budget. It is a controller of its own, so that nothing that stalls a set can leave a grant behind.
type podUpdater struct{ deps.Env }

// updateScope is one reconcile of one set's storage-node pods.
type updateScope struct {
	deps.Env
	observed

	writer *status.Writer[*v1alpha1.StorageNodeSet]
	pods   []corev1.Pod
	// outdated are the pods to replace, unready ones first.
	outdated []*corev1.Pod
}

func setupPodUpdates(manager ctrl.Manager, env deps.Env) error {
	sets := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
		return watch.All(ctx, env.Client, &v1alpha1.StorageNodeSetList{}, obj.GetNamespace())
	})
	answers := watch.Updates(func(before, after *v1alpha1.StorageCluster) bool {
		return !equality.Semantic.DeepEqual(before.Status.Budget.Claims, after.Status.Budget.Claims)
	})
	return ctrl.NewControllerManagedBy(manager).Named("agentupdate").
		WithOptions(watch.Options(1)).
		For(&v1alpha1.StorageNodeSet{}).
		Watches(&appsv1.DaemonSet{}, sets).
		Watches(&corev1.Pod{}, sets, builder.WithPredicates(watch.Labelled(manifest.LabelApp, manifest.StorageNodeApp))).
		Watches(&v1alpha1.StorageCluster{}, sets, builder.WithPredicates(answers)).
		Complete(podUpdater{env})
}

func (r podUpdater) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	set := &v1alpha1.StorageNodeSet{}
	if err := r.Client.Get(ctx, request.NamespacedName, set); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	s := &updateScope{Env: r.Env, observed: observed{set: set}, writer: status.NewWriter(r.StatusConfig(), set, status.Shared)}
	if err := s.findOutdated(ctx); err != nil {
		return ctrl.Result{}, err
	}
	if len(s.outdated) == 0 && set.Status.AgentUpdate == nil {
		return ctrl.Result{}, nil
	}
	if err := s.observe(ctx, r.Env); err != nil {
		return ctrl.Result{}, err
	}
	if err := s.advance(ctx); err != nil {
		return status.Result(0, err)
	}
	s.writer.RequeueAfter(r.Timing.Retry)
	return s.writer.Finish(ctx, nil)
}

func (s *updateScope) findOutdated(ctx context.Context) (err error) {
	daemons := &appsv1.DaemonSet{}
	key := client.ObjectKeyFromObject(manifest.StorageNodeDaemonSet(s.set, ""))
	if err := s.Client.Get(ctx, key, daemons); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading DaemonSet %s: %w", key.Name, err)
	}
	s.pods, err = storageNodePods(ctx, s.Client, s.set)
	s.outdated = outdatedPods(daemons, s.pods)
	return err
}

// outdatedPods returns the pods of an earlier template, unready ones first. The DaemonSet's own
// count comes first, since only it knows when a template has been changed and changed back.
func outdatedPods(daemons *appsv1.DaemonSet, pods []corev1.Pod) []*corev1.Pod {
	leftToBallast := daemons.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType
	if !leftToBallast || daemons.Status.UpdatedNumberScheduled >= daemons.Status.CurrentNumberScheduled {
		return nil
	}
	var unready, ready []*corev1.Pod
	slices.SortFunc(pods, func(a, b corev1.Pod) int { return cmp.Compare(a.Spec.NodeName, b.Spec.NodeName) })
	for i := range pods {
		switch pod := &pods[i]; {
		case pod.DeletionTimestamp != nil:
		case pod.Labels[labelTemplateGeneration] == daemons.Annotations[appsv1.DeprecatedTemplateGeneration]:
		case topology.PodReady(pod):
			ready = append(ready, pod)
		default:
			unready = append(unready, pod)
		}
	}
	return append(unready, ready...)
}

// advance takes the next step of the replacement under way, or begins the next one.
func (s *updateScope) advance(ctx context.Context) error {
	st := &s.set.Status
	if s.cluster == nil || s.set.DeletionTimestamp != nil {
		st.AgentUpdate = nil
		return nil
	}
	if replaced, err := s.replaceUnused(ctx); replaced || err != nil {
		return err
	}
	if update := st.AgentUpdate; update != nil && update.Call != nil && s.awaitSuccessor(update) {
		return nil
	}
	if len(s.outdated) == 0 {
		st.AgentUpdate = nil
		return nil
	}
	pod := s.outdated[0]
	if st.AgentUpdate == nil || st.AgentUpdate.PodUID != string(pod.UID) {
		st.AgentUpdate = &v1alpha1.AgentUpdate{Worker: pod.Spec.NodeName, PodUID: string(pod.UID)}
	}
	wait, err := s.replace(ctx, pod, st.AgentUpdate)
	if err != nil {
		return err
	}
	st.AgentUpdate.Message = wait
	return nil
}

// replaceUnused deletes the outdated pods whose absence costs nothing. That also repairs a worker
// which a bad image or an expired certificate has made unreachable.
func (s *updateScope) replaceUnused(ctx context.Context) (replaced bool, err error) {
	if !slices.ContainsFunc(s.outdated, s.unused) {
		return false, nil
	}
	s.refresh(ctx, s.Env)
	for _, pod := range s.outdated {
		if s.unused(pod) {
			replaced, err = true, cmp.Or(err, s.delete(ctx, pod, "no running node needs it"))
		}
	}
	if update := s.set.Status.AgentUpdate; replaced && update != nil && update.Call == nil {
		s.claimant(update).Release() // It may be for a pod that has just gone.
	}
	return replaced, err
}

// unused reports whether no node on the pod's worker runs, and no work there relies on the pod.
func (s *updateScope) unused(pod *corev1.Pod) bool {
	w, nodes, known := s.nodesOn(pod.Spec.NodeName)
	if !known || slices.ContainsFunc(nodes, runs) {
		return false
	}
	claimed := slices.ContainsFunc(s.cluster.Status.Budget.Claims, func(claim v1alpha1.ClaimStatus) bool {
		return claim.Holder.UID != s.set.UID &&
			slices.ContainsFunc(nodes, func(n storage.Node) bool { return slices.Contains(claim.Nodes, n.ID) })
	})
	busy := claimed || len(w.arrivals) > 0 || slices.ContainsFunc(w.nodes, topology.Adding)
	return !busy || !topology.PodReady(pod)
}

// runs reports whether the backend would notice that the node's storage-node pod is away.
func runs(node storage.Node) bool {
	return node.Status != storage.NodeOffline && node.Status != storage.NodeUnreachable
}

// nodesOn returns a worker with its live nodes. They are not known while the backend cannot be read.
func (s *updateScope) nodesOn(worker string) (w planeWorker, nodes []storage.Node, known bool) {
	workers := s.planeWorkers()
	i := slices.IndexFunc(workers, func(w planeWorker) bool { return w.worker.Name == worker })
	if i < 0 || s.state == nil {
		return planeWorker{}, nil, false
	}
	nodes, _ = workers[i].records(s.state)
	return workers[i], nodes, len(nodes) > 0 || len(s.state.Nodes) > 0 || !workers[i].occupied(s.state)
}

// awaitSuccessor reports whether the deleted pod has no ready successor yet, so that a bad image stops
// at one worker. The grant is kept until the backend shows the nodes away, which the budget then counts.
func (s *updateScope) awaitSuccessor(update *v1alpha1.AgentUpdate) bool {
	worker := s.workers[update.Worker]
	if worker == nil || worker.Labels[manifest.LabelSet] != s.set.Name {
		return false
	}
	for i := range s.pods {
		pod := &s.pods[i]
		if pod.Spec.NodeName != update.Worker || pod.DeletionTimestamp != nil {
			continue
		}
		if string(pod.UID) == update.PodUID {
			// The cache is behind, or the deletion was recorded and never sent.
			return s.Timing.InFlight(update.Call)
		}
		if topology.PodReady(pod) || slices.Contains(s.outdated, pod) {
			return false
		}
	}
	if _, nodes, known := s.nodesOn(update.Worker); known && !slices.ContainsFunc(nodes, storage.Node.Serving) {
		s.claimant(update).Release()
	}
	return true
}

// replace deletes the pod once the budget allows its nodes to be away, and says what it waits for.
func (s *updateScope) replace(ctx context.Context, pod *corev1.Pod, update *v1alpha1.AgentUpdate) (string, error) {
	const waiting = "its storage-node pod is outdated, and is replaced when "
	w, nodes, known := s.nodesOn(update.Worker)
	changing := slices.ContainsFunc(nodes, storage.Node.InTransition) || slices.ContainsFunc(w.nodes, topology.Adding)
	running := slices.ContainsFunc(nodes, runs)
	switch {
	case !known:
		s.claimant(update).Release()
		return waiting + "the backend can be read", nil
	case changing || len(w.arrivals) > 0 || !running:
		s.claimant(update).Release()
		return waiting + "the work on its nodes has ended", nil
	}
	var ids []string
	for _, node := range nodes {
		ids = append(ids, node.ID)
	}
	slices.Sort(ids)
	claimant := s.claimant(update)
	answer := claimant.Request(v1alpha1.IntentStop, ids, false)
	if !answer.Turn {
		return strings.Join(append([]string{waiting + "the safety budget allows"}, answer.Blockers...), "; "), nil
	}
	fresh, err := s.Observer.Fresh(ctx, s.cluster, observer.Safety)
	if err != nil {
		return "", err
	}
	err = claimant.Confirm(ctx, fresh)
	if _, blocked := status.AsWait(err); blocked {
		return waiting + "the safety budget allows", nil
	}
	if err != nil {
		return "", err
	}
	now := operation.Now()
	update.Call = &v1alpha1.Call{FirstSentAt: now, SentAt: now}
	update.Message = "waiting for its new storage-node pod to be ready; if this lasts, read that pod's events and logs"
	outcome, err := operation.RecordThenSend(ctx, "pod deletion", s.writer.Save, func(ctx context.Context) error {
		return s.delete(ctx, pod, "the safety budget has granted it")
	})
	return update.Message, cmp.Or(err, outcome)
}

func (s *updateScope) claimant(update *v1alpha1.AgentUpdate) *disruption.Claimant {
	claimant := s.Claimant(s.cluster, disruption.AgentUpdateHolder(s.set), &update.Progress)
	claimant.Annotations = s.set.Annotations
	return &claimant
}

func (s *updateScope) delete(ctx context.Context, pod *corev1.Pod, reason string) error {
	log.FromContext(ctx).Info("Replacing an outdated storage-node pod", "pod", pod.Name, "worker", pod.Spec.NodeName, "reason", reason)
	if err := s.Client.Delete(ctx, pod, client.Preconditions{UID: &pod.UID}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting the outdated pod %s: %w", pod.Name, err)
	}
	return nil
}
