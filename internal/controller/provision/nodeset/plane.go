package nodeset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
)

// syncPlane brings the storage plane in line with the set. A worker's configuration and name exist
// before its label draws a storage-node pod to it.
func (s *setScope) syncPlane(ctx context.Context) error {
	if err := s.checkTLSChange(ctx); err != nil {
		return err
	}
	workers := s.planeWorkers()
	if slices.ContainsFunc(workers, func(w planeWorker) bool { return w.labelled && !w.needed(s.state) }) {
		s.refresh(ctx, s.Env)
	}
	configs, addresses, notReady, err := s.entries(ctx, workers)
	if err != nil {
		return err
	}
	misnamed, err := s.addHostnames(ctx, workers, addresses)
	if err != nil {
		return err
	}
	if err := s.ensureShared(ctx); err != nil {
		return err
	}
	if err := errors.Join(
		apply(ctx, s.Env, manifest.WorkerConfigMap(s.set, configs)),
		apply(ctx, s.Env, manifest.NodeAPIEndpoints(s.set, addresses)),
	); err != nil {
		return err
	}
	image, err := s.image(ctx)
	if err != nil {
		return err
	}
	revision, err := s.ensureCertificates(ctx)
	if err != nil {
		return err
	}
	daemonSet := manifest.StorageNodeDaemonSet(s.set, image)
	s.tls.SecureDaemonSet(daemonSet, revision)
	if err := applyDaemonSet(ctx, s.Env, daemonSet); err != nil {
		return err
	}
	return cmp.Or(s.label(ctx, workers, configs), notReady, misnamed)
}

// entries returns the configuration and the address of each worker that belongs in the plane.
func (s *setScope) entries(ctx context.Context, workers []planeWorker) (configs, addresses map[string]string, notReady, err error) {
	current := manifest.WorkerConfigMap(s.set, nil)
	if _, err := get(ctx, s.Env, client.ObjectKeyFromObject(current), current); err != nil {
		return nil, nil, nil, err
	}
	configs, addresses = map[string]string{}, map[string]string{}
	hosts := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(s.workers)) {
		worker := s.workers[name]
		if host := manifest.ShortHost(name); worker.Labels[manifest.LabelNodeType] == manifest.NodeType(s.set.Spec.ClusterName) {
			hosts[host] = name
		}
	}
	for _, w := range workers {
		name := w.worker.Name
		if !w.needed(s.state) {
			continue
		}
		if other := hosts[manifest.ShortHost(name)]; other != "" && !w.labelled {
			notReady = status.Stalled(v1alpha1.ReasonConflict,
				"workers %s and %s have the same name up to the first dot, which is their name in DNS; use only one",
				other, name)
			continue
		}
		config, refusal := s.config(w, current.Data[name])
		notReady = cmp.Or(notReady, refusal)
		if config == "" {
			continue
		}
		configs[name], hosts[manifest.ShortHost(name)] = config, name
		if ip := topology.WorkerIP(w.worker); ip != "" {
			addresses[name] = ip
		}
	}
	return configs, addresses, notReady, nil
}

// config returns a worker's entry in the ConfigMap, or "" if it must get no storage-node pod. Disk filters that
// the image would misapply never reach a storage-node pod: it takes its disks from the kernel as it starts.
func (s *setScope) config(w planeWorker, current string) (config string, refusal error) {
	var settings v1alpha1.NodeSettings
	switch {
	case len(w.arrivals) > 0:
		settings = w.arrivals.Settings(s.set)
	case len(w.nodes) > 0 && topology.ValidateOverrides(w.nodes[0].Spec.Overrides) == nil:
		settings = topology.Settings(s.set, w.worker.Name, w.nodes[0].Spec.Overrides).NodeSettings
	case current != "" || !w.occupied(s.state):
		return current, nil
	default:
		settings = topology.Settings(s.set, w.worker.Name, nil).NodeSettings
	}
	refusal = topology.ValidateDisks(w.worker.Name, settings)
	switch {
	case refusal == nil:
		return manifest.WorkerConfig(s.cluster, settings), nil
	case !w.occupied(s.state):
		return "", refusal
	case current != "":
		return current, refusal
	}
	// A running node needs its storage-node pod, even when the entry has been lost.
	return manifest.WorkerConfig(s.cluster, topology.WithoutOverridingFilters(settings)), refusal
}

func (s *setScope) label(ctx context.Context, workers []planeWorker, configs map[string]string) error {
	nodePods, err := s.podWorkers(ctx, client.MatchingLabels{manifest.LabelApp: manifest.StorageNodeApp, manifest.LabelSet: s.set.Name})
	if err != nil {
		return err
	}
	var errs []error
	for _, w := range workers {
		if config, ok := configs[w.worker.Name]; ok {
			errs = append(errs, s.addToPlane(ctx, w, config, slices.Contains(nodePods, w.worker.Name)))
		} else if !w.needed(s.state) || !w.occupied(s.state) {
			errs = append(errs, s.removeFromPlane(ctx, w))
		}
	}
	return errors.Join(errs...)
}

// podWorkers returns the workers on which the matching pods of the set's namespace run.
func (s *setScope) podWorkers(ctx context.Context, labels client.MatchingLabels) ([]string, error) {
	var pods corev1.PodList
	if err := s.Client.List(ctx, &pods, client.InNamespace(s.set.Namespace), labels, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	var workers []string
	for i := range pods.Items {
		workers = append(workers, pods.Items[i].Spec.NodeName)
	}
	return workers, nil
}

// ensureShared keeps the account and the Services that all sets of a namespace use.
func (s *setScope) ensureShared(ctx context.Context) error {
	if err := apply(ctx, s.Env, manifest.StorageNodeAccount(s.set.Namespace)); err != nil {
		return err
	}
	var errs []error
	for _, service := range manifest.Services(s.set.Namespace) {
		s.tls.SecureService(service)
		errs = append(errs, apply(ctx, s.Env, service))
	}
	return errors.Join(errs...)
}

func (s *setScope) image(ctx context.Context) (string, error) {
	plane := &v1alpha1.ControlPlane{}
	if err := s.Client.Get(
		ctx,
		client.ObjectKey{Namespace: s.Namespace, Name: v1alpha1.ControlPlaneName},
		plane,
	); client.IgnoreNotFound(
		err,
	) != nil {
		return "", fmt.Errorf("reading the ControlPlane: %w", err)
	}
	if image := cmp.Or(s.set.Spec.ClusterImage, plane.Spec.Image); image != "" {
		return image, nil
	}
	return "", status.Stalled(
		v1alpha1.ReasonInvalidSpec,
		"spec.clusterImage: no storage-node image is known; set this field, or spec.image of ControlPlane %s/%s",
		s.Namespace,
		v1alpha1.ControlPlaneName,
	)
}

// finalize releases the workers of a deleted set that hold no node. The plane itself goes only
// with the last of them, since running nodes need their storage-node pods.
func (s *setScope) finalize(ctx context.Context) error {
	s.refresh(ctx, s.Env)
	running, err := s.podWorkers(ctx, client.MatchingLabels{manifest.LabelRole: manifest.SPDKRole})
	if err != nil {
		return err
	}
	var kept []string
	for _, w := range s.planeWorkers() {
		hasNode := w.occupied(s.state) || slices.Contains(running, w.worker.Name)
		if w.labelled && hasNode {
			kept = append(kept, w.worker.Name)
		} else if err := s.removeFromPlane(ctx, w); err != nil {
			return err
		}
	}
	if len(kept) > 0 {
		log.FromContext(ctx).Info("Keeping the storage plane of a deleted set", "reason", "nodes still run", "workers", kept)
		s.Events.Emit(status.Event{
			Reason:  v1alpha1.ReasonRetained,
			Message: "the storage nodes keep running, and applying the set again takes them back: " + prose.Join(kept, ", "),
		}, s.set)
		return nil
	}
	plane := []client.Object{
		manifest.StorageNodeDaemonSet(s.set, ""), manifest.NodeAPIEndpoints(s.set, nil), manifest.WorkerConfigMap(s.set, nil),
	}
	log.FromContext(ctx).Info("Deleting the set's storage plane", "reason", "the set is deleted, and no node runs")
	for _, obj := range plane {
		// Forbidden means that Ballast has no Role in this namespace, and so has created nothing here.
		if err := s.Client.Delete(ctx, obj); client.IgnoreNotFound(err) != nil && !apierrors.IsForbidden(err) {
			return fmt.Errorf("deleting %s: %w", obj.GetName(), err)
		}
	}
	return nil
}
