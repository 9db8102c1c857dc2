package soak_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

// dice are an action's random choices: two indexes of nodes or volumes, and a number for the rest.
type dice struct{ node, other, number int }

// An action reports false if it does not apply at the moment.
type action struct {
	name   string
	weight int
	make   func(*soak, dice) bool
}

var actions = []action{
	{"restart", 2, (*soak).restart},
	{"shutdown", 1, func(s *soak, d dice) bool { return s.ask(harness.Op("", v1alpha1.ActionShutdown, s.nodes[d.node])) }},
	{"suspension", 1, (*soak).suspend},
	{"removal, relocation or expansion", 5, (*soak).reshape},
	{"cluster operation", 1, (*soak).operateCluster},
	{"engine upgrade", 2, (*soak).upgradeEngine},
	{"disk failure", 2, (*soak).failDisk},
	{"machine replacement", 2, (*soak).replaceMachine},
	{"migration", 2, (*soak).migrate},
	{"backup", 2, (*soak).backUp},
	{"restore", 2, (*soak).restore},
	{"drain", 2, (*soak).drain},
	{"end of a drain", 1, (*soak).endDrain},
	{"cancellation", 2, (*soak).cancel},
	{"consumer move", 2, (*soak).moveConsumer},
	{"consumer death", 1, func(s *soak, d dice) bool { return s.stopConsumer(d.node) }},
	{"eviction and deletion of pods", 1, (*soak).grabPods},
	{"deletion of the cluster", 1, (*soak).deleteCluster},
	{"worker death", 4, (*soak).killWorker},
	{"death at the worst moment", 2, (*soak).ambush},
	{"worker reboot", 1, func(s *soak, d dice) bool { return s.killWorker(d) && s.reviveWorker(d) }},
	{"worker revival", 2, (*soak).reviveWorker},
	{"backend fault", 4, (*soak).breakBackend},
	{"backend recovery", 1, func(s *soak, _ dice) bool { s.mendBackend(); return true }},
	{"API server fault", 2, (*soak).breakAPIServer},
	{"operator kill", 1, (*soak).killOperator},
	{"second leader", 1, (*soak).startRival},
}

// drawAction picks an action by its weight.
func drawAction(random *rand.Rand) action {
	var urn []action
	for _, a := range actions {
		urn = append(urn, slices.Repeat([]action{a}, a.weight)...)
	}
	return urn[random.IntN(len(urn))]
}

func (s *soak) ask(request client.Object) bool {
	request.SetName(fmt.Sprintf("seed-%d-request-%d", s.seed, len(s.requests)))
	s.env.Create(request)
	s.requests = append(s.requests, request)
	return true
}

// askInVain makes a request that must be refused.
func (s *soak) askInVain(request client.Object) bool {
	s.ask(request)
	s.doomed = append(s.doomed, request.GetName())
	return true
}

// restart is forced half of the time, which leaves the budget as the only check.
func (s *soak) restart(d dice) bool {
	op := harness.Op("", v1alpha1.ActionRestart, s.nodes[d.node])
	op.Spec.Force = new(d.number%2 == 0)
	return s.ask(op)
}

// suspend happens once: two suspended nodes can block each other until a person steps in.
func (s *soak) suspend(d dice) bool {
	if s.hasSuspended() {
		return false
	}
	s.doubt.suspendedAt = time.Now()
	return s.ask(harness.Op("", v1alpha1.ActionSuspend, s.nodes[d.node]))
}

// reshape happens once, since there is one spare worker, and one node to spare.
func (s *soak) reshape(d dice) bool {
	if s.hasReshaped {
		return false
	}
	s.hasReshaped = true
	op := harness.Op("", v1alpha1.ActionRemove, s.nodes[d.node])
	switch d.number % 6 {
	case 0:
		set := &v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet)}
		s.env.Edit(set, func() { set.Spec.WorkerNodes, set.Spec.Expand = append(set.Spec.WorkerNodes, s.spare), new(true) })
		return true
	case 1, 2:
		op.Spec.Action, op.Spec.TargetWorkerNode = v1alpha1.ActionMigrate, s.spare
	default:
		if s.parity == 2 {
			return s.askInVain(op) // The backend removes no node from such a cluster.
		}
	}
	return s.ask(op)
}

// operateCluster also asks for stops, which must never happen, since a pod always uses a volume.
func (s *soak) operateCluster(d dice) bool {
	choices := []v1alpha1.ClusterAction{
		v1alpha1.ClusterRollingRestart, v1alpha1.ClusterRollingRestart, v1alpha1.ClusterStart,
		v1alpha1.ClusterActivate, v1alpha1.ClusterShutdown, v1alpha1.ClusterRestart,
	}
	op := harness.ClusterOp("", choices[d.number%len(choices)])
	if op.Spec.Action == v1alpha1.ClusterShutdown || op.Spec.Action == v1alpha1.ClusterRestart {
		op.Spec.ActiveDeadlineSeconds = new(int64(120))
		return s.askInVain(op)
	}
	return s.ask(op)
}

func (s *soak) migrate(d dice) bool {
	return s.ask(harness.Migration("", s.env.Volumes[d.node], s.nodes[d.other].Status.UUID))
}

// cancel deletes one of the last three requests, which are the likeliest to be at work.
func (s *soak) cancel(d dice) bool {
	if len(s.requests) == 0 {
		return false
	}
	return s.withdraw(s.requests[len(s.requests)-1-d.number%min(len(s.requests), 3)])
}

func (s *soak) withdraw(request client.Object) bool {
	if !s.endings.has(request.GetName()) {
		s.doomed = append(s.doomed, request.GetName())
	}
	return s.env.Client.Delete(s.t.Context(), request) == nil
}

// drain asks for a worker by its annotation, or as kubectl does.
func (s *soak) drain(d dice) bool {
	worker := s.nodes[d.node].Spec.WorkerNode
	if worker == s.destroyed {
		return false
	}
	s.env.Cordon(worker)
	if d.number%2 == 0 {
		s.env.Release(worker, true)
	} else {
		s.takePodsOf(worker)
	}
	return true
}

// endDrain gives a worker back, whether it has been released yet or not.
func (s *soak) endDrain(d dice) bool {
	drains := s.env.Cluster().Status.Drains
	if len(drains) > 0 {
		s.endDrainOf(drains[d.number%len(drains)].Worker)
	}
	return len(drains) > 0
}

func (s *soak) endDrainOf(name string) {
	if name == s.destroyed {
		return
	}
	worker := harness.Machine(name)
	s.env.Edit(worker, func() {
		worker.Spec.Unschedulable = false
		delete(worker.Annotations, v1alpha1.AnnotationRelease)
	})
}

// consumer names a volume's present pod.
func (s *soak) consumer(volume int) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: harness.Meta(fmt.Sprint("consumer-", volume, "-", s.moves[volume]))}
}

// stopConsumer spares the first volume's pod, which keeps the cluster from being stopped.
func (s *soak) stopConsumer(volume int) bool {
	return volume > 0 && s.env.Client.Delete(s.t.Context(), s.consumer(volume), client.GracePeriodSeconds(0)) == nil
}

// moveConsumer replaces a volume's pod by one on a storage worker, which may die or be dead.
func (s *soak) moveConsumer(d dice) bool {
	if d.node == 0 {
		return false
	}
	s.stopConsumer(d.node)
	s.moves[d.node]++
	s.env.Create(
		sandbox.Consumer(
			s.consumer(d.node).Name,
			client.ObjectKeyFromObject(harness.PVC(s.env.Volumes[d.node])),
			s.nodes[d.other].Spec.WorkerNode,
		),
	)
	return true
}
