package migration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/status"
)

func TestAnUnknownPhaseFailsWithoutACall(t *testing.T) {
	m := &v1alpha1.VolumeMigration{}
	s := &migrationScope{writer: status.NewWriter(status.Config{}, m), m: m}
	s.m.Status.Phase = "CuttingOver"
	require.NoError(t, s.runPhase(t.Context()))
	assert.Equal(t, v1alpha1.MigrationFailed, s.m.Status.Phase)
}
