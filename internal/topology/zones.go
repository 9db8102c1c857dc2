package topology

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/zones"
)

// ZoneLabel returns the label that tells the zone of a set's workers.
func ZoneLabel(set *v1alpha1.StorageNodeSet) string {
	return cmp.Or(strings.TrimSpace(set.Spec.FailureDomainLabel), corev1.LabelTopologyZone)
}

// ZoneOf returns a worker's zone, or "".
func ZoneOf(set *v1alpha1.StorageNodeSet, worker *corev1.Node) string {
	if worker == nil {
		return ""
	}
	return worker.Labels[ZoneLabel(set)]
}

// Layout returns the places of the nodes that have a failure domain, or are being added with one.
func Layout(nodes []*v1alpha1.StorageNode) zones.Layout {
	var layout zones.Layout
	for _, node := range nodes {
		domain := node.Status.FailureDomain
		if add := node.Status.Add; domain == nil && add != nil && !add.Failed {
			domain = add.FailureDomain
		}
		if domain != nil && !Retired(node) {
			layout = append(layout, zones.Place{Zone: node.Status.Zone, Domain: *domain})
		}
	}
	return layout
}

// ZoneRefusal says why a node must not be relocated to a worker, or returns "". nodes are all of its cluster.
func ZoneRefusal(
	set *v1alpha1.StorageNodeSet, nodes []*v1alpha1.StorageNode, node *v1alpha1.StorageNode, worker *corev1.Node,
) (cause, remedy string) {
	domain, zone := node.Status.FailureDomain, ZoneOf(set, worker)
	switch named := Settings(set, worker.Name, nil).FailureDomain; {
	case domain == nil:
		return "", ""
	case named != nil && *named != *domain:
		return fmt.Sprintf("is in failure domain %d by its set's spec, and the node stays in domain %d", *named, *domain), "name a worker of that"
	case zone == "" && set.Spec.FailureDomainLabel != "":
		return fmt.Sprintf("has no label %s, which is the set's failureDomainLabel", ZoneLabel(set)), "label it, or name another worker"
	}
	return Layout(
			nodes,
		).Refusal(zones.Place{Zone: zone, Domain: *domain}),
		"name a worker in zone " + cmp.Or(
			node.Status.Zone,
			"of the old one",
		)
}
