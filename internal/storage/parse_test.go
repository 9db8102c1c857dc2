package storage_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/storage"
)

func TestParseHandle(t *testing.T) {
	const cluster, volume = "4e8afc2e-e496-447b-aeff-c88ae28176ed", "cbb188b7-4eb5-4ca2-bfbd-7a48fe70f9f3"
	got, err := storage.ParseHandle(strings.ToUpper(cluster) + ":gold:" + volume)
	require.NoError(t, err)
	assert.Equal(t, storage.Handle{ClusterID: cluster, Pool: "gold", VolumeID: volume}, got)

	for _, text := range []string{"", volume, cluster + "::" + volume, cluster + ":gold:../x", cluster + ":a:b:" + volume} {
		_, err := storage.ParseHandle(text)
		assert.Error(t, err, text)
	}
}

func FuzzParseHandle(f *testing.F) {
	f.Add("4E8AFC2E-E496-447B-AEFF-C88AE28176ED:gold:{cbb188b7-4eb5-4ca2-bfbd-7a48fe70f9f3}")
	f.Fuzz(func(t *testing.T, text string) {
		handle, err := storage.ParseHandle(text)
		if err != nil {
			return
		}
		// These two go into URLs.
		assert.Regexp(t, `^[0-9a-f-]{72}$`, handle.ClusterID+handle.VolumeID)
		again, err := storage.ParseHandle(handle.ClusterID + ":" + handle.Pool + ":" + handle.VolumeID)
		require.NoError(t, err)
		assert.Equal(t, handle, again)
	})
}

func TestSecretsDoNotPrint(t *testing.T) {
	cluster := storage.Cluster{Secret: "hunter2"}
	encoded, err := json.Marshal(cluster)
	require.NoError(t, err)
	assert.NotContains(t, fmt.Sprintf("%v %+v %#v %s", cluster, cluster, cluster, encoded), "hunter2")
}
