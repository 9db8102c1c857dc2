package operation

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"

	"github.com/ballast-storage/ballast/api/v1alpha1"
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

// EmitForWorker records an event about one worker on the cluster. The recorder folds events with the
// same reason and references into one series, so the reference leaves out the cluster's resource
// version: repeats then cost no write, and each worker keeps an event of its own.
func (e Events) EmitForWorker(event Event, cluster *v1alpha1.StorageCluster, worker string) {
	identity := metav1.ObjectMeta{Namespace: cluster.Namespace, Name: cluster.Name, UID: cluster.UID}
	e.record(event, &v1alpha1.StorageCluster{ObjectMeta: identity}, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: worker}})
}

func (e Events) record(event Event, regarding, related runtime.Object) {
	kind := corev1.EventTypeNormal
	if event.Warning {
		kind = corev1.EventTypeWarning
	}
	e.Recorder.Eventf(regarding, related, kind, event.Reason, event.Reason, "%s", Shorten(event.Message, maxNote))
}
