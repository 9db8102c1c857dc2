package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/status"
)

const (
	// slowestAnswer is the age at which the operator deletes a review, by default.
	slowestAnswer = 2 * time.Minute
	cleanUpTime   = 2 * time.Second
)

// ErrOperatorSilent means that no operator has taken a question up.
var ErrOperatorSilent = errors.New("the operator did not answer")

// RefusalError is the operator's word on why it cannot answer.
type RefusalError struct{ Reason, Message string }

func (e *RefusalError) Error() string { return e.Message }

// Ask puts a question to the operator through a StorageReview, which it then deletes.
func (c *Client) Ask(
	ctx context.Context,
	cluster *v1alpha1.StorageCluster,
	spec v1alpha1.StorageReviewSpec,
) (v1alpha1.StorageReviewStatus, error) {
	spec.ClusterName = cluster.Name
	review := &v1alpha1.StorageReview{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, GenerateName: "review-"}, Spec: spec}
	// Each check moves this deadline, so only a request that hangs meets it.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	deadline := time.AfterFunc(slowestRequest, func() { cancel(unreachable(fmt.Errorf("no answer within %s", slowestRequest))) })
	defer deadline.Stop()
	switch err := c.Create(ctx, review); {
	case isNotServed(err):
		return v1alpha1.StorageReviewStatus{}, ErrNotInstalled
	case err != nil:
		return v1alpha1.StorageReviewStatus{}, fmt.Errorf("asking the operator: %w", err)
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
		defer cancel()
		_ = c.Delete(ctx, review) // The operator deletes what is left.
	}()

	asked := time.Now()
	err := c.Follow(ctx, review, func(gone bool, away error) (bool, error) {
		deadline.Reset(slowestRequest)
		switch ready, waited := status.Ready(review), time.Since(asked); {
		case ready.Status == metav1.ConditionTrue:
			return true, nil
		case meta.IsStatusConditionTrue(review.Status.Conditions, v1alpha1.ConditionStalled):
			return true, &RefusalError{ready.Reason, ready.Message}
		case away != nil:
			if waited > c.OperatorTimeout {
				return true, away
			}
		case ready.Reason == "" && waited > c.OperatorTimeout:
			return true, fmt.Errorf("%w within %s; check that it is running, or raise --operator-timeout", ErrOperatorSilent, c.OperatorTimeout)
		case gone || waited > slowestAnswer:
			return true, errors.New("the operator took the question up, but gave no answer; see its log")
		}
		return false, nil
	})
	if err != nil {
		return v1alpha1.StorageReviewStatus{}, err
	}
	return review.Status, nil
}
