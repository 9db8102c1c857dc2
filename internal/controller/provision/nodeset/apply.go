package nodeset

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/manifest"
)

// The cache needs to list everywhere, but Ballast writes only where it has been given the Role.
// +kubebuilder:rbac:groups="",resources=configmaps;services;serviceaccounts,verbs=list;watch
// +kubebuilder:rbac:groups=apps,resources=daemonsets,verbs=list;watch
// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices,verbs=list;watch
// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=services;serviceaccounts,verbs=get;create;patch
// +kubebuilder:rbac:groups="",namespace=simplyblock,resources=configmaps,verbs=get;create;patch;delete
// +kubebuilder:rbac:groups=apps,namespace=simplyblock,resources=daemonsets,verbs=get;create;patch;delete
// +kubebuilder:rbac:groups=discovery.k8s.io,namespace=simplyblock,resources=endpointslices,verbs=get;create;patch;delete

const (
	// fieldOwner is Ballast's name in managedFields.
	fieldOwner = "ballast"
	// annotationFingerprint holds a hash of what was last applied. It shows that a field has been
	// dropped, which a comparison of the remaining fields cannot.
	annotationFingerprint = "ballast.simplyblock.io/spec"
)

// apply makes the stored object match want, by server-side apply. It sends nothing if the object
// matches already, so that an idle cluster causes no writes.
func apply(ctx context.Context, env deps.Env, want client.Object) error {
	desired, err := applyConfiguration(env.Client, want)
	if err != nil {
		return err
	}
	key, kind := client.ObjectKeyFromObject(want), desired.GetKind()
	var stored client.Object
	// The second read rules out a stale cache, and brings the managedFields that the cache drops.
	for _, reader := range []client.Reader{env.Client, env.Live} {
		blank, err := env.Client.Scheme().New(desired.GroupVersionKind())
		if err != nil {
			return err
		}
		stored = blank.(client.Object)
		if err := reader.Get(ctx, key, stored); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading %s: %w", key.Name, err)
		}
		if upToDate(stored, desired) {
			return nil
		}
	}
	if err := takeOver(ctx, env.Client, stored); err != nil {
		return err
	}
	err = env.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(desired), client.FieldOwner(fieldOwner), client.ForceOwnership)
	if err != nil {
		return fmt.Errorf("writing %s: %w", key.Name, err)
	}
	log.FromContext(ctx).Info("Applied an object of the storage plane", "kind", kind, "object", key)
	return restoreMetadata(ctx, env.Client, stored, desired)
}

// applyConfiguration returns the fields of want that Ballast owns, with their fingerprint.
func applyConfiguration(c client.Client, want client.Object) (*unstructured.Unstructured, error) {
	kind, err := c.GroupVersionKindFor(want)
	if err != nil {
		return nil, err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(want)
	if err != nil {
		return nil, err
	}
	delete(fields, "status")
	desired := &unstructured.Unstructured{Object: fields}
	desired.SetGroupVersionKind(kind)
	return desired, unstructured.SetNestedField(fields, fingerprint(want), "metadata", "annotations", annotationFingerprint)
}

// fingerprint hashes an object. For a DaemonSet it hashes only the spec, as every release has done:
// another value would end keepsInheritedTemplate, and so replace the pods.
func fingerprint(obj client.Object) string {
	var content any = obj
	if daemonSet, ok := obj.(*appsv1.DaemonSet); ok {
		content = daemonSet.Spec
	}
	encoded, _ := json.Marshal(content) //nolint:errchkjson // API types always encode.
	return manifest.Fingerprint(string(encoded))
}

// upToDate reports whether stored has every desired field, and no owner. It may have more fields,
// such as the API server's defaults.
func upToDate(stored client.Object, desired *unstructured.Unstructured) bool {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(stored)
	if err != nil || len(stored.GetOwnerReferences()) > 0 {
		return false
	}
	fields["apiVersion"], fields["kind"] = desired.GetAPIVersion(), desired.GetKind()
	return equality.Semantic.DeepDerivative(desired.Object, fields) && !hasExtraEntries(fields, desired.Object)
}

// hasExtraEntries reports whether somebody has added to a list or map that is wholly Ballast's, such as the endpoints in DNS.
func hasExtraEntries(stored, desired map[string]any) bool {
	entries := func(object map[string]any, path []string) int {
		switch value, _, _ := unstructured.NestedFieldNoCopy(object, path...); value := value.(type) {
		case []any:
			return len(value)
		case map[string]any:
			return len(value)
		}
		return 0
	}
	return slices.ContainsFunc([][]string{{"endpoints"}, {"ports"}, {"data"}, {"spec", "ports"}}, func(path []string) bool {
		return entries(stored, path) > entries(desired, path)
	})
}

// applyDaemonSet is apply, but leaves the pod template of simplyblock's operator until the set changes.
func applyDaemonSet(ctx context.Context, env deps.Env, want *appsv1.DaemonSet) error {
	stored := &appsv1.DaemonSet{}
	found, err := get(ctx, env, client.ObjectKeyFromObject(want), stored)
	if err != nil {
		return err
	}
	if found && keepsInheritedTemplate(stored, want) {
		return adoptDaemonSet(ctx, env.Client, stored, want)
	}
	return apply(ctx, env, want)
}
