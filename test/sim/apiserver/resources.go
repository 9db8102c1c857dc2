package apiserver

import (
	"io/fs"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"

	"github.com/ballast-storage/ballast/deploy"
)

// resource is a kind that the server serves.
type resource struct {
	schema.GroupVersionKind

	plural     string
	shortNames []string
	namespaced bool
	hasStatus  bool
	// hasGeneration is set where a change outside the metadata and the status counts a generation.
	hasGeneration bool
	// schema is nil for a built-in kind.
	schema *structuralschema.Structural
}

func (r *resource) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.Group, Resource: r.plural}
}

// resources never changes, so all simulations share it.
var resources = sync.OnceValue(func() []*resource { return append(builtIns(), customResources()...) })

func resourceNamed(group, plural string) *resource {
	for _, r := range resources() {
		if r.plural == plural && r.Group == group {
			return r
		}
	}
	return nil
}

func builtIns() []*resource {
	const namespaced, status, generation = 1, 2, 4
	var all []*resource
	add := func(group string, traits int, kinds ...string) {
		for _, kind := range kinds {
			gvk := schema.GroupVersionKind{Group: group, Version: "v1", Kind: kind}
			plural, _ := meta.UnsafeGuessKindToResource(gvk)
			all = append(all, &resource{
				GroupVersionKind: gvk, plural: plural.Resource,
				namespaced: traits&namespaced != 0, hasStatus: traits&status != 0, hasGeneration: traits&generation != 0,
			})
		}
	}
	add("", status, "Namespace", "Node", "PersistentVolume")
	add("", namespaced, "ConfigMap", "Event", "Secret", "ServiceAccount")
	add("", namespaced|status, "PersistentVolumeClaim", "Service")
	add("", namespaced|status|generation, "Pod")
	add("admissionregistration.k8s.io", generation, "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration",
		"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding")
	add("apps", namespaced|status|generation, "DaemonSet", "Deployment", "StatefulSet")
	add("batch", namespaced|status|generation, "Job")
	add("cluster.x-k8s.io", namespaced|status, "Machine")
	add("karpenter.sh", status, "NodeClaim")
	add("coordination.k8s.io", namespaced, "Lease")
	add("discovery.k8s.io", namespaced|generation, "EndpointSlice")
	add("events.k8s.io", namespaced, "Event")
	add("policy", namespaced|status|generation, "PodDisruptionBudget")
	add("rbac.authorization.k8s.io", 0, "ClusterRole", "ClusterRoleBinding")
	add("rbac.authorization.k8s.io", namespaced, "Role", "RoleBinding")
	add("storage.k8s.io", 0, "StorageClass")
	return all
}

// customResources reads the CRDs that Ballast ships. They are embedded, so an error is a bug.
func customResources() []*resource {
	files, err := fs.Glob(deploy.FS, "crd/*.yaml")
	utilruntime.Must(err)
	var all []*resource
	for _, file := range files {
		content, err := deploy.FS.ReadFile(file)
		utilruntime.Must(err)
		var crd apiextensionsv1.CustomResourceDefinition
		utilruntime.Must(yaml.Unmarshal(content, &crd))
		version, names := crd.Spec.Versions[0], crd.Spec.Names
		var props apiextensions.JSONSchemaProps
		utilruntime.Must(apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &props, nil))
		structural, err := structuralschema.NewStructural(&props)
		utilruntime.Must(err)
		all = append(all, &resource{
			GroupVersionKind: schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: names.Kind},
			plural:           names.Plural, shortNames: names.ShortNames, schema: structural,
			namespaced:    crd.Spec.Scope == apiextensionsv1.NamespaceScoped,
			hasStatus:     version.Subresources != nil && version.Subresources.Status != nil,
			hasGeneration: true,
		})
	}
	return all
}
