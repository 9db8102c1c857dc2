package pool

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
)

func TestTheLastLabelsStayWhileAPVRequiresOne(t *testing.T) {
	pool := &v1alpha1.StoragePool{Spec: v1alpha1.StoragePoolSpec{DHCHAP: new(true)}}
	key := manifest.PoolLabel(pool)
	worker := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "w", Labels: map[string]string{key: manifest.PoolAllowed}}}
	pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "pv"}}
	pv.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key}}}},
	}}
	kube, s := fake.NewClientBuilder().WithObjects(worker, pv).Build(), &poolScope{}
	s.Client, s.Live = kube, kube
	labelsAfter := func() map[string]string {
		require.NoError(t, s.relabel(t.Context(), pool, map[string]*corev1.Node{"w": worker}, nil))
		var stored corev1.Node
		require.NoError(t, kube.Get(t.Context(), client.ObjectKeyFromObject(worker), &stored))
		return stored.Labels
	}
	assert.Contains(t, labelsAfter(), key)
	require.NoError(t, kube.Delete(t.Context(), pv))
	assert.Empty(t, labelsAfter())
}
