package soak_test

import (
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim/apiserver"
)

// killWorker strikes only where parity covers it, and shows the death before the operator
// reads on. So any excess of hosts down is the operator's doing.
func (s *soak) killWorker(d dice) bool {
	if s.dead != "" {
		return false
	}
	s.mendBackend()
	s.apiServer.mend()
	node := s.nodes[d.node]
	if !s.killIfCovered(node) {
		return false
	}
	s.excuseFailover()
	return true
}

// ambush asks for a removal, relocation or expansion. The moment that this takes its node out of service, a worker dies: mostly one
// that the node stands by for. Chance alone would rarely hit that moment.
func (s *soak) ambush(d dice) bool {
	if !s.reshape(d) {
		return false
	}
	leaving := s.nodes[d.node].Status.UUID
	for began := time.Now(); time.Since(began) < longestPause && s.env.Backend.Truth().Nodes[leaving].Status == "online"; {
		s.env.Pass(time.Second)
	}
	s.env.Pass(time.Duration(d.number%4000) * time.Millisecond)
	truth, victim := s.env.Backend.Truth(), dice{node: d.other}
	for i, node := range s.nodes {
		if slices.Contains(truth.Nodes[node.Status.UUID].Standbys, leaving) && d.other != d.node {
			victim.node = i
		}
	}
	s.killWorker(victim)
	return true
}

func (s *soak) killIfCovered(node v1alpha1.StorageNode) bool {
	defer s.backend.close()()
	worker := s.env.Backend.Truth().Nodes[node.Status.UUID].Worker
	if worker == s.spare || worker == s.destroyed || s.promisedHosts()+s.env.Backend.Stats().HostsDown >= s.parity {
		return false
	}
	s.dead = worker
	s.diedInExpansion = s.diedInExpansion || slices.ContainsFunc(s.env.StorageNodes(), func(n v1alpha1.StorageNode) bool {
		return n.Status.Add != nil && n.Status.Add.Expansion && !n.Status.ExpansionRecorded
	})
	s.env.KillWorker(worker)
	s.env.Eventually(func() error {
		if s.env.Backend.Truth().Nodes[node.Status.UUID].Status == "online" {
			return fmt.Errorf("the backend has not noticed the death of %s", s.dead)
		}
		return nil
	})
	return true
}

// promisedHosts counts the grants under which a stop may already be on its way. A removal holds its
// grant while it only migrates volumes, and must then stand a death.
func (s *soak) promisedHosts() (count int) {
	for _, claim := range s.env.Cluster().Status.Budget.Claims {
		op := &v1alpha1.StorageNodeOps{}
		_ = s.env.Client.Get(s.t.Context(), client.ObjectKey{Namespace: sandbox.Namespace, Name: claim.Holder.Name}, op) // Others stay blank.
		if claim.Granted && (op.Spec.Action != v1alpha1.ActionRemove || op.Status.SubPhase != v1alpha1.SubPhaseMigrating) {
			count++
		}
	}
	return count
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
	spoilReads := []func(){
		func() { b.SetUnreachable(true) },
		func() { b.SetSlow(4 * time.Second) },
		func() { b.SetEmptyHanded(true) },
		func() { s.emptyList.Store("/volumes/") },
		func() {
			// This does most harm to a removal, which would find no volumes to move.
			const removal = 3
			s.emptyList.Store("/storage-pools/")
			s.ambush(dice{node: d.node, other: d.other, number: removal})
		},
		func() { b.SetStale(true) },
	}
	others := []func(){
		func() { b.LoseReplies(3, "") },
		func() { b.Refuse(3, "POST") },
		func() { b.SetS3Down(true); s.s3WasDown.Store(true) },
		func() { b.FailBackups(1) },
		func() { b.FailMigrations(1) },
		func() { b.HoldMigrations(true) },
	}
	s.mendBackend()
	choice := d.number % (len(spoilReads) + len(others))
	s.doubt.unreadable = choice < len(spoilReads)
	slices.Concat(spoilReads, others)[choice]()
	return true
}

func (s *soak) mendBackend() {
	if s.doubt.unreadable {
		s.doubt.unreadable = false
		s.doubt.blindFor(0)
	}
	s.env.Backend.ClearFaults()
	s.emptyList.Store("")
}

// wrapBackend empties the one list that emptyList names, and judges each removal as it is sent.
func (s *soak) wrapBackend(next http.Handler) http.Handler {
	return s.backend.wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if list, _ := s.emptyList.Load().(string); list != "" && r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, list) {
			_, _ = io.WriteString(w, "[]")
			return
		}
		if harness.Route(r) == "DELETE /clusters/*/storage-nodes/*/" {
			s.checkRemoval(path.Base(r.URL.Path))
		}
		next.ServeHTTP(w, r)
	}))
}

// apiServerFault makes the API server slow or absent for the operator, until a time.
type apiServerFault struct {
	current atomic.Pointer[apiServerSpell]
	watches laggingWatches
}

type apiServerSpell struct {
	until  time.Time
	absent bool
}

func (f *apiServerFault) mend() { f.current.Store(nil) }

func (f *apiServerFault) wrap(next http.Handler) http.Handler {
	return f.watches.wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// client-go holds a mutex during these, under which virtual time cannot pass.
		timeless := apiserver.IsDiscovery(r.URL.Path) || strings.HasPrefix(r.URL.Path, "/apis/events.k8s.io/")
		if spell := f.current.Load(); spell != nil && time.Now().Before(spell.until) && !timeless {
			if spell.absent {
				panic(http.ErrAbortHandler)
			}
			<-time.After(2 * time.Second)
		}
		next.ServeHTTP(w, r)
	}))
}

// breakAPIServer lasts up to a minute. The operator's caches fall behind meanwhile.
func (s *soak) breakAPIServer(d dice) bool {
	if spell := s.apiServer.current.Load(); spell != nil && time.Since(spell.until) < time.Minute {
		return false // An operator that cannot fill its caches for two minutes exits, and the simulation has no kubelet for it.
	}
	lasts := time.Duration(1+d.number%60) * time.Second
	s.apiServer.current.Store(&apiServerSpell{until: time.Now().Add(lasts), absent: d.other%2 == 0})
	s.doubt.blindFor(lasts)
	s.apiServer.watches.hold("")
	return true
}

func (s *soak) killOperator(dice) bool {
	require.NoError(s.t, s.env.Operator.KillOperator())
	s.doubt.blindFor(0)
	return true
}

func (s *soak) startRival(dice) bool {
	if s.killRival != nil {
		return false
	}
	s.pace.twoLeaders.Store(true)
	s.killRival = s.env.StartRival()
	s.doubt.blindFor(0) // The rival has seen nothing before.
	return true
}

// grabPods is a descheduler, or a script that deletes pods.
func (s *soak) grabPods(dice) bool {
	for _, worker := range s.env.Testbed.Workers.Names() {
		s.takePodsOf(worker)
	}
	return true
}

// takePodsOf tries to evict and to delete a worker's SPDK pods. Ballast decides, and the backend judges that.
func (s *soak) takePodsOf(worker string) {
	var pods corev1.PodList
	require.NoError(s.t, s.env.Client.List(s.t.Context(), &pods, client.MatchingLabels{manifest.LabelRole: manifest.SPDKRole},
		client.MatchingFields{"spec.nodeName": worker, "status.phase": "Running"}))
	for _, pod := range pods.Items {
		if s.env.Evict(&pod) != nil {
			_ = s.env.Client.Delete(s.t.Context(), &pod, client.Preconditions{UID: &pod.UID})
		}
	}
}

// deleteCluster deletes the StorageCluster, has pods grabbed while it is gone, and applies it again.
func (s *soak) deleteCluster(d dice) bool {
	if s.hasDeletedCluster {
		return false
	}
	s.hasDeletedCluster = true
	s.mendBackend()
	cluster := s.env.Cluster()
	again := &v1alpha1.StorageCluster{ObjectMeta: harness.Meta(cluster.Name), Spec: cluster.Spec}
	s.env.Delete(cluster)
	s.env.WaitGone(cluster)
	s.env.Pass(time.Duration(d.number%60) * time.Second)
	s.grabPods(d)
	s.env.Create(again)
	s.env.WaitFor(again, func() bool { return again.Status.Budget.ReadAt != nil })
	s.doubt.blindFor(0)
	return true
}
