package disruption

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/status"
)

const (
	longestOverride   = 24 * time.Hour
	maxOverrideReason = 256
)

var errTooFarAhead = fmt.Errorf("the override does not count: %s was set more than a day ahead; set another time, at most a day ahead",
	v1alpha1.AnnotationOverrideUntil)

// OverrideIn returns the override that the annotations hold, if any, or says why it does not count.
func OverrideIn(annotations map[string]string, now time.Time) (*v1alpha1.Override, error) {
	text, ok := annotations[v1alpha1.AnnotationOverrideUntil]
	if !ok {
		return nil, nil
	}
	until, err := time.Parse(time.RFC3339, strings.TrimSpace(text))
	switch {
	case err != nil:
		return nil, fmt.Errorf("the override does not count: %s is %.40q; write a time such as 2030-01-31T23:00:00Z",
			v1alpha1.AnnotationOverrideUntil, text)
	case !until.After(now):
		return nil, fmt.Errorf("the override expired at %s; renew or remove %s", text, v1alpha1.AnnotationOverrideUntil)
	case until.Sub(now) > longestOverride || annotations[v1alpha1.AnnotationOverrideRejected] == text:
		return nil, errTooFarAhead
	}
	return &v1alpha1.Override{
		Until:  metav1.NewTime(until.Truncate(time.Second)),
		Reason: status.Shorten(annotations[v1alpha1.AnnotationOverrideReason], maxOverrideReason),
	}, nil
}

// RejectEarlyOverride marks an override that is too far ahead. It would otherwise take effect days later, when nobody expects it.
// It leaves obj as it is.
func RejectEarlyOverride(ctx context.Context, c client.Client, obj client.Object) error {
	annotations := obj.GetAnnotations()
	until := annotations[v1alpha1.AnnotationOverrideUntil]
	if _, err := OverrideIn(
		annotations,
		time.Now(),
	); !errors.Is(err, errTooFarAhead) ||
		annotations[v1alpha1.AnnotationOverrideRejected] == until {
		return nil
	}
	marked, _ := obj.DeepCopyObject().(client.Object)
	annotations = marked.GetAnnotations()
	annotations[v1alpha1.AnnotationOverrideRejected] = until
	marked.SetAnnotations(annotations)
	if err := c.Patch(ctx, marked, client.MergeFrom(obj)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("marking the override of %s as rejected: %w", obj.GetName(), err)
	}
	log.FromContext(ctx).Info("Rejected an override", "object", obj.GetName(), "reason", "it is more than a day ahead")
	return nil
}

// OverrideEvent is the event for the use of an override.
func OverrideEvent(record v1alpha1.OverrideRecord) status.Event {
	return status.Event{
		Warning: true,
		Reason:  v1alpha1.EventBudgetOverridden,
		Message: fmt.Sprintf("%s overrides the safety budget until %s (reason: %q), in spite of: %s",
			record.Holder, record.Until.UTC().Format(time.RFC3339), record.Reason, strings.Join(record.Waived, " | ")),
	}
}

// Override returns the holder's override, if it has a valid one, or says why the one that it has does not count.
func (c *Claimant) Override() (*v1alpha1.Override, error) {
	return OverrideIn(c.Annotations, time.Now())
}

// UseOverride records in the ledger that the override sets the blockers aside. It is for checks outside the ledger, which records its
// own uses. Call it before the action that relies on it, so that no crash can hide the use.
func (c *Claimant) UseOverride(ctx context.Context, override v1alpha1.Override, waived ...string) error {
	before, budget := c.Cluster.DeepCopy(), &c.Cluster.Status.Budget
	budget.Overrides = ledger.Record(budget.Overrides, c.Holder, override, waived, time.Now())
	if equality.Semantic.DeepEqual(before.Status.Budget.Overrides, budget.Overrides) {
		return nil
	}
	if err := status.SaveStatus(ctx, c.Cache, c.Cluster, before); err != nil {
		return err
	}
	log.FromContext(ctx).Info("Used an override", "holder", c.Holder.String(), "reason", override.Reason, "waived", waived)
	c.Notify(OverrideEvent(v1alpha1.OverrideRecord{Override: override, Holder: c.Holder, Waived: waived}))
	return nil
}
