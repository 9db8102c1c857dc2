package paths

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
	"github.com/ballast-storage/ballast/internal/volumes/pathjob"
)

func TestBundle(t *testing.T) {
	settled := &routeWork{routeInputs: routeInputs{state: &storage.State{}}}
	rerouted := &routeWork{routeInputs: routeInputs{state: &storage.State{}, serving: []string{"new"}}}
	failed := &routeWork{routeInputs: settled.routeInputs, apart: sets.New("w1")}
	on := func(route *routeWork, worker string, mounts int) errand {
		return errand{route: route, worker: worker, mounts: make([]volumes.Mount, mounts)}
	}
	for name, tc := range map[string]struct {
		errands []errand
		sizes   []int
	}{
		"one Job a worker":       {[]errand{on(settled, "w1", 1), on(settled, "w2", 1), on(settled, "w1", 1)}, []int{2, 1}},
		"a route with new hosts": {[]errand{on(settled, "w1", 1), on(rerouted, "w1", 1), on(settled, "w1", 1)}, []int{2, 1}},
		"a shared Job failed on one": {
			[]errand{on(failed, "w1", 1), on(failed, "w2", 1), on(settled, "w1", 1), on(settled, "w2", 1)}, []int{1, 2, 1},
		},
		"too many for one Job": {[]errand{on(settled, "w1", mountsPerJob), on(settled, "w1", 1), on(settled, "w1", 1)}, []int{1, 2}},
	} {
		var sizes []int
		for _, job := range bundle(tc.errands) {
			sizes = append(sizes, len(job))
		}
		assert.Equal(t, tc.sizes, sizes, name)
	}
}

func TestAFullJobFitsInAnEnvironmentVariable(t *testing.T) {
	const maxArgStrlen, standbys, interfaces = 128 << 10, 2, 2
	path := storage.Path{
		NQN: "nqn.2023-02.io.simplyblock:" + uuid.NewString() + ":lvol:" + uuid.NewString(), IP: "2001:db8:aaaa:bbbb:cccc:dddd:eeee:ffff",
		Port: 65535, Transport: "rdma", IOQueues: 128, ReconnectDelay: 10,
	}
	encoded, err := json.Marshal(pathjob.Connections(slices.Repeat([]storage.Path{path}, mountsPerJob*(1+standbys)*interfaces)))
	require.NoError(t, err)
	assert.Less(t, len(encoded), maxArgStrlen)
}

func TestAFailedSharedJobLeavesEachRouteToAJobOfItsOwn(t *testing.T) {
	mount := volumes.Mount{}
	job := batchv1.Job{}
	job.Name, job.Spec.Template.Spec.NodeName = "shared", mount.Worker
	job.Status.Conditions = []batchv1.JobCondition{{Type: batchv1.JobFailed, Status: corev1.ConditionTrue}}
	encoded, err := json.Marshal([]check{{Node: "a", Mounts: []string{mount.Fingerprint()}}, {Node: "b"}})
	require.NoError(t, err)
	job.Annotations = map[string]string{manifest.AnnotationCheck: string(encoded)}

	inputs := routeInputs{state: &storage.State{}, last: v1alpha1.Route{Node: "a"}, mounts: []volumes.Mount{mount}}
	w, err := (&Reconciler{}).planRoute(t.Context(), inputs, checksByNode([]batchv1.Job{job})["a"])
	require.NoError(t, err)
	assert.Len(t, w.due, 1)
	assert.Empty(t, w.busy, "its own Job starts at once")
	assert.False(t, errand{route: w, worker: mount.Worker}.mayShare())
	assert.True(t, w.needed.Has(job.Name), "the failed Job stays, or the next would be shared again")
}
