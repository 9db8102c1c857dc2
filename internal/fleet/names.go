package fleet

import (
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
)

// NodeLabel names a storage node by its worker, given how many nodes that worker has.
func NodeLabel(worker, uuid string, nodesOnWorker int) string {
	if nodesOnWorker > 1 {
		return fmt.Sprintf("%s/%.8s", worker, uuid)
	}
	return worker
}

// FirstNames counts the names and keeps the first few.
func FirstNames(names []string) v1alpha1.Names {
	sorted := slices.SortedFunc(slices.Values(names), storage.CompareNames)
	return v1alpha1.Names{Count: len(names), First: sorted[:min(len(sorted), maxListed)]}
}
