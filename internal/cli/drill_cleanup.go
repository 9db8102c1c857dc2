package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/fitness"
	"github.com/ballast-storage/ballast/internal/manifest"
)

const (
	// cleanUpTimeout bounds how long a clean-up is watched. All of it has been asked for by then, and goes on without the drill.
	cleanUpTimeout = 2 * time.Minute
	// deadAfter is how long a drill's heartbeat must stand still before its canary counts as left over.
	deadAfter = 5 * heartbeat
)

// cleanUp brings the worker's storage back and deletes the canary, even after Ctrl-C.
func (d *drill) cleanUp(ctx context.Context) error {
	if d.canary.pvc == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), min(d.timeout, cleanUpTimeout))
	defer cancel()
	d.s.out.Printf("Cleaning up.")
	objects, err := d.canary.find(ctx)
	if pvc := pvcAmong(objects); pvc != nil && pvc.UID != d.canary.pvc.UID {
		return nil // Another drill has taken this one for dead, and has cleaned up after it.
	}
	if d.down != nil {
		if err := (timedRequest{maintenance: d.down}).withdraw(ctx); err != nil {
			d.s.warn("the request for %s could not be withdrawn (%v), and lapses within %s", d.down.worker, err, requestTerm)
		}
	}
	if err = errors.Join(err, d.s.deleteAndAwait(ctx, objects...)); err != nil {
		err = fmt.Errorf("the canary is not gone, and the next drill removes what is left: %w", err)
	}
	if m := d.down; m != nil {
		if m.timeout = 0; m.await(ctx, "", m.outOfSync) != nil {
			d.s.warn("%[1]s is not back in sync yet, and the operator goes on with that; see `kubectl ballast why %[1]s`", m.worker)
		}
	}
	return err
}

// find returns those of the canary's pods and PVC that exist, whichever drill made them.
func (c *drillCanary) find(ctx context.Context) (objects []client.Object, _ error) {
	for _, obj := range []client.Object{
		&corev1.Pod{ObjectMeta: manifest.CanaryMeta(c.cluster, writerSuffix)},
		&corev1.Pod{ObjectMeta: manifest.CanaryMeta(c.cluster, readerSuffix)},
		&corev1.PersistentVolumeClaim{ObjectMeta: manifest.CanaryMeta(c.cluster, "")},
	} {
		obj.SetLabels(nil) // Decoding would keep them.
		switch err := c.s.Get(ctx, client.ObjectKeyFromObject(obj), obj); {
		case apierrors.IsNotFound(err):
		case err != nil:
			return objects, err
		case obj.GetLabels()[manifest.LabelDrill] != c.cluster.Status.UUID:
			return objects, fmt.Errorf("%s has the name that a drill needs, but is no drill's; rename it", c.s.Ref(obj))
		default:
			objects = append(objects, obj)
		}
	}
	return objects, nil
}

// checkCanary warns of a canary that exists, since a drill that is killed leaves its own behind.
func (s *session) checkCanary(ctx context.Context, cluster *v1alpha1.StorageCluster) []finding {
	pvc := &corev1.PersistentVolumeClaim{ObjectMeta: manifest.CanaryMeta(cluster, "")}
	if s.Get(ctx, client.ObjectKeyFromObject(pvc), pvc) != nil {
		return nil
	}
	return []finding{
		fitness.Warning(v1alpha1.AreaWork, pvc.Name, "a drill is running, or has left its canary, whose pod would hold up kubectl drain",
			fmt.Sprintf("if none runs: kubectl -n %s delete pods,pvc -l %s=%s", pvc.Namespace, manifest.LabelDrill, cluster.Status.UUID)),
	}
}

func pvcAmong(objects []client.Object) *corev1.PersistentVolumeClaim {
	for _, obj := range objects {
		if pvc, ok := obj.(*corev1.PersistentVolumeClaim); ok {
			return pvc
		}
	}
	return nil
}

// deleteAndAwait deletes exactly these objects, and waits until they are gone, together with the volume of a PVC among them.
func (s *session) deleteAndAwait(ctx context.Context, objects ...client.Object) error {
	var errs []error
	for _, obj := range objects {
		if err := s.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID())}); !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			errs = append(errs, err)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if pvc := pvcAmong(objects); pvc != nil && pvc.Spec.VolumeName != "" {
		objects = append(objects, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: pvc.Spec.VolumeName}})
	}
	for _, obj := range objects {
		uid := obj.GetUID()
		if wait.PollUntilContextCancel(ctx, canaryPoll/2, true, func(ctx context.Context) (bool, error) {
			err := s.Get(ctx, client.ObjectKeyFromObject(obj), obj)
			return apierrors.IsNotFound(err) || err == nil && uid != "" && obj.GetUID() != uid, nil
		}) != nil {
			return fmt.Errorf("%s is still being deleted", s.Ref(obj))
		}
	}
	return nil
}

// removeLeftovers clears away what a drill that was killed has left, and waits until the cluster has recovered from it.
func (d *drill) removeLeftovers(ctx context.Context, workers []string) error {
	objects, err := d.canary.find(ctx)
	if err != nil || len(objects) == 0 {
		return err
	}
	d.s.out.Printf("Found the canary of another drill. Watching for %s whether that still runs.", deadAfter)
	if pvc := pvcAmong(objects); pvc != nil {
		if err := d.awaitSilence(ctx, pvc); err != nil {
			return err
		}
	}
	if err := d.confirm(ctx, "It does not. Remove what it has left?"); err != nil {
		return err
	}
	for _, worker := range workers {
		if err := (timedRequest{maintenance: &maintenance{s: d.s, worker: worker}}).withdraw(ctx); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	limited, cancel := context.WithTimeout(ctx, min(d.timeout, settleTimeout))
	defer cancel()
	if err := d.s.deleteAndAwait(limited, objects...); err != nil {
		return fmt.Errorf("removing the earlier drill's canary: %w", err)
	}
	for _, drain := range d.cluster.Status.Drains {
		m := &maintenance{timeout: d.timeout, s: d.s, worker: drain.Worker, clusters: d.touched[:1]}
		// A drain that is not the earlier drill's is for check to report.
		if worker, err := m.readWorker(ctx); err == nil && !disruption.AskedForGood(worker) && !disruption.Cordoned(worker) {
			if err := m.await(ctx, "is not back in sync", m.outOfSync); err != nil {
				return err
			}
		}
	}
	_ = d.awaitFit(ctx) // The check that follows says what is still wrong.
	return nil
}

// awaitSilence fails as soon as the PVC's heartbeat moves. It compares no clocks.
func (d *drill) awaitSilence(ctx context.Context, pvc *corev1.PersistentVolumeClaim) error {
	since := time.Now()
	return wait.PollUntilContextCancel(ctx, canaryPoll, false, func(ctx context.Context) (bool, error) {
		var now corev1.PersistentVolumeClaim
		if err := d.s.Get(ctx, client.ObjectKeyFromObject(pvc), &now); err != nil {
			return true, client.IgnoreNotFound(err)
		}
		if now.Annotations[manifest.AnnotationDrillHeartbeat] != pvc.Annotations[manifest.AnnotationDrillHeartbeat] {
			return false, d.refuse("another drill is running on this cluster; wait for it to end")
		}
		return time.Since(since) >= deadAfter, nil
	})
}
