package drain

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// warnAtPercent of the platform's deadline leaves a person time to act.
const warnAtPercent = 75

func (d *drain) say(warning bool, reason, format string, args ...any) {
	d.seq.Notify(status.Event{Warning: warning, Reason: reason, Message: fmt.Sprintf(format, args...)})
}

func (d *drain) report(wait *status.Error) {
	if d.Step == stepStopping && len(d.Blockers) == 0 && len(wait.Blockers) > 0 {
		d.say(false, v1alpha1.EventDrainHeld, "%s is held: %s", d.Worker, wait)
	}
	d.Message, d.Blockers = wait.Error(), wait.Blockers

	var warnings []string
	if d.all.state != nil {
		warnings = safety.Warnings(d.all.state, d.worker.Nodes)
	}
	if reason, warning := d.deadline(); warning != "" && d.Step == stepStopping {
		warnings = append(warnings, warning)
		if !slices.Contains(d.Warnings, warning) {
			d.say(true, reason, "%s: %s. It is %s", d.Worker, warning, wait)
		}
	}
	d.Warnings = warnings
}

// impatientPlatform is when to warn if no deadline is set: a minute before the shortest one that a platform ships with.
const impatientPlatform = 4 * time.Minute

func (d *drain) deadline() (reason, warning string) {
	seconds := d.all.cluster.Spec.DrainDeadlineSeconds
	if seconds == nil && time.Since(d.StartedAt.Time) >= impatientPlatform {
		return v1alpha1.EventDrainDeadlineNear, "some platforms fail the upgrade or take the worker after five minutes; " +
			"set drainDeadlineSeconds to how long yours waits"
	} else if seconds == nil {
		return "", ""
	}
	limit := time.Duration(*seconds) * time.Second
	at := d.StartedAt.Add(limit).UTC().Format(time.RFC3339)
	switch waited := time.Since(d.StartedAt.Time); {
	case waited >= limit:
		return v1alpha1.EventDrainDeadlinePast, fmt.Sprintf("the platform's drain deadline passed at %s, "+
			"so it may fail the upgrade or take the worker anyway; Ballast still holds it", at)
	case waited >= limit/100*warnAtPercent:
		return v1alpha1.EventDrainDeadlineNear, fmt.Sprintf("the platform's drain deadline is at %s; clear the blockers, "+
			"pause the upgrade or override", at)
	}
	return "", ""
}

// noteLoss tells of nodes that went down while their worker was still held. The ledger charges
// them by observation, like any node that is down.
func (d *drain) noteLoss(state *storage.State) {
	lost := state.NodesWhere(func(n storage.Node) bool {
		grantsNode := func(c v1alpha1.ClaimStatus) bool { return c.Granted && slices.Contains(c.Nodes, n.ID) }
		byOthers := slices.ContainsFunc(d.all.cluster.Status.Budget.Claims, grantsNode)
		return slices.Contains(d.Serving, n.ID) && !n.Serving() && !n.InTransition() && !slices.Contains(d.Disrupted, n.ID) && !byOthers
	})
	if len(lost) > 0 {
		d.say(true, v1alpha1.EventWorkerLost, "%s went down although %s had not been released; "+
			"it counts against the safety budget until it is back in sync", prose.Names(lost), d.Worker)
	}
	d.Serving = d.worker.Serving(state)
}

// mirror keeps status.drainCoordination of the cluster's sets, where existing tools look.
func (c *clusterDrains) mirror(ctx context.Context) error {
	var sets v1alpha1.StorageNodeSetList
	if err := c.Client.List(ctx, &sets, client.InNamespace(c.cluster.Namespace)); err != nil {
		return fmt.Errorf("listing StorageNodeSets: %w", err)
	}
	for i := range sets.Items {
		set := &sets.Items[i]
		if set.Spec.ClusterName != c.cluster.Name {
			continue
		}
		before := set.DeepCopy()
		set.Status.DrainCoordination = nil
		for _, worker := range c.workers {
			if d := disruption.DrainOf(c.cluster, worker.Name); d != nil && worker.Set == set.Name {
				set.Status.DrainCoordination = append(set.Status.DrainCoordination, v1alpha1.DrainCoordination{
					Hostname: d.Worker, Phase: d.Phase, StartedAt: d.StartedAt, Message: d.Message, ActiveNodeUUID: d.CallNode,
				})
			}
		}
		if err := status.SaveStatus(ctx, c.Client, set, before); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
