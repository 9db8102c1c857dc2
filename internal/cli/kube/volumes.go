package kube

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// Names lists the objects of a kind in the namespace of -n, or else in all that the caller may see.
func (c *Client) Names(ctx context.Context, kind client.Object) ([]client.ObjectKey, error) {
	return c.namesIn(ctx, kind, c.Namespace)
}

func (c *Client) namesIn(ctx context.Context, kind client.Object, namespace string) ([]client.ObjectKey, error) {
	var list metav1.PartialObjectMetadataList
	gvk := c.Kind(kind)
	list.SetGroupVersionKind(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
	err := c.List(ctx, &list, client.InNamespace(namespace))
	if apierrors.IsForbidden(err) && namespace == "" {
		err = c.List(ctx, &list, client.InNamespace(c.Home))
	}
	if err != nil {
		return nil, fmt.Errorf("listing %ss: %w", gvk.Kind, err)
	}
	keys := make([]client.ObjectKey, len(list.Items))
	for i := range list.Items {
		keys[i] = client.ObjectKeyFromObject(&list.Items[i])
	}
	return keys, nil
}

// Find reads the object named name or namespace/name. Without a namespace it looks in the current
// one, and then, unless -n is given, for the only one of that name.
func (c *Client) Find(ctx context.Context, what, name string, into client.Object) error {
	key, scope := client.ObjectKey{Namespace: c.Home, Name: name}, c.Namespace
	if namespace, rest, ok := strings.Cut(name, "/"); ok {
		key, scope = client.ObjectKey{Namespace: namespace, Name: rest}, namespace
	}
	var denied error
	if key.Namespace != "" && key.Name != "" && !strings.ContainsAny(key.Name, "/%") {
		switch err := c.Get(ctx, key, into); {
		case apierrors.IsForbidden(err):
			denied = err
		case !apierrors.IsNotFound(err):
			return err
		}
	}
	keys, err := c.namesIn(ctx, into, "")
	if apierrors.IsForbidden(err) && scope != "" {
		keys, err = c.namesIn(ctx, into, scope)
	}
	var all, same []string
	var match client.ObjectKey
	for _, other := range keys {
		all = append(all, other.String())
		if other.Name == key.Name && scope == "" {
			same, match = append(same, other.String()), other
		}
	}
	switch {
	case len(same) == 1:
		return c.Get(ctx, match, into)
	case len(same) > 1:
		return Ambiguous(what, name, same)
	case denied != nil && scope != "", denied != nil && err != nil:
		return denied
	case err != nil:
		return &NameError{Problem: fmt.Sprintf("no %s is named %q in namespace %s", what, key.Name, key.Namespace)}
	case scope != "":
		what += " in namespace " + scope
	}
	return Unknown(what, key.Name, all)
}

// InHome puts the current namespace before a name that has none. Commands that change something use it, so that they never take
// another namespace's object of the same name.
func (c *Client) InHome(name string) string {
	if strings.Contains(name, "/") {
		return name
	}
	return c.Home + "/" + name
}

// Volume is a bound PVC of simplyblock's driver.
type Volume struct {
	PVC     *corev1.PersistentVolumeClaim
	UUID    string
	Cluster *v1alpha1.StorageCluster
}

func (v Volume) String() string { return client.ObjectKeyFromObject(v.PVC).String() }

// FindVolume returns the volume of the PVC that a name means.
func (c *Client) FindVolume(ctx context.Context, name string) (Volume, error) {
	pvc := &corev1.PersistentVolumeClaim{}
	if err := c.Find(ctx, "PVC", name, pvc); err != nil {
		return Volume{}, err
	}
	return c.VolumeOf(ctx, pvc)
}

// VolumeOf returns a PVC's volume.
func (c *Client) VolumeOf(ctx context.Context, pvc *corev1.PersistentVolumeClaim) (Volume, error) {
	volume := Volume{PVC: pvc}
	if pvc.Spec.VolumeName == "" {
		return volume, fmt.Errorf("PVC %s has no volume yet; see `kubectl ballast why %s`", volume, volume)
	}
	var pv corev1.PersistentVolume
	if err := c.Get(ctx, client.ObjectKey{Name: pvc.Spec.VolumeName}, &pv); err != nil {
		return volume, fmt.Errorf("reading the PV of %s: %w", volume, err)
	}
	handle, err := volumes.HandleOf(&pv)
	if err != nil {
		return volume, fmt.Errorf("PVC %s is not on simplyblock: %w", volume, err)
	}
	clusters, err := c.AllClusters(ctx)
	if err != nil {
		return volume, err
	}
	for i := range clusters {
		if clusters[i].Status.UUID == handle.ClusterID {
			return Volume{pvc, handle.VolumeID, &clusters[i]}, nil
		}
	}
	return volume, fmt.Errorf(
		"PVC %s belongs to cluster %s, which no StorageCluster in view stands for; apply it again, or leave out --storage-cluster",
		volume,
		handle.ClusterID,
	)
}

// Facts asks the operator about one volume.
func (c *Client) Facts(ctx context.Context, volume Volume) (v1alpha1.VolumeFacts, error) {
	answer, err := c.Ask(ctx, volume.Cluster, v1alpha1.StorageReviewSpec{Question: v1alpha1.AskVolumes, Volume: volume.UUID})
	if err != nil {
		return v1alpha1.VolumeFacts{}, err
	}
	if len(answer.Volumes) == 0 {
		return v1alpha1.VolumeFacts{}, fmt.Errorf(
			"the backend no longer lists volume %s of PVC %s; restore it from a backup",
			volume.UUID,
			volume,
		)
	}
	return answer.Volumes[0], nil
}

// Volumes asks the operator for all of a cluster's volumes, page by page.
func (c *Client) Volumes(ctx context.Context, cluster *v1alpha1.StorageCluster) ([]v1alpha1.VolumeFacts, error) {
	var volumes []v1alpha1.VolumeFacts
	for spec := (v1alpha1.StorageReviewSpec{Question: v1alpha1.AskVolumes}); ; {
		answer, err := c.Ask(ctx, cluster, spec)
		volumes, spec.After = append(volumes, answer.Volumes...), answer.Next
		if err != nil || spec.After == "" {
			return volumes, err
		}
	}
}
