package chain

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

func TestThinningLeavesTheWayOutOfADamagedChainAndWhatItDoesNotKnow(t *testing.T) {
	p := &pass{status: &v1alpha1.BackupChainStatus{}}
	for _, status := range []v1alpha1.StorageBackupStatus{
		{Phase: v1alpha1.BackupFailed}, {Phase: v1alpha1.BackupFailed}, {Phase: v1alpha1.BackupFailed},
		{Phase: v1alpha1.BackupFailed, BackupID: "newer"}, {Phase: v1alpha1.BackupFailed, BackupID: "older"},
		{Phase: "Archived", BackupID: "unknown"},
	} {
		backup := v1alpha1.StorageBackup{Status: status}
		backup.Labels = map[string]string{v1alpha1.LabelScheduled: "true"}
		p.objects = append(p.objects, backup)
	}
	assert.Equal(t, []*v1alpha1.StorageBackup{&p.objects[3], &p.objects[4]}, p.unusable(nil))
	p.status.Damaged = []v1alpha1.DamagedBackup{{BackupID: "older"}}
	assert.Equal(t, []*v1alpha1.StorageBackup{&p.objects[4]}, p.unusable(nil))
}
