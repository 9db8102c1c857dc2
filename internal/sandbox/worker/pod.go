package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/internal/sandbox/csi"
	"github.com/ballast-storage/ballast/internal/sandbox/kernel"
)

// attachment is a volume that a pod is about to mount.
type attachment struct {
	// name is the volume's within the pod.
	name  string
	mount kernel.Mount
	paths []backend.Path
}

func (f *Fleet) reconcilePod(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var pod corev1.Pod
	err := client.IgnoreNotFound(f.cached.Get(ctx, request.NamespacedName, &pod))
	if err != nil || f.LeftToKubelet != nil && f.LeftToKubelet(&pod) {
		return reconcile.Result{}, err
	}
	for _, w := range f.all() {
		err = errors.Join(err, w.forget(request.NamespacedName, pod.UID))
		if w.name == pod.Spec.NodeName && !w.silent.Load() {
			err = errors.Join(err, f.syncPod(ctx, w, &pod))
		}
	}
	return reconcile.Result{}, err
}

func (f *Fleet) syncPod(ctx context.Context, w *worker, pod *corev1.Pod) error {
	before := pod.Status.DeepCopy()
	var attachments []attachment
	if w.alive.Load() && wantsToRun(pod) && !w.hasMounted(client.ObjectKeyFromObject(pod)) {
		err := f.mountToken(ctx, w, pod)
		if err != nil {
			return err
		}
		if attachments, err = f.findAttachments(ctx, w, pod); err != nil {
			return err
		}
	}
	if err := f.advance(w, pod, attachments); err != nil {
		return err
	}
	var err error
	if !equality.Semantic.DeepEqual(before, &pod.Status) {
		err = f.Client.Status().Update(ctx, pod)
	}
	if err == nil && w.alive.Load() && finished(pod) && gracePeriod(pod) > 0 {
		err = f.Client.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
	}
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil // The newer state is on its way.
	}
	return err
}

// findAttachments never returns a nil list without an error.
func (f *Fleet) findAttachments(ctx context.Context, w *worker, pod *corev1.Pod) ([]attachment, error) {
	attachments := []attachment{}
	for _, source := range pod.Spec.Volumes {
		if source.PersistentVolumeClaim == nil {
			continue
		}
		volume, err := csi.VolumeOf(ctx, f.cached, client.ObjectKey{Namespace: pod.Namespace, Name: source.PersistentVolumeClaim.ClaimName})
		if errors.Is(err, csi.ErrOtherDriver) {
			continue
		}
		if err != nil {
			return nil, err
		}
		paths, err := f.CSI.Paths(ctx, volume, w.hostNQN)
		if err != nil {
			return nil, err
		}
		mount := kernel.Mount{Pod: string(pod.UID), VolumeID: volume.ID, NQN: volume.NQN, NamespaceID: volume.NamespaceID}
		attachments = append(attachments, attachment{name: source.Name, mount: mount, paths: paths})
	}
	return attachments, nil
}

// advance starts or stops what the pod needs, and writes the outcome into its status.
// A nil list of attachments means that they were not looked up.
func (f *Fleet) advance(w *worker, pod *corev1.Pod, attachments []attachment) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.alive.Load() {
		markUnready(pod)
		return nil
	}
	if finished(pod) {
		return nil
	}
	run := w.admit(pod)
	if wantsToRun(pod) {
		if err := w.mount(run, attachments); err != nil {
			return err
		}
		f.startContainers(w, pod, run)
	} else {
		for _, c := range run.containers {
			c.stop(gracePeriod(pod))
		}
	}
	describe(pod, run, w.ip)
	if finished(pod) {
		return w.kernel.Unmount(string(run.uid))
	}
	return nil
}

func (w *worker) admit(pod *corev1.Pod) *podRun {
	key := client.ObjectKeyFromObject(pod)
	if w.pods[key] == nil {
		run := &podRun{uid: pod.UID, startedAt: now()}
		for _, spec := range pod.Spec.Containers {
			run.containers = append(run.containers, &container{spec: spec, dir: w.podDir(pod.UID), hostMounts: hostMounts(w.root, pod, spec)})
		}
		w.pods[key] = run
	}
	return w.pods[key]
}

func (w *worker) mount(run *podRun, attachments []attachment) error {
	if run.mounted {
		return nil
	}
	if attachments == nil {
		return fmt.Errorf("%s rebooted while it was starting the pod", w.name)
	}
	for _, a := range attachments {
		if err := w.kernel.Mount(a.mount, a.paths); err != nil {
			return errors.Join(err, w.kernel.Unmount(string(run.uid)))
		}
	}
	run.mounted, run.attachments = true, attachments
	return nil
}

func (f *Fleet) startContainers(w *worker, pod *corev1.Pod, run *podRun) {
	key := client.ObjectKeyFromObject(pod)
	for _, c := range run.containers {
		if !c.wantsStart(pod.Spec.RestartPolicy) {
			continue
		}
		if wait := time.Until(c.notBefore); wait > 0 {
			time.AfterFunc(wait, func() { f.wake(key) })
			continue
		}
		launch := f.Launch
		if runsCommandLine(c.spec) {
			launch = f.launchCommand
		} else if runsCanary(c.spec) {
			launch = f.canaryLauncher(w, run, c.spec)
		}
		if child := c.start(launch, w, pod); child != nil {
			go f.supervise(w, key, c, child)
		} else if c.state.Terminated != nil {
			f.wake(key)
		}
	}
}

func wantsToRun(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && !finished(pod) }

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// gracePeriod is zero for a pod that is not being deleted, or that only finalizers hold.
func gracePeriod(pod *corev1.Pod) time.Duration {
	if pod.DeletionGracePeriodSeconds == nil {
		return 0
	}
	return time.Duration(*pod.DeletionGracePeriodSeconds) * time.Second
}

// now has the precision that the API server stores, so that an unchanged status compares equal.
func now() metav1.Time { return metav1.Now().Rfc3339Copy() }
