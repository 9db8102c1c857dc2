package manifest

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// The headless Services under whose names the control plane dials workers.
const (
	NodeAPIServiceName = "simplyblock-storage-node-api"
	ProxyServiceName   = "simplyblock-spdk-proxy"
)

const nodeAPIPort = 5000

// NodeAPIAddress is where the control plane finds a worker's storage-node pod. It stores the address for good.
func NodeAPIAddress(namespace, worker string) string {
	return fmt.Sprintf("%s.%s.%s.svc.cluster.local:%d", ShortHost(worker), NodeAPIServiceName, namespace, nodeAPIPort)
}

// Services returns the two Services that all sets of a namespace share.
func Services(namespace string) []*corev1.Service {
	headless := func(name string, ports ...corev1.ServicePort) *corev1.Service {
		return &corev1.Service{
			ObjectMeta: planeMeta(namespace, name),
			Spec:       corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Ports: ports},
		}
	}
	return []*corev1.Service{
		headless(
			NodeAPIServiceName,
			corev1.ServicePort{Name: "api", Protocol: corev1.ProtocolTCP, Port: nodeAPIPort, TargetPort: intstr.FromInt32(nodeAPIPort)},
		),
		headless(ProxyServiceName),
	}
}

// NodeAPIEndpoints publishes a set's workers, given as IP addresses by worker name.
func NodeAPIEndpoints(set *v1alpha1.StorageNodeSet, workers map[string]string) *discoveryv1.EndpointSlice {
	return endpointSlice(set.Namespace, set.Name+"-storage-node-api-endpoints", NodeAPIServiceName, "api", nodeAPIPort, workers)
}

// AddressesByHost returns the addresses that a slice publishes, by name.
func AddressesByHost(slice *discoveryv1.EndpointSlice) map[string]string {
	addresses := map[string]string{}
	for _, endpoint := range slice.Endpoints {
		if endpoint.Hostname != nil && len(endpoint.Addresses) > 0 {
			addresses[*endpoint.Hostname] = endpoint.Addresses[0]
		}
	}
	return addresses
}

// ProxyEndpoints publishes the SPDK pods of one RPC port, given as IP addresses by worker name.
func ProxyEndpoints(namespace string, rpcPort int32, workers map[string]string) *discoveryv1.EndpointSlice {
	return endpointSlice(namespace, fmt.Sprintf("spdk-proxy-endpoints-%d", rpcPort), ProxyServiceName, "proxy", rpcPort, workers)
}

// Publishes reports whether the slice gives the worker's name that address.
func Publishes(slice *discoveryv1.EndpointSlice, worker, ip string) bool {
	return slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool {
		return e.Hostname != nil && *e.Hostname == ShortHost(worker) && slices.Contains(e.Addresses, ip)
	})
}

func endpointSlice(namespace, name, service, portName string, port int32, workers map[string]string) *discoveryv1.EndpointSlice {
	slice := &discoveryv1.EndpointSlice{
		ObjectMeta:  planeMeta(namespace, name),
		AddressType: discoveryv1.AddressTypeIPv4,
		Ports:       []discoveryv1.EndpointPort{{Name: &portName, Port: &port, Protocol: new(corev1.ProtocolTCP)}},
		Endpoints:   []discoveryv1.Endpoint{},
	}
	slice.Labels[discoveryv1.LabelServiceName] = service
	slice.Labels[discoveryv1.LabelManagedBy] = Manager
	for _, worker := range slices.Sorted(maps.Keys(workers)) {
		slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{
			Addresses: []string{workers[worker]}, Hostname: new(ShortHost(worker)),
			Conditions: discoveryv1.EndpointConditions{Ready: new(true)},
		})
	}
	return slice
}
