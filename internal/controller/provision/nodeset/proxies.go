package nodeset

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/internal/controller/internal/watch"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
)

var spdkPodName = regexp.MustCompile(`^snode-spdk-pod-(\d+)-`)

// proxies publishes the names of a namespace's SPDK pods. The control plane dials them in the
// middle of an add or a restart, so this waits for nothing else, not even for a set to exist.
type proxies struct{ deps.Env }

func setupProxies(manager ctrl.Manager, env deps.Env) error {
	namespace := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []ctrl.Request {
		return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: obj.GetNamespace()}}}
	})
	return ctrl.NewControllerManagedBy(manager).Named("spdkproxy").
		WithOptions(watch.Options(1)).
		Watches(&corev1.Pod{}, namespace, builder.WithPredicates(watch.Labelled(manifest.LabelRole, manifest.SPDKRole))).
		Watches(&discoveryv1.EndpointSlice{}, namespace,
			builder.WithPredicates(watch.Labelled(discoveryv1.LabelServiceName, manifest.ProxyServiceName))).
		Watches(&discoveryv1.EndpointSlice{}, namespace,
			builder.WithPredicates(watch.Labelled(discoveryv1.LabelServiceName, manifest.NodeAPIServiceName))).
		Complete(proxies{env})
}

func (r proxies) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var pods corev1.PodList
	var published, nodeAPIs discoveryv1.EndpointSliceList
	namespace := client.InNamespace(request.Namespace)
	if err := errors.Join(
		r.Client.List(ctx, &pods, namespace, client.MatchingLabels{manifest.LabelRole: manifest.SPDKRole}),
		r.Client.List(ctx, &published, namespace, client.MatchingLabels{discoveryv1.LabelServiceName: manifest.ProxyServiceName}),
		r.Client.List(ctx, &nodeAPIs, namespace,
			client.MatchingLabels{discoveryv1.LabelServiceName: manifest.NodeAPIServiceName}),
	); err != nil {
		return ctrl.Result{}, fmt.Errorf("listing SPDK pods and their names: %w", err)
	}
	var errs []error
	wanted := map[string]bool{}
	addresses := proxyAddresses(pods.Items, published.Items)
	for _, port := range slices.Sorted(maps.Keys(addresses)) {
		slice := manifest.ProxyEndpoints(request.Namespace, port, withHostnames(addresses[port], nodeAPIs.Items))
		wanted[slice.Name] = true
		errs = append(errs, apply(ctx, r.Env, slice))
	}
	for _, slice := range published.Items {
		if !wanted[slice.Name] {
			log.FromContext(ctx).Info("Deleting an EndpointSlice", "endpointSlice", slice.Name, "reason", "no SPDK pod has its port")
			errs = append(errs, client.IgnoreNotFound(r.Client.Delete(ctx, &slice)))
		}
	}
	return status.Result(0, errors.Join(errs...))
}

// proxyAddresses returns the pods' addresses by RPC port and worker. A pod that has been published
// stays so while it is unready: losing its name would make a healthy node unreachable.
func proxyAddresses(pods []corev1.Pod, published []discoveryv1.EndpointSlice) map[int32]map[string]string {
	addresses := map[int32]map[string]string{}
	for _, pod := range pods {
		name := spdkPodName.FindStringSubmatch(pod.Name)
		if name == nil || pod.Status.PodIP == "" || pod.Status.Phase != corev1.PodRunning {
			continue
		}
		number, err := strconv.ParseUint(name[1], 10, 16)
		port := int32(number) //nolint:gosec // Parsed as 16 bits.
		isPublished := slices.ContainsFunc(published, func(slice discoveryv1.EndpointSlice) bool {
			samePort := len(slice.Ports) == 1 && ptr.Deref(slice.Ports[0].Port, 0) == port
			return samePort && manifest.Publishes(&slice, pod.Spec.NodeName, pod.Status.PodIP)
		})
		publish := isPublished || topology.PodReady(&pod)
		if err != nil || !publish {
			continue
		}
		if addresses[port] == nil {
			addresses[port] = map[string]string{}
		}
		addresses[port][pod.Spec.NodeName] = pod.Status.PodIP
	}
	return addresses
}
