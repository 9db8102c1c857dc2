package platform

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/sandbox/backend"
)

const agentService = "simplyblock-storage-node-api"

var (
	agentAddress   = regexp.MustCompile(`^([^.]+)\.` + agentService + `\.([^.]+)\.svc\.cluster\.local:5000$`)
	socketsFlag    = regexp.MustCompile(`--sockets-to-use[= ]['"]?(\d+(?:,\d+)*)`)
	nodesPerSocket = regexp.MustCompile(`--nodes-per-socket[= ]['"]?(\d+)`)
)

// Agent does what cluster DNS and a connection would, from Kubernetes objects alone.
func (p *Platform) Agent(address string) (backend.Host, error) {
	ctx := context.Background() // The cache answers at once.
	ip, err := p.resolve(ctx, address)
	if err != nil {
		return backend.Host{}, fmt.Errorf("resolve %s: %w", address, err)
	}
	var pods corev1.PodList
	if err := p.cached.List(ctx, &pods, client.MatchingLabels{"app": "storage-node"}); err != nil {
		return backend.Host{}, fmt.Errorf("list storage-node pods: %w", err)
	}
	for i := range pods.Items {
		pod := &pods.Items[i]
		if pod.Status.PodIP != ip || !ready(pod) || !p.Alive(pod.Spec.NodeName) {
			continue
		}
		var node corev1.Node
		if err := p.cached.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, &node); err != nil {
			return backend.Host{}, fmt.Errorf("read the agent's worker: %w", err)
		}
		return backend.Host{Name: node.Name, IP: ip, Slots: slots(pod), Cordoned: node.Spec.Unschedulable}, nil
	}
	return backend.Host{}, fmt.Errorf("connect to %s: no storage-node pod is ready on the host network of %s", address, ip)
}

func (p *Platform) resolve(ctx context.Context, address string) (string, error) {
	match := agentAddress.FindStringSubmatch(address)
	if match == nil {
		return "", fmt.Errorf("it is not <host>.%s.<namespace>.svc.cluster.local:5000", agentService)
	}
	host, namespace := match[1], match[2]
	var service corev1.Service
	if err := p.cached.Get(ctx, client.ObjectKey{Namespace: namespace, Name: agentService}, &service); err != nil {
		return "", err
	}
	var list discoveryv1.EndpointSliceList
	err := p.cached.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabels{discoveryv1.LabelServiceName: agentService})
	if err != nil {
		return "", err
	}
	for _, slice := range list.Items {
		for _, endpoint := range slice.Endpoints {
			published := endpoint.Conditions.Ready == nil || *endpoint.Conditions.Ready
			if published && endpoint.Hostname != nil && *endpoint.Hostname == host {
				return endpoint.Addresses[0], nil
			}
		}
	}
	return "", fmt.Errorf("no EndpointSlice of %s publishes the hostname %s", agentService, host)
}

// slots reads the flags that the image's config generator would get.
func slots(pod *corev1.Pod) int {
	var words []string
	for _, c := range pod.Spec.InitContainers {
		words = slices.Concat(words, c.Command, c.Args)
	}
	line := strings.Join(words, " ")
	sockets, perSocket := 1, 1
	if match := socketsFlag.FindStringSubmatch(line); match != nil {
		sockets = strings.Count(match[1], ",") + 1
	}
	if match := nodesPerSocket.FindStringSubmatch(line); match != nil {
		perSocket, _ = strconv.Atoi(match[1]) // The pattern admits only digits.
	}
	return sockets * perSocket
}

func ready(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
