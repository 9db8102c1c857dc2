//go:build e2e

package kernel_test

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/test/prereq"
)

const answerTimeout = 5 * time.Minute

// guest is a virtual machine without a network card. Its kernel is both NVMe host and target.
type guest struct {
	scripts io.Writer
	pipe    *os.File
	answers *bufio.Scanner
	ports   int
}

// boot starts a guest. fill is a script that adds to its files, which are in $2; the fetched ones are in $1.
func boot(t *testing.T, fill string, qemuArgs ...string) *guest {
	t.Helper()
	vm, dir := prereq.Program(t, "nvme-vm"), t.TempDir()
	initrd, console := filepath.Join(dir, "initrd"), filepath.Join(dir, "console")
	pack := exec.CommandContext(t.Context(), "bash", "-e", "-o", "pipefail", "-c", `
		cp -r "$1" "$2"
		cp test/e2e/kernel/testdata/* "$2"
		`+fill+`
		cd "$2"
		find . | bin/busybox cpio -o -H newc >"$3"`,
		"pack", filepath.Join(filepath.Dir(vm), "guest"), filepath.Join(dir, "root"), initrd)
	pack.Dir = prereq.Root()
	output, err := pack.CombinedOutput()
	require.NoError(t, err, "%s", output)

	qemu := exec.CommandContext(t.Context(), vm, append([]string{"-m", "1G", "-initrd", initrd,
		"-append", "console=ttyS0 panic=-1 no_timer_check mitigations=off cryptomgr.notests",
		"-serial", "file:" + console, "-serial", "stdio"}, qemuArgs...)...)
	scripts, err := qemu.StdinPipe()
	require.NoError(t, err)
	pipe, stdout, err := os.Pipe()
	require.NoError(t, err)
	qemu.Stdout, qemu.Stderr = stdout, os.Stderr
	require.NoError(t, qemu.Start())
	require.NoError(t, stdout.Close())
	t.Cleanup(func() {
		_, _ = qemu.Wait(), pipe.Close() // The end of the test's context has killed it.
		if log, _ := os.ReadFile(console); t.Failed() {
			t.Logf("The end of the kernel's log:\n%s", log[max(0, len(log)-8000):])
		}
	})

	g := &guest{scripts: scripts, pipe: pipe, answers: bufio.NewScanner(pipe)}
	g.answer(t)
	t.Log(g.run(t, "uname -r; fio --version"))
	return g
}

func (g *guest) answer(t *testing.T) (output string, ok bool) {
	t.Helper()
	require.NoError(t, g.pipe.SetReadDeadline(time.Now().Add(answerTimeout)))
	var lines []string
	for g.answers.Scan() {
		if status, found := strings.CutPrefix(g.answers.Text(), "exit status "); found {
			return strings.TrimSpace(strings.Join(lines, "\n")), status == "0"
		}
		lines = append(lines, g.answers.Text())
	}
	require.FailNow(t, "the guest stopped answering", "%v, after %q", g.answers.Err(), lines)
	return "", false
}

// try runs a script, which can use the functions of testdata/target.sh.
func (g *guest) try(t *testing.T, script string) (output string, ok bool) {
	t.Helper()
	_, err := fmt.Fprintln(g.scripts, base64.StdEncoding.EncodeToString([]byte(script)))
	require.NoError(t, err)
	return g.answer(t)
}

func (g *guest) run(t *testing.T, script string) string {
	t.Helper()
	output, ok := g.try(t, script)
	require.True(t, ok, "%s\nfailed:\n%s", script, output)
	return output
}

// volume is a subsystem with two ports of its own. Its scripts know $nqn, $source and $target, and
// their environment tells Ballast about the path to $target.
type volume struct {
	guest       *guest
	environment string
}

func (g *guest) volume(t *testing.T) volume {
	t.Helper()
	g.ports += 2
	source, target := 4420+g.ports, 4421+g.ports
	nqn := fmt.Sprint("nqn.2023-02.io.simplyblock:cluster:lvol:", source)
	g.run(t, "subsystem "+nqn)
	return volume{g, fmt.Sprintf(`nqn=%[1]s source=%[2]d target=%[3]d
		export VMIG_SUBSYSTEM_NQN=$nqn VMIG_CONNECTIONS='[{"nqn":%[1]q,"ip":"127.0.0.1","port":%[3]d,"transport":"tcp",
			"nrIoQueues":1,"reconnectDelay":10,"ctrlLossTmo":600,"fastIOFailTmo":300,"keepAliveTmo":120}]'
		`, nqn, source, target)}
}

// volumeInUse is attached through $source, as a host that no other is taken for.
func (g *guest) volumeInUse(t *testing.T) volume {
	t.Helper()
	v := g.volume(t)
	v.run(t, `namespace $nqn 1 /tmp/$source
		id=$(cat /proc/sys/kernel/random/uuid)
		admit_only $nqn nqn.2014-08.org.nvmexpress:uuid:$id
		listen $source $nqn optimized
		attach $source $nqn hostnqn=nqn.2014-08.org.nvmexpress:uuid:$id,hostid=$id
		await test -b $(device $source)`)
	return v
}

func (v volume) run(t *testing.T, script string) string {
	t.Helper()
	return v.guest.run(t, v.environment+script)
}

func (v volume) fail(t *testing.T, script string) string {
	t.Helper()
	output, ok := v.guest.try(t, v.environment+script)
	require.False(t, ok, "%s\nsucceeded:\n%s", script, output)
	return output
}

func (v volume) requirePaths(t *testing.T, source, target string) {
	t.Helper()
	require.Equal(t, source+"\n"+target, v.run(t, "path $source; path $target"))
}
