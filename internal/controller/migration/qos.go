package migration

import (
	"context"
	"fmt"

	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/storage"
)

// restoreQoS sends the limits of volumes that have moved again. The backend keeps them in its
// records, but does not tell the target.
func (p *pass) restoreQoS(ctx context.Context, moved []storage.Volume) error {
	for _, volume := range moved {
		if volume.QoS == (storage.QoS{}) || volume.Deleting {
			continue
		}
		err := p.Backend.SetVolumeQoS(ctx, p.m.Status.ClusterUUID, volume.PoolID, volume.ID, volume.QoS)
		if err != nil && !simplyblock.IsNotFound(err) {
			return fmt.Errorf("putting back the QoS limits of %s: %w", volume, err)
		}
	}
	return nil
}
