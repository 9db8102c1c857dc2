package probe

import "github.com/ballast-storage/ballast/internal/storage"

// isInheritedBenchmark reports whether a volume has the name that simplyblock's operator gave its node's benchmark volume.
func isInheritedBenchmark(v storage.Volume) bool {
	return v.Name == storage.InheritedProbePrefix+v.NodeID
}
