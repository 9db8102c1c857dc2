package topology

import (
	"fmt"
)

// NodeLabel names a storage node by its worker, given how many nodes that worker has.
func NodeLabel(worker, uuid string, nodesOnWorker int) string {
	if nodesOnWorker > 1 {
		return fmt.Sprintf("%s/%.8s", worker, uuid)
	}
	return worker
}
