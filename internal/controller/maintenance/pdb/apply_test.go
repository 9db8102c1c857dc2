package pdb

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/topology"
)

func TestThePDBFollowsTheDrainsPhase(t *testing.T) {
	scheme := runtime.NewScheme()
	require.NoError(t, errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)))
	for name, tc := range map[string]struct {
		phases         []v1alpha1.DrainPhase
		closed, marked bool
	}{
		"held":                            {phases: []v1alpha1.DrainPhase{v1alpha1.DrainDetected}, closed: true},
		"stopping":                        {phases: []v1alpha1.DrainPhase{v1alpha1.DrainShutdownCalled}, closed: true},
		"released":                        {phases: []v1alpha1.DrainPhase{v1alpha1.DrainDetected, v1alpha1.DrainDraining}},
		"back":                            {[]v1alpha1.DrainPhase{v1alpha1.DrainDraining, v1alpha1.DrainRestartCalled}, true, true},
		"back before the release is seen": {[]v1alpha1.DrainPhase{v1alpha1.DrainDetected, v1alpha1.DrainRestartCalled}, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			c := &clusterPDBs{
				Env:     deps.Env{Client: fake.NewClientBuilder().WithScheme(scheme).Build()},
				cluster: &v1alpha1.StorageCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "storage", Name: "cluster", UID: "uid"}},
				workers: []topology.Worker{{Name: "a", Node: &corev1.Node{}}},
			}
			drain := v1alpha1.WorkerDrain{Worker: "a", StartedAt: metav1.Now()}
			for _, drain.Phase = range tc.phases {
				c.cluster.Status.Drains = []v1alpha1.WorkerDrain{drain}
				require.NoError(t, c.protect(t.Context()))
			}
			var pdb policyv1.PodDisruptionBudget
			err := c.Client.Get(t.Context(), client.ObjectKeyFromObject(manifest.WorkerPDB(c.cluster, "a", nil, false)), &pdb)
			assert.Equal(t, tc.closed, err == nil)
			assert.Equal(t, tc.marked, pdb.Annotations[v1alpha1.AnnotationClosedAfter] == disruption.ClosingMark(&drain))
		})
	}
}
