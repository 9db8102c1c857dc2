package topology_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/topology"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	require.NoError(t, yaml.UnmarshalStrict([]byte("{"+text+"}"), value))
	return value
}

func newSet(t *testing.T, spec string) *v1alpha1.StorageNodeSet {
	t.Helper()
	return &v1alpha1.StorageNodeSet{
		ObjectMeta: metav1.ObjectMeta{Name: "set"},
		Spec:       *parse[v1alpha1.StorageNodeSetSpec](t, "clusterName: c, "+spec),
	}
}

func TestSettings(t *testing.T) {
	const everything = `spdkImage: a, spdkProxyImage: "b:1", spdkSystemMemory: 2G, journalManager: {count: 4},
		pcieDenyList: ["0000:01:00.0"],
		pcieModel: m, driveSizeRange: 1T-2T, deviceNames: [nvme0n1], enableCpuTopology: true, reservedSystemCPU: "0,1",
		skipKubeletConfiguration: true, ubuntuHost: true, expand: true`
	for name, tc := range map[string]struct{ set, own, want string }{
		"the set's settings apply":      {everything, "", everything},
		"every field can be overridden": {"", everything, everything},
		"false overrides true":          {"expand: true", "expand: false", "expand: false"},
		"the journal is replaced whole": {
			"journalManager: {count: 4}", "journalManager: {percentPerDevice: 5}", "journalManager: {percentPerDevice: 5}",
		},
		"nodeConfigs win over a node's own": {"nodeConfigs: {w: {spdkImage: a}}", "spdkImage: b, pcieModel: m", "spdkImage: a"},
		"an allow list lifts the set's deny list": {
			`pcieDenyList: ["0000:01:00.0"]`, `pcieAllowList: ["0000:02:00.0"]`, `pcieAllowList: ["0000:02:00.0"]`,
		},
		"addresses are spelt as the kernel does": {`pcieDenyList: ["5E:00.0"]`, "", `pcieDenyList: ["0000:5e:00.0"]`},
		"domain 0 is a domain":                   {"nodeFailureDomains: {w: 0}", "", "failureDomain: 0"},
		"an override of the domain wins":         {"nodeFailureDomains: {w: 1}", "failureDomain: 0", "failureDomain: 0"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(
				t,
				*parse[v1alpha1.NodeOverrides](t, tc.want),
				topology.Settings(newSet(t, tc.set), "w", parse[v1alpha1.NodeOverrides](t, tc.own)),
			)
		})
	}
}

func TestValidateSet(t *testing.T) {
	require.NoError(t, topology.ValidateSet(newSet(t,
		`pcieAllowList: ["0000:5E:00.0", "01:00.1"], driveSizeRange: 1.7T - 2 TB, socketsToUse: ["0", "1"], reservedSystemCPU: "0,2-3"`)))
	for spec, field := range map[string]string{
		`pcieAllowList: ["0000:01:00"]`:                         "spec.pcieAllowList",
		`pcieAllowList: ["01:00.0"], pcieDenyList: ["02:00.0"]`: "spec.pcieDenyList",
		`nodeConfigs: {w: {pcieDenyList: ["01:00.0\n"]}}`:       "spec.nodeConfigs[w].pcieDenyList",
		`driveSizeRange: 2T-1T`:                                 "spec.driveSizeRange",
		`driveSizeRange: 2T`:                                    "spec.driveSizeRange",
		`deviceNames: ["a,b"]`:                                  "spec.deviceNames",
		`pcieModel: "a\nb"`:                                     "spec.pcieModel",
		`reservedSystemCPU: all`:                                "spec.reservedSystemCPU",
		`spdkProxyImage: "registry:5000/proxy"`:                 "spec.spdkProxyImage",
		`journalManager: {count: 2}`:                            "spec.journalManager.count",
		`journalManager: {percentPerDevice: 101}`:               "spec.journalManager.percentPerDevice",
		`socketsToUse: ["0", "0"]`:                              "spec.socketsToUse",
		`socketsToUse: [first]`:                                 "spec.socketsToUse",
		`nodesPerSocket: 3`:                                     "spec.nodesPerSocket",
		`workerNodes: ["Worker 1"]`:                             "spec.workerNodes",
	} {
		assert.ErrorContains(t, topology.ValidateSet(newSet(t, spec)), field+": ", spec)
	}
}

func TestVacant(t *testing.T) {
	set := newSet(t, `workerNodes: [a], socketsToUse: ["2", "3"], nodesPerSocket: 2`)
	node := func(set, worker, history string, index int32) *v1alpha1.StorageNode {
		return &v1alpha1.StorageNode{
			ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{v1alpha1.AnnotationWorkers: history}},
			Spec:       v1alpha1.StorageNodeSpec{StorageNodeSetRef: set, WorkerNode: worker, SocketIndex: &index},
		}
	}
	assert.Equal(t,
		[]topology.Slot{{Worker: "a", Socket: "3", NodeIndex: 0, Index: 2}, {Worker: "a", Socket: "3", NodeIndex: 1, Index: 3}},
		topology.Vacant(set, []*v1alpha1.StorageNode{node("set", "a", "", 0), node("set", "c", "a,b", 1), node("other", "a", "", 2)}))
}

func TestChanged(t *testing.T) {
	assert.Equal(t, []string{"added", "dropped", "edited"},
		topology.Changed(topology.Record{"same=1", "edited=1", "dropped=1"}, topology.Record{"added=a=b", "edited=2", "same=1"}))
}
