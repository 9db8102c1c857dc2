package worker

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/internal/sandbox/process"
)

func TestHostPathsLeadToTheWorkersFolder(t *testing.T) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{NodeName: "w", Volumes: []corev1.Volume{
		{Name: "sys", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/sys"}}},
	}}}
	spec := corev1.Container{
		Command:      []string{"/ballast", "probe"},
		Args:         []string{"--root=/host/sys/class", "/host/sys/../../etc", "/host/system"},
		VolumeMounts: []corev1.VolumeMount{{Name: "sys", MountPath: "/host/sys/"}},
		Env: []corev1.EnvVar{
			{Name: "VMIG_DEV_ROOT", Value: "/dev"},
			{Name: "NODE", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "spec.nodeName"}}},
		},
	}
	c := container{spec: spec, dir: "/w/pod", hostMounts: hostMounts("/w", pod, spec)}
	assert.Equal(t, []string{"probe", "--root=/w/sys/class", "/w/sys/etc", "/host/system"}, c.args())
	assert.Subset(t, c.env(pod, ""), []string{"VMIG_SYS_ROOT=/w/sys", "VMIG_DEV_ROOT=/w/pod/dev", "NODE=w"})
}

func TestStopSendsTermAndThenKill(t *testing.T) {
	for name, tc := range map[string]struct {
		onTerm string
		grace  time.Duration
		code   int
	}{
		"a process that heeds SIGTERM ends by itself": {"exit 3", time.Hour, 3},
		"one that ignores it is killed":               {"", time.Millisecond, exitKilled},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			script := "trap '" + tc.onTerm + "' TERM; echo ready; while :; do :; done"
			c := container{dir: dir, spec: corev1.Container{Name: "main", Command: []string{"ballast", "-c", script}}}
			child := c.start(launchShell, &worker{}, &corev1.Pod{})
			require.NotNil(t, child)
			t.Cleanup(child.Kill)
			require.Eventually(t, func() bool { return process.Tail(c.log(), 1) == "ready" }, time.Minute, time.Millisecond)
			c.stop(tc.grace)
			assert.Equal(t, tc.code, child.ExitCode())
		})
	}
}

func launchShell(spec process.Spec) (Program, error) {
	spec.Path = "/bin/sh"
	return process.Start(spec)
}
