package volumes

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Bindings returns, by volume UUID, what the cache knows of those volumes that have a PV.
func Bindings(ctx context.Context, cache client.Reader, volumes []storage.Volume) (map[string]placement.Binding, error) {
	bindings := map[string]placement.Binding{}
	for _, volume := range volumes {
		pvs, err := PVs(ctx, cache, volume.ID)
		if err != nil {
			return nil, err
		}
		if len(pvs) == 0 {
			continue
		}
		binding := placement.Binding{PV: pvs[0].Name}
		if ref := pvs[0].Spec.ClaimRef; ref != nil {
			var pvc corev1.PersistentVolumeClaim
			key := client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}
			if err := cache.Get(ctx, key, &pvc); client.IgnoreNotFound(err) != nil {
				return nil, fmt.Errorf("reading PVC %s: %w", key, err)
			}
			// A released PV still names its old PVC, and a new PVC may have the same name.
			samePVC := ref.UID == "" || ref.UID == pvc.UID
			if pvc.Name != "" && samePVC {
				binding.PVC, binding.Pins = key.String(), Pins(pvc.Annotations)
			}
		}
		bindings[volume.ID] = binding
	}
	return bindings, nil
}

// PinKeys are the spellings of a pin, the preferred one first.
var PinKeys = []string{
	v1alpha1.AnnotationSelectedNode,
	v1alpha1.AnnotationPinnedVolume,
	v1alpha1.AnnotationHostID,
	v1alpha1.AnnotationLegacyHostID,
}

// Pins reads the four spellings of a pin. Empty means absent, except for pinned-volume, whose
// documentation lets an empty value hold a volume in place.
func Pins(annotations map[string]string) placement.Pins {
	var pins placement.Pins
	if value, ok := annotations[v1alpha1.AnnotationPinnedVolume]; ok {
		pins.Directed = placement.Pin{Key: v1alpha1.AnnotationPinnedVolume, Value: value}
	}
	for _, key := range PinKeys {
		if value := annotations[key]; strings.TrimSpace(value) != "" || key == pins.Directed.Key {
			pins.Preferred = placement.Pin{Key: key, Value: value}
			break
		}
	}
	return pins
}
