package status

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// stage is how far an object has come. Only a change of it is logged, so that a long wait costs one line.
type stage struct {
	ready               metav1.ConditionStatus
	stalled             bool
	reason, phase, step string
}

func stageOf(obj Object) stage {
	ready := Ready(obj)
	return stage{ready.Status, isStalled(obj), ready.Reason, statusField(obj, "Phase"), statusField(obj, "Step")}
}

// statusField returns a string field of the status, or "". Each kind has its own type of phase, and some have none.
func statusField(obj Object, name string) string {
	field := reflect.ValueOf(obj).Elem().FieldByName("Status").FieldByName(name)
	if field.Kind() != reflect.String {
		return ""
	}
	return field.String()
}

func isStalled(obj Object) bool {
	return meta.IsStatusConditionTrue(obj.Standard().Conditions, v1alpha1.ConditionStalled)
}

func logChange(ctx context.Context, before, after Object) {
	now := stageOf(after)
	if now == stageOf(before) {
		return
	}
	fields := []any{"object", after.GetName(), "ready", now.ready, "reason", now.reason}
	if now.stalled {
		fields = append(fields, "stalled", true)
	}
	if now.phase != "" {
		fields = append(fields, "phase", now.phase)
	}
	if now.step != "" {
		fields = append(fields, "step", now.step)
	}
	log.FromContext(ctx).Info("Status changed", append(fields, "message", Ready(after).Message)...)
}

// alarming are the reasons that deserve a warning although they may end by themselves.
var alarming = []string{v1alpha1.ReasonFDBNotReady, v1alpha1.ReasonInvalidCluster, v1alpha1.ReasonClusterImpaired}

func announce(events Events, before, after Object) {
	ready := Ready(after)
	if ready.Reason == Ready(before).Reason {
		return
	}
	warning := isStalled(after) || slices.Contains(alarming, ready.Reason)
	if warning || ready.Status == metav1.ConditionTrue {
		events.Emit(Event{Warning: warning, Reason: ready.Reason, Message: ready.Message}, after)
	}
}
