package platform

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/sandbox/backend"
)

const (
	agentAccount = "simplyblock-storage-node-sa"
	spdkPoll     = 20 * time.Millisecond
	spdkTimeout  = time.Minute
)

// StartSPDK replaces any pod of the same name, and waits until the new one is ready.
func (p *Platform) StartSPDK(ctx context.Context, spdk backend.SPDKPod) error {
	if err := p.StopSPDK(ctx, spdk); err != nil {
		return err
	}
	pod := spdkPod(spdk)
	key := client.ObjectKeyFromObject(pod)
	if err := p.Client.Create(ctx, pod); err != nil {
		return fmt.Errorf("create pod %s: %w", key, err)
	}
	p.spdkPods.Store(key, pod.UID)
	err := wait.PollUntilContextTimeout(ctx, spdkPoll, spdkTimeout, false, func(ctx context.Context) (bool, error) {
		if !p.Alive(spdk.Worker) {
			return false, errors.New("its worker is down")
		}
		err := p.Client.Get(ctx, key, pod)
		return ready(pod), err
	})
	if err != nil {
		return fmt.Errorf("wait for pod %s: %w", key, err)
	}
	return nil
}

// StopSPDK deletes the pod gracefully, as simplyblock's agent does, and waits until it is gone. On
// a dead worker it never goes, and so keeps its name from any new pod of the node.
func (p *Platform) StopSPDK(ctx context.Context, spdk backend.SPDKPod) error {
	pod := spdkPod(spdk)
	key := client.ObjectKeyFromObject(pod)
	p.spdkPods.Delete(key)
	agent, err := p.agent(pod.Namespace)
	if err == nil {
		err = agent.Delete(ctx, pod)
	}
	if err == nil {
		err = wait.PollUntilContextTimeout(ctx, spdkPoll, spdkTimeout, false, func(ctx context.Context) (bool, error) {
			if err := p.Client.Get(ctx, key, pod); err != nil || p.Alive(pod.Spec.NodeName) {
				return false, err
			}
			return false, errors.New("its worker is down")
		})
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("delete pod %s: %w", spdk.Name, err)
	}
	return nil
}

func spdkPod(spdk backend.SPDKPod) *corev1.Pod {
	port := strconv.Itoa(spdk.RPCPort)
	container := func(name, image string) corev1.Container {
		return corev1.Container{
			Name: name, Image: image,
			Env:             []corev1.EnvVar{{Name: "RPC_PORT", Value: port}},
			SecurityContext: &corev1.SecurityContext{Privileged: new(true)},
		}
	}
	engine := container("spdk-container", spdk.Image)
	engine.Resources.Limits = corev1.ResourceList{
		corev1.ResourceMemory: resource.MustParse("4Gi"), "hugepages-2Mi": resource.MustParse("4Gi"),
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: spdk.Namespace, Name: spdk.Name,
			Labels: map[string]string{"role": "simplyblock-storage-node", "app": "spdk-app-" + port},
		},
		Spec: corev1.PodSpec{
			ServiceAccountName: agentAccount,
			RestartPolicy:      corev1.RestartPolicyNever,
			HostNetwork:        true,
			NodeSelector:       map[string]string{corev1.LabelHostname: spdk.Worker},
			Tolerations: []corev1.Toleration{
				{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
				{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
			},
			Containers: []corev1.Container{engine, container("spdk-proxy-container", spdk.ProxyImage)},
			Volumes: []corev1.Volume{
				{Name: "dev-vol", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/dev"}}},
				{Name: "socket-dir", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
			},
		},
	}
}
