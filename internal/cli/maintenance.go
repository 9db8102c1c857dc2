package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
	"github.com/ballast-storage/ballast/internal/cli/screen"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

const (
	maintenancePoll = time.Second
	// withdrawTimeout bounds the clean-up after a timeout or Ctrl-C.
	withdrawTimeout = 10 * time.Second
)

// maintenance is one run of `maintenance start` or `maintenance end`.
type maintenance struct {
	timeout time.Duration

	s      *session
	worker string
	// clusters are those with storage on the worker.
	clusters []v1alpha1.StorageCluster
}

func (p *plugin) maintenanceCommand() *cobra.Command {
	command := func(verb, short, long string, work func(*maintenance, context.Context) error) *cobra.Command {
		m := &maintenance{}
		c := &cobra.Command{
			Use: verb + " WORKER", Short: short, Long: short + ".\n\n" + long,
			Example: "  kubectl ballast maintenance " + verb + " worker-1 --timeout 1h",
			Args:    between(1, 1), ValidArgsFunction: p.completes(false, workerNames),
			RunE: p.runs(func(ctx context.Context, s *session, args []string) error {
				if err := m.find(ctx, s, args[0]); err != nil {
					return err
				}
				if len(m.clusters) == 0 {
					s.out.Printf("%s has no storage, so there is nothing to wait for.", m.worker)
				}
				return work(m, ctx)
			}),
		}
		c.Flags().DurationVar(&m.timeout, "timeout", 0, "give up after this long, and exit 1 with the reasons (default: never)")
		return c
	}
	return group("maintenance", "Take a worker's storage down and bring it back, without a drain",
		command("start", "Wait until a worker's storage is stopped, so that the worker may go down",
			"It exits 0 only then. After a timeout or Ctrl-C it withdraws its request, and the storage serves on.", (*maintenance).start),
		command("end", "Start a worker's storage again, and wait until it is back in sync",
			"It exits 0 only then. Uncordon the worker first, since no storage node starts on a cordoned one.", (*maintenance).end),
	)
}

// find looks in all clusters, whatever -n says, since a reboot takes all of the worker's storage.
func (m *maintenance) find(ctx context.Context, s *session, name string) error {
	if m.timeout < 0 {
		return fmt.Errorf("--timeout is %s; it must be above zero", m.timeout)
	}
	m.s, s.Cluster = s, ""
	names, err := s.Workers(ctx, nil)
	if err != nil {
		return err
	}
	if m.worker, err = kube.FindWorker(names, name); err != nil {
		return err
	}
	clusters, err := s.AllClusters(ctx)
	if err != nil {
		return err
	}
	for i := range clusters {
		nodes, err := s.Nodes(ctx, clusters[i:i+1])
		if err != nil {
			return err
		}
		onWorker := func(n kube.Node) bool {
			return n.Spec.WorkerNode == m.worker && n.Status.UUID != "" && !topology.Retired(n.StorageNode)
		}
		if slices.ContainsFunc(nodes, onWorker) || disruption.DrainOf(&clusters[i], m.worker) != nil {
			m.clusters = append(m.clusters, clusters[i])
		}
	}
	worker, err := m.readWorker(ctx)
	if condition := topology.InSyncCondition(worker); err == nil && len(m.clusters) == 0 && condition.Type != "" {
		return fmt.Errorf("%s has storage, but no StorageNode and StorageCluster in view stand for it; "+
			"apply them again, or get the right to list them in all namespaces", m.worker)
	}
	return err
}

func (m *maintenance) readWorker(ctx context.Context) (*corev1.Node, error) {
	worker := &corev1.Node{}
	return worker, m.s.Get(ctx, client.ObjectKey{Name: m.worker}, worker)
}

// ask sets or removes the release annotation, and reports whether it was set before. It replaces a request that would lapse.
func (m *maintenance) ask(ctx context.Context, asked bool) (before bool, err error) {
	worker, err := m.readWorker(ctx)
	if err != nil {
		return false, err
	}
	if before = disruption.AskedForGood(worker); before == asked && disruption.AskedUntil(worker).IsZero() {
		return before, nil
	}
	changed := worker.DeepCopy()
	if delete(changed.Annotations, v1alpha1.AnnotationRelease); asked {
		metav1.SetMetaDataAnnotation(&changed.ObjectMeta, v1alpha1.AnnotationRelease, "true")
	}
	return before, m.s.Patch(ctx, changed, client.MergeFrom(worker), fieldOwner)
}

func (m *maintenance) start(ctx context.Context) error {
	if len(m.clusters) == 0 {
		return nil
	}
	askedBefore, err := m.ask(ctx, true)
	if err != nil {
		return err
	}
	if err = m.await(ctx, "must not go down", m.unreleased); err == nil {
		m.s.out.Line(screen.Good.Of("Done:"), screen.Plain.Sprintf("the storage on %s is stopped, and the worker may go down", m.worker))
		return nil
	}
	if askedBefore {
		return err
	}
	// A request that stayed would stop the storage later, when nobody waits for it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), withdrawTimeout)
	defer cancel()
	if _, failure := m.ask(ctx, false); failure != nil {
		m.s.warn("the request still stands (%v); withdraw it with `kubectl ballast maintenance end %s`", failure, m.worker)
	}
	return err
}

func (m *maintenance) end(ctx context.Context) error {
	if _, err := m.ask(ctx, false); err != nil || len(m.clusters) == 0 {
		return err
	}
	if err := m.await(ctx, "is not back in sync", m.outOfSync); err != nil {
		return err
	}
	m.s.out.Line(screen.Good.Of("Done:"), screen.Plain.Sprintf("the storage on %s is back in sync", m.worker))
	return nil
}

// A maintenanceCheck says what is still missing in one cluster, which has just been read.
type maintenanceCheck func(context.Context, *v1alpha1.StorageCluster) (string, error)

func (m *maintenance) unreleased(_ context.Context, cluster *v1alpha1.StorageCluster) (string, error) {
	switch drain := disruption.DrainOf(cluster, m.worker); {
	// A release from before the annotation could be ending at this moment.
	case drain == nil || !drain.Annotated:
		return "the operator has not taken the request up; if this lasts, check that it runs", nil
	case drain.Phase != v1alpha1.DrainDraining:
		return cmp.Or(drain.Message, "the storage is being stopped"), nil
	}
	return "", nil
}

func (m *maintenance) outOfSync(ctx context.Context, cluster *v1alpha1.StorageCluster) (string, error) {
	if drain := disruption.DrainOf(cluster, m.worker); drain != nil {
		return cmp.Or(drain.Message, "the storage is being started"), nil
	}
	worker, err := m.readWorker(ctx)
	if condition := topology.InSyncCondition(worker); err != nil || condition.Status != corev1.ConditionTrue {
		return cmp.Or(condition.Message, "the operator has not judged the worker yet"), err
	}
	// The condition stays as it is while the operator is down, so only a new reading proves it.
	answer, err := m.s.Ask(ctx, cluster, v1alpha1.StorageReviewSpec{Question: v1alpha1.AskOverview})
	if err != nil || answer.Overview == nil {
		return "the operator has not confirmed it", err
	}
	for _, node := range answer.Overview.Nodes {
		serving := node.Status == string(storage.NodeOnline) || node.Status == string(storage.NodeSuspended)
		if node.Worker == m.worker && node.Status != string(storage.NodeRemoved) && (!serving || !node.Healthy || node.Resyncing) {
			return fmt.Sprintf("node %s is %s, and not yet healthy and in sync", node.Name, node.Status), nil
		}
	}
	return "", nil
}

// await polls until no cluster misses anything, and prints each new reason. It outlasts an API server that is away, as in an upgrade.
func (m *maintenance) await(ctx context.Context, otherwise string, check maintenanceCheck) error {
	limited := ctx
	if m.timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, m.timeout)
		defer cancel()
	}
	started, last := time.Now(), "nothing could be read in that time"
	err := wait.PollUntilContextCancel(limited, maintenancePoll, true, func(ctx context.Context) (bool, error) {
		missing, err := m.missing(ctx, check)
		switch {
		case ctx.Err() != nil || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err):
			return false, cmp.Or(ctx.Err(), err)
		case err != nil:
			missing = err.Error()
		}
		if missing != "" && missing != last {
			m.s.out.Item(screen.Dim.Sprintf("%4s ", age(started)), plain(missing))
		}
		last = missing
		return missing == "", nil
	})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return fmt.Errorf("--timeout of %s passed, and %s %s: %s", m.timeout, m.worker, otherwise, last)
	}
	return err
}

func (m *maintenance) missing(ctx context.Context, check maintenanceCheck) (string, error) {
	var reasons []string
	for i := range m.clusters {
		cluster := &v1alpha1.StorageCluster{}
		if err := m.s.Get(ctx, client.ObjectKeyFromObject(&m.clusters[i]), cluster); err != nil {
			return "", err
		}
		reason, err := check(ctx, cluster)
		if err != nil {
			return "", err
		}
		if reason != "" {
			reasons = append(reasons, reason)
		}
	}
	return strings.Join(reasons, " | "), nil
}
