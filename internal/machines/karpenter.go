package machines

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// +kubebuilder:rbac:groups=karpenter.sh,resources=nodeclaims,verbs=list

const (
	labelNodePool = "karpenter.sh/nodepool"
	// AnnotationDoNotDisrupt on a Node or a pod keeps Karpenter from consolidating the Node, or replacing it for drift.
	AnnotationDoNotDisrupt = "karpenter.sh/do-not-disrupt"
)

// NodeClaim is one of Karpenter's machines.
type NodeClaim struct {
	// Worker is the name of its Node, or empty.
	Worker            string
	Deleting, Drifted bool
}

// OfKarpenter reports whether a worker is a NodeClaim's.
func OfKarpenter(worker *corev1.Node) bool { return worker.Labels[labelNodePool] != "" }

// ListNodeClaims returns all, or none if no worker is Karpenter's.
func ListNodeClaims(ctx context.Context, from client.Client, workers map[string]*corev1.Node) (all []NodeClaim, err error) {
	if !slices.ContainsFunc(slices.Collect(maps.Values(workers)), OfKarpenter) {
		return nil, nil
	}
	err = each(ctx, from, schema.GroupKind{Group: "karpenter.sh", Kind: "NodeClaim"}, func(obj *unstructured.Unstructured, s status) {
		all = append(all, NodeClaim{
			Worker:   s.Status.NodeName,
			Deleting: obj.GetDeletionTimestamp() != nil,
			Drifted:  meta.IsStatusConditionTrue(s.Status.Conditions, "Drifted"),
		})
	})
	return all, err
}
