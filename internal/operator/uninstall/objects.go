package uninstall

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
)

// workFinalizers stand on a request while giving it up would leave something half done.
var workFinalizers = []string{v1alpha1.FinalizerOperation, v1alpha1.FinalizerClusterOps, v1alpha1.FinalizerRestore, v1alpha1.FinalizerThaw}

func ours(finalizer string) bool {
	return strings.HasPrefix(finalizer, v1alpha1.GroupVersion.Group+"/") || strings.HasPrefix(finalizer, "ballast.simplyblock.io/")
}

// finalized lists the objects, of all the kinds that Ballast serves, that carry one of its finalizers.
func (u *Uninstaller) finalized(ctx context.Context) (objects []metav1.PartialObjectMetadata, err error) {
	kinds := u.Client.Scheme().KnownTypes(v1alpha1.GroupVersion)
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		if kinds[kind+"List"] == nil {
			continue
		}
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind + "List"))
		if err := u.Client.List(ctx, &list); err != nil {
			return nil, fmt.Errorf("listing each %s: %w", kind, err)
		}
		for _, object := range list.Items {
			if slices.ContainsFunc(object.Finalizers, ours) {
				object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
				objects = append(objects, object)
			}
		}
	}
	return objects, nil
}

// inProgress names the work that needs the operator to end well.
func (u *Uninstaller) inProgress(ctx context.Context) (work []string, err error) {
	objects, err := u.finalized(ctx)
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		if slices.ContainsFunc(object.Finalizers, func(finalizer string) bool { return slices.Contains(workFinalizers, finalizer) }) {
			work = append(work, fmt.Sprintf("%s %s/%s is under way (let it end, or delete it)", object.Kind, object.Namespace, object.Name))
		}
	}
	var clusters v1alpha1.StorageClusterList
	if err := u.Client.List(ctx, &clusters); err != nil {
		return nil, fmt.Errorf("listing the clusters: %w", err)
	}
	for _, cluster := range clusters.Items {
		for _, drain := range cluster.Status.Drains {
			work = append(work, fmt.Sprintf("worker %s is being drained (uncordon it, so that its storage is started again)", drain.Worker))
		}
	}
	return work, nil
}

func (u *Uninstaller) removeFinalizers(ctx context.Context) error {
	objects, err := u.finalized(ctx)
	if err != nil {
		return err
	}
	for _, listed := range objects {
		err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
			object := listed.DeepCopy()
			if err := u.Client.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
				return err
			}
			patch := client.MergeFromWithOptions(object.DeepCopy(), client.MergeFromWithOptimisticLock{})
			object.Finalizers = slices.DeleteFunc(object.Finalizers, ours)
			return u.Client.Patch(ctx, object, patch)
		})
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("removing the finalizers of %s %s/%s: %w", listed.Kind, listed.Namespace, listed.Name, err)
		}
	}
	u.Log.Printf("removed the finalizers of %d objects", len(objects))
	return nil
}

// removeGuards does not wait for kubelets: a released guard holds nothing, and ends with its pod.
func (u *Uninstaller) removeGuards(ctx context.Context) error {
	var pods corev1.PodList
	if err := u.Client.List(ctx, &pods, client.MatchingLabels{manifest.LabelRole: manifest.GuardRole}); err != nil {
		return fmt.Errorf("listing the Node Manager pods: %w", err)
	}
	guards := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Annotations[manifest.AnnotationGuardCluster] == "" })
	for _, pod := range guards {
		patch := client.MergeFrom(pod.DeepCopy())
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, v1alpha1.AnnotationGuardReleased, "Ballast is being uninstalled")
		err := u.Client.Patch(ctx, &pod, patch)
		if err == nil {
			err = u.Client.Delete(ctx, &pod, client.GracePeriodSeconds(0))
		}
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("removing pod %s/%s: %w", pod.Namespace, pod.Name, err)
		}
	}
	u.Log.Printf("removed %d Node Manager pods", len(guards))
	return nil
}

func (u *Uninstaller) removePDBs(ctx context.Context) error {
	var pdbs policyv1.PodDisruptionBudgetList
	err := u.Client.List(
		ctx,
		&pdbs,
		client.MatchingLabels{manifest.LabelManagedBy: manifest.Manager},
		client.HasLabels{manifest.LabelWorker},
	)
	if err != nil {
		return fmt.Errorf("listing the PDBs: %w", err)
	}
	for _, pdb := range pdbs.Items {
		if err := u.Client.Delete(ctx, &pdb); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting PDB %s/%s: %w", pdb.Namespace, pdb.Name, err)
		}
	}
	u.Log.Printf("removed %d PDBs", len(pdbs.Items))
	return nil
}
