package clusterops

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/operation"
)

// The pass has no client and no backend, so it cannot get far without failing the test.
func TestAnUnknownActionFailsAndTouchesNothing(t *testing.T) {
	op := &v1alpha1.StorageClusterOps{}
	op.Spec.Action = "upgrade"
	p := &pass{Reconciler: &Reconciler{}, OneShot: operation.NewOneShot(deps.Env{}, op, nil), op: op}
	_, err := p.progress(t.Context())
	var failure *operation.FailureError
	if assert.ErrorAs(t, err, &failure) {
		assert.Contains(t, failure.Cause, `spec.action: "upgrade" is unknown`)
	}
}
