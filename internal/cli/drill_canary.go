package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/agent/canary"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/topology"
)

const (
	canaryPoll = time.Second
	// canarySilence is how long the writer's reports may stay away, as while the API server restarts.
	canarySilence = time.Minute
	// logTimeout bounds one read of a log, which hangs when the kubelet does.
	logTimeout = 10 * time.Second
	heartbeat  = 3 * time.Second

	writerSuffix, readerSuffix = "-writer", "-reader"
)

// drillCanary is a drill's volume and pods, and what they have reported.
type drillCanary struct {
	s       *session
	cluster *v1alpha1.StorageCluster
	logs    corev1client.PodInterface
	// source says where the pods' image comes from.
	source *v1alpha1.Fitness

	// pvc is nil until it has been created.
	pvc     *corev1.PersistentVolumeClaim
	writer  *corev1.Pod
	reading *canary.Reading

	mu      sync.Mutex
	written canary.Progress
}

func newDrillCanary(s *session, cluster *v1alpha1.StorageCluster) (*drillCanary, error) {
	core, err := corev1client.NewForConfig(s.Config)
	if err != nil {
		return nil, err
	}
	return &drillCanary{s: s, cluster: cluster, logs: core.Pods(cluster.Namespace)}, nil
}

// claim creates the PVC. Its fixed name keeps a second drill out. Ctrl-C does not cut the request short, so its outcome is known.
func (c *drillCanary) claim(ctx context.Context, class string, bytes int64, node string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), withdrawTimeout)
	defer cancel()
	pvc := manifest.CanaryPVC(c.cluster, class, bytes)
	// On a node that is stopped, the canary is sure to fail over.
	metav1.SetMetaDataAnnotation(&pvc.ObjectMeta, v1alpha1.AnnotationSelectedNode, node)
	if err := c.s.Create(ctx, pvc, fieldOwner); err != nil {
		return fmt.Errorf("creating the canary volume: %w", err)
	}
	c.pvc = pvc
	return nil
}

// beat shows other drills that this one lives, until ctx ends.
func (c *drillCanary) beat(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:%q}}}`,
			c.pvc.UID, manifest.AnnotationDrillHeartbeat, time.Now().UTC().Format(time.RFC3339))
		// A drill that is taken for dead loses its pods, and fails by that.
		_ = c.s.Patch(ctx, c.pvc.DeepCopy(), client.RawPatch(types.MergePatchType, patch), fieldOwner)
	}, heartbeat)
}

func (c *drillCanary) createPod(ctx context.Context, suffix string, args ...string) (*corev1.Pod, error) {
	pod := manifest.CanaryPod(manifest.CanaryMeta(c.cluster, suffix), c.pvc, c.source, args...)
	err := c.s.Create(ctx, pod, fieldOwner)
	if apierrors.IsForbidden(err) {
		// OpenShift refuses a fixed group, and assigns one itself.
		pod.Spec.SecurityContext.FSGroup = nil
		err = c.s.Create(ctx, pod, fieldOwner)
	}
	if err != nil {
		return nil, fmt.Errorf("creating the canary's pod: %w", err)
	}
	return pod, nil
}

// startWriter returns once the canary has reported a write.
func (c *drillCanary) startWriter(ctx context.Context, lifetime, timeout time.Duration) (err error) {
	if c.writer, err = c.createPod(ctx, writerSuffix, "write", "--for="+lifetime.String()); err != nil {
		return err
	}
	return c.awaitPod(ctx, c.writer, timeout, func(log string) bool {
		progress, _ := canary.LastReport[canary.Progress](log)
		return c.note(progress).Writes > 0 || progress.Errors > 0
	})
}

// awaitPod waits until a pod's log is what the caller needs.
func (c *drillCanary) awaitPod(ctx context.Context, pod *corev1.Pod, timeout time.Duration, enough func(log string) bool) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, canaryPoll, timeout, false, func(ctx context.Context) (bool, error) {
		log, ended, err := c.look(ctx, pod)
		switch {
		case enough(log):
			return true, nil
		case ended || apierrors.IsForbidden(err):
			return false, err
		case ctx.Err() == nil:
			last = err
		}
		return false, nil
	})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return fmt.Errorf("pod %s has not reported within %s: %w", pod.Name, timeout, cmp.Or(last, errors.New("its I/O hangs")))
	}
	return err
}

// look returns the end of a pod's log. The error says why the pod does not run, or why its log cannot be read.
func (c *drillCanary) look(ctx context.Context, created *corev1.Pod) (log string, ended bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	var pod corev1.Pod
	switch err := c.s.Get(ctx, client.ObjectKeyFromObject(created), &pod); {
	case apierrors.IsNotFound(err), err == nil && pod.UID != created.UID:
		return "", true, fmt.Errorf("the canary's pod %s has been deleted", created.Name)
	case err != nil:
		return "", false, err
	case pod.Status.Phase == corev1.PodPending:
		return "", false, fmt.Errorf("it is Pending: %s", cmp.Or(topology.PodProblem(&pod), "its volume may not be provisioned or attached"))
	}
	raw, err := c.logs.GetLogs(pod.Name, &corev1.PodLogOptions{Container: manifest.CanaryContainer, TailLines: new(int64(3))}).DoRaw(ctx)
	if err != nil {
		return "", false, fmt.Errorf("reading its log on %s: %w", pod.Spec.NodeName, err)
	}
	if log = string(raw); pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		lastLine := strings.TrimSpace(log)
		lastLine = lastLine[strings.LastIndex(lastLine, "\n")+1:]
		return log, true, fmt.Errorf("the canary's pod %s has ended: %s", pod.Name, cmp.Or(pod.Status.Message, lastLine))
	}
	return log, false, nil
}

// note keeps the writer's latest report, and returns it.
func (c *drillCanary) note(progress canary.Progress) canary.Progress {
	c.mu.Lock()
	defer c.mu.Unlock()
	if progress.Elapsed > c.written.Elapsed {
		c.written = progress
	}
	return c.written
}

func (c *drillCanary) latest() canary.Progress { return c.note(canary.Progress{}) }

// watch follows the writer until ctx ends, or until it stalls, fails or falls silent.
func (c *drillCanary) watch(ctx context.Context, maxStall time.Duration) error {
	heard, elapsed := time.Now(), time.Duration(0)
	return wait.PollUntilContextCancel(ctx, canaryPoll, true, func(ctx context.Context) (bool, error) {
		log, ended, err := c.look(ctx, c.writer)
		progress, _ := canary.LastReport[canary.Progress](log)
		switch faults := writerFaults(c.note(progress), maxStall); {
		case len(faults) > 0:
			return false, errors.New(faults[0])
		case ended:
			return false, err
		case progress.Elapsed > elapsed:
			heard, elapsed = time.Now(), progress.Elapsed
		case time.Since(heard) > canarySilence:
			return false, fmt.Errorf("the canary has not reported for %s: %w", canarySilence, cmp.Or(err, errors.New("its log stands still")))
		}
		return false, nil
	})
}

// writesFor returns the number of writes between two reports that are both from after this call, and at least that far apart. It
// relies on watch, which reads the reports and ends ctx if they stop.
func (c *drillCanary) writesFor(ctx context.Context, duration time.Duration) (int64, error) {
	var before, first canary.Progress
	err := wait.PollUntilContextCancel(ctx, canaryPoll/4, true, func(ctx context.Context) (bool, error) {
		switch latest := c.latest(); {
		case before.Elapsed == 0: // What watch has read may be old, so this looks itself.
			log, _, _ := c.look(ctx, c.writer)
			before, _ = canary.LastReport[canary.Progress](log)
		case first.Elapsed == 0 && latest.Elapsed > before.Elapsed:
			first = latest
		case first.Elapsed > 0:
			return latest.Elapsed >= first.Elapsed+duration && latest.Writes > first.Writes, nil
		}
		return false, nil
	})
	return c.latest().Writes - first.Writes, err
}

// readBack ends the writer, and has a new pod read all that it has reported.
func (c *drillCanary) readBack(ctx context.Context, timeout time.Duration) error {
	limited, cancel := context.WithTimeout(ctx, min(timeout, settleTimeout))
	defer cancel()
	if err := c.s.deleteAndAwait(limited, c.writer.DeepCopy()); err != nil {
		return err
	}
	reader, err := c.createPod(ctx, readerSuffix, "read", "--blocks="+strconv.FormatInt(c.latest().Writes, 10))
	if err != nil {
		return err
	}
	return c.awaitPod(ctx, reader, timeout, func(log string) bool {
		reading, found := canary.LastReport[canary.Reading](log)
		if found {
			c.reading = &reading
		}
		return found
	})
}
