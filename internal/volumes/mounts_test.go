package volumes_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
	"github.com/ballast-storage/ballast/internal/volumes"
)

const (
	clusterID = "11111111-1111-4111-8111-111111111111"
	volumeID  = "22222222-2222-4222-8222-222222222222"
)

// cache holds one running pod, the PV that it uses, and its worker.
type cache struct {
	client.Reader

	pod    corev1.Pod
	pv     corev1.PersistentVolume
	worker corev1.Node
}

func newCache() *cache {
	c := &cache{pod: corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: "first"}}}
	c.worker.Name, c.pod.Spec.NodeName, c.pod.Status.Phase = "worker", "worker", corev1.PodRunning
	c.worker.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	c.pod.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"},
	}}}
	c.pv.Spec.ClaimRef = &corev1.ObjectReference{Name: "data"}
	c.pv.Spec.CSI = &corev1.CSIPersistentVolumeSource{
		Driver: v1alpha1.CSIDriver, VolumeHandle: clusterID + ":pool:" + volumeID,
	}
	return c
}

func (c *cache) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	switch list := list.(type) {
	case *corev1.PodList:
		list.Items = []corev1.Pod{c.pod}
	case *corev1.PersistentVolumeList:
		list.Items = []corev1.PersistentVolume{c.pv}
	case *corev1.NodeList:
		list.Items = []corev1.Node{c.worker}
	}
	return nil
}

func TestStoredRoutesDoNotVouchForAMountThatTheyLack(t *testing.T) {
	state := storagetest.Cluster(1, 1, "a", "b", "c").Holds("a", volumeID).State
	inventory, err := volumes.ReadMounts(t.Context(), newCache(), clusterID, state)
	require.NoError(t, err)
	require.Len(t, inventory.ByNode["a"], 1)
	unchecked := v1alpha1.Route{Node: "a", Hosts: []string{"a", "b"}}
	checked := unchecked
	checked.Checked = []string{inventory.ByNode["a"][0].Fingerprint()}

	type routes = []v1alpha1.Route
	for name, tc := range map[string]struct {
		stored routes
		change func(*cache)
		counts bool
	}{
		"checked":               {stored: routes{checked}, counts: true},
		"no route yet":          {},
		"a route with no check": {stored: routes{unchecked}},
		"a replaced pod":        {stored: routes{checked}, change: func(c *cache) { c.pod.UID = "second" }},
		"a rebooted worker": {
			stored: routes{checked}, change: func(c *cache) { c.worker.Status.NodeInfo.BootID = "next" },
		},
		"a silent worker": {
			stored: routes{checked}, change: func(c *cache) { c.worker.Status.Conditions = nil }, counts: true,
		},
		"a pod that has ended": {
			stored: routes{unchecked}, change: func(c *cache) { c.pod.Status.Phase = corev1.PodFailed }, counts: true,
		},
		"a released PV": {
			stored: routes{unchecked}, change: func(c *cache) { c.pv.Status.Phase = corev1.VolumeReleased }, counts: true,
		},
	} {
		world, cluster := newCache(), &v1alpha1.StorageCluster{}
		if tc.change != nil {
			tc.change(world)
		}
		cluster.Status.UUID, cluster.Status.Budget.Routes = clusterID, tc.stored
		require.NoError(t, volumes.DropUncheckedHosts(t.Context(), world, cluster, state), name)
		require.Len(t, cluster.Status.Budget.Routes, 1, name)
		assert.Equal(t, tc.counts, len(cluster.Status.Budget.Routes[0].Hosts) > 0, name)
	}
}
