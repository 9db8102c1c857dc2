package backup

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

func TestADeletionHoldsUpNeitherTheWatchHandlersNorOtherClusters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &Reconciler{}
		backup := &v1alpha1.StorageBackup{ObjectMeta: metav1.ObjectMeta{UID: "uid"}}
		backup.Status.ClusterUUID, backup.Status.Phase = "deleting", v1alpha1.BackupDone
		r.turns.give(backup)
		require.NoError(t, r.turns.admission.For("deleting").Lock(t.Context()))

		assert.Len(t, r.turns.starting("deleting"), 1)
		assert.Empty(t, r.turns.starting("other"))
		r.onUpdate(t.Context(), event.UpdateEvent{ObjectOld: backup, ObjectNew: backup}, nil)
		assert.Empty(t, r.turns.starting("deleting"))
		require.NoError(t, r.turns.admission.For("other").Lock(t.Context()))

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err := (&backupScope{turns: &r.turns, backup: backup, status: &backup.Status}).takeTurn(ctx)
		assert.ErrorIs(t, err, context.DeadlineExceeded, "no backup starts in that cluster meanwhile")
	})
}
