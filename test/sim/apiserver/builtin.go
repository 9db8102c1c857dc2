package apiserver

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/kubernetes/scheme"
)

// The finalizers that keep storage from being deleted while it is in use.
const (
	PVCProtection = "kubernetes.io/pvc-protection"
	PVProtection  = "kubernetes.io/pv-protection"
)

// normalizeBuiltIn passes an object through its Go type, and fills in the defaults that the controllers read.
func normalizeBuiltIn(old, next *object) error {
	value, err := scheme.Scheme.New(next.resource.GroupVersionKind)
	if runtime.IsNotRegisteredError(err) {
		return nil // Other projects' kinds, such as Machines, are stored as they come.
	}
	if err != nil {
		return err
	}
	if err := json.Unmarshal(encode(next.Object), value); err != nil {
		return err
	}
	setDefaults(value)
	if old == nil {
		initialize(value)
	}
	if set, ok := value.(*appsv1.DaemonSet); ok {
		countTemplate(old, set)
	}
	next.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(value)
	return err
}

func setDefaults(value runtime.Object) {
	switch o := value.(type) {
	case *corev1.Secret:
		for key, text := range o.StringData {
			if o.Data == nil {
				o.Data = map[string][]byte{}
			}
			o.Data[key] = []byte(text)
		}
		o.StringData, o.Type = nil, cmp.Or(o.Type, corev1.SecretTypeOpaque)
	case *corev1.Pod:
		setPodDefaults(&o.Spec)
	case *appsv1.DaemonSet:
		o.Spec.UpdateStrategy.Type = cmp.Or(o.Spec.UpdateStrategy.Type, appsv1.RollingUpdateDaemonSetStrategyType)
		setPodDefaults(&o.Spec.Template.Spec)
	case *batchv1.Job:
		o.Spec.BackoffLimit = cmp.Or(o.Spec.BackoffLimit, new(int32(6)))
	case *corev1.PersistentVolumeClaim:
		o.Spec.VolumeMode = cmp.Or(o.Spec.VolumeMode, new(corev1.PersistentVolumeFilesystem))
	case *corev1.PersistentVolume:
		o.Spec.VolumeMode = cmp.Or(o.Spec.VolumeMode, new(corev1.PersistentVolumeFilesystem))
		o.Spec.PersistentVolumeReclaimPolicy = cmp.Or(o.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain)
	case *storagev1.StorageClass:
		o.ReclaimPolicy = cmp.Or(o.ReclaimPolicy, new(corev1.PersistentVolumeReclaimDelete))
		o.VolumeBindingMode = cmp.Or(o.VolumeBindingMode, new(storagev1.VolumeBindingImmediate))
	}
}

func setPodDefaults(spec *corev1.PodSpec) {
	spec.RestartPolicy = cmp.Or(spec.RestartPolicy, corev1.RestartPolicyAlways)
	spec.TerminationGracePeriodSeconds = cmp.Or(spec.TerminationGracePeriodSeconds, new(int64(corev1.DefaultTerminationGracePeriodSeconds)))
	for i := range spec.Containers {
		container := &spec.Containers[i]
		container.TerminationMessagePath = cmp.Or(container.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	}
}

// initialize sets what only a new object gets.
func initialize(value runtime.Object) {
	switch o := value.(type) {
	case *corev1.Namespace:
		o.Status.Phase = corev1.NamespaceActive
	case *corev1.Pod:
		o.Status.Phase = corev1.PodPending
		for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
			covers := func(t corev1.Toleration) bool {
				return (t.Key == "" || t.Key == key) && (t.Effect == "" || t.Effect == corev1.TaintEffectNoExecute)
			}
			if !slices.ContainsFunc(o.Spec.Tolerations, covers) {
				o.Spec.Tolerations = append(o.Spec.Tolerations, corev1.Toleration{
					Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300)),
				})
			}
		}
	case *batchv1.Job:
		own := labels.Set{batchv1.ControllerUidLabel: string(o.UID), batchv1.JobNameLabel: o.Name, "job-name": o.Name}
		o.Spec.Template.Labels = labels.Merge(o.Spec.Template.Labels, own)
		o.Spec.Selector = metav1.SetAsLabelSelector(labels.Set{batchv1.ControllerUidLabel: string(o.UID)})
		if len(o.Labels) == 0 {
			o.Labels = maps.Clone(o.Spec.Template.Labels)
		}
	case *corev1.PersistentVolumeClaim:
		o.Status.Phase, o.Finalizers = corev1.ClaimPending, append(o.Finalizers, PVCProtection)
	case *corev1.PersistentVolume:
		o.Status.Phase, o.Finalizers = corev1.VolumePending, append(o.Finalizers, PVProtection)
	}
}

// countTemplate numbers the versions of a DaemonSet's pod template.
func countTemplate(old *object, set *appsv1.DaemonSet) {
	generation := 1
	if old != nil {
		before := typed[appsv1.DaemonSet](old)
		generation, _ = strconv.Atoi(before.Annotations[appsv1.DeprecatedTemplateGeneration]) // It was written here.
		if string(encode(before.Spec.Template)) != string(encode(set.Spec.Template)) {
			generation++
		}
	}
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, appsv1.DeprecatedTemplateGeneration, strconv.Itoa(generation))
}

// immutable lists the fields of built-in kinds that no update may change.
var immutable = map[string][][]string{
	"StorageClass":       {{"parameters"}, {"provisioner"}, {"reclaimPolicy"}, {"volumeBindingMode"}},
	"DaemonSet":          {{"spec", "selector"}},
	"Job":                {{"spec", "template"}},
	"RoleBinding":        {{"roleRef"}},
	"ClusterRoleBinding": {{"roleRef"}},
}

func checkBuiltIn(old, next *object) (problems field.ErrorList) {
	if old == nil {
		return nil
	}
	for _, path := range immutable[next.GetKind()] {
		before, _, _ := unstructured.NestedFieldNoCopy(old.Object, path...)
		if after, _, _ := unstructured.NestedFieldNoCopy(next.Object, path...); !reflect.DeepEqual(before, after) {
			problems = append(problems, field.Forbidden(field.NewPath(path[0], path[1:]...), "field is immutable"))
		}
	}
	return problems
}

// mirrorEvent shows an event of the group events.k8s.io in the core group too. The lock must be held.
func (s *Server) mirrorEvent(o *object) {
	if o == nil || o.resource.Group != eventsv1.GroupName {
		return
	}
	event := typed[eventsv1.Event](o)
	core := corev1.Event{
		ObjectMeta: event.ObjectMeta, InvolvedObject: event.Regarding, Related: event.Related, EventTime: event.EventTime,
		Type: event.Type, Reason: event.Reason, Action: event.Action, Message: event.Note, ReportingController: event.ReportingController,
	}
	if event.Series != nil {
		core.Series = &corev1.EventSeries{Count: event.Series.Count, LastObservedTime: event.Series.LastObservedTime}
	}
	mirror, err := decode(resourceNamed("", "events"), encode(core))
	utilruntime.Must(err)
	s.commit(s.objects[mirror.resource][mirror.key()], mirror)
}
