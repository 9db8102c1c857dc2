package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/screen"
	"github.com/ballast-storage/ballast/internal/fitness"
)

// settleTimeout bounds the waits that need no resync: for a pod to start, and for the cluster to pass check again.
const settleTimeout = 5 * time.Minute

type drillOptions struct {
	output
	yes                     bool
	class                   string
	timeout, hold, maxStall time.Duration
}

// drill is one run of the command.
type drill struct {
	drillOptions
	drillPlan

	// s writes words for people, which go to standard error where standard output is for data.
	s      *session
	canary *drillCanary
	// down is the worker whose storage may be down for the drill.
	down   *maintenance
	report drillReport
}

func (p *plugin) drillCommand() *cobra.Command {
	var o drillOptions
	command := &cobra.Command{
		Use:   "drill [WORKER...]",
		Short: "Rehearse maintenance on each storage worker, while a canary volume is written to",
		Long: "Take each storage worker's storage down and bring it back, within the safety\n" +
			"budget, while a pod writes to a canary volume. No pod is evicted. It exits 0 only\n" +
			"if the canary wrote throughout and everything was read back, and 2 if the cluster\n" +
			"fails check beforehand.",
		Example: "  kubectl ballast drill --yes -o json",
		Args:    between(0, many), ValidArgsFunction: p.completes(true, workerNames),
		RunE: p.runs(o.run),
	}
	o.bind(command)
	flags := command.Flags()
	flags.BoolVarP(&o.yes, "yes", "y", false, "do not ask")
	flags.StringVar(&o.class, "storage-class", "", "StorageClass of the canary volume (default: the first of the cluster's)")
	flags.DurationVar(&o.timeout, "timeout", 30*time.Minute, "fail if a worker takes longer than this to go down, or to be back in sync")
	flags.DurationVar(&o.hold, "hold", 5*time.Second, "how long each worker's storage stays down")
	flags.DurationVar(&o.maxStall, "max-stall", 10*time.Second, "fail if a write takes longer than this")
	return command
}

func (o *drillOptions) run(ctx context.Context, s *session, workers []string) error {
	if o.timeout <= 0 || o.hold <= 0 || o.maxStall <= 0 {
		return errors.New("--timeout, --hold and --max-stall must be above zero")
	}
	signal.Ignore(syscall.SIGPIPE) // Ctrl-C also ends the reader of a pipe, and the clean-up must go on.
	talking := *s
	if o.forPrograms() {
		talking.out = s.err
	}
	d := &drill{drillOptions: *o, s: &talking}
	switch err := d.prepare(ctx, workers); {
	case errors.Is(err, errBlocked) && o.forPrograms():
		return cmp.Or(o.encode(s.out, d.report), err)
	case err != nil:
		return err
	}
	failure := d.rehearse(ctx)
	if ctx.Err() != nil {
		failure = errors.New("the drill was interrupted")
	}
	d.report.conclude(d.evidence(), failure, d.cleanUp(ctx))
	if d.report.Passed {
		d.report.conclude(d.evidence(), d.awaitFit(ctx))
	}
	if o.forPrograms() {
		if err := o.encode(s.out, d.report); err != nil {
			return err
		}
	} else {
		d.report.show(s.out)
	}
	if !d.report.Passed {
		return fmt.Errorf("the drill failed: %s", d.report.Failures[0])
	}
	return nil
}

// rehearse ends at the first thing that goes wrong, so that a cluster which has shown a fault is disturbed no further.
func (d *drill) rehearse(ctx context.Context) error {
	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if err := d.recheckPaths(ctx); err != nil {
		return err
	}
	if err := d.canary.claim(ctx, d.storageClass, d.volumeBytes(), d.workers[0].node); err != nil {
		return err
	}
	background.Go(func() { d.canary.beat(ctx) })
	if err := d.canary.startWriter(ctx, d.lifetime(), min(d.timeout, settleTimeout)); err != nil {
		return err
	}
	d.s.out.Printf("The canary writes to %s.", client.ObjectKeyFromObject(d.canary.pvc))
	if err := alongside(ctx, func(ctx context.Context) error { return d.canary.watch(ctx, d.maxStall) }, d.cycleAll); err != nil {
		return err
	}
	d.s.out.Printf("Reading everything back, from a new pod.")
	return d.canary.readBack(ctx, d.timeout)
}

// recheckPaths has the operator forget which paths it has confirmed. check then passes only once every consumer has been looked at anew.
func (d *drill) recheckPaths(ctx context.Context) error {
	d.s.out.Printf("Having the paths of every consumer checked anew.")
	token := rand.Text()
	for _, cluster := range d.touched {
		asked := cluster.DeepCopy()
		metav1.SetMetaDataAnnotation(&asked.ObjectMeta, v1alpha1.AnnotationRecheckPaths, token)
		err := d.s.Patch(ctx, asked, client.MergeFrom(&cluster), fieldOwner)
		if err == nil {
			err = wait.PollUntilContextTimeout(ctx, canaryPoll, min(d.timeout, settleTimeout), true, func(ctx context.Context) (bool, error) {
				return d.s.Get(ctx, client.ObjectKeyFromObject(asked), asked) == nil && asked.Status.PathsRechecked == token, nil
			})
		}
		if err != nil {
			return fmt.Errorf("asking the operator to check the paths of %s: %w", cluster.Name, err)
		}
	}
	return nil
}

// alongside does the work while a companion runs. An error of the companion ends the work, and is the result.
func alongside(ctx context.Context, companion, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		err := companion(ctx)
		if ctx.Err() != nil {
			err = nil
		}
		cancel()
		ended <- err
	}()
	err := work(ctx)
	cancel()
	return cmp.Or(<-ended, err)
}

func (d *drill) cycleAll(ctx context.Context) error {
	for i, worker := range d.workers {
		d.s.out.Line(screen.Bold.Of(worker.name), screen.Dim.Sprintf("(%d of %d)", i+1, len(d.workers)))
		// The budget may allow a second outage, but a rehearsal is no reason for one.
		if err := d.awaitFit(ctx); err != nil {
			return err
		}
		if err := d.cycle(ctx, &maintenance{timeout: d.timeout, s: d.s, worker: worker.name, clusters: worker.clusters}); err != nil {
			return err
		}
	}
	_, err := d.canary.writesFor(ctx, 0) // The evidence must reach past the last resync.
	return err
}

// cycle takes one worker's storage down, sees the canary write meanwhile, and brings the storage back.
func (d *drill) cycle(ctx context.Context, m *maintenance) error {
	result, began, request := drilledWorker{Name: m.worker}, time.Now(), timedRequest{m, d.clockAhead}
	if err := request.refuseIfAsked(ctx); err != nil {
		return err
	}
	d.down = m
	if err := request.place(ctx); err != nil {
		return err
	}
	err := alongside(ctx, request.keep, func(ctx context.Context) (err error) {
		if err := m.await(ctx, "has not gone down", m.unreleased); err != nil {
			return err
		}
		result.StopSeconds = time.Since(began).Round(time.Second).Seconds()
		if result.WritesWhileDown, err = d.canary.writesFor(ctx, d.hold); err != nil {
			return err
		}
		if missing, err := m.missing(ctx, m.unreleased); err != nil || missing != "" {
			return cmp.Or(err, fmt.Errorf("the storage on %s did not stay down: %s", m.worker, missing))
		}
		return nil
	})
	if err != nil {
		return err
	}
	began = time.Now()
	if err := request.withdraw(ctx); err != nil {
		return err
	}
	if err := m.await(ctx, "is not back in sync", m.outOfSync); err != nil {
		return err
	}
	result.RecoverySeconds = time.Since(began).Round(time.Second).Seconds()
	d.down, d.report.Workers = nil, append(d.report.Workers, result)
	return nil
}

// checkAnew is check for the clusters that the drill touches, as they are now.
func (d *drill) checkAnew(ctx context.Context) (checkReport, error) {
	clusters := make([]v1alpha1.StorageCluster, len(d.touched))
	for i := range clusters {
		if err := d.s.Get(ctx, client.ObjectKeyFromObject(&d.touched[i]), &clusters[i]); err != nil {
			return checkReport{}, err
		}
	}
	return d.s.check(ctx, clusters)
}

// awaitFit waits until check passes, which after a restart takes until the consumers' paths are connected again.
func (d *drill) awaitFit(ctx context.Context) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, maintenancePoll, min(d.timeout, settleTimeout), true, func(ctx context.Context) (bool, error) {
		report, err := d.checkAnew(ctx)
		if ctx.Err() == nil {
			last = err
		}
		if err == nil {
			d.report.Findings = report.findings()
			if unfit := fitness.Errors(d.report.Findings); len(unfit) > 0 {
				last = errors.New(unfit[0].Cause)
			}
		}
		return err == nil && report.Fit, nil
	})
	if err != nil {
		return fmt.Errorf("the cluster does not pass check again: %w", cmp.Or(ctx.Err(), last, err))
	}
	return nil
}
