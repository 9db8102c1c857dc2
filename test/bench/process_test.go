package bench_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"
)

// usage is processor seconds by program.
type usage map[string]float64

// cpuSeconds covers the sandbox: this process, which holds etcd and the stand-ins, and its children.
func cpuSeconds(b *testing.B) usage {
	processes, err := procfs.AllProcs()
	require.NoError(b, err)
	used := usage{}
	for _, process := range processes {
		stat, err := process.Stat()
		switch {
		case err != nil: // It has ended.
		case stat.PID == os.Getpid():
			const ticksPerSecond = 100
			used["etcd and stand-ins"], used["Jobs"] = stat.CPUTime(), float64(stat.CUTime+stat.CSTime)/ticksPerSecond
		case stat.PPID == os.Getpid():
			used[stat.Comm] += stat.CPUTime()
		}
	}
	return used
}

func (u usage) since(before usage) string {
	var parts []string
	for _, program := range slices.Sorted(maps.Keys(u)) {
		parts = append(parts, fmt.Sprintf("%s %.1f", program, u[program]-before[program]))
	}
	return strings.Join(parts, ", ")
}

// runSeconds is the time that a process's threads have run. The scheduler counts it in nanoseconds, where a tick is too coarse.
func runSeconds(b *testing.B, pid int) float64 {
	threads, err := procfs.AllThreads(pid)
	require.NoError(b, err)
	var total time.Duration
	for _, thread := range threads {
		stat, err := thread.Schedstat()
		require.NoError(b, err)
		total += time.Duration(stat.RunningNanoseconds) //nolint:gosec // That is 292 years.
	}
	return total.Seconds()
}

// peakMiB is the largest that a process's resident set has been, which is what a memory limit must allow.
func peakMiB(b *testing.B, pid int) float64 {
	const mib = 1 << 20
	process, err := procfs.NewProc(pid)
	require.NoError(b, err)
	status, err := process.NewStatus()
	require.NoError(b, err)
	return float64(status.VmHWM) / mib
}
