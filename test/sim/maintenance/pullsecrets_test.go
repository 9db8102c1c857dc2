package maintenance_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func TestGuardsAndJobsGetThePullSecrets(t *testing.T) {
	options := withGuards(0)
	options.OperatorEnv = map[string]string{"BALLAST_IMAGE_PULL_SECRETS": "mirror, vendor"}
	sim.Run(t, options, func(t *testing.T, env *sim.Env) {
		want := []corev1.LocalObjectReference{{Name: "mirror"}, {Name: "vendor"}}
		assert.Equal(t, want, readyGuard(t, env, 1).Spec.ImagePullSecrets)
		jobs, err := env.Client.Watch(t.Context(), &batchv1.JobList{})
		require.NoError(t, err)
		defer jobs.Stop()
		volume := env.AddVolume("data", harness.VolumeOptions{})
		env.WaitForPaths()
		env.Create(harness.Migration("move", volume, env.Elsewhere(volume).Status.UUID))
		for event := range jobs.ResultChan() {
			job, isJob := event.Object.(*batchv1.Job)
			require.True(t, isJob)
			assert.Equal(t, want, job.Spec.Template.Spec.ImagePullSecrets, job.Name)
			if strings.HasPrefix(job.Name, "vmig-validate") {
				return
			}
		}
	})
}
