package metrics

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/status"
)

var resourceStalled = describe(
	"resource_stalled",
	"1 if a cluster, set, node, pool or backup policy needs a person.",
	LabelNamespace,
	"kind",
	"name",
)

func (s scrape) resources(ctx context.Context) error {
	var errs []error
	for kind, list := range map[string]client.ObjectList{
		"StorageCluster": &v1alpha1.StorageClusterList{},
		"StorageNodeSet": &v1alpha1.StorageNodeSetList{},
		"StorageNode":    &v1alpha1.StorageNodeList{},
		"StoragePool":    &v1alpha1.StoragePoolList{},
		"BackupPolicy":   &v1alpha1.BackupPolicyList{},
	} {
		errs = append(errs, s.list(ctx, list), meta.EachListItem(list, func(item runtime.Object) error {
			if obj, ok := item.(status.Object); ok {
				s.gauge(
					resourceStalled,
					flag(meta.IsStatusConditionTrue(obj.Standard().Conditions, v1alpha1.ConditionStalled)),
					obj.GetNamespace(),
					kind,
					obj.GetName(),
				)
			}
			return nil
		}))
	}
	return errors.Join(errs...)
}
