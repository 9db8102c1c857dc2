package takeover

import (
	"context"
	"errors"
	"fmt"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/volumes/pathjob"
)

// stopInheritedJobs deletes the unfinished validation Jobs of simplyblock's operator, and tries until
// that has worked. Ballast validates with Jobs of its own. An inherited one that ran after the cutover
// would find the new paths in use, fail, and try to disconnect them.
func stopInheritedJobs(ctx context.Context, env deps.Env) {
	_ = wait.PollUntilContextCancel(ctx, env.Timing.Retry, true, func(ctx context.Context) (bool, error) {
		err := deleteInheritedJobs(ctx, env)
		if err != nil && ctx.Err() == nil {
			ctrl.Log.Error(err, "Could not stop the validation Jobs of simplyblock's operator")
		}
		return err == nil, nil
	})
}

func deleteInheritedJobs(ctx context.Context, env deps.Env) error {
	var clusters v1alpha1.StorageClusterList
	errs := []error{env.Client.List(ctx, &clusters)}
	for i := range clusters.Items {
		// The cache holds only Ballast's own Jobs.
		var jobs batchv1.JobList
		if err := env.Live.List(ctx, &jobs, client.InNamespace(clusters.Items[i].Namespace)); err != nil {
			return fmt.Errorf("listing Jobs: %w", err)
		}
		for j := range jobs.Items {
			if job := &jobs.Items[j]; isInheritedValidation(job) && job.Status.Succeeded+job.Status.Failed == 0 {
				log.FromContext(ctx).Info("Deleting a validation Job of simplyblock's operator", "job", client.ObjectKeyFromObject(job))
				errs = append(errs, pathjob.DeleteOne(ctx, env.Client, job))
			}
		}
	}
	return errors.Join(errs...)
}

func isInheritedValidation(job *batchv1.Job) bool {
	owner := metav1.GetControllerOf(job)
	return strings.HasPrefix(job.Name, "vmig-validate-") && job.Labels[v1alpha1.LabelPathsFor] == "" &&
		owner != nil && owner.Kind == "VolumeMigration"
}
