package migration

import (
	"context"
	"fmt"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/storage"
)

// restoreQoS sends the QoS limits of the migrated volumes again. The backend keeps them in its records, but does not
// pass them to the target.
func (s *migrationScope) restoreQoS(ctx context.Context, moved []storage.Volume) error {
	for _, volume := range moved {
		if volume.QoS == (storage.QoS{}) || volume.Deleting {
			continue
		}
		switch err := s.backend.SetVolumeQoS(ctx, s.m.Status.ClusterUUID, volume.PoolID, volume.ID, volume.QoS); {
		case err == nil || simplyblock.IsNotFound(err):
		// A refusal may last, and maintenance waits for this migration to end.
		case simplyblock.IsRefused(err):
			s.warn(v1alpha1.ReasonBackendRefused,
				"%s has lost its QoS limits in the move, and they could not be put back (%v); set them with "+
					"sbctl, or restart its node", volume, err)
		default:
			return fmt.Errorf("putting back the QoS limits of %s: %w", volume, err)
		}
	}
	return nil
}
