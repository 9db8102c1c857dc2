package nodeops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/policy/removal"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
	"github.com/ballast-storage/ballast/internal/volumes"
)

const (
	// countPause is the least time between two reports of progress.
	countPause        = 5 * time.Second
	maxRetryPause     = 5 * time.Minute
	parallelCreations = 16
)

// evacuation is a plan together with the VolumeMigrations that serve it.
type evacuation struct {
	removal.Plan

	// unfinished are all that move volumes off or onto the node, whoever made them.
	unfinished []*v1alpha1.VolumeMigration
	// finished are those made for emptying this node, by name.
	finished map[string]*v1alpha1.VolumeMigration
	migrated int
}

func systemVolumes(spec v1alpha1.StorageNodeOpsSpec) (*regexp.Regexp, error) {
	pattern := removal.DefaultSystemVolumes
	if spec.Drain != nil {
		pattern = cmp.Or(spec.Drain.SystemVolumeFilterRegex, pattern)
	}
	filter, err := regexp.Compile(pattern)
	if err != nil {
		return nil, status.Failed("spec.drain.systemVolumeFilterRegex: %v; write it in Go's regular expression syntax", err)
	}
	return filter, nil
}

// plan works out what is left to do, and updates the operation's counters.
func (o *nodeOperation) plan(ctx context.Context, from client.Reader, state *storage.State, node storage.Node) (evacuation, error) {
	e := evacuation{finished: map[string]*v1alpha1.VolumeMigration{}}
	request := removal.Request{Node: node, Underway: map[string]string{}, Failed: map[string]string{}}
	var err error
	if request.SystemVolumes, err = systemVolumes(o.op.Spec); err != nil {
		return e, err
	}
	if request.Bindings, err = volumes.Bindings(ctx, o.env.Client, state.VolumesOn(node.ID)); err != nil {
		return e, err
	}
	if request.PoolHosts, err = topology.PoolHosts(ctx, o.env.Client, o.op.Namespace); err != nil {
		return e, err
	}
	migrations, err := kinds.ListMigrations(ctx, from, o.op.Namespace, client.MatchingLabels{v1alpha1.LabelDrainNode: node.ID})
	if err != nil {
		return e, err
	}
	for i := range migrations {
		o.account(ctx, &migrations[i], state, &e, &request)
	}
	e.Plan = removal.Evacuate(state, request)
	if disabled := ledger.MigrationsDisabled(o.seq.Cluster); disabled != "" && e.Pending > 0 {
		e.Blockers = append(e.Blockers, removal.Blocker{Kind: removal.Paused, Message: disabled})
	}
	o.op.Status.VolumesPending, o.op.Status.VolumesMigrated = new(e.Pending), new(e.migrated)
	return e, nil
}

// account enters one VolumeMigration into the evacuation and into the request for a plan.
func (o *nodeOperation) account(
	ctx context.Context, m *v1alpha1.VolumeMigration, state *storage.State, e *evacuation, request *removal.Request,
) {
	target, _ := storage.ParseUUID(m.Spec.TargetNodeUUID)
	volume, known := o.volumeOf(ctx, m, state)
	onNode := known && volume.NodeID == request.Node.ID
	own := metav1.IsControlledBy(m, o.op)
	if own && known && !onNode {
		e.migrated += max(m.Status.MemberCount, 1)
	}
	switch {
	case m.Status.Phase.Final():
		if m.Labels[v1alpha1.LabelDrainNode] == request.Node.ID {
			e.finished[m.Name] = m
			if onNode && m.Status.Phase == v1alpha1.MigrationFailed {
				request.Failed[volume.NQN] = target
			}
		}
	case known && target != request.Node.ID:
		request.Underway[volume.NQN] = target
		if own || onNode {
			e.unfinished = append(e.unfinished, m)
		}
	case own, target == request.Node.ID && m.Status.Phase == v1alpha1.MigrationRunning:
		e.unfinished = append(e.unfinished, m)
	}
}

// volumeOf returns the volume that a migration moves. It also works for a migration that has not been resolved yet.
func (o *nodeOperation) volumeOf(ctx context.Context, m *v1alpha1.VolumeMigration, state *storage.State) (storage.Volume, bool) {
	id := m.Status.VolumeUUID
	if id == "" {
		id = volumes.IDOfPV(ctx, o.env.Client, m.Spec.PVName)
	}
	return state.Volume(id)
}

// evacuate keeps one VolumeMigration going for each subsystem on the node, until none is left.
func (o *nodeOperation) evacuate(ctx context.Context) error {
	state, err := o.env.Observer.Cached(ctx, o.seq.Cluster)
	if err != nil {
		return status.Unreadable(err)
	}
	node, _ := state.Node(o.op.Status.NodeUUID)
	st := &o.op.Status
	movedBefore, pendingBefore := st.VolumesMigrated, st.VolumesPending
	e, err := o.plan(ctx, o.env.Client, state, node)
	// What is cached is enough to keep waiting, but not to act or to move on.
	if err == nil && (len(e.Moves) > 0 || len(e.unfinished) == 0) {
		if state, node, err = o.read(ctx, observer.Volumes); err == nil {
			e, err = o.plan(ctx, o.env.Live, state, node)
		}
	}
	if err != nil {
		return err
	}
	if node.Status == storage.NodeOnline {
		return o.backTo(v1alpha1.SubPhaseSuspending, "the node is no longer suspended")
	}
	if e.Pending == 0 && len(e.unfinished) == 0 {
		return nil
	}
	switch {
	case movedBefore == nil || pendingBefore == nil || *movedBefore >= e.migrated:
	case time.Since(st.StepStartedAt.Time) < countPause:
		st.VolumesMigrated, st.VolumesPending = movedBefore, pendingBefore
	default:
		st.StepStartedAt = new(operation.Now()) // Progress puts off Stalled.
	}
	troubles, err := o.launch(ctx, e)
	if err != nil {
		return err
	}
	message := fmt.Sprintf("moving volumes off the node: %d done, %d to go", *st.VolumesMigrated, *st.VolumesPending)
	for _, refusal := range removal.Refusals(state, node) {
		if refusal.Kind == removal.Paused {
			e.Blockers = append(e.Blockers, refusal)
		}
	}
	if len(e.Blockers) > 0 {
		return o.blocked(message, e.Blockers)
	}
	o.seq.Watch() // The migrations do their own waiting.
	return status.Blocked(message, troubles...)
}

// launch creates the planned migrations. It returns what holds migrations up, for people.
func (o *nodeOperation) launch(ctx context.Context, e evacuation) ([]string, error) {
	var troubles []string
	var due []*v1alpha1.VolumeMigration
	for _, move := range e.Moves {
		migration := manifest.Evacuation(o.op, move.PV, move.Target)
		if old := e.finished[migration.Name]; old != nil {
			outcome := fmt.Sprintf("VolumeMigration/%s ended %s: %s", old.Name, old.Status.Phase, old.Status.Message)
			if old.Status.Hopeless && metav1.IsControlledBy(old, o.op) {
				return nil, status.Failed("%s", outcome)
			}
			// The pause grows for as long as no volume moves.
			pause := min(max(time.Since(o.op.Status.StepStartedAt.Time)/4, o.env.Timing.Retry), maxRetryPause)
			if done := old.Status.CompletedAt; done != nil && time.Since(done.Time) < pause {
				troubles = append(troubles, outcome+"; it will be tried again")
				continue
			}
			if err := o.env.Client.Delete(ctx, old, client.Preconditions{UID: &old.UID}); client.IgnoreNotFound(err) != nil {
				return nil, fmt.Errorf("deleting %s: %w", old.Name, err)
			}
			o.runner.Notify(status.Event{Warning: true, Reason: v1alpha1.EventMigrationRetry, Message: outcome})
		}
		due = append(due, migration)
	}
	// Those that can start now arrive together, and so share their reads of the backend. The rest must not crowd them.
	first := min(len(due), ledger.Limits(o.seq.Cluster.Spec.VolumeMigrationSettings).Node)
	if err := errors.Join(o.create(ctx, due[:first], parallelCreations), o.create(ctx, due[first:], 1)); err != nil {
		return nil, err
	}
	for _, m := range e.unfinished {
		for _, blocker := range m.Status.Blockers {
			if !slices.Contains(troubles, blocker) {
				troubles = append(troubles, blocker)
			}
		}
	}
	slices.Sort(troubles)
	return troubles[:min(len(troubles), maxBlockers)], nil
}

func (o *nodeOperation) create(ctx context.Context, migrations []*v1alpha1.VolumeMigration, atOnce int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, migration := range migrations {
		group.Go(func() error {
			if err := o.env.Client.Create(ctx, migration); client.IgnoreAlreadyExists(err) != nil {
				return fmt.Errorf("creating %s: %w", migration.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// recallMigrations withdraws a cancelled removal's migrations. Those already copying finish on
// their own, and the queue keeps shutdowns away until they have.
func (o *nodeOperation) recallMigrations(ctx context.Context) error {
	var migrations v1alpha1.VolumeMigrationList
	offNode := client.MatchingLabels{v1alpha1.LabelDrainNode: o.op.Status.NodeUUID}
	if err := o.env.Live.List(ctx, &migrations, client.InNamespace(o.op.Namespace), offNode, kinds.Unfinished); err != nil {
		return fmt.Errorf("listing volume migrations: %w", err)
	}
	for i := range migrations.Items {
		if m := &migrations.Items[i]; metav1.IsControlledBy(m, o.op) && m.DeletionTimestamp == nil {
			if err := o.env.Client.Delete(ctx, m); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("deleting %s: %w", m.Name, err)
			}
		}
	}
	return nil
}
