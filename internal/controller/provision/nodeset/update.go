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

// agentUpdater replaces a set's outdated agents one at a time, each under a grant from the safety
// budget. It is a controller of its own, so that nothing that stalls a set can leave a grant behind.
type agentUpdater struct{ deps.Env }

// updatePass is one reconcile of one set's agents.
type updatePass struct {
	*pass

	// saved is the set as the API server has it.
	saved *v1alpha1.StorageNodeSet
	pods  []corev1.Pod
	// outdated are the pods to replace, unready ones first.
	outdated []*corev1.Pod
}

func setUpAgentUpdates(manager ctrl.Manager, env deps.Env) error {
	sets := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
		return watch.All(ctx, env.Client, &v1alpha1.StorageNodeSetList{}, obj.GetNamespace())
	})
	answers := watch.Updates(func(before, after *v1alpha1.StorageCluster) bool {
		return !equality.Semantic.DeepEqual(before.Status.Budget.Claims, after.Status.Budget.Claims)
	})
	return ctrl.NewControllerManagedBy(manager).Named("agentupdate").
		For(&v1alpha1.StorageNodeSet{}).
		Watches(&appsv1.DaemonSet{}, sets).
		Watches(&corev1.Pod{}, sets, builder.WithPredicates(watch.Labelled(manifest.LabelApp, manifest.StorageNodeApp))).
		Watches(&v1alpha1.StorageCluster{}, sets, builder.WithPredicates(answers)).
		Complete(agentUpdater{env})
}

func (r agentUpdater) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	set := &v1alpha1.StorageNodeSet{}
	if err := r.Client.Get(ctx, request.NamespacedName, set); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	p := &updatePass{pass: &pass{Reconciler: &Reconciler{Env: r.Env}, set: set}, saved: set.DeepCopy()}
	if err := p.findOutdated(ctx); err != nil {
		return ctrl.Result{}, err
	}
	if len(p.outdated) == 0 && set.Status.AgentUpdate == nil {
		return ctrl.Result{}, nil
	}
	if err := p.look(ctx); err != nil {
		return ctrl.Result{}, err
	}
	if err := p.advance(ctx); err != nil {
		return status.Result(0, err)
	}
	return status.Result(r.Timing.Retry, p.save(ctx))
}

// agents returns the set's storage-node pods.
func (p *pass) agents(ctx context.Context) ([]corev1.Pod, error) {
	var pods corev1.PodList
	labels := client.MatchingLabels{manifest.LabelApp: manifest.StorageNodeApp, manifest.LabelSet: p.set.Name}
	if err := p.Client.List(ctx, &pods, client.InNamespace(p.set.Namespace), labels); err != nil {
		return nil, fmt.Errorf("listing storage-node pods: %w", err)
	}
	return pods.Items, nil
}

func (p *updatePass) findOutdated(ctx context.Context) (err error) {
	daemons := &appsv1.DaemonSet{}
	key := client.ObjectKeyFromObject(manifest.StorageNodeDaemonSet(p.set, ""))
	if err := p.Client.Get(ctx, key, daemons); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading DaemonSet %s: %w", key.Name, err)
	}
	p.pods, err = p.agents(ctx)
	p.outdated = outdatedAgents(daemons, p.pods)
	return err
}

// outdatedAgents returns the pods of an earlier template, unready ones first. The DaemonSet's own
// count comes first, since only it knows when a template has been changed and changed back.
func outdatedAgents(daemons *appsv1.DaemonSet, pods []corev1.Pod) []*corev1.Pod {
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
func (p *updatePass) advance(ctx context.Context) error {
	status := &p.set.Status
	if p.cluster == nil || p.set.DeletionTimestamp != nil {
		status.AgentUpdate = nil
		return nil
	}
	if replaced, err := p.replaceUnused(ctx); replaced || err != nil {
		return err
	}
	if update := status.AgentUpdate; update != nil && update.Call != nil && p.awaitSuccessor(update) {
		return nil
	}
	if len(p.outdated) == 0 {
		status.AgentUpdate = nil
		return nil
	}
	pod := p.outdated[0]
	if status.AgentUpdate == nil || status.AgentUpdate.PodUID != string(pod.UID) {
		status.AgentUpdate = &v1alpha1.AgentUpdate{Worker: pod.Spec.NodeName, PodUID: string(pod.UID)}
	}
	wait, err := p.replace(ctx, pod, status.AgentUpdate)
	if err != nil {
		return err
	}
	status.AgentUpdate.Message = wait
	return nil
}

// replaceUnused deletes the outdated pods whose absence costs nothing. That also repairs a worker
// which a bad image or an expired certificate has made unreachable.
func (p *updatePass) replaceUnused(ctx context.Context) (replaced bool, err error) {
	if !slices.ContainsFunc(p.outdated, p.unused) {
		return false, nil
	}
	p.refresh(ctx)
	for _, pod := range p.outdated {
		if p.unused(pod) {
			replaced, err = true, cmp.Or(err, p.delete(ctx, pod))
		}
	}
	if update := p.set.Status.AgentUpdate; replaced && update != nil && update.Call == nil {
		update.Claim = nil // It may be for a pod that has just gone.
	}
	return replaced, err
}

// unused reports whether no node on the pod's worker runs, and no work there relies on the pod.
func (p *updatePass) unused(pod *corev1.Pod) bool {
	w, nodes, known := p.nodesOn(pod.Spec.NodeName)
	if !known || slices.ContainsFunc(nodes, runs) {
		return false
	}
	claimed := slices.ContainsFunc(p.cluster.Status.Budget.Claims, func(claim v1alpha1.ClaimStatus) bool {
		return claim.Holder.UID != p.set.UID &&
			slices.ContainsFunc(nodes, func(n storage.Node) bool { return slices.Contains(claim.Nodes, n.ID) })
	})
	busy := claimed || len(w.arrivals) > 0 || slices.ContainsFunc(w.nodes, topology.Adding)
	return !busy || !topology.PodReady(pod)
}

// runs reports whether the backend would notice that the node's agent is away.
func runs(node storage.Node) bool {
	return node.Status != storage.NodeOffline && node.Status != storage.NodeUnreachable
}

// nodesOn returns a worker with its live nodes. They are not known while the backend cannot be read.
func (p *updatePass) nodesOn(worker string) (w post, nodes []storage.Node, known bool) {
	posts := p.posts()
	i := slices.IndexFunc(posts, func(w post) bool { return w.worker.Name == worker })
	if i < 0 || p.state == nil {
		return post{}, nil, false
	}
	nodes, _ = posts[i].records(p.state)
	return posts[i], nodes, len(nodes) > 0 || len(p.state.Nodes) > 0 || !posts[i].occupied(p.state)
}

// awaitSuccessor reports whether the deleted pod has no ready successor yet, so that a bad image stops
// at one worker. The grant is kept until the backend shows the nodes away, which the budget then counts.
func (p *updatePass) awaitSuccessor(update *v1alpha1.AgentUpdate) bool {
	worker := p.workers[update.Worker]
	if worker == nil || worker.Labels[manifest.LabelSet] != p.set.Name {
		return false
	}
	for i := range p.pods {
		pod := &p.pods[i]
		if pod.Spec.NodeName != update.Worker || pod.DeletionTimestamp != nil {
			continue
		}
		if string(pod.UID) == update.PodUID {
			// The cache is behind, or the deletion was recorded and never sent.
			return p.Timing.InFlight(update.Call)
		}
		if topology.PodReady(pod) || slices.Contains(p.outdated, pod) {
			return false
		}
	}
	if _, nodes, known := p.nodesOn(update.Worker); known && !slices.ContainsFunc(nodes, storage.Node.Serving) {
		update.Claim = nil
	}
	return true
}

// replace deletes the pod once the budget allows its nodes to be away, and says what it waits for.
func (p *updatePass) replace(ctx context.Context, pod *corev1.Pod, update *v1alpha1.AgentUpdate) (string, error) {
	const waiting = "its storage-node pod is outdated, and is replaced when "
	w, nodes, known := p.nodesOn(update.Worker)
	changing := slices.ContainsFunc(nodes, storage.Node.InTransition) || slices.ContainsFunc(w.nodes, topology.Adding)
	running := slices.ContainsFunc(nodes, runs)
	switch {
	case !known:
		update.Claim = nil
		return waiting + "the backend can be read", nil
	case changing || len(w.arrivals) > 0 || !running:
		update.Claim = nil
		return waiting + "the work on its nodes has ended", nil
	}
	var ids []string
	for _, node := range nodes {
		ids = append(ids, node.ID)
	}
	slices.Sort(ids)
	run := operation.Run{
		Env: p.Env, Cluster: p.cluster, Holder: disruption.AgentUpdateHolder(p.set),
		Progress: &update.Progress, Annotations: p.set.Annotations,
	}
	answer := run.Claim(v1alpha1.IntentStop, ids, false)
	if !answer.Turn {
		return strings.Join(append([]string{waiting + "the safety budget allows"}, answer.Blockers...), "; "), nil
	}
	state, err := p.Observer.Read(ctx, p.cluster, observer.Everything)
	if err != nil {
		return "", err
	}
	if wait, err := run.Recheck(ctx, state); wait != nil || err != nil {
		return waiting + "the safety budget allows", err
	}
	now := operation.Now()
	update.Call = &v1alpha1.Call{FirstSentAt: now, SentAt: now}
	update.Message = "waiting for its new storage-node pod to be ready; if this lasts, read that pod's events and logs"
	if err := p.save(ctx); err != nil {
		return "", err
	}
	return update.Message, p.delete(ctx, pod)
}

func (p *updatePass) delete(ctx context.Context, pod *corev1.Pod) error {
	if err := p.Client.Delete(ctx, pod, client.Preconditions{UID: &pod.UID}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting the outdated pod %s: %w", pod.Name, err)
	}
	return nil
}

func (p *updatePass) save(ctx context.Context) error {
	if err := status.SaveStatus(ctx, p.Client, p.set, p.saved); err != nil {
		return err
	}
	p.saved = p.set.DeepCopy()
	return nil
}
