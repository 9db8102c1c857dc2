package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/sandbox/csi"
	"github.com/ballast-storage/ballast/internal/sandbox/worker"
)

// VolumeOptions describe a PVC. All are optional.
type VolumeOptions struct {
	// Namespace, Class and Size default to the example's namespace and class, and 1Gi.
	Namespace, Class, Size string
	// StorageNode is the UUID of the node that gets the volume, without pinning it there.
	StorageNode string
	// Worker is where the pod runs.
	Worker      string
	NoPod       bool
	Annotations map[string]string
}

// Volume is a bound PVC. Its pod, if it has one, bears the same name.
type Volume struct {
	csi.Volume
	Namespace, Name string
	// Worker runs the pod.
	Worker string
	// URL is the volume's NBD export.
	URL string
}

// AddVolume creates a PVC and a pod that uses it, and waits until the pod runs.
func (s *Testbed) AddVolume(ctx context.Context, name string, options VolumeOptions) (Volume, error) {
	pvc, err := newClaim(name, options)
	if err != nil {
		return Volume{}, err
	}
	if err := s.Client.Create(ctx, pvc); err != nil {
		return Volume{}, fmt.Errorf("create PVC %s: %w", name, err)
	}
	key := client.ObjectKeyFromObject(pvc)
	if err := Until(ctx, func(ctx context.Context) error { return s.checkBound(ctx, pvc) }); err != nil {
		return Volume{}, err
	}
	volume := Volume{Namespace: key.Namespace, Name: name, URL: s.NBD + "/" + key.String()}
	if volume.Volume, err = csi.VolumeOf(ctx, s.Client, key); err != nil || options.NoPod {
		return volume, err
	}
	volume.Worker, err = s.AddPod(ctx, name, key, options.Worker)
	return volume, err
}

func (s *Testbed) checkBound(ctx context.Context, pvc *corev1.PersistentVolumeClaim) error {
	if err := s.Client.Get(ctx, client.ObjectKeyFromObject(pvc), pvc); err != nil {
		return err
	}
	if pvc.Status.Phase != corev1.ClaimBound {
		return fmt.Errorf("PVC %s is %s: see its events", pvc.Name, pvc.Status.Phase)
	}
	return nil
}

// AddPod runs a pod that uses a PVC, on the given worker or on any. It returns the worker.
func (s *Testbed) AddPod(ctx context.Context, name string, claim client.ObjectKey, worker string) (string, error) {
	pod := Consumer(name, claim, worker)
	if err := s.Client.Create(ctx, pod); err != nil {
		return "", fmt.Errorf("create pod %s: %w", name, err)
	}
	err := Until(ctx, func(ctx context.Context) error {
		if err := s.Client.Get(ctx, client.ObjectKeyFromObject(pod), pod); err != nil {
			return err
		}
		if pod.Status.Phase != corev1.PodRunning {
			return fmt.Errorf("pod %s is %s", name, pod.Status.Phase)
		}
		return nil
	})
	return pod.Spec.NodeName, err
}

// Consumer returns a pod that mounts a PVC on a worker.
func Consumer(name string, claim client.ObjectKey, worker string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: claim.Namespace, Name: name},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{{
				Name: "app", Image: "example.com/app", VolumeMounts: []corev1.VolumeMount{{Name: "data", MountPath: "/data"}},
			}},
			Volumes: []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
				PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name},
			}}},
			NodeName: worker,
		},
	}
}

// newClaim names the first consumer's worker itself, which spares a second of the scheduler's polling.
func newClaim(name string, options VolumeOptions) (*corev1.PersistentVolumeClaim, error) {
	size, err := apiresource.ParseQuantity(cmp.Or(options.Size, "1Gi"))
	if err != nil {
		return nil, fmt.Errorf("the size of PVC %s: %w", name, err)
	}
	annotations := map[string]string{csi.AnnotationSelectedWorker: cmp.Or(options.Worker, worker.Name(1))}
	if options.StorageNode != "" {
		annotations[csi.AnnotationPlacementHint] = options.StorageNode
	}
	maps.Copy(annotations, options.Annotations)
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: cmp.Or(options.Namespace, Namespace), Name: name, Annotations: annotations},
		Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: new(cmp.Or(options.Class, ExampleClass)),
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: size}},
		},
	}, nil
}
