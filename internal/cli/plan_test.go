package cli

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
)

func TestAnAmbiguousWorkerIsNotSettledByItsStorageNode(t *testing.T) {
	nodes := []kube.Node{{StorageNode: &v1alpha1.StorageNode{Spec: v1alpha1.StorageNodeSpec{WorkerNode: "w1.east.example.com"}}}}
	_, err := workerOrNode([]string{"w1.east.example.com", "w1.west.example.com"}, nodes, "w1")
	require.ErrorContains(t, err, "fits more than one worker")
}
