package manifest

import (
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/bytesize"
)

const (
	configDir = "/etc/per-node-config"
	envDir    = "/etc/node-env"
	envFile   = envDir + "/env.sh"
)

// The scripts are constants. Users' text reaches them only as quoted values and as arguments.
const (
	// Failing on a missing entry makes the kubelet try again once the entry has arrived.
	copyEnvScript = `cp "` + configDir + `/$HOSTNAME" ` + envFile

	// The kubelet copies the termination log into the pod's status, where ReportedHostname finds it.
	reportHostnameScript = `hostname -s >` + corev1.TerminationMessagePathDefault

	configureScript = `set -e
. ` + envFile + `
set -- "--max-lvol=$MAX_SUBSYS_COUNT" "$@"
[ -z "$PCI_ALLOWED" ] || set -- "$@" "--pci-allowed=$PCI_ALLOWED"
[ -z "$PCI_BLOCKED" ] || set -- "$@" "--pci-blocked=$PCI_BLOCKED"
[ -z "$NVME_DEVICES" ] || set -- "$@" "--nvme-devices=$NVME_DEVICES"
[ -z "$DEVICE_MODEL" ] || set -- "$@" "--device-model=$DEVICE_MODEL"
[ -z "$SIZE_RANGE" ] || set -- "$@" "--size-range=$SIZE_RANGE"
exec sudo -E python3 simplyblock_web/node_configure.py "$@"`

	serveScript = `set -ae
. ` + envFile + `
exec sudo -E python3 simplyblock_web/node_webapp.py storage_node_k8s`
)

// WorkerConfig is one worker's entry in its set's ConfigMap: shell assignments with quoted values.
func WorkerConfig(cluster *v1alpha1.StorageCluster, settings v1alpha1.NodeSettings) string {
	variables := append([]corev1.EnvVar{
		{Name: "MAX_SUBSYS_COUNT", Value: strconv.Itoa(int(cluster.Spec.MaxSubsystemCount))},
		{Name: "PCI_ALLOWED", Value: strings.Join(settings.PCIeAllowList, ",")},
		{Name: "PCI_BLOCKED", Value: strings.Join(settings.PCIeDenyList, ",")},
		{Name: "NVME_DEVICES", Value: strings.Join(settings.DeviceNames, ",")},
		{Name: "DEVICE_MODEL", Value: settings.PCIeModel},
		{Name: "SIZE_RANGE", Value: sizeRange(settings.DriveSizeRange)},
	}, hostEnv(settings)...)

	var config strings.Builder
	for _, v := range variables {
		fmt.Fprintf(&config, "%s='%s'\n", v.Name, strings.ReplaceAll(v.Value, "'", `'\''`))
	}
	return config.String()
}

// sizeRange writes both ends in bytes. The image reads a size that it cannot parse, such as 1.7T, as
// -1, and would then take every smaller disk too.
func sizeRange(text string) string {
	from, to, isRange := strings.Cut(text, "-")
	low, lowErr := bytesize.Parse(from)
	high, highErr := bytesize.Parse(to)
	if !isRange || lowErr != nil || highErr != nil {
		return text // Empty, or refused by validation.
	}
	return fmt.Sprintf("%d-%d", low, high)
}

// WorkerConfigRevision changes whenever a worker's storage-node pod would configure other storage nodes.
func WorkerConfigRevision(set *v1alpha1.StorageNodeSet, config string) string {
	return Fingerprint(config + strings.Join(socketFlags(set), " "))
}

// WorkerConfigMap holds the entries of a set's workers, by worker name.
func WorkerConfigMap(set *v1alpha1.StorageNodeSet, entries map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: planeMeta(set.Namespace, configMapName(set)), Data: entries}
}

func configMapName(set *v1alpha1.StorageNodeSet) string { return set.Name + "-per-node-config" }

// hostEnv is what the storage-node pod reads from its environment, of the settings that a node can override.
func hostEnv(settings v1alpha1.NodeSettings) []corev1.EnvVar {
	return append([]corev1.EnvVar{
		switchEnv("UBUNTU_HOST", settings.UbuntuHost),
		switchEnv("SKIP_KUBELET_CONFIGURATION", settings.SkipKubeletConfiguration),
		switchEnv("CPU_TOPOLOGY_ENABLED", settings.EnableCPUTopology),
	}, optionalEnv("RESERVED_SYSTEM_CPUS", settings.ReservedSystemCPU)...)
}

func switchEnv(name string, on *bool) corev1.EnvVar {
	return corev1.EnvVar{Name: name, Value: strconv.FormatBool(ptr.Deref(on, false))}
}

func optionalEnv(name, value string) []corev1.EnvVar {
	if value == "" {
		return nil
	}
	return []corev1.EnvVar{{Name: name, Value: value}}
}

func socketFlags(set *v1alpha1.StorageNodeSet) []string {
	var flags []string
	if len(set.Spec.SocketsToUse) > 0 {
		flags = append(flags, "--sockets-to-use="+strings.Join(set.Spec.SocketsToUse, ","))
	}
	if set.Spec.NodesPerSocket != nil {
		flags = append(flags, fmt.Sprintf("--nodes-per-socket=%d", *set.Spec.NodesPerSocket))
	}
	return flags
}
