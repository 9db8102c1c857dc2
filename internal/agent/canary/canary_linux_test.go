package canary_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/agent/canary"
)

// flawed is a real file, whose write of one block goes wrong once.
type flawed struct {
	canary.File

	flaw func(write func() (int, error)) (int, error)
}

func (f *flawed) WriteAt(p []byte, offset int64) (int, error) {
	write := func() (int, error) { return f.File.WriteAt(p, offset) }
	if flaw := f.flaw; flaw != nil && offset == 5*canary.BlockSize {
		f.flaw = nil
		return flaw(write)
	}
	return write()
}

func TestTheWriterReportsWhatGoesWrong(t *testing.T) {
	hang := func(duration time.Duration) func(func() (int, error)) (int, error) {
		return func(write func() (int, error)) (int, error) {
			<-time.After(duration)
			return write()
		}
	}
	for name, tc := range map[string]struct {
		flaw  func(write func() (int, error)) (int, error)
		stall time.Duration
		error string
	}{
		"nothing":                  {},
		"a write that hangs":       {flaw: hang(2 * time.Second), stall: 2 * time.Second},
		"a write that hangs still": {flaw: hang(time.Hour), stall: 2500 * time.Millisecond},
		"a write that fails": {
			flaw: func(func() (int, error)) (int, error) { return 0, syscall.EIO }, stall: canary.Pace, error: "writing block 5: input/output error",
		},
		"a write that is dropped": {
			flaw: func(func() (int, error)) (int, error) { return canary.BlockSize, nil }, stall: canary.Pace,
			error: "block 5 was acknowledged, but reads back differently",
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				path := filepath.Join(t.TempDir(), "canary")
				require.NoError(t, os.WriteFile(path, make([]byte, 64*canary.BlockSize), 0o600))
				file, err := canary.Open(path)
				require.NoError(t, err)
				defer func() { assert.NoError(t, file.Close()) }()
				var log strings.Builder
				canary.Write(t.Context(), &flawed{file, tc.flaw}, "seed", 3500*time.Millisecond, &log)
				progress, found := canary.LastReport[canary.Progress](log.String() + `{"writes": 9`)
				require.True(t, found)
				assert.Equal(t, tc.stall, progress.LongestStall)
				assert.Equal(t, tc.error, progress.FirstError)
				assert.Equal(t, tc.error != "", progress.Errors == 1)
				assert.GreaterOrEqual(t, progress.Writes, int64(5))
				assert.Equal(t, canary.Reading{Blocks: progress.Writes, Checksum: progress.Checksum},
					canary.Read(t.Context(), file, "seed", progress.Writes))
			})
		})
	}
}

func TestTheReaderFindsWhatWasLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "canary")
		run := func(args ...string) string {
			var log strings.Builder
			command := canary.Command(canary.Open)
			command.SetArgs(append(args, "--file="+path))
			command.SetOut(&log)
			require.NoError(t, command.ExecuteContext(t.Context()))
			return log.String()
		}
		read := func(args ...string) canary.Reading {
			reading, found := canary.LastReport[canary.Reading](run(append([]string{"read"}, args...)...))
			require.True(t, found)
			return reading
		}
		run("write", "--seed=a", "--for=2s")
		whole := read("--seed=a", "--blocks=10")
		assert.Zero(t, whole.Wrong)
		assert.EqualValues(t, 10, read("--seed=b", "--blocks=10").Wrong, "another drill's blocks do not pass")
		assert.Contains(t, read("--seed=a", "--blocks=100").Error, "EOF")

		content, err := os.ReadFile(path)
		require.NoError(t, err)
		copy(content[7*canary.BlockSize:8*canary.BlockSize], content)
		require.NoError(t, os.WriteFile(path, content, 0o600))
		damaged := read("--seed=a", "--blocks=10")
		assert.Equal(t, canary.Reading{Blocks: 10, Checksum: damaged.Checksum, Wrong: 1, FirstWrong: 7}, damaged)
		assert.NotEqual(t, whole.Checksum, damaged.Checksum)
	})
}
