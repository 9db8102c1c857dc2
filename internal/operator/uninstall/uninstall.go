// Package uninstall takes away what would be in the way once the operator is gone. It touches no
// data, no storage node and no object of the user's.
package uninstall

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/backupchain"
)

// AnnotationForce on the operator's Deployment, if "true", lets an uninstall abandon work in progress.
// It is no chart value, since Helm cannot change those once an uninstall has failed.
const AnnotationForce = "ballast.simplyblock.io/force-uninstall"

const (
	poll = time.Second
	// stopTimeout and resumeTimeout come on top of Uninstaller.Timeout.
	stopTimeout   = time.Minute
	resumeTimeout = 20 * time.Second
)

// Uninstaller runs once, with the operator's permissions and that to scale its Deployment.
type Uninstaller struct {
	// Client must not read from a cache.
	Client client.Client
	// Machines reaches those of Cluster API.
	Machines   client.Client
	Backend    backupchain.PolicyBackend
	Deployment client.ObjectKey
	// Timeout is how long work in progress is waited for.
	Timeout time.Duration
	Log     *log.Logger
}

// Run waits for the operator to finish its work, stops it and clears up. If that fails, the
// operator is started again, and puts back whatever is missing.
func (u *Uninstaller) Run(ctx context.Context) error {
	operator := &appsv1.Deployment{}
	if err := u.Client.Get(ctx, u.Deployment, operator); err != nil {
		return fmt.Errorf("reading the operator's Deployment: %w", err)
	}
	force := operator.Annotations[AnnotationForce] == "true"
	if err := u.awaitIdle(ctx, u.Timeout, force); err != nil {
		return err
	}
	err := u.stopAndClear(ctx, operator, force)
	if err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), resumeTimeout)
		defer cancel()
		u.Log.Print("starting the operator again")
		return errors.Join(err, u.scale(ctx, operator, max(*operator.Spec.Replicas, 1)))
	}
	u.Log.Print("done; all data and all storage objects are in place")
	return nil
}

func (u *Uninstaller) stopAndClear(ctx context.Context, operator *appsv1.Deployment, force bool) error {
	if err := u.scale(ctx, operator, 0); err != nil {
		return err
	}
	if err := u.await(ctx, stopTimeout, func() ([]string, error) { return u.running(ctx, operator) }); err != nil {
		if !force {
			return u.refusal(err)
		}
		u.Log.Print("forced past this: ", err)
	}
	// Something may have begun just before the operator stopped.
	if err := u.awaitIdle(ctx, 0, force); err != nil {
		return err
	}
	if err := u.endMerges(ctx); err != nil {
		if !force {
			return u.refusal(err)
		}
		u.Log.Print("forced past this: ", err)
	}
	for _, remove := range []func(context.Context) error{
		u.removeFinalizers, u.removeGuards, u.clearWorkersProtected, u.clearStorageInSync, u.removeMachineHooks, u.removePDBs,
	} {
		if err := remove(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (u *Uninstaller) awaitIdle(ctx context.Context, timeout time.Duration, force bool) error {
	if force {
		timeout = 0
	}
	err := u.await(ctx, timeout, func() ([]string, error) { return u.inProgress(ctx) })
	switch {
	case err == nil:
	case force:
		u.Log.Print("forced past this: ", err)
	default:
		return u.refusal(err)
	}
	return nil
}

func (u *Uninstaller) refusal(cause error) error {
	return fmt.Errorf(
		"nothing was uninstalled: %w. Settle that and uninstall again, "+
			"or go ahead anyway after `kubectl -n %s annotate deployment %s %s=true`",
		cause,
		u.Deployment.Namespace,
		u.Deployment.Name,
		AnnotationForce,
	)
}

// await returns once blockers names none. When the timeout has passed, it returns them as an error.
// It asks at least once, and the timeout never interrupts a request.
func (u *Uninstaller) await(ctx context.Context, timeout time.Duration, blockers func() ([]string, error)) error {
	var last []string
	var readErr error
	err := wait.PollUntilContextTimeout(ctx, poll, timeout, true, func(context.Context) (bool, error) {
		var found []string
		found, readErr = blockers()
		if timeout > 0 && len(found) > 0 && !slices.Equal(found, last) {
			u.Log.Print("waiting: ", strings.Join(found, "; "))
		}
		last = found
		return len(found) == 0, readErr
	})
	if err == nil || readErr != nil || ctx.Err() != nil {
		return err
	}
	return errors.New(strings.Join(last, "; "))
}

func (u *Uninstaller) scale(ctx context.Context, operator *appsv1.Deployment, replicas int32) error {
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas))
	if err := u.Client.SubResource("scale").
		Patch(ctx, operator.DeepCopy(), patch, client.WithSubResourceBody(&autoscalingv1.Scale{})); err != nil {
		return fmt.Errorf("scaling Deployment %s to %d: %w", operator.Name, replicas, err)
	}
	return nil
}

func (u *Uninstaller) running(ctx context.Context, operator *appsv1.Deployment) (blockers []string, err error) {
	selector, err := metav1.LabelSelectorAsSelector(operator.Spec.Selector)
	if err != nil {
		return nil, err
	}
	var pods corev1.PodList
	if err := u.Client.List(
		ctx,
		&pods,
		client.InNamespace(operator.Namespace),
		client.MatchingLabelsSelector{Selector: selector},
	); err != nil {
		return nil, fmt.Errorf("listing the operator's pods: %w", err)
	}
	for _, pod := range pods.Items {
		if pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			blockers = append(blockers, "the operator's pod "+pod.Name+" has not stopped")
		}
	}
	return blockers, nil
}
