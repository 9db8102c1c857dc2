package bundle

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
	"github.com/ballast-storage/ballast/internal/manifest"
)

const logLines = 5000

type filter func(unstructured.Unstructured) bool

// AddObjects adds what Ballast works with in the given namespaces, and the workers, volumes and backups.
func (b *Bundle) AddObjects(ctx context.Context, c *kube.Client, namespaces []string) {
	kinds := []schema.GroupVersionKind{
		c.Kind(&corev1.Pod{}),
		c.Kind(&corev1.Event{}),
		c.Kind(&appsv1.DaemonSet{}),
		c.Kind(&batchv1.Job{}),
		c.Kind(&policyv1.PodDisruptionBudget{}),
	}
	known := c.Scheme().KnownTypes(v1alpha1.GroupVersion)
	for _, kind := range slices.Sorted(maps.Keys(known)) {
		if known[kind+"List"] == nil || kind == "StorageReview" {
			continue
		}
		// These stand beside their PVCs. If that is refused, the given namespaces are better than none.
		everywhere := kind == "StorageBackup" || kind == "BackupRestore"
		if gvk := v1alpha1.GroupVersion.WithKind(kind); !everywhere || !b.addList(ctx, c, gvk, "", nil) {
			kinds = append(kinds, gvk)
		}
	}
	for _, namespace := range namespaces {
		for _, kind := range kinds {
			b.addList(ctx, c, kind, namespace, nil)
		}
	}
	b.addList(ctx, c, c.Kind(&corev1.Node{}), "", nil)
	b.addList(ctx, c, c.Kind(&storagev1.StorageClass{}), "", ofDriver("provisioner"))
	b.addVolumes(ctx, c)
}

// addVolumes knows a restored PVC by its PV, and one that has no PV yet by its provisioner.
func (b *Bundle) addVolumes(ctx context.Context, c *kube.Client) {
	served, provisioned := ofDriver("spec", "csi", "driver"), ofDriver("metadata", "annotations", "volume.kubernetes.io/storage-provisioner")
	claimed := sets.New[client.ObjectKey]()
	b.addList(ctx, c, c.Kind(&corev1.PersistentVolume{}), "", func(pv unstructured.Unstructured) bool {
		if !served(pv) {
			return false
		}
		claim, _, _ := unstructured.NestedStringMap(pv.Object, "spec", "claimRef")
		claimed.Insert(client.ObjectKey{Namespace: claim["namespace"], Name: claim["name"]})
		return true
	})
	b.addList(ctx, c, c.Kind(&corev1.PersistentVolumeClaim{}), "", func(pvc unstructured.Unstructured) bool {
		return claimed.Has(client.ObjectKeyFromObject(&pvc)) || provisioned(pvc)
	})
}

func ofDriver(field ...string) filter {
	return func(obj unstructured.Unstructured) bool {
		driver, _, _ := unstructured.NestedString(obj.Object, field...)
		return driver == v1alpha1.CSIDriver
	}
}

func (b *Bundle) addList(ctx context.Context, c *kube.Client, kind schema.GroupVersionKind, namespace string, keep filter) (listed bool) {
	name := path.Join("objects", namespace, strings.ToLower(kind.Kind)+".yaml")
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := c.List(ctx, &list, client.InNamespace(namespace)); err != nil {
		b.missing(name, err)
		return false
	}
	var documents []byte
	for _, item := range list.Items {
		if keep == nil || keep(item) {
			document, err := yaml.Marshal(redact(item.Object))
			b.missing(name, err)
			documents = append(append(documents, "---\n"...), document...)
		}
	}
	if len(documents) > 0 {
		b.add(name, documents)
	}
	return true
}

// AddLogs adds the end of the logs of Ballast's own pods. Those of simplyblock's are left out,
// since nothing tells which of their words are secret.
func (b *Bundle) AddLogs(ctx context.Context, c *kube.Client, namespace string) {
	var pods corev1.PodList
	core, err := typedcorev1.NewForConfig(c.Config)
	if err == nil {
		err = c.List(ctx, &pods, client.InNamespace(namespace))
	}
	b.missing(path.Join("logs", namespace), err)
	for _, pod := range pods.Items {
		if !manifest.IsOperator(pod.Labels) && pod.Labels[manifest.LabelRole] != manifest.GuardRole && pod.Labels[v1alpha1.LabelPathsFor] == "" {
			continue
		}
		for _, container := range pod.Status.ContainerStatuses {
			add := func(suffix string, previous bool) {
				options := &corev1.PodLogOptions{Container: container.Name, Previous: previous, TailLines: new(int64(logLines))}
				log, err := core.Pods(namespace).GetLogs(pod.Name, options).Do(ctx).Raw()
				if err != nil {
					log = nil
				}
				b.AddText(path.Join("logs", namespace, fmt.Sprintf("%s_%s%s.log", pod.Name, container.Name, suffix)), string(log), err)
			}
			if add("", false); container.RestartCount > 0 {
				add("_previous", true)
			}
		}
	}
}
