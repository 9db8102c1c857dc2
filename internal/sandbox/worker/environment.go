package worker

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// NoRaceDelay spares a program built with the race detector a second's sleep when it exits.
const NoRaceDelay = "GORACE=atexit_sleep_ms=0"

// hostRoots are the variables by which `ballast` finds the host's /sys and /dev, with their defaults.
var hostRoots = map[string]string{"VMIG_SYS_ROOT": "/host/sys", "VMIG_DEV_ROOT": "/host/dev"}

func hostMounts(root string, pod *corev1.Pod, spec corev1.Container) map[string]string {
	mounts := map[string]string{}
	for _, mount := range spec.VolumeMounts {
		for _, volume := range pod.Spec.Volumes {
			if volume.Name == mount.Name && volume.HostPath != nil {
				mounts[filepath.Clean(mount.MountPath)] = within(root, filepath.Join(volume.HostPath.Path, mount.SubPath))
			}
		}
	}
	return mounts
}

func within(root, path string) string { return filepath.Join(root, filepath.Clean("/"+path)) }

// translate turns the termination message's path, or one below a hostPath mount, into the worker's own.
func (c *container) translate(value string) (string, bool) {
	if value != "" && value == c.spec.TerminationMessagePath {
		return c.terminationLog(), true
	}
	// The deepest mount wins, and sorts last.
	for _, mountPath := range slices.Backward(slices.Sorted(maps.Keys(c.hostMounts))) {
		if value == mountPath || strings.HasPrefix(value, mountPath+"/") {
			return within(c.hostMounts[mountPath], value[len(mountPath):]), true
		}
	}
	return value, false
}

func (c *container) args() []string {
	args := slices.Concat(c.spec.Command[1:], c.spec.Args)
	for i, arg := range args {
		if flag, value, found := strings.Cut(arg, "="); found {
			value, _ = c.translate(value)
			args[i] = flag + "=" + value
		} else {
			args[i], _ = c.translate(arg)
		}
	}
	return args
}

// env keeps the process off this machine's own kubeconfig, /sys and /dev.
func (c *container) env(pod *corev1.Pod, ip string) []string {
	fields := map[string]string{
		"metadata.name": pod.Name, "metadata.namespace": pod.Namespace, "metadata.uid": string(pod.UID),
		"spec.nodeName": pod.Spec.NodeName, "spec.serviceAccountName": pod.Spec.ServiceAccountName,
		"status.hostIP": ip, "status.podIP": ip,
	}
	values := map[string]string{"HOME": c.dir, "KUBECONFIG": filepath.Join(c.dir, kubeconfigFile)}
	for _, variable := range c.spec.Env {
		values[variable.Name] = variable.Value
		if from := variable.ValueFrom; from != nil && from.FieldRef != nil {
			values[variable.Name] = fields[from.FieldRef.FieldPath]
		}
	}
	for name, fallback := range hostRoots {
		values[name] = cmp.Or(values[name], fallback)
	}
	env := []string{NoRaceDelay}
	for name, value := range values {
		value, mounted := c.translate(value)
		if _, isRoot := hostRoots[name]; isRoot && !mounted {
			value = within(c.dir, value)
		}
		env = append(env, name+"="+value)
	}
	return env
}
