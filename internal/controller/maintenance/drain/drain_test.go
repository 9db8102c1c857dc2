package drain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func TestADrainThatHasStoppedEverythingIsNotAbandoned(t *testing.T) {
	for name, tc := range map[string]struct {
		second                         storage.NodeStatus
		requested, cordoned, abandoned bool
	}{
		"it is still asked for":     {second: storage.NodeOnline, requested: true, cordoned: true},
		"it fell silent halfway":    {second: storage.NodeOnline, cordoned: true, abandoned: true},
		"the last node is stopping": {second: storage.NodeInShutdown, cordoned: true},
		"no pod is left to evict":   {second: storage.NodeOffline, cordoned: true},
		"the worker was uncordoned": {second: storage.NodeOffline, abandoned: true},
	} {
		state := storagetest.Cluster(1, 1, "a1", "a2", "b", "c").Is("a1", storage.NodeOffline).Is("a2", tc.second).State
		d := &drain{WorkerDrain: &v1alpha1.WorkerDrain{}, all: &clusterDrains{}, requested: tc.requested}
		d.worker.Nodes = []string{"a1", "a2"}
		d.Cordoned = tc.cordoned
		assert.Equal(t, tc.abandoned, d.abandoned(state), name)
	}
}

func TestNodesStartOnlyOnceThePDBIsClosedAfterThisDrain(t *testing.T) {
	entry := &v1alpha1.WorkerDrain{Worker: "a", StartedAt: metav1.Now()}
	cluster := &v1alpha1.StorageCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "storage"}}
	for mark, closed := range map[string]bool{"": false, "2020-01-01T00:00:00Z": false, disruption.ClosingMark(entry): true} {
		pdb := manifest.WorkerPDB(cluster, "a", nil, false)
		pdb.Annotations = map[string]string{v1alpha1.AnnotationClosedAfter: mark}
		env := deps.Env{Live: fake.NewClientBuilder().WithObjects(pdb).Build()}
		d := &drain{WorkerDrain: entry, all: &clusterDrains{Env: env, cluster: cluster}}
		assert.Equal(t, closed, d.awaitClosedPDB(t.Context()) == nil, mark)
	}
}
