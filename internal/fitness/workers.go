package fitness

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/topology"
)

// Worker judges the Node of a storage worker, which is nil if it has been deleted.
func Worker(name string, node *corev1.Node, now time.Time) (findings []v1alpha1.Finding) {
	const area = v1alpha1.AreaNodes
	relocate := fmt.Sprintf("or relocate its storage: kubectl ballast node migrate %s --to WORKER", name)
	switch {
	case node == nil:
		return []v1alpha1.Finding{Error(area, name, "worker "+name+" no longer exists", "bring it back under the same name, "+relocate)}
	case !topology.WorkerReady(node):
		findings = append(findings, Error(area, name, "worker "+name+" is not Ready: it is down, or its kubelet is cut off",
			"bring it back, "+relocate))
	case disruption.Cordoned(node):
		findings = append(findings, Warning(area, name, "worker "+name+" is cordoned, so storage that stops there does not start again",
			"kubectl uncordon "+name))
	}
	if override, _ := disruption.OverrideIn(node.Annotations, now); override != nil {
		findings = append(findings, Warning(v1alpha1.AreaBudgets, name,
			fmt.Sprintf("an override sets the safety budget aside for %s until %s", name, override.Until.UTC().Format(time.RFC3339)),
			"kubectl ballast override "+name+" --clear"))
	}
	return findings
}

// Consumer judges a worker without storage that is not Ready. It matters if it has volumes mounted, since no Job can connect their
// paths again after a node's restart.
func Consumer(name string, volumes []string) v1alpha1.Finding {
	remedy := "bring it back, or delete its Node if it is gone for good; see: kubectl describe node " + name
	if len(volumes) == 0 {
		return Warning(v1alpha1.AreaNodes, name, "worker "+name+" is not Ready; it has no storage, and mounts no volume of this cluster", remedy)
	}
	return Error(v1alpha1.AreaPaths, name,
		fmt.Sprintf("worker %s is not Ready, so its paths to %s cannot be checked or connected again", name, prose.List(volumes)), remedy)
}

// Held is the finding for workers whose drain the safety budget would hold, for these reasons.
func Held(workers, blockers []string) v1alpha1.Finding {
	names := prose.List(workers)
	return Error(v1alpha1.AreaRoom, names, fmt.Sprintf("%s could not go down now: %s", names, strings.Join(blockers, " | ")),
		"kubectl ballast plan drain "+workers[0])
}

// NoRoom is the finding for a cluster whose data would not survive the loss of another host.
func NoRoom(cluster, scheme string) v1alpha1.Finding {
	return Error(v1alpha1.AreaRoom, cluster, fmt.Sprintf("the loss of one more host would be more than %s covers", scheme),
		"bring back what is down, and wait until it is in sync; see: kubectl ballast plan upgrade")
}
