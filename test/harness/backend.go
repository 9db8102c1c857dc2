package harness

import (
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// PVC names a volume's PVC.
func PVC(volume Volume) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: volume.Namespace, Name: volume.Name}}
}

// PoolPath returns the path of a volume's pool in the backend's API.
func PoolPath(volume Volume) string {
	return "/clusters/" + volume.ClusterID + "/storage-pools/" + volume.Pool
}

// VolumePath returns a volume's path in the backend's API.
func VolumePath(volume Volume) string { return PoolPath(volume) + "/volumes/" + volume.ID }

// Elsewhere returns a node that does not hold the volume.
func (e *Env) Elsewhere(volume Volume) v1alpha1.StorageNode {
	e.t.Helper()
	nodes, current := e.StorageNodes(), e.NodeOf(volume)
	index := slices.IndexFunc(nodes, func(n v1alpha1.StorageNode) bool { return n.Status.UUID == current })
	return nodes[(index+2)%len(nodes)]
}

// BackendNames returns the sorted names in one of the backend's lists.
func (e *Env) BackendNames(list string) (names []string) {
	e.t.Helper()
	var objects []struct{ Name string }
	e.REST(http.MethodGet, list, nil, &objects)
	for _, object := range objects {
		names = append(names, object.Name)
	}
	slices.Sort(names)
	return names
}
