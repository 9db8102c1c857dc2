package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// The limits keep a review below what etcd takes for one object.
const (
	maxPlannedVolumes = 800
	maxPlanBlockers   = 300
)

// draft is a plan in the making.
type draft struct {
	v1alpha1.Plan
}

func (w *clusterView) plan(ctx context.Context, spec v1alpha1.StorageReviewSpec) (*v1alpha1.Plan, error) {
	var d draft
	var err error
	switch {
	case spec.Question == v1alpha1.AskDrain:
		err = w.planDrain(ctx, &d, spec.Workers)
	case w.state == nil:
		d.block("", ledger.NoState(w.readError))
	case spec.Question == v1alpha1.AskRestart:
		err = w.planRestart(ctx, &d, spec.Nodes, spec.Force)
	case spec.Question == v1alpha1.AskRemove:
		err = w.planRemoval(ctx, &d, spec.Nodes[0])
	case spec.Question == v1alpha1.AskUpgrade:
		err = w.planUpgrade(ctx, &d)
	case spec.Question == v1alpha1.AskEngineUpgrade:
		err = w.planEngineUpgrade(ctx, &d)
	default:
		err = status.Stalled(v1alpha1.ReasonInvalidSpec, "spec.question: %q is unknown to this version of Ballast; "+
			"upgrade the operator", spec.Question)
	}
	if err != nil {
		return nil, err
	}
	return d.finish(), nil
}

// block lists each message once, with all that it holds.
func (d *draft) block(held string, messages ...string) {
	for _, message := range messages {
		i := slices.IndexFunc(d.Blockers, func(b v1alpha1.PlanBlocker) bool { return b.Message == message })
		if i < 0 {
			i, d.Blockers = len(d.Blockers), append(d.Blockers, v1alpha1.PlanBlocker{Message: message})
		}
		if blocker := &d.Blockers[i]; held != "" && !slices.Contains(blocker.Holds, held) {
			blocker.Holds = append(blocker.Holds, held)
		}
	}
}

func (d *draft) note(format string, args ...any) {
	d.Notes = append(d.Notes, fmt.Sprintf(format, args...))
}

func (d *draft) finish() *v1alpha1.Plan {
	d.Verdict = v1alpha1.VerdictGo
	if len(d.Blockers) > 0 {
		d.Verdict = v1alpha1.VerdictBlocked
	}
	if more := len(d.Blockers) - maxPlanBlockers; more > 0 {
		d.Blockers = append(d.Blockers[:maxPlanBlockers], v1alpha1.PlanBlocker{Message: prose.AndMore(more)})
	}
	// Volumes in trouble come first, so that they are left out last.
	rank := map[v1alpha1.Fate]int{v1alpha1.FateStuck: -1, v1alpha1.FateCutOff: -1, v1alpha1.FateDelete: 1}
	slices.SortFunc(d.Volumes, func(a, b v1alpha1.PlannedVolume) int {
		return cmp.Or(cmp.Compare(rank[a.Fate], rank[b.Fate]), prose.CompareNames(a.Name, b.Name))
	})
	if more := len(d.Volumes) - maxPlannedVolumes; more > 0 {
		d.Volumes, d.OmittedVolumes = d.Volumes[:maxPlannedVolumes], more
	}
	return &d.Plan
}

func (w *clusterView) node(id string) (storage.Node, error) {
	uuid, _ := storage.ParseUUID(id)
	node, ok := w.state.Node(uuid)
	if !ok {
		return node, status.Stalled(v1alpha1.ReasonInvalidSpec, "spec.nodes: the backend lists no node %q in this cluster; "+
			"take a UUID from `kubectl get storagenodes`", id)
	}
	return node, nil
}

// locks is what tells which nodes other operations have taken.
type locks struct {
	nodes []*v1alpha1.StorageNode
	ops   []v1alpha1.StorageNodeOps
}

func (w *clusterView) readLocks(ctx context.Context) (locks, error) {
	var ops v1alpha1.StorageNodeOpsList
	if err := w.Live.List(ctx, &ops, client.InNamespace(w.cluster.Namespace), kinds.Unfinished); err != nil {
		return locks{}, fmt.Errorf("listing node operations: %w", err)
	}
	return locks{w.inventory.InCluster(w.cluster.Name), ops.Items}, nil
}

// on names the operations that a new one on the node would wait for.
func (l locks) on(node string) []string {
	i := slices.IndexFunc(l.nodes, func(n *v1alpha1.StorageNode) bool { return n.Status.UUID == node })
	if i < 0 {
		return []string{"this node has no StorageNode, so no operation can name it; apply its StorageNodeSet again"}
	}
	var blockers []string
	for _, op := range l.ops {
		if op.TargetName() == l.nodes[i].Name {
			blockers = append(blockers, operation.ComesFirst(&op))
		}
	}
	return blockers
}
