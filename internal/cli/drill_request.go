package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
)

const (
	// requestTerm is how long a worker's storage stays down for a drill that has been killed.
	requestTerm    = time.Minute
	requestRenewal = requestTerm / 4
)

// timedRequest asks for a worker as `maintenance start` does, but only for as long as it is renewed. It never touches a request that
// somebody has made for good.
type timedRequest struct {
	*maintenance
	// clockAhead is added to this machine's time, since the operator judges the request by its own.
	clockAhead time.Duration
}

func (r timedRequest) now() time.Time { return time.Now().Add(r.clockAhead) }

func (r timedRequest) objection(worker *corev1.Node) error {
	if objection := objectionTo(worker, r.now()); objection != "" {
		return errors.New(objection)
	}
	return nil
}

// refuseIfAsked looks at the worker again when its turn has come, which can be hours after the plan.
func (r timedRequest) refuseIfAsked(ctx context.Context) error {
	worker, err := r.readWorker(ctx)
	if err != nil {
		return err
	}
	return r.objection(worker)
}

func (r timedRequest) place(ctx context.Context) error { return r.extend(ctx, r.objection) }

// keep renews the request until ctx ends. It outlasts an API server that is away for less than the term.
func (r timedRequest) keep(ctx context.Context) error {
	return wait.PollUntilContextCancel(ctx, requestRenewal, false, func(ctx context.Context) (bool, error) {
		var objection error
		_ = r.extend(ctx, func(worker *corev1.Node) error {
			if !disruption.AskedUntil(worker).After(r.now()) {
				objection = fmt.Errorf("on %s, the drill's request has lapsed, or somebody else has changed it", r.worker)
			} else if danger := dangerOn(worker, r.now()); danger != "" {
				objection = errors.New(danger)
			}
			return objection
		})
		return false, objection
	})
}

func (r timedRequest) extend(ctx context.Context, allowed func(*corev1.Node) error) error {
	return r.edit(ctx, func(worker *corev1.Node) error {
		err := allowed(worker)
		metav1.SetMetaDataAnnotation(&worker.ObjectMeta, v1alpha1.AnnotationRelease, r.now().Add(requestTerm).UTC().Format(time.RFC3339))
		return err
	})
}

func (r timedRequest) withdraw(ctx context.Context) error {
	return r.edit(ctx, func(worker *corev1.Node) error {
		if !disruption.AskedUntil(worker).IsZero() {
			delete(worker.Annotations, v1alpha1.AnnotationRelease)
		}
		return nil
	})
}

// edit changes the release annotation under an optimistic lock.
func (r timedRequest) edit(ctx context.Context, change func(*corev1.Node) error) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		worker, err := r.readWorker(ctx)
		if err != nil {
			return err
		}
		changed := worker.DeepCopy()
		err = change(changed)
		if err != nil || changed.Annotations[v1alpha1.AnnotationRelease] == worker.Annotations[v1alpha1.AnnotationRelease] {
			return err
		}
		return r.s.Patch(ctx, changed, client.MergeFromWithOptions(worker, client.MergeFromWithOptimisticLock{}), fieldOwner)
	})
}
