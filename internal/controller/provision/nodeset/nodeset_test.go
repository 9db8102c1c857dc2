package nodeset

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

func TestWhenAWorkerIsNeeded(t *testing.T) {
	const ip = "192.0.2.1"
	stateWith := func(statuses ...storage.NodeStatus) *storage.State {
		state := &storage.State{}
		for _, status := range statuses {
			state.Nodes = append(state.Nodes, storage.Node{ID: string(status), Host: ip, Status: status})
		}
		return state
	}
	type statuses = []v1alpha1.StorageNodeStatus
	for name, tc := range map[string]struct {
		nodes  statuses
		state  *storage.State
		needed bool
	}{
		"a node to come":               {statuses{{}}, stateWith(), true},
		"nothing at all":               {nil, stateWith(), false},
		"a node without a StorageNode": {nil, stateWith(storage.NodeOffline), true},
		"one of two removed": {
			statuses{{UUID: "removed", Status: "removed"}}, stateWith(storage.NodeRemoved, storage.NodeOnline), true,
		},
		"all removed":               {statuses{{UUID: "removed", Status: "removed"}}, stateWith(storage.NodeRemoved), false},
		"retired, and created anew": {statuses{{}}, stateWith(storage.NodeRemoved), false},
		"enrolled again":            {statuses{{FormerUUIDs: []string{"removed"}}}, stateWith(storage.NodeRemoved), true},
		"a failed reading":          {statuses{{UUID: "removed", Status: "removed"}}, nil, true},
		"an empty-handed backend":   {statuses{{UUID: "online", Status: "online"}}, stateWith(), true},
	} {
		t.Run(name, func(t *testing.T) {
			w := planeWorker{
				labelled: true,
				worker: &corev1.Node{Status: corev1.NodeStatus{
					Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: ip}},
				}},
			}
			for _, status := range tc.nodes {
				w.nodes = append(w.nodes, &v1alpha1.StorageNode{Status: status})
			}
			assert.Equal(t, tc.needed, w.needed(tc.state))
		})
	}
}

func TestNodeNamesAreStableShortAndFree(t *testing.T) {
	set := &v1alpha1.StorageNodeSet{ObjectMeta: metav1.ObjectMeta{Name: strings.Repeat("s", 55) + ".longer"}}
	slot := topology.Slot{Worker: "w"}
	first := newNode(set, slot, nil)
	assert.Empty(t, validation.IsDNS1123Label(first.Name))
	assert.Equal(t, first.Name, newNode(set, slot, nil).Name)
	assert.NotEqual(t, first.Name, newNode(set, slot, []*v1alpha1.StorageNode{first}).Name)
}

func TestAnUnreadyProxyKeepsItsNameButGetsNone(t *testing.T) {
	pods := []corev1.Pod{{
		ObjectMeta: metav1.ObjectMeta{Name: "snode-spdk-pod-8081-abcdef"}, Spec: corev1.PodSpec{NodeName: "w.example.com"},
		Status: corev1.PodStatus{Phase: corev1.PodRunning, PodIP: "192.0.2.1"},
	}}
	assert.Empty(t, proxyAddresses(pods, nil))
	workers := map[string]string{"w.example.com": "192.0.2.1"}
	published := []discoveryv1.EndpointSlice{*manifest.ProxyEndpoints("ns", 8081, workers)}
	assert.Equal(t, map[int32]map[string]string{8081: workers}, proxyAddresses(pods, published))
}
