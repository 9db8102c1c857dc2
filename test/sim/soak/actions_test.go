package soak_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/harness"
)

// dice are an action's random choices: two indexes of nodes or volumes, and a number for the rest.
type dice struct{ node, other, number int }

// An action reports false if it does not apply at the moment. The more often it is listed, the likelier it is.
var actions = []struct {
	name string
	make func(*soak, dice) bool
}{
	{"restart", (*soak).restart},
	{"restart", (*soak).restart},
	{"shutdown", func(s *soak, d dice) bool { return s.ask(harness.Op("", v1alpha1.ActionShutdown, s.nodes[d.node])) }},
	{"suspend", (*soak).suspend},
	{"removal or relocation", (*soak).reshape},
	{"removal or relocation", (*soak).reshape},
	{"removal or relocation", (*soak).reshape},
	{"rolling restart", func(s *soak, d dice) bool {
		return d.number%4 == 0 && s.ask(harness.ClusterOp("", v1alpha1.ClusterRollingRestart))
	}},
	{"migration", (*soak).migrate},
	{"migration", (*soak).migrate},
	{"backup", func(s *soak, d dice) bool { return s.ask(harness.Backup("", s.env.Volumes[d.node])) }},
	{"drain", (*soak).drain},
	{"drain", (*soak).drain},
	{"end of a drain", (*soak).endDrain},
	{"cancellation", (*soak).cancel},
	{"cancellation", (*soak).cancel},
	{"worker death", (*soak).killWorker},
	{"worker death", (*soak).killWorker},
	{"worker revival", (*soak).reviveWorker},
	{"backend fault", (*soak).breakBackend},
	{"backend fault", (*soak).breakBackend},
	{"backend recovery", func(s *soak, _ dice) bool { s.env.Backend.ClearFaults(); return true }},
	{"operator kill", func(s *soak, _ dice) bool { return assert.NoError(s.t, s.env.Operator.KillOperator()) }},
	{"second leader", (*soak).startRival},
}

func (s *soak) ask(request client.Object) bool {
	request.SetName(fmt.Sprintf("seed-%d-request-%d", s.seed, len(s.requests)))
	s.env.Create(request)
	s.requests = append(s.requests, request)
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
	if !s.maySuspend {
		return false
	}
	s.maySuspend = false
	return s.ask(harness.Op("", v1alpha1.ActionSuspend, s.nodes[d.node]))
}

// reshape happens once, since there is one spare worker, and one node to spare.
func (s *soak) reshape(d dice) bool {
	if !s.mayReshape {
		return false
	}
	s.mayReshape = false
	op := harness.Op("", v1alpha1.ActionRemove, s.nodes[d.node])
	if s.parity > 1 || d.number%3 == 0 {
		op.Spec.Action, op.Spec.TargetWorkerNode = v1alpha1.ActionMigrate, s.spare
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
	return s.env.Client.Delete(s.t.Context(), s.requests[len(s.requests)-1-d.number%min(len(s.requests), 3)]) == nil
}

func (s *soak) drain(d dice) bool {
	worker := harness.Machine(s.nodes[d.node].Spec.WorkerNode)
	s.env.Edit(worker, func() {
		worker.Spec.Unschedulable = true
		if worker.Annotations == nil {
			worker.Annotations = map[string]string{}
		}
		worker.Annotations[v1alpha1.AnnotationRelease] = "true"
	})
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
	worker := harness.Machine(name)
	s.env.Edit(worker, func() {
		worker.Spec.Unschedulable = false
		delete(worker.Annotations, v1alpha1.AnnotationRelease)
	})
}

// killWorker strikes only where the cluster can stand it, and shows the death before the operator
// reads on. So any excess of hosts down, and any I/O error, is the operator's doing.
func (s *soak) killWorker(d dice) bool {
	if s.dead != "" || !s.mortal {
		return false
	}
	s.env.Backend.ClearFaults()
	defer s.backend.close()()
	granted := slices.DeleteFunc(s.env.Cluster().Status.Budget.Claims, func(c v1alpha1.ClaimStatus) bool { return !c.Granted })
	if len(granted)+s.env.Backend.Stats().HostsDown >= s.parity {
		return false
	}
	node := s.nodes[d.node]
	s.dead = node.Spec.WorkerNode
	s.env.KillWorker(s.dead)
	s.env.Eventually(func() error {
		if s.env.BackendStatus(node) == "online" {
			return fmt.Errorf("the backend has not noticed the death of %s", s.dead)
		}
		return nil
	})
	return true
}

func (s *soak) reviveWorker(dice) bool {
	if s.dead == "" {
		return false
	}
	s.env.ReviveWorker(s.dead)
	s.dead = ""
	return true
}

func (s *soak) breakBackend(d dice) bool {
	b := s.env.Backend
	breaks := []func(){
		func() { b.SetUnreachable(true) },
		func() { b.SetSlow(4 * time.Second) },
		func() { b.SetEmptyHanded(true) },
		func() { b.SetStale(true) },
		func() { b.LoseReplies(3, "") },
		func() { b.Refuse(3, "POST") },
		func() { b.FailMigrations(1) },
	}
	b.ClearFaults()
	breaks[d.number%len(breaks)]()
	return true
}

func (s *soak) startRival(dice) bool {
	if s.killRival != nil {
		return false
	}
	s.killRival = s.env.StartRival()
	return true
}
