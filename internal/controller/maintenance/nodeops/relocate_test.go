package nodeops

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// plainSite moves node a from worker old.x to the empty new.x. Node b runs on other.x.
func plainSite() (relocationScope, *storage.State) {
	node := func(name, worker string) *v1alpha1.StorageNode {
		return &v1alpha1.StorageNode{
			ObjectMeta: metav1.ObjectMeta{
				Name: name,
			},
			Spec:   v1alpha1.StorageNodeSpec{WorkerNode: worker},
			Status: v1alpha1.StorageNodeStatus{UUID: name},
		}
	}
	op := &v1alpha1.StorageNodeOps{Spec: v1alpha1.StorageNodeOpsSpec{TargetWorkerNode: "new.x"}}
	op.Status.NodeUUID, op.Status.WorkerNode = "a", "old.x"
	s := relocationScope{
		Relocation: topology.Relocation{Op: op, Node: node("a", "old.x")},
		set:        &v1alpha1.StorageNodeSet{Spec: v1alpha1.StorageNodeSetSpec{WorkerNodes: []string{"old.x", "other.x"}}},
		workers: map[string]*corev1.Node{"new.x": {Status: corev1.NodeStatus{
			Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "192.0.2.9"}},
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		}}},
	}
	s.nodes = []*v1alpha1.StorageNode{s.Node, node("b", "other.x")}
	return s, &storage.State{Nodes: []storage.Node{
		{ID: "a", Host: "192.0.2.1", Status: storage.NodeOnline}, {ID: "b", Host: "192.0.2.2", Status: storage.NodeOnline},
	}}
}

func TestRefusalOfATarget(t *testing.T) {
	onTarget := func(s relocationScope) { s.nodes[1].Spec.WorkerNode = "new.x" }
	sibling := func(s relocationScope) {
		onTarget(s)
		s.nodes[1].Spec.SocketIndex, s.nodes[1].Annotations = new(int32(1)), map[string]string{v1alpha1.AnnotationWorkers: "old.x,new.x"}
	}
	for name, tc := range map[string]struct {
		edit func(relocationScope, *storage.State)
		want string
	}{
		"an empty worker":  {func(relocationScope, *storage.State) {}, "^$"},
		"a sibling's":      {func(s relocationScope, _ *storage.State) { sibling(s) }, "^$"},
		"a stranger's":     {func(s relocationScope, _ *storage.State) { onTarget(s) }, "StorageNode b"},
		"another domain's": {func(s relocationScope, state *storage.State) { sibling(s); state.Nodes[1].Domain = 1 }, "StorageNode b"},
		"its primary's":    {func(s relocationScope, state *storage.State) { sibling(s); state.Nodes[1].SecondaryID = "a" }, "stands by for"},
		"its tertiary's": {func(s relocationScope, state *storage.State) {
			sibling(s)
			state.Volumes = []storage.Volume{{NodeID: "a", TertiaryID: "b"}}
		}, "the node's standby"},
		"another set's": {func(s relocationScope, _ *storage.State) {
			s.workers["new.x"].Labels = map[string]string{manifest.LabelSet: "x"}
		}, "another StorageNodeSet"},
		"a name taken in DNS": {func(s relocationScope, _ *storage.State) { s.nodes[1].Spec.WorkerNode = "new.y" }, "same name as new.y"},
		"a node without object": {
			func(_ relocationScope, state *storage.State) { state.Nodes[1].Host = "192.0.2.9" }, "address of storage node b",
		},
		"one being enrolled": {func(s relocationScope, _ *storage.State) { onTarget(s); s.nodes[1].Status.UUID = "" }, "runs no node"},
		"a denied device": {func(s relocationScope, _ *storage.State) {
			s.set.Spec.PCIeDenyList, s.Op.Spec.NewSSDPCIe = []string{"0000:0a:00.0"}, []string{"0A:00.0"}
		}, "^spec.newSsdPcie"},
	} {
		t.Run(name, func(t *testing.T) {
			s, state := plainSite()
			tc.edit(s, state)
			assert.Regexp(t, tc.want, s.refusal(state))
		})
	}
}

func TestRelistMovesEveryEntryAndCanBeRepeated(t *testing.T) {
	s, _ := plainSite()
	s.set.Spec.NodeFailureDomains = map[string]int32{"old.x": 2, "other.x": 1}
	s.set.Spec.PCIeDenyList, s.Op.Spec.NewSSDPCIe = []string{"0000:01:00.0", "0000:02:00.0"}, []string{"02:00.0"}
	for range 2 {
		s.repoint()
		s.relist()
		assert.Equal(t, []string{"old.x", "new.x"}, topology.WorkersOf(s.Node))
		assert.Equal(t, []string{"new.x", "other.x"}, s.set.Spec.WorkerNodes)
		assert.Equal(t, map[string]int32{"new.x": 2, "other.x": 1}, s.set.Spec.NodeFailureDomains)
		assert.Equal(t, map[string]v1alpha1.NodeOverrides{
			"new.x": {NodeSettings: v1alpha1.NodeSettings{PCIeDenyList: []string{"0000:01:00.0"}}},
		}, s.set.Spec.NodeConfigs)
	}
}
