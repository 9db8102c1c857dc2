package probe

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/test/prereq"
)

func TestParseReadsARecordedReport(t *testing.T) {
	report, err := os.ReadFile("testdata/fio.json")
	require.NoError(t, err)
	for _, output := range []string{string(report), "note: a remark\n" + string(report) + "fio: a warning\n"} {
		result, err := parse([]byte(output))
		require.NoError(t, err)
		assert.Equal(t, Result{P50: 18304, P99: 53504}, result)
	}
}

func TestParseRefusesWhatIsNoMeasurement(t *testing.T) {
	for output, complaint := range map[string]string{
		``:                         "no JSON report",
		`{"jobs": [{"error"`:       "no JSON report",
		`{"jobs": []}`:             "0 jobs",
		`{"jobs": [{"error": 5}]}`: "error 5",
		`{"jobs": [{"write": {"total_ios": 9}}]}`: "no write latencies",
	} {
		_, err := parse([]byte(output))
		assert.ErrorContains(t, err, complaint, output)
	}
}

func TestTheRealFio(t *testing.T) {
	fio, device := prereq.Program(t, "fio"), filepath.Join(t.TempDir(), "a:device")
	_, err := runFio(t.Context(), fio, device, 200*time.Millisecond)
	require.ErrorContains(t, err, "fio: exit status")
	require.NoFileExists(t, device, "a device that has gone must not become a file")

	require.NoError(t, os.WriteFile(device, nil, 0o600))
	require.NoError(t, os.Truncate(device, 512<<20))
	result, err := runFio(t.Context(), fio, device, 200*time.Millisecond)
	require.NoError(t, err)
	assert.Positive(t, result.P50)
	assert.Greater(t, result.P99, result.P50)
}

func TestMissingFioNamesTheRemedy(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := runFio(t.Context(), "fio", filepath.Join(t.TempDir(), "device"), time.Second)
	assert.ErrorContains(t, err, "--probe-image")
}

// devices hands out the names in turn, and then finds no device.
func devices(names ...string) func(use func(string) error) error {
	return func(use func(string) error) error {
		if len(names) == 0 {
			return os.ErrNotExist
		}
		name := names[0]
		names = names[1:]
		return use(name)
	}
}

func TestEachSampleFindsTheDeviceAnew(t *testing.T) {
	var written []string
	_, err := options{baseline: true}.measure(t.Context(), devices("nvme0n1", "nvme3n1"), func(device string) (Result, error) {
		written = append(written, device)
		return Result{P50: 1, P99: 2}, nil
	})
	require.ErrorIs(t, err, os.ErrNotExist)
	assert.Equal(t, []string{"nvme0n1", "nvme3n1"}, written)
}

func TestBaselineLeavesOutTheExtremes(t *testing.T) {
	for baseline, want := range map[bool]Result{false: {900, 1000}, true: {20, 300}} {
		samples := []Result{{900, 1000}, {10, 200}, {1, 300}, {20, 100}, {30, 400}}
		got, err := options{baseline: baseline}.measure(t.Context(), devices("a", "a", "a", "a", "a"), func(string) (next Result, _ error) {
			next, samples = samples[0], samples[1:]
			return next, nil
		})
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}
