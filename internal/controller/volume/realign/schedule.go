package realign

import (
	"fmt"
	"time"

	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
)

// verdict says whether a realignment is due, and if not, why.
type verdict struct {
	due             bool
	reason, message string
	// wait is the time until the realignment becomes due by itself, or zero.
	wait time.Duration
}

func pendingMigrations(cluster *v1alpha1.StorageCluster) int64 {
	return cluster.Status.VolumeMoveGeneration - cluster.Status.RealignedGeneration
}

func triggered(cluster *v1alpha1.StorageCluster) bool {
	trigger := cluster.Annotations[v1alpha1.AnnotationTriggerRealignment]
	return trigger != "" && trigger != cluster.Status.Realignment.ServedTrigger
}

// schedule decides whether a realignment is due. Its messages leave out the number of migrations, which would cost a
// write for each.
func schedule(cluster *v1alpha1.StorageCluster, now time.Time) verdict {
	settings := ptr.Deref(ptr.Deref(cluster.Spec.VolumeMigrationSettings, v1alpha1.VolumeMigrationSettings{}).DataRealignment,
		v1alpha1.DataRealignment{})
	disabled := ledger.MigrationsDisabled(cluster)
	if !ptr.Deref(settings.Enabled, true) {
		disabled = "spec.volumeMigrationSettings.dataRealignment.enabled is false; set it to true"
	}
	switch minMoves := ptr.Deref(settings.MinMoves, 1); {
	case disabled != "":
		return verdict{reason: v1alpha1.ReasonRealignmentDisabled, message: "no realignment starts, even on request: " + disabled}
	case triggered(cluster):
		return verdict{due: true}
	case pendingMigrations(cluster) <= 0:
		return verdict{reason: v1alpha1.ReasonAligned, message: "no move awaits a realignment"}
	case pendingMigrations(cluster) < int64(minMoves):
		return verdict{
			reason:  v1alpha1.ReasonRealignmentNotDue,
			message: fmt.Sprintf("volumes have moved, but fewer than minMoves (%d)", minMoves),
		}
	}

	since := now
	if last := cluster.Status.LastDataRealignmentAt; last != nil {
		since = last.Time
	} else if first := cluster.Status.Realignment.PendingSince; first != nil {
		since = first.Time
	}
	interval, _ := settings.Period() // SpecApplied explains an invalid one.
	at := since.Add(interval)
	if !at.After(now) {
		return verdict{due: true}
	}
	return verdict{
		reason: v1alpha1.ReasonRealignmentNotDue,
		wait:   at.Sub(now),
		message: fmt.Sprintf("volumes have moved; the realignment is due at %s, or set the annotation %s", at.UTC().Format(time.RFC3339),
			v1alpha1.AnnotationTriggerRealignment),
	}
}
