package nodeops

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
)

func TestEveryRegisteredStepHasCode(t *testing.T) {
	for name, registered := range kinds.NodeOps.Actions {
		o := &nodeOperation{seq: &operation.Sequence{}, op: &v1alpha1.StorageNodeOps{}}
		o.op.Spec.Action = v1alpha1.NodeAction(name)
		action := o.action()
		assert.NotNil(t, action.Succeeded, name)
		for _, step := range slices.Concat(registered.Steps, registered.Undo, []string{registered.Takeover}) {
			if step != "" && step != kinds.Settling {
				assert.NotNil(t, action.Steps[step], "step %s of %s", step, name)
			}
		}
	}
}
