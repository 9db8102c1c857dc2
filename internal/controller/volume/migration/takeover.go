package migration

import (
	"cmp"
	"context"
	"time"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// adoptInherited adds the finalizer to a migration that simplyblock's operator began, which has none.
func (s *migrationScope) adoptInherited(ctx context.Context) error {
	if s.m.Status.MigrationUUID == "" || s.m.DeletionTimestamp != nil {
		return nil
	}
	return s.writer.SetFinalizer(ctx, v1alpha1.FinalizerOperation, true)
}

// inheritedPrepareTime returns the earliest time at which simplyblock's operator can have prepared a migration. It keeps no record of the
// request.
func inheritedPrepareTime(m *v1alpha1.VolumeMigration) time.Time {
	return cmp.Or(m.Status.StartedAt, &m.CreationTimestamp).Time
}
