package manifest

import (
	"cmp"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

const envWriterName = "node-env-writer"

// StorageNodeDaemonSet runs simplyblock's storage-node API on the workers that carry the set's label.
func StorageNodeDaemonSet(set *v1alpha1.StorageNodeSet, image string) *appsv1.DaemonSet {
	// A selector is immutable, so these are exactly the labels that simplyblock's operator uses.
	labels := func() map[string]string {
		return map[string]string{LabelApp: StorageNodeApp, "simplyblock-cluster": set.Spec.ClusterName, LabelSet: set.Name}
	}
	return &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace, Name: "simplyblock-storage-node-ds-" + set.Name, Labels: labels()},
		Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels()},
			// Ballast replaces outdated pods itself, under the safety budget.
			UpdateStrategy: appsv1.DaemonSetUpdateStrategy{Type: appsv1.OnDeleteDaemonSetStrategyType},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels()},
				Spec: corev1.PodSpec{
					HostNetwork:        true,
					ServiceAccountName: storageNodeAccount,
					NodeSelector:       map[string]string{LabelSet: set.Name},
					Tolerations:        set.Spec.Tolerations,
					InitContainers:     []corev1.Container{envWriter(set, image), configGenerator(set, image)},
					Containers:         []corev1.Container{nodeAPIContainer(set, image)},
					Volumes:            storageNodeVolumes(set),
				},
			},
		},
	}
}

func baseContainer(set *v1alpha1.StorageNodeSet, image, name, script string, mounts ...corev1.VolumeMount) corev1.Container {
	return corev1.Container{
		Name: name, Image: image, ImagePullPolicy: cmp.Or(set.Spec.ImagePullPolicy, corev1.PullAlways),
		Command: []string{"sh", "-c", script, name},
		Env: []corev1.EnvVar{{
			Name: "HOSTNAME", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "spec.nodeName"}},
		}},
		VolumeMounts: append(mounts, corev1.VolumeMount{Name: "node-env", MountPath: envDir}),
		Resources:    orDefault(set.Spec.InitContainerResources, resources("100m", "128Mi", "200m", "256Mi")),
	}
}

func envWriter(set *v1alpha1.StorageNodeSet, image string) corev1.Container {
	return baseContainer(set, image, envWriterName, copyEnvScript,
		corev1.VolumeMount{Name: "per-node-config", MountPath: configDir, ReadOnly: true})
}

func configGenerator(set *v1alpha1.StorageNodeSet, image string) corev1.Container {
	container := baseContainer(set, image, "s-node-api-config-generator", configureScript,
		corev1.VolumeMount{Name: "etc-simplyblock", MountPath: "/etc/simplyblock"},
		corev1.VolumeMount{Name: "host-modules", MountPath: "/lib/modules", ReadOnly: true},
		corev1.VolumeMount{Name: "host-mnt", MountPath: "/mnt"})
	container.Args = socketFlags(set)
	container.SecurityContext = &corev1.SecurityContext{Privileged: new(true)}
	return container
}

func nodeAPIContainer(set *v1alpha1.StorageNodeSet, image string) corev1.Container {
	container := baseContainer(set, image, "s-node-api-container", serveScript,
		corev1.VolumeMount{Name: "etc-simplyblock", MountPath: "/etc/simplyblock"},
		corev1.VolumeMount{Name: "dev-vol", MountPath: "/dev"},
		corev1.VolumeMount{Name: "host-sys", MountPath: "/sys"},
		corev1.VolumeMount{Name: "run-simplyblock", MountPath: "/var/run/simplyblock"})
	container.SecurityContext = &corev1.SecurityContext{Privileged: new(true)}
	container.Resources = orDefault(set.Spec.ContainerResources, resources("200m", "256Mi", "500m", "512Mi"))
	container.Env = slices.Concat(container.Env, hostEnv(set.Spec.NodeSettings), []corev1.EnvVar{
		{Name: "SIMPLY_BLOCK_DOCKER_IMAGE", Value: image},
		{Name: "MAX_PARALLEL_NODE_ADDS", Value: strconv.Itoa(int(ptr.Deref(set.Spec.MaxParallelNodeAdds, 1)))},
		switchEnv("OPENSHIFT_CLUSTER", set.Spec.OpenShiftCluster),
	}, optionalEnv("OPENSHIFT_MCP", set.Spec.OpenShiftMachineConfigPool))
	container.ReadinessProbe = &corev1.Probe{
		ProbeHandler:        corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/snode/check", Port: intstr.FromInt32(nodeAPIPort)}},
		InitialDelaySeconds: 10, PeriodSeconds: 5,
		// Kubernetes' defaults are spelt out, so that the stored object compares equal.
		TimeoutSeconds: 1, SuccessThreshold: 1, FailureThreshold: 3,
	}
	return container
}

func storageNodeVolumes(set *v1alpha1.StorageNodeSet) []corev1.Volume {
	host := func(name, path string, kind corev1.HostPathType) corev1.Volume {
		return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: path, Type: &kind}}}
	}
	return []corev1.Volume{
		{Name: "per-node-config", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
			LocalObjectReference: corev1.LocalObjectReference{Name: configMapName(set)}, Optional: new(true),
		}}},
		{Name: "node-env", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
		host("etc-simplyblock", "/var/simplyblock", corev1.HostPathDirectoryOrCreate),
		host("run-simplyblock", "/var/run/simplyblock", corev1.HostPathDirectoryOrCreate),
		host("host-modules", "/lib/modules", corev1.HostPathUnset),
		host("host-mnt", "/mnt", corev1.HostPathUnset),
		host("host-sys", "/sys", corev1.HostPathUnset),
		host("dev-vol", "/dev", corev1.HostPathUnset),
	}
}

// orDefault treats an empty value as unset. simplyblock's operator writes {} into a set that gave no
// resources, and a pod without any would be the first to be evicted.
func orDefault(given *corev1.ResourceRequirements, defaults corev1.ResourceRequirements) corev1.ResourceRequirements {
	if given == nil || len(given.Requests)+len(given.Limits) == 0 {
		return defaults
	}
	return *given
}

func resources(cpu, memory, cpuLimit, memoryLimit string) corev1.ResourceRequirements {
	list := func(cpu, memory string) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
	}
	return corev1.ResourceRequirements{Requests: list(cpu, memory), Limits: list(cpuLimit, memoryLimit)}
}
