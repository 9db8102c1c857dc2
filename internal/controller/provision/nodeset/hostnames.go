package nodeset

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
)

// With TLS the control plane dials a worker's storage-node pod and SPDK pods by the name that the host gives
// itself (hostname -s). That need not be the name of its Node, so both names are published.

// addHostnames adds the hosts' own names to addresses, which holds the set's workers by Node name.
// A name that another worker has is left out and reported, since calls would reach the wrong host.
func (s *setScope) addHostnames(ctx context.Context, workers []planeWorker, addresses map[string]string) (notReady, err error) {
	if !s.tls.On() {
		return nil, nil
	}
	nodePods, err := storageNodePods(ctx, s.Client, s.set)
	if err != nil {
		return nil, err
	}
	var published discoveryv1.EndpointSliceList
	ofNodeAPI := client.MatchingLabels{discoveryv1.LabelServiceName: manifest.NodeAPIServiceName}
	if err := s.Client.List(ctx, &published, client.InNamespace(s.set.Namespace), ofNodeAPI); err != nil {
		return nil, fmt.Errorf("listing the storage-node pods' names: %w", err)
	}
	taken := s.takenNames(published.Items, addresses)
	// Workers with nodes go first, so that a newcomer never takes a name from one.
	occupied := slices.DeleteFunc(slices.Clone(workers), func(w planeWorker) bool { return !w.occupied(s.state) })
	for _, w := range slices.Concat(occupied, workers) {
		ip := addresses[w.worker.Name]
		for _, name := range s.hostnames(w, nodePods) {
			switch holder := taken[name]; {
			case ip == "" || holder == ip:
			case holder != "" || len(validation.IsDNS1123Label(name)) > 0:
				notReady = status.Stalled(v1alpha1.ReasonConflict,
					"with TLS the control plane dials worker %s by its host name %q, which is another worker's or "+
						"no DNS label; give the host a name of its own, and delete its storage-node pod",
					w.worker.Name, name)
			default:
				addresses[name], taken[name] = ip, ip
			}
		}
	}
	return notReady, nil
}

// takenNames returns the addresses of the other sets' names, and of this set's Node names.
func (s *setScope) takenNames(published []discoveryv1.EndpointSlice, addresses map[string]string) map[string]string {
	taken, own := map[string]string{}, manifest.NodeAPIEndpoints(s.set, addresses)
	for i := range published {
		if published[i].Name != own.Name {
			maps.Copy(taken, manifest.AddressesByHost(&published[i]))
		}
	}
	maps.Copy(taken, manifest.AddressesByHost(own))
	return taken
}

// hostnames returns what the backend has recorded as a worker's name, and what it would record now.
// The StorageNodes remember the former while the backend cannot be read.
func (s *setScope) hostnames(w planeWorker, nodePods []corev1.Pod) []string {
	var names []string
	if s.state != nil {
		live, _ := w.records(s.state)
		for _, node := range live {
			// During a relocation the record already describes the other worker.
			if node.Host == topology.WorkerIP(w.worker) {
				names = append(names, strings.TrimSuffix(node.Hostname, fmt.Sprintf("_%d", node.RPCPort)))
			}
		}
	} else {
		for _, node := range w.nodes {
			if ports := node.Status.Ports; ports != nil && ports.Management == topology.WorkerIP(w.worker) {
				name, _, _ := strings.Cut(node.Status.Hostname, "_")
				names = append(names, name)
			}
		}
	}
	for i := range nodePods {
		if nodePods[i].Spec.NodeName == w.worker.Name {
			names = append(names, manifest.ReportedHostname(&nodePods[i]))
		}
	}
	for i, name := range names {
		names[i] = strings.ToLower(manifest.ShortHost(name))
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// withHostnames gives SPDK pods, which use their host's network, every name that its storage-node pod has.
func withHostnames(workers map[string]string, nodeAPIs []discoveryv1.EndpointSlice) map[string]string {
	names := map[string]string{}
	addresses := slices.Collect(maps.Values(workers))
	for i := range nodeAPIs {
		for name, ip := range manifest.AddressesByHost(&nodeAPIs[i]) {
			if slices.Contains(addresses, ip) {
				names[name] = ip
			}
		}
	}
	for worker, ip := range workers {
		names[manifest.ShortHost(worker)] = ip
	}
	return names
}
