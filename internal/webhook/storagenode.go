// Package webhook holds the admission checks that CEL cannot express.
package webhook

import (
	"context"
	"fmt"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// The match condition lets every other update through while the operator is down.
// +kubebuilder:webhookconfiguration:mutating=false,name=simplyblock-operator-validating-webhook-configuration
// +kubebuilder:webhook:name=worker.storagenode.ballast.simplyblock.io,path=/validate-storage-simplyblock-io-v1alpha1-storagenode,mutating=false,failurePolicy=fail,sideEffects=None,groups=storage.simplyblock.io,versions=v1alpha1,resources=storagenodes,verbs=update,admissionReviewVersions=v1,serviceName=simplyblock-operator-webhook-service,serviceNamespace=simplyblock,patch=`{"matchConditions":[{"name":"worker-changes","expression":"object.?spec.?workerNode != oldObject.?spec.?workerNode"}]}`

// serveStorageNodes adds the webhook that protects a StorageNode's worker.
// The operator runs as the given service account.
func serveStorageNodes(manager ctrl.Manager, namespace, serviceAccount string) error {
	guard := workerGuard{operator: operatorUser(namespace, serviceAccount)}
	return ctrl.NewWebhookManagedBy(manager, &v1alpha1.StorageNode{}).WithValidator(guard).Complete()
}

// workerGuard lets only the operator change a StorageNode's worker, since the edit alone would
// relocate nothing.
type workerGuard struct{ operator string }

func (g workerGuard) ValidateUpdate(ctx context.Context, before, after *v1alpha1.StorageNode) (admission.Warnings, error) {
	request, err := admission.RequestFromContext(ctx)
	if err != nil {
		return nil, err
	}
	if before.Spec.WorkerNode != after.Spec.WorkerNode && request.UserInfo.Username != g.operator {
		log.FromContext(ctx).Info("Refused a change of spec.workerNode", "storageNode", after.Name,
			"reason", "only the operator may change it")
		return nil, fmt.Errorf("spec.workerNode: only the operator may change it, since the storage node would stay on %s; "+
			"to move the node, create a StorageNodeOps with action migrate", before.Spec.WorkerNode)
	}
	return nil, nil
}

func (workerGuard) ValidateCreate(context.Context, *v1alpha1.StorageNode) (admission.Warnings, error) {
	return nil, nil
}

func (workerGuard) ValidateDelete(context.Context, *v1alpha1.StorageNode) (admission.Warnings, error) {
	return nil, nil
}
