package topology

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Fabrics returns the transports that a cluster is known to offer, TCP first. The backend does not
// tell them, so they come from the spec and from the volumes that exist.
func Fabrics(cluster *v1alpha1.StorageCluster, state *storage.State) []string {
	known := sets.New[string]()
	for name := range strings.SplitSeq(cluster.Spec.FabricType, ",") {
		known.Insert(strings.ToLower(strings.TrimSpace(name)))
	}
	for i := range state.Volumes {
		known.Insert(state.Volumes[i].Fabric)
	}
	return slices.DeleteFunc([]string{"tcp", "rdma"}, func(name string) bool { return !known.Has(name) })
}

// FabricFor returns the transport for a new volume: the one asked for, unless that is empty or
// the cluster's spec rules it out.
func FabricFor(cluster *v1alpha1.StorageCluster, state *storage.State, asked string) string {
	offered := Fabrics(cluster, state)
	// An adopted cluster may offer more than its spec says.
	mayBeOffered := asked != "" && cluster.Spec.FabricType == ""
	switch {
	case len(offered) == 0:
		return cmp.Or(asked, "tcp")
	case mayBeOffered || slices.Contains(offered, asked):
		return asked
	}
	return offered[0]
}
