package clusterops

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
)

func TestAnInheritedRestartDoesNotStopTheClusterAgain(t *testing.T) {
	op := &v1alpha1.StorageClusterOps{Spec: v1alpha1.StorageClusterOpsSpec{Action: v1alpha1.ClusterRestart}}
	op.Status.OpsStatus = v1alpha1.OpsStatus{Phase: v1alpha1.OpsRunning, Message: "starting", Triggered: true}
	inheritStep(op)
	assert.Equal(t, kinds.ClusterStarting, op.Status.Step)
}
