package disruption

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// refreshDivisor keeps a retrying drain from rewriting the Node at every attempt.
const refreshDivisor = 4

// drainTaints are what autoscalers set instead of a cordon.
var drainTaints = []string{"ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/disruption"}

// Cordoned reports whether a worker is marked as going away. That alone asks for nothing.
func Cordoned(node *corev1.Node) bool {
	return node.Spec.Unschedulable ||
		slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return slices.Contains(drainTaints, t.Key) })
}

// Requested reports whether somebody is asking for the worker.
func Requested(node *corev1.Node, lapse time.Duration) bool {
	return node != nil && (AskedByAnnotation(node) || time.Since(lastAttempt(node)) < lapse)
}

// AskedByAnnotation reports whether the worker's release is asked for without an eviction.
func AskedByAnnotation(node *corev1.Node) bool {
	return AskedForGood(node) || time.Now().Before(AskedUntil(node))
}

// AskedUntil returns the end of a request that lapses unless it is renewed, as a drill's does. It is zero for any other.
func AskedUntil(node *corev1.Node) time.Time {
	until, _ := time.Parse(time.RFC3339, node.Annotations[v1alpha1.AnnotationRelease])
	return until
}

// AskedForGood reports whether the worker is asked for until somebody removes the annotation.
func AskedForGood(node *corev1.Node) bool {
	asked, _ := strconv.ParseBool(node.Annotations[v1alpha1.AnnotationRelease])
	return asked
}

// AskFor asks for a worker's release by its annotation. It does nothing for a worker that is gone.
// sign notes who asks.
func AskFor(ctx context.Context, c client.Client, node *corev1.Node, sign func(*corev1.Node)) error {
	if node == nil || AskedForGood(node) {
		return nil
	}
	changed := node.DeepCopy()
	metav1.SetMetaDataAnnotation(&changed.ObjectMeta, v1alpha1.AnnotationRelease, "true")
	sign(changed)
	return patch(ctx, c, node, changed)
}

func lastAttempt(node *corev1.Node) time.Time {
	at, _ := time.Parse(time.RFC3339Nano, node.Annotations[v1alpha1.AnnotationEvictionAttempt])
	return at
}

// RecordEviction records an attempt to take the worker. It lives on the Node, so that it reaches the
// leader from any replica and survives a restart. sign notes who made it.
func RecordEviction(ctx context.Context, c client.Client, node *corev1.Node, lapse time.Duration, sign func(*corev1.Node)) error {
	if time.Since(lastAttempt(node)) < lapse/refreshDivisor {
		return nil
	}
	changed := node.DeepCopy()
	metav1.SetMetaDataAnnotation(&changed.ObjectMeta, v1alpha1.AnnotationEvictionAttempt, time.Now().UTC().Format(time.RFC3339Nano))
	sign(changed)
	return patch(ctx, c, node, changed)
}

// ForgetEvictions removes the record of eviction attempts, and returns the Node without it.
func ForgetEvictions(ctx context.Context, c client.Client, node *corev1.Node) (*corev1.Node, error) {
	if _, recorded := node.Annotations[v1alpha1.AnnotationEvictionAttempt]; !recorded {
		return node, nil
	}
	changed := node.DeepCopy()
	delete(changed.Annotations, v1alpha1.AnnotationEvictionAttempt)
	delete(changed.Annotations, v1alpha1.AnnotationEvictionBy)
	return changed, patch(ctx, c, node, changed)
}

// Stopped returns the nodes that a drain has stopped on the worker, by the Node's own record.
func Stopped(node *corev1.Node) []string {
	return strings.Fields(node.Annotations[v1alpha1.AnnotationStoppedNodes])
}

// RecordStopped keeps that record.
func RecordStopped(ctx context.Context, c client.Client, node *corev1.Node, nodes []string) error {
	if slices.Equal(Stopped(node), nodes) {
		return nil
	}
	changed := node.DeepCopy()
	if delete(changed.Annotations, v1alpha1.AnnotationStoppedNodes); len(nodes) > 0 {
		metav1.SetMetaDataAnnotation(&changed.ObjectMeta, v1alpha1.AnnotationStoppedNodes, strings.Join(nodes, " "))
	}
	return patch(ctx, c, node, changed)
}

// +kubebuilder:rbac:groups="",resources=nodes,verbs=get;list;watch;patch

func patch(ctx context.Context, c client.Client, node, changed *corev1.Node) error {
	if err := c.Patch(ctx, changed, client.MergeFrom(node)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("annotating worker %s: %w", node.Name, err)
	}
	return nil
}
