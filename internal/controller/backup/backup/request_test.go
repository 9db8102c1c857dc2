package backup

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
)

func TestARequestCountsAsRunningWhileTheBackendSaysSoButNotForEver(t *testing.T) {
	s := &backupScope{status: &v1alpha1.StorageBackupStatus{StartedAt: new(metav1.Now())}}
	s.Timing.Stall = time.Hour
	preparing := &simplyblock.Error{Status: 400, Detail: "A backup request is already preparing this snapshot chain"}
	assert.True(t, s.earlierRequestRuns(preparing))
	assert.False(t, s.earlierRequestRuns(&simplyblock.Error{Status: 400, Detail: "Node 1 is not online"}))
	s.status.StartedAt.Time = time.Now().Add(-2 * time.Hour)
	assert.False(t, s.earlierRequestRuns(preparing))
}

func TestNothingIsDoneForAnUnknownPhase(t *testing.T) {
	wait, waiting := status.AsWait((&backupScope{status: &v1alpha1.StorageBackupStatus{Phase: "Archived"}}).advance(t.Context()))
	require.True(t, waiting)
	assert.Equal(t, status.KindStalled, wait.Kind)
}
