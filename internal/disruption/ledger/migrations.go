package ledger

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/queue"
	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Migration is an unfinished VolumeMigration. Its ID is its UID, and Admitted means that
// it has something in the backend, whatever the ledger says.
type Migration struct {
	queue.Migration

	Name string
	// Volume is the volume's UUID.
	Volume string
}

func (m Migration) entry() v1alpha1.AdmittedMigration {
	return v1alpha1.AdmittedMigration{Name: m.Name, UID: types.UID(m.ID), Volume: m.Volume, Source: m.Source, Target: m.Target}
}

// Finished tells, for each admitted migration that has ended, whether it moved its volume.
type Finished map[types.UID]bool

func (f Finished) has(migration types.UID) bool {
	_, ended := f[migration]
	return ended
}

// Admits reports whether a migration has a place, if only in line.
func Admits(budget v1alpha1.Budget, migration types.UID) bool {
	return slices.ContainsFunc(budget.Migrations, func(m v1alpha1.AdmittedMigration) bool { return m.UID == migration })
}

// Limits returns the bounds of a cluster's migration queue.
func Limits(settings *v1alpha1.VolumeMigrationSettings) queue.Limits {
	limits := queue.Limits{Cluster: v1alpha1.DefaultMaxConcurrentMigrations, Node: v1alpha1.DefaultMaxConcurrentMigrationsPerNode}
	if settings != nil && settings.MaxConcurrent != nil {
		limits.Cluster = int(*settings.MaxConcurrent)
	}
	if settings != nil && settings.MaxConcurrentPerNode != nil {
		limits.Node = int(*settings.MaxConcurrentPerNode)
	}
	return limits
}

// MigrationsDisabled is the blocker for a cluster whose settings switch migration off, or "".
func MigrationsDisabled(cluster *v1alpha1.StorageCluster) string {
	if settings := cluster.Spec.VolumeMigrationSettings; settings == nil || settings.Enabled == nil || *settings.Enabled {
		return ""
	}
	return fmt.Sprintf("StorageCluster %s has spec.volumeMigrationSettings.enabled: false; set it to true", cluster.Name)
}

// kept returns the places that stay taken, with those in line last and in their order. Only a migration itself gives its place up.
func kept(last v1alpha1.Budget, migrations []Migration) []v1alpha1.AdmittedMigration {
	var entries []v1alpha1.AdmittedMigration
	inLine := map[types.UID]v1alpha1.AdmittedMigration{}
	for _, migration := range migrations {
		entry := migration.entry()
		i := slices.IndexFunc(last.Migrations, func(m v1alpha1.AdmittedMigration) bool { return m.UID == entry.UID })
		switch keepsPlace := migration.Ready && i >= 0; {
		case migration.Admitted || keepsPlace && !last.Migrations[i].InLine:
			entries = append(entries, entry)
		case keepsPlace:
			entry.InLine = true
			inLine[entry.UID] = entry
		}
	}
	for _, old := range last.Migrations {
		if entry, ok := inLine[old.UID]; ok {
			entries = append(entries, entry)
		}
	}
	return entries
}

// admit gives waiting migrations a place, within the limits and unless maintenance has paused them.
func admit(budget *v1alpha1.Budget, state *storage.State, in Input) {
	reason, evacuating := pause(*budget, state)
	queued := make([]queue.Migration, len(in.Migrations))
	for i, migration := range in.Migrations {
		entry := migration.Migration
		entry.Admitted = Admits(*budget, types.UID(entry.ID))
		if slices.Contains(evacuating, entry.Source) {
			entry.Priority = queue.Evacuation
		} else if reason != "" {
			entry.Ready = false
		}
		queued[i] = entry
	}
	if state != nil && len(queued) > 0 {
		room := placement.NewRoom(state)
		in.Limits.Free = map[string]int{}
		for _, node := range state.Nodes {
			in.Limits.Free[node.ID] = room.Free(node)
		}
	}
	place := func(limits queue.Limits, inLine bool) {
		started := queue.Admit(queued, limits)
		for i, migration := range in.Migrations {
			if slices.Contains(started, migration.ID) {
				entry := migration.entry()
				entry.InLine, queued[i].Admitted = inLine, true
				budget.Migrations = append(budget.Migrations, entry)
			}
		}
	}
	place(in.Limits, false)
	if len(evacuating) > 0 {
		// Only those that the removal has made stand in line, since it withdraws them if it is cancelled.
		for i, migration := range in.Migrations {
			queued[i].Ready = queued[i].Ready && migration.Priority == queue.Evacuation
		}
		place(queue.Limits{Cluster: in.Limits.Cluster + lineLength, Node: in.Limits.Node + lineLength, Free: in.Limits.Free}, true)
	}
	for i, migration := range in.Migrations {
		if migration.Ready && !queued[i].Admitted {
			budget.QueuedMigrations++
		}
	}
	advanceLine(budget.Migrations, in.Limits)
	for _, entry := range budget.Migrations {
		if entry.InLine {
			budget.QueuedMigrations++
		}
	}
	// With nobody to tell, a passing reason is not worth a write.
	if budget.QueuedMigrations > 0 {
		budget.MigrationsPaused = reason
	}
}

// pause says why no migration may start, apart from those that leave the evacuating nodes.
func pause(budget v1alpha1.Budget, state *storage.State) (reason string, evacuating []string) {
	switch {
	case state == nil:
		return "the backend cannot be read", nil
	case budget.Realigning:
		return realigning, nil
	case state.ClusterUnreadable:
		return "the backend does not report the cluster's state, as during a node removal", nil
	case state.Cluster.Status != storage.ClusterActive:
		return fmt.Sprintf("the cluster is %s, and the backend migrates only while it is active", state.Cluster.Status), nil
	}
	for _, claim := range budget.Claims {
		switch {
		case claim.Granted && claim.Intent == v1alpha1.IntentRemove:
			return fmt.Sprintf("%s is removing %s, whose volumes go first", claim.Holder, nodeNames(state, claim.Nodes)), claim.Nodes
		case Engaged(claim):
			reason = fmt.Sprintf("%s is stopping or starting %s", claim.Holder, nodeNames(state, claim.Nodes))
		}
	}
	if nodes := resyncing(budget); reason == "" && len(nodes) > 0 {
		reason = nodeNames(state, nodes) + " must first be back in sync"
	}
	return reason, nil
}
