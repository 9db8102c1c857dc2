package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
	"github.com/ballast-storage/ballast/internal/fitness"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/status"
)

// finding is one thing that is wrong with a cluster.
type finding = v1alpha1.Finding

// unanswered says why there is no fresh view of a cluster.
func unanswered(namespace, cluster string, err error) finding {
	refusal, refused := errors.AsType[*kube.RefusalError](err)
	switch {
	case refused && refusal.Reason == v1alpha1.ReasonBackendUnavailable:
		return fitness.Error(v1alpha1.AreaBackend, cluster, err.Error(), fitness.ControlPlaneRemedy(namespace))
	case refused:
		return fitness.Error(v1alpha1.AreaInstallation, cluster, err.Error(),
			fmt.Sprintf("kubectl -n %s describe storagecluster %s", namespace, cluster))
	case errors.Is(err, kube.ErrOperatorSilent):
		return fitness.Error(v1alpha1.AreaInstallation, "operator", err.Error(),
			"start the operator; see: kubectl get pods -A -l app.kubernetes.io/name=ballast")
	}
	return fitness.Error(v1alpha1.AreaInstallation, "Kubernetes", err.Error(),
		"check the connection, and compare your rights with those that docs/plugin.md lists: kubectl auth can-i --list")
}

// judged returns the operator's findings. An operator that has none to give has not looked.
func judged(answer *v1alpha1.Fitness) []finding {
	if answer == nil {
		return []finding{fitness.Error(v1alpha1.AreaInstallation, "operator",
			"the operator or its CRDs are older than this plugin, and do not judge the cluster", fitness.Reinstall)}
	}
	return answer.Findings
}

// underWay has an error for each drain, operation and migration that has not ended, since maintenance would have to wait for it.
func (c *clusterStatus) underWay() (findings []finding) {
	for _, activities := range [][]activity{c.Operations, c.Moves} {
		for _, a := range activities {
			name, subject := a.Kind+" "+a.Name, "op/"
			if a.Kind == "Node" {
				name, subject = "the drain of "+a.Name, "worker/"
			}
			cause := strings.Join(append([]string{fmt.Sprintf("%s has not ended: %s", name, cmp.Or(a.Message, a.Stage))}, a.Blockers...), " | ")
			findings = append(findings, fitness.Error(v1alpha1.AreaWork, a.Name, cause, "wait for it; see: kubectl ballast why "+subject+a.Name))
		}
	}
	return findings
}

// failedLately has a warning for each operation and migration that has failed, until it is deleted or a day old.
func failedLately(cluster *v1alpha1.StorageCluster, work kube.Work, now time.Time) (findings []finding) {
	add := func(kind string, obj status.Object) {
		if now.Sub(obj.GetCreationTimestamp().Time) <= fitness.Remembered {
			findings = append(findings, fitness.Warning(v1alpha1.AreaWork, obj.GetName(),
				fmt.Sprintf("%s %s failed: %s", kind, obj.GetName(), status.Ready(obj).Message), forgetRemedy(kind, obj)))
		}
	}
	for _, op := range work.Operations {
		kind := kinds.Of(op)
		if p := progressOf(op); p.done && p.failed && cmp.Or(kind.Summarize(op).Cluster, cluster.Name) == cluster.Name {
			add(kind.Name, op)
		}
	}
	for i := range work.Migrations {
		m := &work.Migrations[i]
		if m.Status.Phase == v1alpha1.MigrationFailed && cmp.Or(m.Status.ClusterUUID, cluster.Status.UUID) == cluster.Status.UUID {
			add("VolumeMigration", m)
		}
	}
	return findings
}

func forgetRemedy(kind string, obj client.Object) string {
	return fmt.Sprintf("ask for it again if it is still wanted, and: kubectl -n %s delete %s %s",
		obj.GetNamespace(), strings.ToLower(kind), obj.GetName())
}
