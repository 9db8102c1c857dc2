package chain

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

func TestThinningLeavesTheWayOutOfADamagedChainAndWhatItDoesNotKnow(t *testing.T) {
	s := &chainScope{status: &v1alpha1.BackupChainStatus{}}
	for _, status := range []v1alpha1.StorageBackupStatus{
		{Phase: v1alpha1.BackupFailed}, {Phase: v1alpha1.BackupFailed}, {Phase: v1alpha1.BackupFailed},
		{Phase: v1alpha1.BackupFailed, BackupID: "newer"}, {Phase: v1alpha1.BackupFailed, BackupID: "older"},
		{Phase: "Archived", BackupID: "unknown"},
	} {
		backup := v1alpha1.StorageBackup{Status: status}
		backup.Labels = map[string]string{v1alpha1.LabelScheduled: "true"}
		s.objects = append(s.objects, backup)
	}
	assert.Equal(t, []*v1alpha1.StorageBackup{&s.objects[3], &s.objects[4]}, s.unusable(nil))
	s.status.Damaged = []v1alpha1.DamagedBackup{{BackupID: "older"}}
	assert.Equal(t, []*v1alpha1.StorageBackup{&s.objects[4]}, s.unusable(nil))
}
