package nodeset

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/manifest"
)

// emptyAPI is an API server that tracks who owns each field.
func emptyAPI() deps.Env {
	kube := fake.NewClientBuilder().WithReturnManagedFields().Build()
	return deps.Env{Client: kube, Live: kube}
}

func exampleSet() *v1alpha1.StorageNodeSet {
	return &v1alpha1.StorageNodeSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "set", UID: "uid"},
		Spec:       v1alpha1.StorageNodeSetSpec{ClusterName: "c"},
	}
}

func reread[T any, P interface {
	*T
	client.Object
}](t *testing.T, env deps.Env, obj P) P {
	t.Helper()
	fresh := P(new(T))
	require.NoError(t, env.Live.Get(t.Context(), client.ObjectKeyFromObject(obj), fresh))
	return fresh
}

func TestApplyWritesNothingTheSecondTime(t *testing.T) {
	env, set := emptyAPI(), exampleSet()
	objects := []client.Object{
		manifest.StorageNodeDaemonSet(set, "image"), manifest.StorageNodeAccount("ns"), manifest.Services("ns")[0],
		manifest.Services("ns")[1],
		manifest.WorkerConfigMap(set, map[string]string{}), manifest.NodeAPIEndpoints(set, nil),
		manifest.ProxyEndpoints("ns", 8080, map[string]string{"w": oldIP}),
	}
	for _, obj := range objects {
		require.NoError(t, apply(t.Context(), env, obj))
	}
	env.Live = nil // Every write is preceded by a live read.
	for _, obj := range objects {
		require.NoError(t, apply(t.Context(), env, obj))
	}
}

func TestApplyRemovesWhatAPredecessorWroteButNotAForeignAnnotation(t *testing.T) {
	for _, predecessor := range []string{"manager", fieldOwner} {
		env, set := emptyAPI(), exampleSet()
		old := manifest.WorkerConfigMap(set, map[string]string{"kept": "1", "dropped": "1"})
		old.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, v1alpha1.GroupVersion.WithKind("StorageNodeSet"))}
		require.NoError(t, env.Client.Create(t.Context(), old, client.FieldOwner(predecessor)))
		old.Annotations = map[string]string{"note": "mine"}
		require.NoError(t, env.Client.Update(t.Context(), old, client.FieldOwner("kubectl-annotate")))

		require.NoError(t, apply(t.Context(), env, manifest.WorkerConfigMap(set, map[string]string{"kept": "2"})))
		got := reread(t, env, old)
		assert.Equal(t, map[string]string{"kept": "2"}, got.Data, predecessor)
		assert.Equal(t, "mine", got.Annotations["note"], predecessor)
		assert.Empty(t, got.OwnerReferences, predecessor)
	}
}

func TestAnInheritedTemplateStaysUntilTheSetChanges(t *testing.T) {
	env, set := emptyAPI(), exampleSet()
	inherited := manifest.StorageNodeDaemonSet(set, "image")
	inherited.Spec.UpdateStrategy.Type = appsv1.RollingUpdateDaemonSetStrategyType
	inherited.Spec.Template.Spec.InitContainers[0].Name = "theirs"
	require.NoError(t, env.Client.Create(t.Context(), inherited, client.FieldOwner("manager")))

	for range 2 {
		require.NoError(t, applyDaemonSet(t.Context(), env, manifest.StorageNodeDaemonSet(set, "image")))
		got := reread(t, env, inherited)
		assert.Equal(t, inherited.Spec.Template, got.Spec.Template)
		assert.Equal(t, appsv1.OnDeleteDaemonSetStrategyType, got.Spec.UpdateStrategy.Type)
	}

	set.Spec.Tolerations = []corev1.Toleration{{Key: "storage"}}
	want := manifest.StorageNodeDaemonSet(set, "image")
	require.NoError(t, applyDaemonSet(t.Context(), env, want))
	assert.Equal(t, want.Spec.Template, reread(t, env, inherited).Spec.Template)
}

func TestAnUpgradeLeavesTheDaemonSetAlone(t *testing.T) {
	env, want := emptyAPI(), manifest.StorageNodeDaemonSet(exampleSet(), "image")
	spec, err := json.Marshal(want.Spec)
	require.NoError(t, err)
	old := want.DeepCopy()
	old.Annotations = map[string]string{"ballast.simplyblock.io/spec": manifest.Fingerprint(string(spec))}
	old.Spec.Template.Spec.DNSPolicy = corev1.DNSClusterFirst // A default of the API server.
	require.NoError(t, env.Client.Create(t.Context(), old))

	require.NoError(t, applyDaemonSet(t.Context(), env, want))
	assert.Equal(t, old.ResourceVersion, reread(t, env, old).ResourceVersion)
}
