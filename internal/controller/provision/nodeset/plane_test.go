package nodeset

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/storage"
)

const oldIP, newIP = "192.0.2.1", "192.0.2.2"

// twoWorkers is a set whose worker "old" runs a node, and whose worker "new" is about to join.
func twoWorkers(t *testing.T, spec string, objects ...client.Object) *setScope {
	t.Helper()
	set := &v1alpha1.StorageNodeSet{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "set"}}
	require.NoError(t, yaml.UnmarshalStrict([]byte("{clusterName: c, clusterImage: i, "+spec+"}"), &set.Spec))
	s := &setScope{observed: observed{
		set: set, workers: map[string]*corev1.Node{},
		cluster: &v1alpha1.StorageCluster{Spec: v1alpha1.StorageClusterSpec{MaxSubsystemCount: 20}},
		state: &storage.State{Nodes: []storage.Node{
			{ID: "id", Host: oldIP, Hostname: "old_8080", RPCPort: 8080, Status: storage.NodeOnline},
		}},
	}}
	for name, ip := range map[string]string{"old": oldIP, "new": newIP} {
		worker := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
		worker.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: ip}}
		node := &v1alpha1.StorageNode{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name}}
		node.Spec.WorkerNode = name
		if name == "old" {
			worker.Labels = map[string]string{manifest.LabelSet: "set", manifest.LabelNodeType: manifest.NodeType("c")}
			node.Status.UUID = "id"
		}
		s.workers[name], s.nodes, objects = worker, append(s.nodes, node), append(objects, worker, node)
	}
	for _, service := range manifest.Services("ns") {
		secret := metav1.ObjectMeta{Namespace: "ns", Name: manifest.TLSSecretName(service.Name)}
		objects = append(objects, &corev1.Secret{ObjectMeta: secret})
	}
	scheme := runtime.NewScheme()
	require.NoError(t, clientgoscheme.AddToScheme(scheme))
	require.NoError(t, v1alpha1.AddToScheme(scheme))
	kube := fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...).Build()
	s.Env = deps.Env{Client: kube, Live: kube}
	return s
}

func stored[T client.Object](t *testing.T, s *setScope, object T) T {
	t.Helper()
	require.NoError(t, s.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object))
	return object
}

func withEntry(entry string) *corev1.ConfigMap {
	set := &v1alpha1.StorageNodeSet{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "set"}}
	return manifest.WorkerConfigMap(set, map[string]string{"old": entry})
}

func TestAFilterThatTheImageWouldIgnoreReachesNoAgent(t *testing.T) {
	const deny = `pcieDenyList: ["01:00.0"], `
	for spec, field := range map[string]string{
		deny + "pcieModel: m":            "pcieDenyList",
		deny + "driveSizeRange: 1T-2T":   "pcieDenyList",
		deny + "deviceNames: [nvme0n1]":  "pcieDenyList",
		"pcieModel: m, deviceNames: [a]": "deviceNames",
		"deviceNames: [/dev/nvme0n1]":    "deviceNames",

		deny + "nodeConfigs: {old: {pcieModel: m}, new: {pcieModel: m}}": "pcieDenyList",
	} {
		t.Run(spec, func(t *testing.T) {
			s := twoWorkers(t, spec, withEntry("as it was"))
			require.ErrorContains(t, s.syncPlane(t.Context()), field+": ")
			assert.Equal(t, map[string]string{"old": "as it was"}, stored(t, s, withEntry("")).Data)
			assert.Empty(t, stored(t, s, s.workers["new"]).Labels, "the new worker got an agent")
			assert.Contains(t, stored(t, s, s.workers["old"]).Labels, manifest.LabelSet)
		})
	}
}

func TestALostEntryComesBackWithItsDenyListInForce(t *testing.T) {
	s := twoWorkers(t, `pcieDenyList: ["01:00.0"], pcieModel: m`)
	require.Error(t, s.syncPlane(t.Context()))
	entry := stored(t, s, withEntry("")).Data["old"]
	assert.Contains(t, entry, "PCI_BLOCKED='0000:01:00.0'")
	assert.Contains(t, entry, "DEVICE_MODEL=''")
}

func TestFiltersThatTakeOnlyWantedDisksAreAccepted(t *testing.T) {
	for _, spec := range []string{
		`pcieDenyList: ["01:00.0"]`, "pcieModel: m, driveSizeRange: 1T-2T", "deviceNames: [nvme0n1]",
		`pcieAllowList: ["01:00.0"], driveSizeRange: 1.7T-2T, deviceNames: [nvme0n1]`,
	} {
		s := twoWorkers(t, spec)
		require.NoError(t, s.syncPlane(t.Context()), spec)
		assert.Len(t, stored(t, s, withEntry("")).Data, 2, spec)
	}
}

func TestTheAgentsOfAnOlderAPIKeepTheirConfiguration(t *testing.T) {
	s := twoWorkers(t, "", withEntry("MAX_LVOL=50"))
	s.cluster.Spec.MaxSubsystemCount = 0
	require.ErrorContains(t, s.run(t.Context()), "spec.maxSubsystemCount")
	assert.Equal(t, map[string]string{"old": "MAX_LVOL=50"}, stored(t, s, withEntry("")).Data)
}

func TestWithTLSAHostsOwnNameIsPublishedToo(t *testing.T) {
	for name, tc := range map[string]struct {
		reported, refusal string
		more              map[string]string
	}{
		"another name":       {reported: "Metal-2\n", more: map[string]string{"metal-2": newIP}},
		"the Node's name":    {reported: "new\n"},
		"a neighbour's Node": {reported: "old\n", refusal: `"old"`},
		"a neighbour's host": {reported: "metal-1\n", refusal: `"metal-1"`},
		"no DNS label":       {reported: "metal_2\n", refusal: `"metal_2"`},
	} {
		t.Run(name, func(t *testing.T) {
			nodePod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
				Namespace: "ns", Name: "agent",
				Labels: map[string]string{manifest.LabelApp: manifest.StorageNodeApp, manifest.LabelSet: "set"},
			}}
			nodePod.Spec.NodeName = "new"
			nodePod.Status.InitContainerStatuses = []corev1.ContainerStatus{{
				Name:  "node-env-writer",
				State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Message: tc.reported}},
			}}
			spdk := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
				Namespace: "ns", Name: "snode-spdk-pod-8080-abcdef",
				Labels: map[string]string{manifest.LabelRole: manifest.SPDKRole},
			}}
			spdk.Spec.NodeName, spdk.Status = "old", corev1.PodStatus{
				Phase: corev1.PodRunning, PodIP: oldIP,
				Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
			}
			s := twoWorkers(t, "", nodePod, spdk)
			s.tls, s.state.Nodes[0].Hostname = manifest.PlaneTLS{Provider: manifest.ProviderOpenShift}, "metal-1_8080"

			if err := s.syncPlane(t.Context()); tc.refusal == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, tc.refusal)
			}
			want := map[string]string{"old": oldIP, "metal-1": oldIP, "new": newIP}
			maps.Copy(want, tc.more)
			assert.Equal(t, want, names(stored(t, s, manifest.NodeAPIEndpoints(s.set, nil))))

			request := ctrl.Request{NamespacedName: client.ObjectKey{Namespace: "ns"}}
			_, err := proxies{s.Env}.Reconcile(t.Context(), request)
			require.NoError(t, err)
			assert.Equal(t, map[string]string{"old": oldIP, "metal-1": oldIP},
				names(stored(t, s, manifest.ProxyEndpoints("ns", 8080, nil))))
		})
	}
}

func names(slice *discoveryv1.EndpointSlice) map[string]string {
	found := map[string]string{}
	for _, endpoint := range slice.Endpoints {
		found[*endpoint.Hostname] = endpoint.Addresses[0]
	}
	return found
}
