package worker

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/internal/sandbox/kube"
)

const kubeconfigFile = "kubeconfig"

// mountToken gives a pod that really runs the token that a kubelet would: that of its service
// account, and good only while the pod exists.
func (f *Fleet) mountToken(ctx context.Context, w *worker, pod *corev1.Pod) error {
	if f.Kube == nil || !slices.ContainsFunc(pod.Spec.Containers, reallyRuns) || !slices.ContainsFunc(pod.Spec.Volumes, projectsToken) {
		return nil
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Spec.ServiceAccountName}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		ExpirationSeconds: new(int64(kube.Lifetime.Seconds())),
		BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID},
	}}
	if err := f.Client.SubResource("token").Create(ctx, account, request); err != nil {
		return fmt.Errorf("get a token for pod %s: %w", pod.Name, err)
	}
	return f.Kube.WriteKubeconfig(filepath.Join(w.podDir(pod.UID), kubeconfigFile), f.Kube.Config.Host, request.Status.Token)
}

func projectsToken(volume corev1.Volume) bool {
	return volume.Projected != nil && slices.ContainsFunc(volume.Projected.Sources, func(s corev1.VolumeProjection) bool {
		return s.ServiceAccountToken != nil
	})
}
