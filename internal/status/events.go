package status

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
)

// maxNote is the API server's limit. It drops a longer event.
const maxNote = 1024

// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// Event is something worth telling about an object.
type Event struct {
	Warning         bool
	Reason, Message string
}

// Events records Kubernetes events.
type Events struct {
	Recorder events.EventRecorder
}

// Emit records the event on each object.
func (e Events) Emit(event Event, objects ...runtime.Object) {
	for _, obj := range objects {
		e.record(event, obj, nil)
	}
}

// EmitAbout records an event on one object about another. The recorder keeps only the first message
// of the events that have the same reason and objects, so this gives each related object its own.
func (e Events) EmitAbout(event Event, obj, related runtime.Object) { e.record(event, obj, related) }

func (e Events) record(event Event, regarding, related runtime.Object) {
	kind := corev1.EventTypeNormal
	if event.Warning {
		kind = corev1.EventTypeWarning
	}
	e.Recorder.Eventf(regarding, related, kind, event.Reason, event.Reason, "%s", Shorten(event.Message, maxNote))
}
