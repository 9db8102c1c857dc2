package soak_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/test/harness"
)

const (
	// heldIO is how long a consumer's kernel queues I/O that has no path. The sandbox fails it at once.
	heldIO = time.Minute
)

// history is every state that the backend has been in.
type history struct {
	mu     sync.Mutex
	states []pastState
}

type pastState struct {
	backend.Truth
	since time.Time
}

func (h *history) record(ctx context.Context, b *backend.Backend) {
	for ctx.Err() == nil {
		changed := b.Changed()
		h.mu.Lock()
		h.states = append(h.states, pastState{b.Truth(), time.Now()})
		h.mu.Unlock()
		select {
		case <-ctx.Done():
		case <-changed:
		}
	}
}

// passedThrough reports whether the tests held one after the other, at some times since the given one.
func (h *history) passedThrough(since time.Time, tests ...func(backend.Truth) bool) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for i, state := range h.states {
		if over := i+1 < len(h.states) && h.states[i+1].since.Before(since); !over && len(tests) > 0 && tests[0](state.Truth) {
			tests = tests[1:]
		}
	}
	return len(tests) == 0
}

// checkSuccess requires that what a request reports as done has happened since it was made.
func (s *soak) checkSuccess(request *unstructured.Unstructured) {
	spec := func(field string) string {
		value, _, _ := unstructured.NestedString(request.Object, "spec", field)
		return value
	}
	passed := func(id string, statuses ...string) bool {
		var tests []func(backend.Truth) bool
		for _, status := range statuses {
			tests = append(tests, func(truth backend.Truth) bool { return truth.Nodes[id].Status == status })
		}
		return s.history.passedThrough(request.GetCreationTimestamp().Time, tests...)
	}
	now, node, happened := s.env.Backend.Truth(), statusOf(request, "nodeUUID"), true
	switch request.GetKind() + " " + spec("action") {
	case "StorageNodeOps restart":
		happened = passed(node, "in_restart", "online")
	case "StorageNodeOps shutdown":
		happened = passed(node, "offline")
	case "StorageNodeOps suspend":
		happened = passed(node, "suspended")
	case "StorageNodeOps resume":
		happened = passed(node, "online")
	case "StorageNodeOps remove":
		happened = now.Nodes[node].Status == "removed"
	case "StorageNodeOps migrate":
		happened = now.Nodes[node].Worker == spec("targetWorkerNode") && passed(node, "in_restart", "online")
	case "StorageNodeOps replace-device":
		happened = s.history.passedThrough(request.GetCreationTimestamp().Time, func(truth backend.Truth) bool {
			return truth.Nodes[node].Disks == 2 && truth.Nodes[node].LostDisks == 0
		})
	case "StorageClusterOps upgrade":
		for _, n := range s.nodes {
			truth := now.Nodes[n.Status.UUID]
			happened = happened && (truth.Worker == s.spare || truth.Status == "removed" || s.history.passedThrough(time.Time{},
				func(past backend.Truth) bool {
					return past.Nodes[n.Status.UUID].Serving && past.Nodes[n.Status.UUID].Image == s.image
				}))
		}
	case "StorageClusterOps node-rolling-restart":
		for _, n := range s.nodes {
			happened = happened && (passed(n.Status.UUID, "in_restart", "online") || now.Nodes[n.Status.UUID].Status == "removed")
		}
	case "StorageClusterOps shutdown", "StorageClusterOps restart":
		happened = false // A pod has used a volume throughout.
	case "StorageClusterOps start":
		happened = strings.HasPrefix(statusOf(request, "message"), "nothing to do") // The cluster has run throughout.
	case "StorageBackup ":
		if statusOf(request, "phase") == string(v1alpha1.BackupSuspect) {
			assert.True(s.t, s.hasRestored.Load() && s.s3WasDown.Load(), "%s is suspect, although no restore can have failed", request.GetName())
		}
	case "VolumeMigration ":
		i := slices.IndexFunc(s.env.Volumes, func(v harness.Volume) bool { return v.PV == spec("pvName") })
		happened = i < 0 || s.history.passedThrough(request.GetCreationTimestamp().Time, func(truth backend.Truth) bool {
			return truth.Volumes[s.env.Volumes[i].ID].Node == spec("targetNodeUUID")
		})
	}
	assert.True(
		s.t,
		happened,
		"%s %s %s is a false success: %s",
		request.GetKind(),
		request.GetName(),
		spec("action"),
		statusOf(request, "message"),
	)
}

// checkRemoval requires that a node is empty when its removal is sent. The backend would refuse, but must not be relied on.
func (s *soak) checkRemoval(node string) {
	for _, volume := range s.env.Volumes {
		assert.NotEqual(s.t, node, s.env.Backend.Truth().Volumes[volume.ID].Node, "the removal of a node was sent while it held %s", volume.Name)
	}
}

// checkWaits requires that every request and drain that has had three minutes says what it is doing or waiting for.
func (s *soak) checkWaits() {
	for _, kind := range requestKinds {
		for _, request := range objects(s.t, s.env, v1alpha1.GroupVersion.WithKind(kind)) {
			if time.Since(request.GetCreationTimestamp().Time) > 3*time.Minute && !slices.Contains(finalPhases, statusOf(&request, "phase")) {
				require.NotEmpty(s.t, statusOf(&request, "message"), "%s %s does not explain itself", kind, request.GetName())
			}
		}
	}
	for _, drain := range s.env.Cluster().Status.Drains {
		require.NotEmpty(s.t, drain.Message, "the drain of %s does not explain itself", drain.Worker)
		if time.Since(drain.StartedAt.Time) > 3*time.Minute {
			require.NotContains(s.t, drain.Message, "has been noticed", "the drain of %s has only its first message", drain.Worker)
		}
	}
}

// excuseFailover follows a death. The backend fails over to no suspended node, and a consumer knows no path that has only just come to
// be. An expansion that has begun also takes the dead node's standby away. Ballast must end such a gap while consumers still hold
// their I/O.
func (s *soak) excuseFailover() {
	died, lastServed := time.Now(), time.Now()
	for over := false; !over; {
		before, expanding := s.env.Backend.Stats().IOErrors, s.env.Backend.Truth().Expanding
		s.env.Pass(6 * time.Second) // Every volume is written to in that time.
		if s.env.Backend.Stats().IOErrors == before {
			lastServed, over = time.Now(), !expanding
		}
		require.Less(s.t, time.Since(lastServed), heldIO, "volumes have had no path since %s died", s.dead)
		require.Less(s.t, time.Since(died), backend.RealTiming().Activate+2*heldIO, "the gaps go on")
	}
	if now := s.env.Backend.Stats().IOErrors; now > s.excusedErrors {
		require.True(s.t, s.hasSuspended() || s.hasReshaped || s.pathsChanged(), "volumes had no path after %s died", s.dead)
		s.excusedErrors, s.gaps = now, s.gaps+1
	}
}

// pathsChanged reports whether a volume or a consumer has been asked to move.
func (s *soak) pathsChanged() bool {
	return len(s.moves) > 0 || slices.ContainsFunc(s.requests, func(request client.Object) bool {
		_, migrates := request.(*v1alpha1.VolumeMigration)
		return migrates
	})
}

// requireSafe checks what must hold at all times.
func (s *soak) requireSafe() {
	s.t.Helper()
	requireSafe(s.t, s.env, s.parity, s.excusedErrors)
}
