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
	p := &pass{status: &v1alpha1.StorageBackupStatus{StartedAt: new(metav1.Now())}}
	p.Timing.Stall = time.Hour
	preparing := &simplyblock.Error{Status: 400, Detail: "A backup request is already preparing this snapshot chain"}
	assert.True(t, p.earlierRequestRuns(preparing))
	assert.False(t, p.earlierRequestRuns(&simplyblock.Error{Status: 400, Detail: "Node 1 is not online"}))
	p.status.StartedAt.Time = time.Now().Add(-2 * time.Hour)
	assert.False(t, p.earlierRequestRuns(preparing))
}

func TestNothingIsDoneForAnUnknownPhase(t *testing.T) {
	wait, waiting := status.AsWait((&pass{status: &v1alpha1.StorageBackupStatus{Phase: "Archived"}}).advance(t.Context()))
	require.True(t, waiting)
	assert.Equal(t, status.KindStalled, wait.Kind)
}
