package operation_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/operation"
)

func TestAStoredStepIsResumedOnlyIfItIsKnown(t *testing.T) {
	for name, tc := range map[string]struct {
		step      string
		cancelled bool
		ran       []string
		says      string
	}{
		"a new request":           {"", false, []string{"Stopping", "Starting"}, ""},
		"a known step":            {"Starting", false, []string{"Starting"}, ""},
		"a cancelled known step":  {"Starting", true, []string{"Undoing"}, "too late"},
		"an unknown step":         {"Upgrading", false, nil, `"Upgrading" is unknown`},
		"a cancelled unknown one": {"Upgrading", true, nil, "nodes a may have been left stopped"},
	} {
		t.Run(name, func(t *testing.T) {
			var ran []string
			step := func(name string) operation.Step {
				return operation.Step{Name: name, Do: func(context.Context) (*operation.Wait, error) {
					ran = append(ran, name)
					return nil, nil
				}}
			}
			op := &v1alpha1.StorageNodeOps{}
			op.Status.Step, op.Status.Disrupted = tc.step, []string{"a"}
			if tc.cancelled {
				op.Status.Cancellation = &v1alpha1.Cancellation{Cause: "too late", Since: operation.Now()}
			}
			pass, cluster := operation.NewOneShot(deps.Env{}, op, nil), &v1alpha1.StorageCluster{}
			cluster.UID = "uid"
			pass.Steps = &operation.Run{Cluster: cluster, Progress: &op.Status.Progress}

			_, err := pass.Carry(t.Context(), operation.Action{
				Steps: []operation.Step{step("Stopping"), step("Starting")}, Undo: []operation.Step{step("Undoing")},
				Succeed: func(context.Context) (string, error) { return "done", nil },
			})
			assert.Equal(t, tc.ran, ran)
			if tc.says == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, tc.says)
			}
		})
	}
}
