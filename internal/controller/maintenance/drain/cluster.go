package drain

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// clusterDrains is the drains of one cluster, during one reconcile. They are stored in its status.drains.
type clusterDrains struct {
	deps.Env

	backend Backend
	cluster *v1alpha1.StorageCluster
	writer  *status.Writer[*v1alpha1.StorageCluster]
	// state is the cached cluster state, or nil if the backend could not be read.
	state   *storage.State
	workers []topology.Worker
}

func (c *clusterDrains) run(ctx context.Context) error {
	if err := c.inheritDrains(ctx); err != nil {
		return err
	}
	// An error for one worker, such as a policy that rejects changes to its Node, must not hold the others' drains.
	var errs []error
	for i := range c.workers {
		errs = append(errs, c.begin(ctx, &c.workers[i]))
	}
	over, err := c.advanceAll(ctx)
	if apierrors.IsConflict(err) {
		return err // The cluster's status is stale.
	}
	errs = append(errs, err, c.endDrains(ctx, over))
	if err := c.save(ctx); err != nil {
		return err
	}
	return errors.Join(append(errs, c.mirror(ctx))...)
}

// advanceAll advances each drain, and returns the workers of those that are over.
func (c *clusterDrains) advanceAll(ctx context.Context) (over []string, _ error) {
	var errs []error
	for i := range c.cluster.Status.Drains {
		d := c.newDrain(&c.cluster.Status.Drains[i])
		done, err := d.advance(ctx)
		if apierrors.IsConflict(err) {
			return nil, err
		}
		d.setPhase()
		switch {
		case err != nil:
			errs = append(errs, fmt.Errorf("drain of %s: %w", d.Worker, err))
		case done:
			over = append(over, d.Worker)
			c.Observer.Release(string(d.seq.Holder.UID))
		default:
			c.writer.RequeueAfter(c.Timing.NextReconcile(d.Call))
		}
	}
	return over, errors.Join(errs...)
}

// begin adds a drain for a worker that is asked for, and clears away a request that is over.
func (c *clusterDrains) begin(ctx context.Context, worker *topology.Worker) error {
	if worker.Node == nil {
		return nil
	}
	if err := disruption.RejectEarlyOverride(ctx, c.Client, worker.Node); err != nil {
		return err
	}
	drain := disruption.DrainOf(c.cluster, worker.Name)
	uncordoned := drain != nil && drain.Cordoned && !disruption.Cordoned(worker.Node)
	if uncordoned || !disruption.Requested(worker.Node, c.Timing.DrainLapse) {
		node, err := disruption.ForgetEvictions(ctx, c.Client, worker.Node)
		if err != nil {
			return err
		}
		worker.Node = node
	}
	wanted := func(node *corev1.Node) bool {
		return disruption.Requested(node, c.Timing.DrainLapse) || len(disruption.Stopped(node)) > 0
	}
	if drain != nil || !wanted(worker.Node) {
		return nil
	}
	// The cache may still show a drain that has just ended.
	var live corev1.Node
	if err := c.Live.Get(ctx, client.ObjectKey{Name: worker.Name}, &live); err != nil || !wanted(&live) {
		return client.IgnoreNotFound(err)
	}
	entry := v1alpha1.WorkerDrain{Worker: worker.Name, Phase: v1alpha1.DrainDetected, StartedAt: metav1.Now().Rfc3339Copy()}
	entry.Message, entry.Disrupted = "the drain has been noticed", disruption.Stopped(&live)
	if len(entry.Disrupted) > 0 {
		entry.Step, entry.StepStartedAt = stepReleased, new(operation.Now())
	}
	c.cluster.Status.Drains = append(c.cluster.Status.Drains, entry)
	return nil
}

// endDrains notes on each worker's Node which storage nodes its drain has stopped, and drops the drains that are over. One whose note
// could not be cleared stays, since the note would begin it again.
func (c *clusterDrains) endDrains(ctx context.Context, over []string) error {
	var errs []error
	for _, worker := range c.workers {
		var stopped []string
		if drain := disruption.DrainOf(c.cluster, worker.Name); drain != nil && !slices.Contains(over, worker.Name) {
			stopped = drain.Disrupted
		}
		if worker.Node == nil {
			continue
		}
		if err := disruption.RecordStopped(ctx, c.Client, worker.Node, stopped); err != nil {
			errs = append(errs, err)
			over = slices.DeleteFunc(over, func(name string) bool { return name == worker.Name })
		}
	}
	isOver := func(d v1alpha1.WorkerDrain) bool { return slices.Contains(over, d.Worker) }
	c.cluster.Status.Drains = slices.DeleteFunc(c.cluster.Status.Drains, isOver)
	return errors.Join(errs...)
}

// worker returns an empty Worker for one that has no storage any more.
func (c *clusterDrains) worker(name string) topology.Worker {
	if i := slices.IndexFunc(c.workers, func(w topology.Worker) bool { return w.Name == name }); i >= 0 {
		return c.workers[i]
	}
	return topology.Worker{}
}

// notify queues an event on the cluster, and on the worker's Node if that exists.
func (c *clusterDrains) notify(worker topology.Worker, event status.Event) {
	if worker.Node == nil {
		c.writer.Event(event)
		return
	}
	c.writer.Event(event, worker.Node)
}

// save writes the status, and logs each drain that has begun, changed its step or phase, or ended.
func (c *clusterDrains) save(ctx context.Context) error {
	before := c.writer.Saved()
	if err := c.writer.Save(ctx); err != nil {
		return err
	}
	logger := log.FromContext(ctx)
	for _, d := range c.cluster.Status.Drains {
		if old := disruption.DrainOf(before, d.Worker); old == nil || old.Step != d.Step || old.Phase != d.Phase {
			logger.Info("Drain advanced", "worker", d.Worker, "phase", d.Phase, "step", d.Step, "message", d.Message)
		}
	}
	for _, old := range before.Status.Drains {
		if disruption.DrainOf(c.cluster, old.Worker) == nil {
			logger.Info("Drain ended", "worker", old.Worker, "step", old.Step)
		}
	}
	return nil
}
