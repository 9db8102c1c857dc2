package clusterops

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/operation"
)

func TestAnInheritedRestartDoesNotStopTheClusterAgain(t *testing.T) {
	op := &v1alpha1.StorageClusterOps{Spec: v1alpha1.StorageClusterOpsSpec{Action: v1alpha1.ClusterRestart}}
	op.ResourceVersion, op.Status.OpsStatus = "7", v1alpha1.OpsStatus{Phase: v1alpha1.OpsRunning, Message: "starting", Triggered: true}
	p := &pass{op: op, OneShot: operation.NewOneShot(deps.Env{}, op, nil)}
	assert.True(t, op.Ops().Inherited())

	p.inherit()
	assert.Equal(t, stepStarting, op.Status.Step)
	assert.NotNil(t, op.Status.Call, "the start may be in flight")
	assert.False(t, op.Ops().Inherited())
}
