// Package why traces a wait to its root causes. It follows the references in the objects' status,
// and quotes the operator's blockers without reading them. It does no I/O.
package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
)

// Cause is one link of a chain.
type Cause struct {
	Subject string `json:"subject"`
	State   string `json:"state"`
	// Blockers are in the operator's words, each with its remedy.
	Blockers []string `json:"blockers,omitempty"`
	// Remedy is what a person can do about the state.
	Remedy string `json:"remedy,omitempty"`
	// Waiting is false if all is well with the subject.
	Waiting bool    `json:"waiting"`
	Causes  []Cause `json:"causes,omitempty"`
}

// Roots returns the ends of the chain that wait.
func (c Cause) Roots() []Cause {
	var roots []Cause
	for _, cause := range c.Causes {
		roots = append(roots, cause.Roots()...)
	}
	if len(roots) == 0 && c.Waiting {
		return []Cause{c}
	}
	return roots
}

// ClusterView is one cluster, as Kubernetes knows it.
type ClusterView struct {
	Cluster *v1alpha1.StorageCluster
	Nodes   []kube.Node
	kube.Work
	// Workers lacks those whose Node has been deleted.
	Workers map[string]*corev1.Node

	// told keeps a subject from showing twice, and a circle from going on for ever.
	told map[string]bool
}

// first reports whether this is the first mention of a subject.
func (w *ClusterView) first(subject string) bool {
	if w.told == nil {
		w.told = map[string]bool{}
	}
	seen := w.told[subject]
	w.told[subject] = true
	return !seen
}

// because adds those causes that wait. One that has been told already is the zero Cause.
func (c *Cause) because(causes ...Cause) {
	for _, cause := range causes {
		if cause.Waiting {
			c.Causes = append(c.Causes, cause)
		}
	}
}

// markWaitingIfCaused marks a subject that is itself well as waiting if it has causes, and adds the contrast to its state.
func (c Cause) markWaitingIfCaused(contrast string) Cause {
	if !c.Waiting && len(c.Causes) > 0 {
		c.Waiting, c.State = true, c.State+contrast
	}
	return c
}

// Holder explains whoever stands in the ledger.
func (w *ClusterView) Holder(holder v1alpha1.Holder) Cause {
	if i := slices.IndexFunc(w.Operations, func(op kinds.Operation) bool { return op.GetUID() == holder.UID }); i >= 0 {
		return w.Operation(w.Operations[i])
	}
	if holder.Kind == "Node" {
		return w.drain(holder.Name)
	}
	return Cause{}
}

// Budget explains all that uses up the safety budget, apart from the given nodes.
func (w *ClusterView) Budget(except ...string) []Cause {
	var all Cause
	budget := w.Cluster.Status.Budget
	for _, charge := range budget.Charges {
		if !slices.Contains(except, charge.Node) {
			all.because(w.Node(charge.Node))
		}
	}
	for _, claim := range budget.Claims {
		if ledger.Holds(claim) {
			all.because(w.Holder(claim.Holder))
		}
	}
	for _, drain := range w.Cluster.Status.Drains {
		if len(drain.Disrupted) > 0 {
			all.because(w.drain(drain.Worker))
		}
	}
	// The backend counts a suspended node as away, although the budget does not charge it.
	for _, node := range w.Nodes {
		if node.Status.Status == "suspended" && !slices.Contains(except, node.Status.UUID) {
			all.because(w.Node(node.Status.UUID))
		}
	}
	return all.Causes
}

// claim explains what keeps a claim from its grant, or from using it. blockers are those in the holder's own status.
func (w *ClusterView) claim(claim *v1alpha1.Claim, holder v1alpha1.Holder, blockers []string) []Cause {
	if claim == nil {
		return nil
	}
	budget := w.Cluster.Status.Budget
	answer := ledger.Answer(budget, holder.UID, *claim)
	// The ledger is read before the holder, so it may lack an answer that the holder already quotes.
	if answer.Holder.UID == "" {
		answer.Blockers = blockers
	}
	switch {
	case len(answer.Blockers) == 0:
		return nil
	case answer.Granted && len(budget.Migrations) > 0:
		return w.migrations(w.admitted)
	}
	return w.Budget(claim.Nodes...)
}

func (w *ClusterView) admitted(m *v1alpha1.VolumeMigration) bool {
	return slices.ContainsFunc(w.Cluster.Status.Budget.Migrations, func(a v1alpha1.AdmittedMigration) bool {
		return a.UID == m.UID && (!a.InLine || m.Status.Prepare != nil)
	})
}

// Headline is a status message without the blockers that the operator has appended to it.
func Headline(message string, blockers []string) string {
	if len(blockers) > 0 {
		message, _, _ = strings.Cut(message, ": "+blockers[0])
	}
	return cmp.Or(message, "waiting for the operator to take it up")
}

func progress(phase, message string, blockers []string) string {
	return fmt.Sprintf("is %s: %s", cmp.Or(phase, "new"), Headline(message, blockers))
}
