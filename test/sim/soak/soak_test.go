package soak_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

var (
	onlySeed  = flag.Int("seed", 0, "soak with this seed alone")
	seedCount = flag.Int("seeds", 0, "soak with this many seeds, from -seed or else from 1")
	patience  = flag.Duration("patience", 2*time.Hour, "virtual time in which all must settle; less shows a hang sooner")
	onlySteps = flag.String("steps", "", "take only these steps of the seed, as in 0,4,7")
)

const (
	shortSeeds, sampleSeeds, allSeeds = 3, 10, 200
	stepsPerSeed                      = 16
	longestPause                      = 40 * time.Second
	// settlePoll spaces the looks at whether all has settled, each of which lists many objects.
	settlePoll = 5 * time.Second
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
	// emptyList is the end of the path of a list that comes back empty, or "".
	emptyList atomic.Value
	apiServer apiServerFault
	pace      writePace
	endings   endings
	history   history
	doubt     doubt

	hasReshaped, hasDeletedCluster bool
	// These are read as requests end.
	hasRestored, s3WasDown atomic.Bool

	requests []client.Object
	// doomed names those that were cancelled, or that must be refused.
	doomed []string
	// phases are those in which the others have ended.
	phases []string
	// moves counts those of each volume's consumer.
	moves     map[int]int
	killRival func()
	// marks holds, by the name of a backup or a set, what had been written when it was asked for.
	marks map[string]int
	// frozen is set between the hooks.
	frozen atomic.Bool
	// dead is a worker's name, and suspended a node's UUID.
	dead, suspended string
	// failedDisk is a node's UUID, replaced and destroyed are workers' names, and image is that of the upgrade.
	failedDisk, replaced, destroyed, image string
	// diedInExpansion means that a worker died while another was joining, and abandoned that the expansion was given up.
	diedInExpansion, abandoned bool
	// gaps counts the deaths after which volumes briefly had no path, and excusedErrors the I/O that fell into them.
	gaps, excusedErrors int
}

func TestSoak(t *testing.T) {
	t.Parallel()
	first, count := max(*onlySeed, 1), sampleSeeds
	switch {
	case *seedCount > 0:
		count = *seedCount
	case *onlySeed > 0:
		count = 1
	case *everything:
		count = allSeeds
	case testing.Short():
		count = shortSeeds
	}
	var failed atomic.Bool
	gaps, consents := 0, 0
	var mu sync.Mutex
	made, ended := harness.Counts{}, harness.Counts{}
	t.Cleanup(func() {
		t.Logf("%d actions were taken: %v\n%d requests ended: %v\n%d deaths left a brief gap\n%d write-offs needed consent",
			made.Total(), made, ended.Total(), ended, gaps, consents)
		// An operator that refused everything would be safe too. A few seeds have too few requests to tell.
		if ended.Total() >= 100 {
			assert.Less(t, ended["Failed"]+ended["Aborted"], ended.Total()/4, "most requests must end well")
		}
	})
	for seed := first; seed < first+count; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			// -failfast would not stop parallel tests that are only waiting for their turn.
			if flag.Lookup("test.failfast").Value.String() != "true" {
				t.Parallel()
			}
			s := newSoak(t, seed)
			t.Cleanup(func() {
				if t.Failed() && !failed.Swap(true) && *onlySteps == "" {
					logShortest(t, seed)
				}
			})
			sim.Simulate(t, s.options(), func(t *testing.T, env *sim.Env) {
				t.Logf("replay with: make soak SEED=%d", seed)
				s.t, s.env = t, env
				names := s.run(rand.New(rand.NewPCG(uint64(seed), 0)))
				mu.Lock()
				defer mu.Unlock()
				gaps += s.gaps
				if s.doubt.consented {
					consents++
				}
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

// newSoak gives every third seed two parities.
func newSoak(t *testing.T, seed int) *soak {
	parity := 1
	if seed%3 == 0 {
		parity = 2
	}
	return &soak{
		seed: seed, parity: parity, spare: harness.Worker(3*parity + 2), moves: map[int]int{}, marks: map[string]int{},
		pace: writePace{t: t, objects: map[string]*objectPace{}},
	}
}

func (s *soak) options() sim.Options {
	workers, chunks := 3*s.parity+2, int32(s.parity)
	return sim.Options{
		Seed: uint64(s.seed), Workers: workers, WrapBackend: s.wrapBackend,
		WrapKubernetes: func(next http.Handler) http.Handler { return s.apiServer.wrap(s.pace.wrap(next)) },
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
	s.addVolumes()
	workload := s.env.StartWorkload()
	s.env.Go(func() { s.history.record(s.t.Context(), s.env.Backend) })
	s.endings.watch(s.t, s.env, s.checkSuccess)

	for step := range stepsPerSeed {
		// All is drawn beforehand, so that a step that is left out does not shift the later ones.
		action, d := drawAction(random), dice{random.IntN(len(s.nodes)), random.IntN(len(s.nodes)), random.IntN(1 << 16)}
		// Squaring makes short pauses likelier, in which actions overlap most.
		pause := time.Duration(math.Pow(random.Float64(), 2) * float64(longestPause))
		began := time.Now().UTC().Format("15:04:05.000")
		if isWanted(step) && action.make(s, d) {
			s.t.Logf("%s step %d: %s %v", began, step, action.name, d)
			made = append(made, action.name)
		}
		s.env.Pass(pause)
		s.requireSafe()
		s.checkWaits()
	}

	s.endFaults()
	s.env.Timeout = *patience
	s.env.Eventually(func() error {
		s.env.Pass(settlePoll)
		s.requireSafe()
		s.checkWaits()
		s.bringNodesBack()
		s.abandonExpansion()
		s.mendDisk()
		s.consentToWriteOff()
		s.withdrawOrphanedRestores()
		if err := errors.Join(s.absentees(), s.unreplaced()); err != nil {
			return fmt.Errorf("%w; the claims are %+v", errors.Join(err, unfinished(s.t, s.env)), s.env.Cluster().Status.Budget.Claims)
		}
		return settled(s.t, s.env)
	})
	awaitSilence(s.env)
	s.requireSafe()
	report, _ := workload.Stop() // Its error would also count the excused I/O.
	require.Zero(s.t, report.Mismatches, "damaged blocks")
	require.Positive(s.t, report.BytesWritten)
	require.Equal(s.t, report.BytesWritten, report.BytesVerified)
	s.bringNodesBack()
	s.checkBackups()
	return made
}

// addVolumes puts one on each node. All but the last have a pod on the spare worker.
func (s *soak) addVolumes() {
	s.nodes = s.env.StorageNodes()
	for i, node := range s.nodes {
		volume := s.env.AddVolume(fmt.Sprint("data-", i), harness.VolumeOptions{StorageNode: node.Status.UUID, NoPod: true})
		s.env.Volumes = append(s.env.Volumes, volume)
		s.env.Write(volume, markOffset, mark(volume.Name, 0))
		if i < len(s.nodes)-1 {
			s.env.AddPod(s.consumer(i).Name, volume, s.spare)
		}
	}
}

func (s *soak) endFaults() {
	s.mendBackend()
	s.apiServer.mend()
	if s.killRival != nil {
		s.killRival()
		s.pace.twoLeaders.Store(false)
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
		if node.Status.UUID != "" {
			nodes[node.Status.UUID] = node
		}
	}
	for _, op := range s.endings.take() {
		if !slices.Contains(s.doomed, op.GetName()) {
			s.phases = append(s.phases, statusOf(op, "phase"))
		}
		if !s.hasReshaped {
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
	if node, exists := nodes[s.suspended]; exists && s.env.BackendStatus(node) == "suspended" && !s.underWay(v1alpha1.ActionResume) {
		s.ask(harness.Op("", v1alpha1.ActionResume, node))
	}
}

// abandonExpansion follows the advice that Ballast gives for an expansion that cannot end. Only a death may bring that about: its resync
// and the expansion then wait for each other in the backend.
func (s *soak) abandonExpansion() {
	for _, node := range s.env.StorageNodes() {
		if ready := meta.FindStatusCondition(node.Status.Conditions, v1alpha1.ConditionReady); ready != nil &&
			strings.Contains(ready.Message, "cancel-task") && !s.abandoned {
			require.True(s.t, s.diedInExpansion, "the expansion is stuck, although no worker died during it")
			s.env.Backend.CancelExpansions()
			s.abandoned = s.ask(harness.Op("", v1alpha1.ActionRemove, node))
		}
	}
}

func (s *soak) underWay(action v1alpha1.NodeAction) bool {
	var ops v1alpha1.StorageNodeOpsList
	require.NoError(s.t, s.env.Client.List(s.t.Context(), &ops))
	return slices.ContainsFunc(ops.Items, func(op v1alpha1.StorageNodeOps) bool {
		return op.Spec.Action == action && !op.Status.Phase.Final()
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
