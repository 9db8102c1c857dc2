package webhook

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// The match condition keeps every write that sets no pin away from the operator.
// +kubebuilder:webhook:name=pin.ballast.simplyblock.io,path=/validate-v1-pvc-pinned-volume,mutating=false,failurePolicy=ignore,sideEffects=None,timeoutSeconds=5,groups="",resources=persistentvolumeclaims,verbs=create;update,versions=v1,admissionReviewVersions=v1,serviceName=simplyblock-operator-webhook-service,serviceNamespace=simplyblock,patch=`{"matchConditions":[{"name":"pin-changes","expression":"has(object.metadata.annotations) && ['simplyblock.io/selected-storage-node', 'simplyblock.io/pinned-volume', 'simplyblock.io/host-id', 'simplybk/host-id'].exists(k, k in object.metadata.annotations && (oldObject == null || !has(oldObject.metadata.annotations) || !(k in oldObject.metadata.annotations) || oldObject.metadata.annotations[k] != object.metadata.annotations[k]))"}]}`

// pinCheck refuses a new pin that names no node. One that is already stored never blocks a write.
// It lets a PVC through when it cannot tell.
type pinCheck struct{ deps.Env }

func (c pinCheck) ValidateCreate(ctx context.Context, pvc *corev1.PersistentVolumeClaim) (admission.Warnings, error) {
	return c.ValidateUpdate(ctx, &corev1.PersistentVolumeClaim{}, pvc)
}

func (c pinCheck) ValidateUpdate(ctx context.Context, before, after *corev1.PersistentVolumeClaim) (admission.Warnings, error) {
	ctx, cancel := context.WithTimeout(ctx, backendTimeout)
	defer cancel()
	clusters, ours := clustersOf(ctx, c.Client, after)
	if !ours {
		return nil, nil
	}
	var warnings admission.Warnings
	preferred := volumes.Pins(after.Annotations).Preferred
	for _, key := range volumes.PinKeys {
		pin := placement.Pin{Key: key, Value: after.Annotations[key]}
		if strings.TrimSpace(pin.Value) == "" || pin.Value == before.Annotations[key] {
			continue
		}
		if err := c.checkPin(ctx, clusters, pin); err != nil {
			log.FromContext(ctx).Info("Refused a pin", "pvc", client.ObjectKeyFromObject(after), "reason", err.Error())
			return nil, err
		}
		if !strings.EqualFold(pin.Value, preferred.Value) {
			warnings = append(warnings,
				fmt.Sprintf("%s takes precedence over %s; change that one to move the volume now", preferred.Key, key))
		}
	}
	return warnings, nil
}

func (pinCheck) ValidateDelete(context.Context, *corev1.PersistentVolumeClaim) (admission.Warnings, error) {
	return nil, nil
}

// checkPin refuses a UUID only if a fresh state of every cluster in question lacks that node.
func (c pinCheck) checkPin(ctx context.Context, clusters []v1alpha1.StorageCluster, pin placement.Pin) error {
	_, refusal := placement.ParsePin(pin)
	if refusal != nil {
		return refusal
	}
	for i := range clusters {
		state, err := c.Observer.Cached(ctx, &clusters[i])
		if err == nil && placement.CheckPin(state, pin) != nil {
			state, err = c.Observer.Read(ctx, &clusters[i], observer.Nodes)
		}
		if err != nil {
			return nil //nolint:nilerr // The event InvalidPinTarget covers what slips through.
		}
		refusal = placement.CheckPin(state, pin)
		if refusal == nil {
			break
		}
	}
	return refusal
}
