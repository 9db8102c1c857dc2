//go:build e2e

// Package kernel_test runs `ballast paths`, `ballast probe` and a database on a real kernel, under QEMU.
package kernel_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/test/harness"
)

const (
	serving = "live optimized"
	standby = "live inaccessible"
	none    = "none"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestRealKernel(t *testing.T) {
	g := boot(t, `CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' -o "$2/bin/ballast" ./cmd/ballast`)
	for _, test := range []struct {
		name string
		run  func(*testing.T, *guest)
	}{
		{"writes survive the cutover", cutover},
		{"release drops a waiting path", release},
		{"a dead path fails", deadPath},
		{"a silent target fails", silentTarget},
		{"a path that is accessible too early fails", prematurePath},
		{"so does one whose last namespace is", prematureNamespace},
		{"a path that is lost for good fails", lostPath},
		{"connect adds a path that serves", connect},
		{"the probe measures its own volume", probe},
		{"the probe refuses a shared subsystem", sharedSubsystem},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, g) })
	}
}

func cutover(t *testing.T, g *guest) {
	v := g.volumeInUse(t)
	const progress = "await has_written $(($(written) + 5))"
	v.run(t, `listen $target $nqn inaccessible
		touch /tmp/written
		{ set +e; (set -e; write_blocks $(device $source)); echo $? >/tmp/writer-status; } >/tmp/writer-log 2>&1 &`)
	t.Cleanup(func() { v.run(t, "touch /tmp/stop") })
	v.run(t, progress)

	assert.Contains(t, v.run(t, "ballast paths validate"), "are ready")
	v.requirePaths(t, serving, standby)
	v.run(t, progress)

	v.run(t, "turn $source inaccessible; turn $target optimized; "+progress)
	v.run(t, "ballast paths release")
	v.requirePaths(t, standby, serving)
	assert.Contains(t, v.fail(t, "VMIG_VALIDATE_ATTEMPTS=1 ballast paths validate"), "before the cutover")
	v.requirePaths(t, standby, serving)

	v.run(t, "cut $source; "+progress)
	require.Equal(t, "0", v.run(t, "touch /tmp/stop; await test -s /tmp/writer-status; cat /tmp/writer-log /tmp/writer-status"))
	blocks, err := strconv.Atoi(v.run(t, "written"))
	require.NoError(t, err)
	want := sha256.New()
	for block := range blocks {
		fmt.Fprintf(want, "%04096d", block)
	}
	assert.Equal(t, fmt.Sprintf("%x  -", want.Sum(nil)),
		v.run(t, "dd if=$(device $target) bs=4096 count=$(written) iflag=direct status=none | sha256sum"))
}

func release(t *testing.T, g *guest) {
	v := g.volumeInUse(t)
	v.run(t, "listen $target $nqn inaccessible; ballast paths validate")
	v.requirePaths(t, serving, standby)
	v.run(t, "ballast paths release")
	v.requirePaths(t, serving, none)
	v.run(t, "dd if=/dev/zero of=$(device $source) bs=4096 count=1 oflag=direct")
}

func deadPath(t *testing.T, g *guest) {
	v := g.volumeInUse(t)
	v.run(t, "listen $target $nqn inaccessible; ballast paths validate; cut $target")
	assert.Contains(t, v.fail(t, "VMIG_CONTINUED=true VMIG_VALIDATE_ATTEMPTS=1 ballast paths validate"), "not live")
	v.requirePaths(t, serving, "connecting inaccessible")
	assert.Contains(t, v.fail(t, "ballast paths validate"), "connection refused")
	v.requirePaths(t, serving, none)
}

func silentTarget(t *testing.T, g *guest) {
	v := g.volumeInUse(t)
	v.run(t, `nc -l -p $target -e sleep 3600 >/dev/null 2>&1 &
		listening() { netstat -ltn | grep ":$target "; }
		await listening`)
	assert.Contains(t, v.fail(t, "VMIG_VALIDATE_ATTEMPTS=1 timeout -s KILL 120 ballast paths validate"), "did not connect")
	v.requirePaths(t, serving, none)
}

func prematurePath(t *testing.T, g *guest) {
	for _, state := range []string{"optimized", "non-optimized"} {
		v := g.volumeInUse(t)
		v.run(t, "listen $target $nqn "+state)
		assert.Contains(t, v.fail(t, "ballast paths validate"), "accessible before the cutover", state)
		v.requirePaths(t, serving, none)
	}
}

// prematureNamespace has enough namespaces that the kernel still scans them after the connect.
func prematureNamespace(t *testing.T, g *guest) {
	v := g.volumeInUse(t)
	v.run(t, `listen $target $nqn inaccessible
		for port in $source $target; do mkdir $nvmet/ports/$port/ana_groups/2; echo optimized >$nvmet/ports/$port/ana_groups/2/ana_state; done
		for id in $(seq 2 29); do namespace $nqn $id /tmp/$source-$id; done
		namespace $nqn 30 /tmp/$source-30 ana_grpid 2
		scanned() { [ -e $(controller $source)/nvme*n30 ]; }
		await scanned`)
	assert.Contains(t, v.fail(t, "ballast paths validate"), "accessible before the cutover")
	assert.Equal(t, none, v.run(t, "path $target"))
}

func lostPath(t *testing.T, g *guest) {
	v := g.volumeInUse(t)
	v.run(t, "listen $target $nqn persistent-loss")
	assert.Contains(t, v.fail(t, "ballast paths validate"), "persistent-loss")
	v.requirePaths(t, serving, none)
}

func connect(t *testing.T, g *guest) {
	v := g.volumeInUse(t)
	v.run(t, "listen $target $nqn non-optimized; ballast paths connect")
	v.requirePaths(t, serving, "live non-optimized")
}

// probe tells devices apart by a latency that only the benchmark volume has.
func probe(t *testing.T, g *guest) {
	const latency = 500 * time.Millisecond
	bystander := g.volumeInUse(t)
	fresh, leftover := g.volume(t), g.volume(t)
	create := fmt.Sprintf("namespace $nqn 1 $(slow_disk slow$source %d); listen $target $nqn optimized", latency.Nanoseconds())
	fresh.run(t, create)
	// The path of a killed probe, on a controller whose number is not the one in the device's name.
	leftover.run(t, create+`
		listen $source $nqn optimized; attach $source $nqn; attach $target $nqn
		echo 1 >$(controller $source)/delete_controller
		[ $(device $target) != /dev/$(basename $(controller $target))n1 ]`)

	for _, v := range []volume{fresh, leftover} {
		v.run(t, `{ set +e; VMIG_VALIDATE_RETRY_DELAY=10s ballast probe --termination-log /tmp/result$source
			echo $? >/tmp/status$source; } >/tmp/log$source 2>&1 &`)
	}
	for _, v := range []volume{fresh, leftover} {
		t.Log(v.run(t, "until [ -s /tmp/status$source ]; do sleep 1; done; cat /tmp/log$source; exit $(cat /tmp/status$source)"))
		var result struct {
			P50 time.Duration `json:"p50_ns"`
			P99 time.Duration `json:"p99_ns"`
		}
		require.NoError(t, json.Unmarshal([]byte(v.run(t, "cat /tmp/result$source")), &result))
		// fio rounds to buckets that are up to 2% wide.
		assert.GreaterOrEqual(t, result.P50, latency*98/100)
		assert.Less(t, result.P50, 3*latency)
		assert.GreaterOrEqual(t, result.P99, result.P50)
		v.requirePaths(t, none, none)
	}
	assert.Equal(t, "0", bystander.run(t, "stat -c %b /tmp/$source"), "blocks written to another volume")
	bystander.requirePaths(t, serving, none)
}

// sharedSubsystem also has a namespace that sysfs never shows, as none does early in a scan: the
// kernel skips one that repeats the UUID of another.
func sharedSubsystem(t *testing.T, g *guest) {
	for _, second := range []string{"", "device_uuid $(cat $nvmet/subsystems/$nqn/namespaces/1/device_uuid)"} {
		v := g.volume(t)
		v.run(t, "namespace $nqn 1 /tmp/$source-1; namespace $nqn 2 /tmp/$source-2 "+second+"; listen $target $nqn optimized")
		output := v.fail(t, "ballast probe --termination-log /tmp/result$source")
		assert.Contains(t, output, "namespaces [1 2]: only a volume with a subsystem of its own")
		if second != "" {
			assert.Contains(t, output, "has namespaces", "the target must have been asked")
		}
		assert.Equal(t, "0", v.run(t, "stat -c %b /tmp/$source-* | sort -u"), "blocks written")
		v.requirePaths(t, none, none)
	}
}
