package fault_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/process"
	"github.com/ballast-storage/ballast/test/harness"
)

var onlySeed = flag.Int("seed", 0, "soak with this seed alone")

const (
	sampleSeeds, allSeeds = 2, 200
	seedsPerCluster       = 5
	movesPerSeed          = 12
	// silence is four retry intervals.
	silence      = 2 * time.Second
	longestPause = 600 * time.Millisecond
)

// cluster is what a batch of seeds runs on.
type cluster struct {
	shared  *harness.Env
	nodes   []v1alpha1.StorageNode
	parity  int
	traffic harness.Traffic
	// blindfold keeps the operator from the backend while it is locked.
	blindfold sync.RWMutex
	// spare runs the consumers, and is where a node can be relocated to.
	spare string
}

// soak is one seed's run. The seed fixes the moves and the pauses between them; how the processes
// interleave is up to the machine.
type soak struct {
	*cluster

	t       *testing.T
	env     *harness.Env
	seed    int
	endings endings
	// Workers die only where nodes are neither suspended nor moved. The backend fails over to no
	// suspended node, nor along a path that has only just moved, whatever the operator does.
	mortal, maySuspend, mayReshape bool

	requests []client.Object
	// phases are those in which they have ended.
	phases []string
	rival  *process.Process
	// dead is a worker's name, and suspended a node's UUID.
	dead, suspended string
}

// A cluster takes as long to build as a seed to run, so a batch of seeds shares one.
func TestSoak(t *testing.T) {
	t.Parallel()
	first, last := seedsPerCluster-sampleSeeds+1, seedsPerCluster
	if *onlySeed > 0 {
		first, last = *onlySeed, *onlySeed
	} else if *everything {
		first, last = 1, allSeeds
	}
	var mu sync.Mutex
	made, ended := harness.Counts{}, harness.Counts{}
	t.Cleanup(func() {
		t.Logf("%d moves were made: %v\n%d requests ended: %v", made.Total(), made, ended.Total(), ended)
		if ended.Total() > 100 {
			assert.Less(t, ended["Failed"]+ended["Aborted"], ended.Total()/4, "most requests must end well")
		}
	})
	for from := first; from <= last; from += seedsPerCluster {
		batch := (from - 1) / seedsPerCluster
		t.Run(fmt.Sprint("cluster ", batch+1), func(t *testing.T) {
			t.Parallel()
			cluster := startCluster(t, 1+batch%2)
			for seed := from; seed <= min(last, from+seedsPerCluster-1) && !t.Failed(); seed++ {
				t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
					t.Logf("replay with: make soak SEED=%d", seed)
					s := cluster.soak(t, seed)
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
			}
		})
	}
}

func startCluster(t *testing.T, parity int) *cluster {
	workers := 2*parity + 3
	s := &cluster{parity: parity, spare: harness.Worker(workers)}
	options := s.traffic.Watch(sandbox.Options{
		Ballast: *operator, Workers: workers, Timing: "retry=500ms,idle=500ms",
		WrapBackend: func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				s.blindfold.RLock()
				defer s.blindfold.RUnlock()
				next.ServeHTTP(w, r)
			})
		},
	})
	s.shared = harness.Start(t, harness.Options{
		Example: true, Sandbox: options,
		EditCluster: func(cluster *v1alpha1.StorageCluster) {
			cluster.Spec.Stripe = &v1alpha1.Stripe{DataChunks: new(int32(parity)), ParityChunks: new(int32(parity))}
			cluster.Spec.MaxConcurrentWorkerRestarts = new(int32(workers))
		},
		EditSet: func(set *v1alpha1.StorageNodeSet) { set.Spec.MaxParallelNodeAdds = new(int32(workers)) },
	})
	s.nodes = s.shared.StorageNodes()
	for i, node := range s.nodes {
		s.shared.Volumes = append(s.shared.Volumes, s.shared.AddVolume(fmt.Sprint("data-", i), harness.VolumeOptions{StorageNode: node.Status.UUID, Worker: s.spare, NoPod: i == 0}))
	}
	s.shared.WaitIdle()
	return s
}

// soak leaves a removal or a relocation to a cluster's last seed.
func (c *cluster) soak(t *testing.T, seed int) *soak {
	place := seed % seedsPerCluster
	s := &soak{cluster: c, t: t, env: c.shared.For(t), seed: seed, mortal: place%2 == 1, maySuspend: place%2 == 0, mayReshape: place == 0}
	t.Cleanup(s.dismissRival)
	return s
}

// run returns the names of the moves that were made.
func (s *soak) run(random *rand.Rand) (made []string) {
	workload := s.env.StartWorkload()
	s.endings.watch(s.t, s.env)
	for range movesPerSeed {
		// All is drawn beforehand, so that a move that has to pass does not shift the later ones.
		move, d := moves[random.IntN(len(moves))], dice{random.IntN(len(s.nodes)), random.IntN(len(s.nodes)), random.IntN(1 << 16)}
		pause := time.Duration(random.Int64N(int64(longestPause)))
		if move.make(s, d) {
			s.t.Log(time.Now().Format("15:04:05.000"), move.name, d)
			made = append(made, move.name)
		}
		<-time.After(pause)
	}
	s.endFaults()
	await(s.t, func() error {
		s.requireSafe()
		s.bringNodesBack()
		if err := s.absentees(); err != nil {
			return fmt.Errorf("%w; the claims are %+v", err, s.env.Cluster().Status.Budget.Claims)
		}
		return settled(s.t, s.env)
	})
	awaitSilence(s.t, &s.traffic, silence)
	s.requireSafe()
	workload.Verify()
	s.bringNodesBack()
	s.env.Kubectl("delete", strings.Join(requestKinds, ","), "--all")
	return made
}

func (s *soak) requireSafe() {
	stats := s.env.Backend.Stats()
	require.LessOrEqual(s.t, stats.MaxHostsDown, s.parity, "hosts down at once")
	require.Zero(s.t, stats.IOErrors, "I/O errors")
}

func (s *soak) endFaults() {
	s.env.Backend.ClearFaults()
	s.dismissRival()
	s.reviveWorker(dice{})
	for _, node := range s.nodes {
		s.endDrainOf(node.Spec.WorkerNode)
	}
	require.NoError(s.t, s.env.Sandbox.WaitForOperator(s.t.Context()))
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
		if s.seed%seedsPerCluster != 0 {
			assert.NotRegexp(s.t, "has been removed|(not|no longer) knows?|volume has been deleted", statusOf(op, "message"), "nothing was removed or lost")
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
