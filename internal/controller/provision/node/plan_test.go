package node

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

// newcomers is a new cluster whose workers x, y and z are ready to be added, two at a time.
func newcomers() *nodesScope {
	set := &v1alpha1.StorageNodeSet{
		ObjectMeta: metav1.ObjectMeta{Name: "set"},
		Spec:       v1alpha1.StorageNodeSetSpec{ClusterName: "c", MaxParallelNodeAdds: new(int32(2))},
	}
	s := &nodesScope{
		now: storagetest.Now, timing: deps.Timing{Retry: time.Second, Stall: time.Hour}, cluster: &v1alpha1.StorageCluster{},
		state:   &storage.State{Cluster: storage.Cluster{Status: storage.ClusterUnready}},
		workers: map[string]*corev1.Node{}, dialable: sets.New("x", "y", "z"),
	}
	revision := manifest.WorkerConfigRevision(set, manifest.WorkerConfig(s.cluster, v1alpha1.NodeSettings{}))
	for _, name := range sets.List(s.dialable) {
		node := &v1alpha1.StorageNode{Spec: v1alpha1.StorageNodeSpec{WorkerNode: name}}
		s.members = append(s.members, &member{set: set, StorageNode: node})
		s.workers[name] = &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{v1alpha1.AnnotationAgentConfig: revision}},
			Status:     corev1.NodeStatus{Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "192.0.2.1"}}},
		}
	}
	return s
}

func TestWhichWorkersAreAddedNext(t *testing.T) {
	asked := func(s *nodesScope, age time.Duration, task string) {
		s.members[0].Status.Add = &v1alpha1.AddRequest{RequestedAt: metav1.NewMicroTime(s.now.Add(-age)), Task: task}
	}
	running := func(s *nodesScope) storagetest.Builder {
		b := storagetest.Cluster(1, 1, "a", "b", "c")
		s.state, s.members[0].set.Spec.Expand = b.State, new(true)
		return b
	}
	for name, tc := range map[string]struct {
		edit func(*nodesScope)
		due  string
		// says is part of the message of worker x, or of z if x is due.
		says string
	}{
		"up to the limit":                {func(*nodesScope) {}, "xy", "maxParallelNodeAdds is 2"},
		"FoundationDB workers go singly": {func(s *nodesScope) { s.databases = sets.New("x", "y", "z") }, "x", "FoundationDB"},
		"others pass them":               {func(s *nodesScope) { s.databases = sets.New("x", "y") }, "xz", ""},
		"no agent holds nobody else":     {func(s *nodesScope) { s.dialable.Delete("x") }, "yz", "storage-node pod"},
		"an agent with old settings":     {func(s *nodesScope) { s.workers["x"].Annotations = nil }, "yz", "storage-node pod"},
		"a worker of another set": {
			func(s *nodesScope) { s.workers["x"].Labels = map[string]string{manifest.LabelSet: "other"} }, "yz", "another StorageNodeSet",
		},
		"an add under way counts":  {func(s *nodesScope) { asked(s, time.Minute, "task") }, "y", "is adding"},
		"a lost request gets time": {func(s *nodesScope) { asked(s, 0, "") }, "y", "is adding"},
		"and is then repeated":     {func(s *nodesScope) { asked(s, time.Minute, "") }, "xy", "maxParallelNodeAdds"},
		"an inherited add counts": {
			func(s *nodesScope) { s.members[0].Status.PostedAt = new(metav1.NewTime(s.now)) }, "y", "is adding",
		},
		"a slow add stalls": {func(s *nodesScope) { asked(s, 2*time.Hour, "task") }, "y", "more than 1h"},
		"a failed add frees its turn": {func(s *nodesScope) {
			asked(s, time.Minute, "task")
			s.tasks = map[string]storage.Task{"task": {Done: true, Result: "max retry reached"}}
		}, "yz", "max retry reached"},
		"not beside an activation": {func(s *nodesScope) { s.cluster.Status.Activation = &v1alpha1.ActivationRequest{} }, "", "activation"},
		"too few journals for two parities": {func(s *nodesScope) {
			s.state.Cluster.Parity, s.members[0].set.Spec.JournalManager = 2, &v1alpha1.JournalManager{Count: new(int32(3))}
		}, "", "journalManager.count"},
		"an expansion goes singly":     {func(s *nodesScope) { running(s) }, "x", "one worker at a time"},
		"it has to be asked for":       {func(s *nodesScope) { running(s); s.members[0].set.Spec.Expand = nil }, "", "expand: true"},
		"it waits for a rebalance":     {func(s *nodesScope) { running(s).Cluster.Rebalancing = true }, "", "rebalancing"},
		"it waits for a removal":       {func(s *nodesScope) { running(s).ClusterUnreadable = true }, "", "being removed"},
		"it waits for a stopped node":  {func(s *nodesScope) { running(s).Is("a", storage.NodeSuspended) }, "", "a is suspended"},
		"it waits for the last joiner": {func(s *nodesScope) { running(s).Nodes[2].SecondaryID = "" }, "", "c has not been taken in"},
		"it waits for migrations":      {func(s *nodesScope) { running(s).Volumes = []storage.Volume{{Migrating: true}} }, "", "migrating"},
		"it is refused for a worker with two nodes": {func(s *nodesScope) {
			running(s)
			s.members[0].set.Spec.SocketsToUse = []string{"0", "1"}
		}, "", "would run 2 nodes"},
		"and for one parity with two domains": {func(s *nodesScope) {
			running(s)
			s.state = storagetest.Cluster(1, 1, "a", "b", "c", "d").Domains("ac", "bd").State
			s.members[0].set.Spec.NodeFailureDomains = map[string]int32{"x": 0, "y": 1, "z": 1}
		}, "", "no layout"},
		"it fills the smallest domain first": {func(s *nodesScope) {
			running(s).Domains("ab", "c").Cluster.Parity = 2
			s.members[0].set.Spec.NodeFailureDomains = map[string]int32{"x": 0, "y": 1, "z": 1}
		}, "y", "differ by more than one"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newcomers()
			tc.edit(s)
			s.decide()
			due, held := "", s.members[0]
			for _, h := range s.due {
				if due += h.name; h.name == "x" {
					held = s.members[2]
				}
			}
			assert.Equal(t, tc.due, due)
			if tc.says != "" {
				assert.ErrorContains(t, held.notReady, tc.says)
			}
		})
	}
}

func TestAnExpansionYieldsToBackups(t *testing.T) {
	for name, tc := range map[string]struct {
		open    []string
		listErr error
		says    string
	}{
		"none is open":          {},
		"one is open":           {open: []string{"a backup of db"}, says: "during a backup of db"},
		"they cannot be listed": {listErr: errors.New("no reply"), says: "no reply"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newcomers()
			s.decide()
			require.False(t, s.expanding(), "a cluster that has never been active has no backups")

			s = newcomers()
			s.state, s.members[0].set.Spec.Expand = storagetest.Cluster(1, 1, "a", "b", "c").State, new(true)
			s.decide()
			require.True(t, s.expanding())
			s.yieldToBackups(tc.open, tc.listErr)
			if tc.says == "" {
				assert.Len(t, s.due, 1)
				return
			}
			assert.Empty(t, s.due)
			require.ErrorContains(t, s.members[0].notReady, tc.says)
			assert.Positive(t, s.requeueAfter)
		})
	}
}

func TestShadowedFilters(t *testing.T) {
	assert.Empty(t, shadowedFilters(v1alpha1.NodeSettings{PCIeModel: "m", DriveSizeRange: "1T-2T"}))
	assert.EqualValues(t, []string{"driveSizeRange: the storage-node image ignores it beside pcieAllowList"},
		shadowedFilters(v1alpha1.NodeSettings{PCIeAllowList: []string{"0000:01:00.0"}, DriveSizeRange: "1T-2T"}))
}
