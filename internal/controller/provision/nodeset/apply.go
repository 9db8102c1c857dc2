package nodeset

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/manifest"
)

// The cache needs to list everywhere, but Ballast writes only where it has been given the Role.
// +kubebuilder:rbac:groups="",resources=configmaps;services;serviceaccounts,verbs=list;watch
// +kubebuilder:rbac:groups=apps,resources=daemonsets,verbs=list;watch
// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices,verbs=list;watch
// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=services;serviceaccounts,verbs=get;create;update
// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=configmaps,verbs=get;create;update;delete
// +kubebuilder:rbac:groups=apps,namespace=simplyblock,resources=daemonsets,verbs=get;create;update;delete
// +kubebuilder:rbac:groups=discovery.k8s.io,namespace=simplyblock,resources=endpointslices,verbs=get;create;update;delete

const annotationSpec = "ballast.simplyblock.io/spec"

// fetch reads an object into obj, if it exists. What simplyblock's operator made is not in the
// cache until it has been taken over.
func fetch(ctx context.Context, env deps.Env, obj client.Object) (found bool, err error) {
	key := client.ObjectKeyFromObject(obj)
	if err = env.Client.Get(ctx, key, obj); apierrors.IsNotFound(err) {
		err = env.Live.Get(ctx, key, obj)
	}
	if client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading %s: %w", key.Name, err)
	}
	return err == nil, nil
}

// ensure creates want, or updates the stored object if sync changes it. It strips owners, which
// would let the deletion of a set take the plane along.
func ensure[T any, P interface {
	*T
	client.Object
}](ctx context.Context, env deps.Env, want P, sync func(have, want P)) error {
	have := P(new(T))
	have.GetObjectKind().SetGroupVersionKind(want.GetObjectKind().GroupVersionKind())
	have.SetNamespace(want.GetNamespace())
	have.SetName(want.GetName())
	found, err := fetch(ctx, env, have)
	if err != nil {
		return err
	}
	if !found {
		sync(want, want)
		err = client.IgnoreAlreadyExists(env.Client.Create(ctx, want))
	} else {
		before := have.DeepCopyObject()
		have.SetOwnerReferences(nil)
		have.SetLabels(labels.Merge(have.GetLabels(), want.GetLabels()))
		if sync(have, want); !equality.Semantic.DeepEqual(have, before) {
			err = env.Client.Update(ctx, have)
		}
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", want.GetName(), err)
	}
	return nil
}

func syncConfigMap(have, want *corev1.ConfigMap) { have.Data = want.Data }

func syncService(have, want *corev1.Service) {
	have.Spec.Ports, have.Annotations = want.Spec.Ports, labels.Merge(have.Annotations, want.Annotations)
}

func syncEndpoints(have, want *discoveryv1.EndpointSlice) {
	have.Endpoints, have.Ports = want.Endpoints, want.Ports
}

// syncDaemonSet ignores the API server's defaults. The fingerprint shows what the set has dropped,
// which a comparison of the fields that it does set cannot.
func syncDaemonSet(have, want *appsv1.DaemonSet) {
	spec, _ := json.Marshal(want.Spec) //nolint:errchkjson // API types always encode.
	fingerprint := manifest.Fingerprint(string(spec))
	switch recorded, inherited := have.Annotations[annotationSpec], "inherited-"+fingerprint; {
	case have.UID != "" && (recorded == "" || recorded == inherited) && sameAgents(&have.Spec.Template, &want.Spec.Template):
		// The template of simplyblock's operator stays until the set changes, so a takeover rolls no pod.
		have.Spec.UpdateStrategy = want.Spec.UpdateStrategy
		metav1.SetMetaDataAnnotation(&have.ObjectMeta, annotationSpec, inherited)
	case recorded != fingerprint || !equality.Semantic.DeepDerivative(want.Spec, have.Spec):
		have.Spec = want.Spec
		metav1.SetMetaDataAnnotation(&have.ObjectMeta, annotationSpec, fingerprint)
	}
}

// sameAgents compares what an installation can change behind the set's back: the image and TLS.
func sameAgents(have, want *corev1.PodTemplateSpec) bool {
	return have.Spec.Containers[0].Image == want.Spec.Containers[0].Image &&
		have.Annotations[manifest.AnnotationTLSRevision] == want.Annotations[manifest.AnnotationTLSRevision] && sameTLS(have, want)
}

func sameTLS(have, want *corev1.PodTemplateSpec) bool {
	setting := func(pod *corev1.PodTemplateSpec, name string) string {
		env := pod.Spec.Containers[0].Env
		if i := slices.IndexFunc(env, func(v corev1.EnvVar) bool { return v.Name == name }); i >= 0 {
			return env[i].Value
		}
		return ""
	}
	return !slices.ContainsFunc([]string{"SB_TLS_SERVE", "SB_TLS_PROVIDER", "SB_TLS_CONNECT"}, func(name string) bool {
		return !strings.EqualFold(setting(have, name), setting(want, name))
	})
}
