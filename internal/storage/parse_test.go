package storage_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/storage"
)

func TestSizesMeanWhatPeopleMeant(t *testing.T) {
	for text, want := range map[string]int64{
		"": 0, "0": 0, "0T": 0, "4096": 4096, "12B": 12,
		"10T": 10e12, "1.5T": 1.5e12, ".5T": 5e11, "10g": 10e9, "10 TB": 10e12, " 10tb\n": 10e12,
		"500GiB": 500 << 30, "500gi": 500 << 30, "1.5Ti": 3 << 39, "010G": 10e9, "1.1G": 1.1e9,
	} {
		got, err := storage.ParseSize(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func TestBadSizesAreNeverUnlimited(t *testing.T) {
	for _, text := range []string{"ten", "T", "-1T", "1,5T", "10X", "10 T B", "0.5", "1e3", "9EiB", "10iB", "1.2.3G"} {
		_, err := storage.ParseSize(text)
		assert.ErrorContains(t, err, fmt.Sprintf("%q", text))
	}
}

func FuzzParseSize(f *testing.F) {
	f.Add("1.5T")
	f.Add("0.0001k")
	f.Fuzz(func(t *testing.T, text string) {
		size, err := storage.ParseSize(text)
		if err == nil && strings.ContainsAny(text, "123456789") {
			assert.Positive(t, size)
		}
	})
}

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

func TestNamesSortByTheirNumbers(t *testing.T) {
	names := []string{"w-100", "w-11.b", "w-2", "w-11.a", "w-10", "v-3"}
	slices.SortFunc(names, storage.CompareNames)
	assert.Equal(t, []string{"v-3", "w-2", "w-10", "w-11.a", "w-11.b", "w-100"}, names)
}
