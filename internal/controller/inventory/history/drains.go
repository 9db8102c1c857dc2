package history

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/requester"
)

// takeUpTime is how long before its drain a note may have been signed. It allows for a change of leader.
const takeUpTime = 5 * time.Minute

// derivedUID stands for work that has no object of its own.
func derivedUID(cluster *v1alpha1.StorageCluster, of types.UID, at metav1.Time) types.UID {
	return types.UID(uuid.NewSHA1(uuid.Nil, fmt.Appendf(nil, "%s/%s/%s/%d", cluster.Namespace, cluster.Name, of, at.Unix())).String())
}

func drainUID(cluster *v1alpha1.StorageCluster, drain v1alpha1.WorkerDrain) types.UID {
	return derivedUID(cluster, disruption.DrainHolder(drain.Worker).UID, drain.StartedAt)
}

// noteDrains follows the cluster's drains. One that is over has simply left the status.
func (r recorder) noteDrains(ctx context.Context, cluster *v1alpha1.StorageCluster, seen sighting) error {
	b := r.shelf.book(bookKey{cluster.Namespace, bookMaintenance})
	for _, entry := range b.entries {
		isIt := func(d v1alpha1.WorkerDrain) bool { return drainUID(cluster, d) == entry.UID }
		if entry.Kind != v1alpha1.HistoryKindDrain || entry.Cluster != cluster.Name || entry.EndedAt != nil {
			continue
		}
		if seen.gone || !slices.ContainsFunc(cluster.Status.Drains, isIt) {
			outcome, message := drainOutcome(entry, cluster, seen.gone)
			r.end(ctx, b, entry, metav1.NewTime(seen.at), outcome, message)
		}
	}
	for _, drain := range cluster.Status.Drains {
		if err := r.noteDrain(ctx, cluster, drain, seen.at); err != nil {
			return err
		}
	}
	return nil
}

func drainOutcome(entry *v1alpha1.HistoryEntry, cluster *v1alpha1.StorageCluster, clusterGone bool) (outcome, message string) {
	switch {
	case clusterGone:
		return v1alpha1.OutcomeDeleted, "its StorageCluster was deleted"
	case entry.ReleasedAt == nil:
		return v1alpha1.OutcomeCancelled, "it ended before the worker was released"
	case disruption.DrainOf(cluster, entry.Name) != nil:
		return v1alpha1.OutcomeSucceeded, "the worker was released, and was asked for again before it was back in sync"
	}
	return v1alpha1.OutcomeSucceeded, "the worker was released, and the drain is over"
}

func (r recorder) noteDrain(ctx context.Context, cluster *v1alpha1.StorageCluster, drain v1alpha1.WorkerDrain, now time.Time) error {
	worker := &corev1.Node{}
	if err := r.Client.Get(ctx, client.ObjectKey{Name: drain.Worker}, worker); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading worker %s: %w", drain.Worker, err)
	}
	w := work{
		entry: v1alpha1.HistoryEntry{
			UID: drainUID(cluster, drain), Kind: v1alpha1.HistoryKindDrain, Name: drain.Worker, What: "drain " + drain.Worker,
			Cluster: cluster.Name, StartedAt: drain.StartedAt,
			Nodes: r.places.nodesOn(ctx, cluster, drain.Worker), Workers: []string{drain.Worker},
		},
		book: bookKey{cluster.Namespace, bookMaintenance}, step: drain.Step, reason: drain.Message,
	}
	question := requester.Eviction
	if disruption.AskedByAnnotation(worker) {
		question = requester.Release
		w.entry.What += " for maintenance"
	}
	if _, known := r.shelf.find(w.entry.UID); known != nil {
		w.entry.What = known.What // The annotation goes long before the drain ends.
	}
	if drain.Phase == v1alpha1.DrainDraining {
		w.entry.ReleasedAt = new(metav1.NewTime(now).Rfc3339Copy())
	}
	from, to := drain.StartedAt.Add(-takeUpTime), drain.StartedAt.Add(clockSkew)
	w.ask = func() (*requester.Note, error) { return r.noteBetween(ctx, worker, question, from, to) }
	if err := r.record(ctx, w, now); err != nil || drain.Phase == v1alpha1.DrainRestartCalled {
		return err // Whoever asks while the worker recovers begins the next drain.
	}
	// A drain that is held evicts again and again. None of those notes may serve a later drain.
	note, err := r.Notary.Read(ctx, worker, requester.Eviction)
	if _, entry := r.shelf.find(w.entry.UID); note != nil && entry != nil && (entry.AskedAt == nil || entry.AskedAt.Before(&note.At)) {
		entry.AskedAt = &note.At
	}
	return err
}
