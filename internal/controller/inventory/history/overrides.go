package history

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/requester"
)

// noteOverrides gives each override in the ledger one entry, at its first use.
func (r recorder) noteOverrides(ctx context.Context, cluster *v1alpha1.StorageCluster, now time.Time) error {
	for _, used := range cluster.Status.Budget.Overrides {
		w := work{book: bookKey{cluster.Namespace, bookMaintenance}, entry: v1alpha1.HistoryEntry{
			UID: derivedUID(cluster, "override/"+used.Holder.UID, used.Until), Kind: v1alpha1.HistoryKindOverride, Name: used.Holder.Name,
			What: "override the safety budget for " + used.Holder.String(), Cluster: cluster.Name,
			StartedAt: used.UsedAt, EndedAt: &used.UsedAt, Outcome: v1alpha1.OutcomeUsed,
			Message: fmt.Sprintf("until %s, because %q, in spite of: %s",
				used.Until.UTC().Format(time.RFC3339), used.Reason, strings.Join(used.Waived, " | ")),
		}}
		if _, known := r.shelf.find(w.entry.UID); known != nil {
			continue
		}
		holder, err := r.holderOf(ctx, cluster, used.Holder)
		if err != nil {
			return err
		}
		if op, ok := holder.(kinds.Operation); ok {
			q := r.describe(ctx, op)
			w.entry.Namespace, w.entry.Nodes, w.entry.Workers = cluster.Namespace, q.entry.Nodes, q.entry.Workers
		} else if used.Holder.Kind == v1alpha1.HistoryKindDrain {
			w.entry.Nodes, w.entry.Workers = r.places.nodesOn(ctx, cluster, used.Holder.Name), []string{used.Holder.Name}
		}
		w.ask = func() (*requester.Note, error) {
			// The holder may have another override by now.
			if set, _ := disruption.OverrideIn(holder.GetAnnotations(), used.Until.Add(-time.Second)); set == nil || !set.Until.Equal(&used.Until) {
				return nil, nil
			}
			return r.noteBetween(ctx, holder, requester.Override, holder.GetCreationTimestamp().Add(-clockSkew), used.UsedAt.Add(clockSkew))
		}
		if err := r.record(ctx, w, now); err != nil {
			return err
		}
	}
	return nil
}

// holderOf returns the operation or the Node that bears the override, or an empty Node if that is gone.
func (r recorder) holderOf(ctx context.Context, cluster *v1alpha1.StorageCluster, holder v1alpha1.Holder) (client.Object, error) {
	var obj client.Object = &corev1.Node{}
	key := client.ObjectKey{Name: holder.Name}
	for _, kind := range kinds.All {
		if kind.Name == holder.Kind {
			obj, key.Namespace = kind.New(), cluster.Namespace
		}
	}
	if err := r.Live.Get(ctx, key, obj); err != nil {
		return &corev1.Node{}, client.IgnoreNotFound(err)
	}
	return obj, nil
}
