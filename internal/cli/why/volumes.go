package why

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// Volume explains a bound PVC. facts is nil if the operator did not answer.
func (w *ClusterView) Volume(volume kube.Volume, facts *v1alpha1.VolumeFacts, chain v1alpha1.BackupChain) Cause {
	cause := Cause{Subject: "PVC " + volume.String(), State: "is bound"}
	if facts != nil {
		cause.State = fmt.Sprintf("is on %s, with %d of %d paths", facts.Node, facts.Paths, facts.MaxPaths)
		if facts.Paths < facts.MaxPaths {
			cause.Waiting = true
			cause.because(w.Node(facts.NodeUUID))
			cause.because(w.Budget()...)
		}
	}
	annotations := volume.PVC.Annotations
	pin := volumes.Pins(annotations).Preferred
	if rejected := annotations[v1alpha1.AnnotationPinRejected]; rejected != "" && strings.EqualFold(rejected, strings.TrimSpace(pin.Value)) {
		cause.because(Cause{
			Subject: "its pin", State: fmt.Sprintf("names %q, which is no node of its cluster", rejected), Waiting: true,
			Remedy: "kubectl ballast volume unpin " + volume.String(),
		})
	}
	if conflict := annotations[v1alpha1.AnnotationPinConflict]; conflict != "" {
		cause.because(Cause{Subject: "its pin", State: "cannot be followed", Blockers: []string{conflict}, Waiting: true})
	}
	cause.because(w.migrations(func(m *v1alpha1.VolumeMigration) bool { return m.Spec.PVName == volume.PVC.Spec.VolumeName })...)
	if overdue := meta.FindStatusCondition(chain.Status.Conditions, v1alpha1.ConditionOverdue); overdue != nil &&
		overdue.Status == metav1.ConditionTrue {
		cause.because(Cause{Subject: "its backup", State: "is overdue", Blockers: []string{overdue.Message}, Waiting: true})
	}
	return cause.markWaitingIfCaused(", but waits")
}
