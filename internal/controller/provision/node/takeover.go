package node

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// This file handles StorageNodes as simplyblock's operator leaves them.

// inheritedAdd returns the request that simplyblock's operator sent for a member, or nil. That
// operator records one in status.postedAt alone.
func (h *host) inheritedAdd(m *member) *v1alpha1.AddRequest {
	if m.Status.PostedAt == nil {
		return nil
	}
	return &v1alpha1.AddRequest{RequestedAt: metav1.NewMicroTime(m.Status.PostedAt.Time), Settings: h.record()}
}

// removeInheritedFinalizer lets a deleted StorageNode go. Ballast itself adds no finalizer, since
// deleting a StorageNode does nothing to the backend's node.
func removeInheritedFinalizer(ctx context.Context, m *member) error {
	if m.Status.ActiveOpsRef != "" {
		return nil // simplyblock's operator makes the node the owner of its removal, which would be deleted with it.
	}
	return m.writer.SetFinalizer(ctx, v1alpha1.FinalizerNode, false)
}
