package budget

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/disruption/queue"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// gather collects the claims and migrations that draw on a cluster's budget.
func (r *Reconciler) gather(ctx context.Context, from client.Reader, cluster *v1alpha1.StorageCluster) (ledger.Input, error) {
	in := ledger.Input{Rules: ledger.RulesOf(cluster, r.Timing.Sync()), Now: time.Now(), Finished: ledger.Finished{}}
	add := func(holder v1alpha1.Holder, progress v1alpha1.Progress) {
		if progress.Claim == nil {
			return
		}
		request := ledger.Request{Claim: *progress.Claim, Holder: holder, InFlight: r.Timing.InFlight(progress.Call)}
		if progress.Call != nil {
			request.LastCall = progress.Call.SentAt.Time
		}
		in.Requests = append(in.Requests, request)
	}

	for _, drain := range cluster.Status.Drains {
		add(disruption.DrainHolder(drain.Worker), drain.Progress)
	}

	var ops []kinds.Operation
	var sets v1alpha1.StorageNodeSetList
	var migrations v1alpha1.VolumeMigrationList
	// The API server can take a tenth of a second for each consistent list, so they are asked for together.
	var lists errgroup.Group
	inNamespace := client.InNamespace(cluster.Namespace)
	lists.Go(func() (err error) {
		ops, err = kinds.List(ctx, from, inNamespace, kinds.Unfinished)
		return err
	})
	lists.Go(func() error { return from.List(ctx, &sets, inNamespace) })
	lists.Go(func() error { return from.List(ctx, &migrations, inNamespace, kinds.Unfinished) })
	if err := lists.Wait(); err != nil {
		return in, fmt.Errorf("gathering claims and migrations: %w", err)
	}
	for _, op := range ops {
		if op.Ops().ClusterUUID == cluster.Status.UUID {
			add(kinds.Holder(op), op.Ops().Progress)
		}
	}

	for i := range sets.Items {
		if set := &sets.Items[i]; set.Spec.ClusterName == cluster.Name && set.Status.AgentUpdate != nil {
			add(disruption.AgentUpdateHolder(set), set.Status.AgentUpdate.Progress)
		}
	}

	var unfinished []*v1alpha1.VolumeMigration
	for i := range migrations.Items {
		// One that is not resolved yet still holds its place in the order.
		if m := r.presumed(ctx, cluster, &migrations.Items[i]); cmp.Or(m.Status.ClusterUUID, cluster.Status.UUID) == cluster.Status.UUID {
			unfinished = append(unfinished, m)
		}
	}
	slices.SortFunc(unfinished, func(a, b *v1alpha1.VolumeMigration) int {
		return kinds.ArrivalOf(a, a.Status.CreationRevision).Compare(kinds.ArrivalOf(b, b.Status.CreationRevision))
	})
	for _, m := range unfinished {
		in.Migrations = append(in.Migrations, queued(m))
	}
	return in, noteFinished(ctx, from, cluster, in)
}

// noteFinished finds out how the migrations have ended that hold a place in the ledger and are no longer among the unfinished.
func noteFinished(ctx context.Context, from client.Reader, cluster *v1alpha1.StorageCluster, in ledger.Input) error {
	for _, entry := range cluster.Status.Budget.Migrations {
		if slices.ContainsFunc(in.Migrations, func(m ledger.Migration) bool { return m.ID == string(entry.UID) }) {
			continue
		}
		var m v1alpha1.VolumeMigration
		if err := from.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: entry.Name}, &m); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading VolumeMigration %s: %w", entry.Name, err)
		}
		if target, _ := storage.ParseUUID(m.Spec.TargetNodeUUID); m.UID == entry.UID && m.Status.Phase.Final() {
			in.Finished[m.UID] = m.Status.Phase == v1alpha1.MigrationCompleted && m.Status.SourceNodeUUID != target
		}
	}
	return nil
}

// presumed returns an evacuation's migration that has no status yet as it will be once queued, which saves it that write. The removal
// has already checked that it can run. Any other migration is returned as it is.
func (r *Reconciler) presumed(
	ctx context.Context,
	cluster *v1alpha1.StorageCluster,
	m *v1alpha1.VolumeMigration,
) *v1alpha1.VolumeMigration {
	if m.Status.Phase != "" || !m.Evacuates() {
		return m
	}
	state := r.Observer.LastGood(cluster)
	if state == nil {
		return m
	}
	volume, known := state.Volume(volumes.IDOfPV(ctx, r.Client, m.Spec.PVName))
	if !known {
		return m
	}
	return &v1alpha1.VolumeMigration{ObjectMeta: m.ObjectMeta, Spec: m.Spec, Status: v1alpha1.VolumeMigrationStatus{
		Queued: true, VolumeUUID: volume.ID, SubsystemNQN: volume.NQN, SourceNodeUUID: volume.NodeID,
	}}
}

// bearsOnQueue reports whether an update of a migration changes what gather makes of it. Most only record a call or a message.
func bearsOnQueue(before, after *v1alpha1.VolumeMigration) bool {
	return queued(before) != queued(after) || before.Status.Phase.Final() != after.Status.Phase.Final() ||
		before.Status.ClusterUUID != after.Status.ClusterUUID || before.Status.CreationRevision != after.Status.CreationRevision
}

func queued(m *v1alpha1.VolumeMigration) ledger.Migration {
	status := m.Status
	target, _ := storage.ParseUUID(m.Spec.TargetNodeUUID)
	prepared := status.Prepare != nil && status.Queued
	begun := status.Phase == v1alpha1.MigrationValidating || status.Phase == v1alpha1.MigrationRunning || status.Rollback != nil || prepared
	entry := queue.Migration{
		ID: string(m.UID), PV: m.Spec.PVName, Subsystem: status.SubsystemNQN, Source: status.SourceNodeUUID, Target: target,
		Priority: queue.Requested, Admitted: begun, Ready: status.Queued,
	}
	switch {
	case m.Evacuates():
		entry.Priority = queue.Evacuation
	case m.Labels[v1alpha1.LabelRebalancer] != "":
		entry.Priority = queue.Optimisation
	}
	return ledger.Migration{Migration: entry, Name: m.Name, Volume: status.VolumeUUID}
}
