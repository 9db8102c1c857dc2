package manifest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// runPod runs the pod's three commands in a real shell, in a folder of its own, and returns the
// arguments of the generator and the environment of the server.
func runPod(t *testing.T, set *v1alpha1.StorageNodeSet, settings v1alpha1.NodeSettings) (args, env []string) {
	t.Helper()
	dir := t.TempDir()
	config := WorkerConfig(&v1alpha1.StorageCluster{Spec: v1alpha1.StorageClusterSpec{MaxSubsystemCount: 20}}, settings)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "worker"), []byte(config), 0o600))
	const sudo = `#!/bin/sh
printf '%s\0' "$@"
[ "$4" != storage_node_k8s ] || printf '%s\0' "$UBUNTU_HOST" "$SKIP_KUBELET_CONFIGURATION" "$CPU_TOPOLOGY_ENABLED" "$RESERVED_SYSTEM_CPUS"`
	require.NoError(t, os.WriteFile(filepath.Join(dir, "sudo"), []byte(sudo), 0o700)) //nolint:gosec // It has to run.

	pod := StorageNodeDaemonSet(set, "image").Spec.Template.Spec
	var outputs [][]string
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		words := slices.Concat(container.Command, container.Args)
		require.NotRegexp(t, `\$[$(]`, words[2], "the kubelet would rewrite this")
		words[2] = strings.NewReplacer(configDir, ".", envDir, ".").Replace(words[2])
		command := exec.CommandContext(t.Context(), words[0], words[1:]...)
		command.Dir, command.Env = dir, []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "HOSTNAME=worker"}
		for _, v := range container.Env[1:] {
			command.Env = append(command.Env, v.Name+"="+v.Value)
		}
		output, err := command.CombinedOutput()
		require.NoError(t, err, string(output))
		outputs = append(outputs, strings.Split(strings.TrimSuffix(string(output), "\x00"), "\x00"))
	}
	assert.NoFileExists(t, filepath.Join(dir, "marker"))
	return outputs[1][3:], outputs[2][4:]
}

func TestAWorkersSettingsReachTheImage(t *testing.T) {
	set := &v1alpha1.StorageNodeSet{Spec: v1alpha1.StorageNodeSetSpec{
		SocketsToUse: []string{"0", "1"}, NodesPerSocket: new(int32(2)), NodeSettings: v1alpha1.NodeSettings{UbuntuHost: new(true)},
	}}
	args, env := runPod(t, set, v1alpha1.NodeSettings{
		PCIeAllowList: []string{"0000:01:00.0", "0000:02:00.0"}, PCIeDenyList: []string{"0000:03:00.0"},
		DeviceNames: []string{"nvme0n1", "nvme1n1"}, PCIeModel: "Fast SSD", DriveSizeRange: "1.7T-2T",
		UbuntuHost: new(false), SkipKubeletConfiguration: new(true), EnableCPUTopology: new(true), ReservedSystemCPU: "0-3",
	})
	assert.Equal(t, []string{
		"--max-lvol=20", "--sockets-to-use=0,1", "--nodes-per-socket=2", "--pci-allowed=0000:01:00.0,0000:02:00.0",
		"--pci-blocked=0000:03:00.0", "--nvme-devices=nvme0n1,nvme1n1", "--device-model=Fast SSD",
		"--size-range=1700000000000-2000000000000",
	}, args)
	assert.Equal(t, []string{"false", "true", "true", "0-3"}, env)

	args, _ = runPod(t, &v1alpha1.StorageNodeSet{}, v1alpha1.NodeSettings{})
	assert.Equal(t, []string{"--max-lvol=20"}, args)
}

func TestUsersTextStaysText(t *testing.T) {
	for _, text := range []string{
		"'; touch marker; '", "$(touch marker)", "`touch marker`", `"; touch marker; "`, "a\ntouch marker\n", `\'`, "* $HOME", " --force",
	} {
		args, env := runPod(t, &v1alpha1.StorageNodeSet{}, v1alpha1.NodeSettings{PCIeModel: text, ReservedSystemCPU: text})
		assert.Equal(t, []string{"--max-lvol=20", "--device-model=" + text}, args)
		assert.Equal(t, text, env[3])
	}
}
