package soak_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

var onlySeed = flag.Int("seed", 0, "soak with this seed alone")

const (
	shortSeeds, sampleSeeds, allSeeds = 3, 10, 200
	actionsPerSeed                    = 12
	longestPause                      = 40 * time.Second
)

// soak is one seed's run, on a cluster of its own.
type soak struct {
	t      *testing.T
	env    *sim.Env
	seed   int
	parity int
	nodes  []v1alpha1.StorageNode
	// spare runs the consumers, and is where a node can be relocated to.
	spare   string
	backend barrier
	endings endings
	// Workers die only where nodes are neither suspended nor relocated. The backend fails over to no
	// suspended node, nor along a path that has only just changed, whatever the operator does.
	mortal, maySuspend, mayReshape bool

	requests []client.Object
	// phases are those in which they have ended.
	phases    []string
	killRival func()
	// dead is a worker's name, and suspended a node's UUID.
	dead, suspended string
}

func TestSoak(t *testing.T) {
	t.Parallel()
	first, last := 1, sampleSeeds
	switch {
	case *onlySeed > 0:
		first, last = *onlySeed, *onlySeed
	case *everything:
		last = allSeeds
	case testing.Short():
		last = shortSeeds
	}
	var mu sync.Mutex
	made, ended := harness.Counts{}, harness.Counts{}
	t.Cleanup(func() {
		t.Logf("%d actions were taken: %v\n%d requests ended: %v", made.Total(), made, ended.Total(), ended)
		// An operator that refused everything would be safe too. One seed has too few requests to tell.
		if first < last {
			assert.Less(t, ended["Failed"]+ended["Aborted"], ended.Total()/4, "most requests must end well")
		}
	})
	for seed := first; seed <= last; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := newSoak(seed)
			sim.Run(t, s.options(), func(t *testing.T, env *sim.Env) {
				t.Logf("replay with: make soak SEED=%d", seed)
				s.t, s.env = t, env
				names := s.run(rand.New(rand.NewPCG(uint64(seed), 0)))
				mu.Lock()
				defer mu.Unlock()
				for _, name := range names {
					made[name]++
				}
				for _, phase := range s.phases {
					ended[phase]++
				}
			})
		})
	}
}

// newSoak goes through the kinds of run with the seed: five with one parity, then five with two.
func newSoak(seed int) *soak {
	place, parity := seed%5, 1+(seed-1)/5%2
	return &soak{
		seed: seed, parity: parity, spare: harness.Worker(2*parity + 3),
		mortal: place%2 == 1, maySuspend: place%2 == 0, mayReshape: reshapes(seed),
	}
}

// reshapes reports whether a seed may remove or relocate a node.
func reshapes(seed int) bool { return seed%5 == 0 }

func (s *soak) options() sim.Options {
	workers, chunks := 2*s.parity+3, int32(s.parity)
	return sim.Options{
		Seed: uint64(s.seed), Workers: workers, WrapBackend: s.backend.wrap,
		Example: &sandbox.Example{
			EditCluster: func(cluster *v1alpha1.StorageCluster) {
				cluster.Spec.Stripe = &v1alpha1.Stripe{DataChunks: &chunks, ParityChunks: &chunks}
				cluster.Spec.MaxConcurrentWorkerRestarts = new(int32(workers))
			},
			EditSet: func(set *v1alpha1.StorageNodeSet) { set.Spec.MaxParallelNodeAdds = new(int32(workers)) },
		},
	}
}

// run returns the names of the actions that were taken.
func (s *soak) run(random *rand.Rand) (made []string) {
	s.nodes = s.env.StorageNodes()
	for i, node := range s.nodes {
		options := harness.VolumeOptions{StorageNode: node.Status.UUID, Worker: s.spare, NoPod: i == 0}
		s.env.Volumes = append(s.env.Volumes, s.env.AddVolume(fmt.Sprint("data-", i), options))
	}
	workload := s.env.StartWorkload()
	s.endings.watch(s.t, s.env)
	for range actionsPerSeed {
		// All is drawn beforehand, so that an action that does not apply does not shift the later ones.
		action := actions[random.IntN(len(actions))]
		d := dice{random.IntN(len(s.nodes)), random.IntN(len(s.nodes)), random.IntN(1 << 16)}
		// Squaring makes short pauses likelier, in which actions overlap most.
		pause := time.Duration(math.Pow(random.Float64(), 2) * float64(longestPause))
		if action.make(s, d) {
			s.t.Log(time.Now().UTC().Format("15:04:05.000"), action.name, d)
			made = append(made, action.name)
		}
		s.env.Pass(pause)
	}
	s.endFaults()
	s.env.Eventually(func() error {
		requireSafe(s.t, s.env, s.parity)
		s.bringNodesBack()
		if err := s.absentees(); err != nil {
			return fmt.Errorf("%w; the claims are %+v", err, s.env.Cluster().Status.Budget.Claims)
		}
		return settled(s.t, s.env)
	})
	awaitSilence(s.env)
	requireSafe(s.t, s.env, s.parity)
	workload.Verify()
	s.bringNodesBack()
	return made
}

func (s *soak) endFaults() {
	s.env.Backend.ClearFaults()
	if s.killRival != nil {
		s.killRival()
	}
	s.reviveWorker(dice{})
	for _, node := range s.nodes {
		s.endDrainOf(node.Spec.WorkerNode)
	}
}

// bringNodesBack undoes the shutdowns and suspensions that succeeded, as their author would. A node
// that is away for any other reason is left to the operator.
func (s *soak) bringNodesBack() {
	nodes := map[string]v1alpha1.StorageNode{}
	for _, node := range s.env.StorageNodes() {
		nodes[node.Status.UUID] = node
	}
	for _, op := range s.endings.take() {
		s.phases = append(s.phases, statusOf(op, "phase"))
		if !reshapes(s.seed) {
			assert.NotRegexp(s.t, "has been removed|(not|no longer) knows?|volume has been deleted", statusOf(op, "message"),
				"nothing was removed or lost")
		}
		node, exists := nodes[statusOf(op, "nodeUUID")]
		switch action, _, _ := unstructured.NestedString(op.Object, "spec", "action"); {
		case !exists || statusOf(op, "phase") != "Succeeded":
		case action == "shutdown":
			s.ask(harness.Op("", v1alpha1.ActionRestart, node))
		case action == "suspend":
			s.suspended = node.Status.UUID
		}
	}
	// This may take more than one request, since a drain suspends again what it found suspended.
	if node, exists := nodes[s.suspended]; exists && s.env.BackendStatus(node) == "suspended" && !s.resuming() {
		s.ask(harness.Op("", v1alpha1.ActionResume, node))
	}
}

func (s *soak) resuming() bool {
	var ops v1alpha1.StorageNodeOpsList
	require.NoError(s.t, s.env.Client.List(s.t.Context(), &ops))
	return slices.ContainsFunc(ops.Items, func(op v1alpha1.StorageNodeOps) bool {
		return op.Spec.Action == v1alpha1.ActionResume && !op.Status.Phase.Final()
	})
}

func (s *soak) absentees() error {
	var away []error
	for _, node := range backendNodes(s.env) {
		if node.Status != "online" && node.Status != "removed" {
			away = append(away, fmt.Errorf("the node on %s is %s", node.Host, node.Status))
		}
	}
	return errors.Join(away...)
}
