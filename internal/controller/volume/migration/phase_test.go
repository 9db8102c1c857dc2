package migration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

func TestAnUnknownPhaseFailsWithoutACall(t *testing.T) {
	p := &pass{Reconciler: &Reconciler{}, m: &v1alpha1.VolumeMigration{}}
	p.m.Status.Phase = "CuttingOver"
	_, err := p.progress(t.Context())
	require.NoError(t, err)
	assert.Equal(t, v1alpha1.MigrationFailed, p.m.Status.Phase)
}
