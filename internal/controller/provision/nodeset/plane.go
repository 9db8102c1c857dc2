package nodeset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
)

// build brings the storage plane in line with the set. A worker's configuration and name exist
// before its label draws an agent to it.
func (p *pass) build(ctx context.Context) error {
	if err := p.checkTLSChange(ctx); err != nil {
		return err
	}
	posts := p.posts()
	if slices.ContainsFunc(posts, func(w post) bool { return w.labelled && !w.needed(p.state) }) {
		p.refresh(ctx)
	}
	configs, addresses, hold, err := p.entries(ctx, posts)
	if err != nil {
		return err
	}
	misnamed, err := p.addHostnames(ctx, posts, addresses)
	if err != nil {
		return err
	}
	if err := p.ensureShared(ctx); err != nil {
		return err
	}
	if err := errors.Join(
		apply(ctx, p.Env, manifest.WorkerConfigMap(p.set, configs)),
		apply(ctx, p.Env, manifest.NodeAPIEndpoints(p.set, addresses)),
	); err != nil {
		return err
	}
	image, err := p.image(ctx)
	if err != nil {
		return err
	}
	revision, err := p.certify(ctx)
	if err != nil {
		return err
	}
	agents := manifest.StorageNodeDaemonSet(p.set, image)
	p.TLS.SecureDaemonSet(agents, revision)
	if err := applyDaemonSet(ctx, p.Env, agents); err != nil {
		return err
	}
	return cmp.Or(p.label(ctx, posts, configs), hold, misnamed)
}

// entries returns the configuration and the address of each worker that belongs in the plane.
func (p *pass) entries(ctx context.Context, posts []post) (configs, addresses map[string]string, hold, err error) {
	current := manifest.WorkerConfigMap(p.set, nil)
	if _, err := get(ctx, p.Env, client.ObjectKeyFromObject(current), current); err != nil {
		return nil, nil, nil, err
	}
	configs, addresses = map[string]string{}, map[string]string{}
	hosts := map[string]string{}
	for name, worker := range p.workers {
		if host := manifest.ShortHost(name); worker.Labels[manifest.LabelNodeType] == manifest.NodeType(p.set.Spec.ClusterName) {
			hosts[host] = name
		}
	}
	for _, w := range posts {
		name := w.worker.Name
		if !w.needed(p.state) {
			continue
		}
		if other := hosts[manifest.ShortHost(name)]; other != "" && !w.labelled {
			hold = status.Stalled(v1alpha1.ReasonConflict,
				"workers %s and %s have the same name up to the first dot, which is their name in DNS; use only one",
				other, name)
			continue
		}
		config, refusal := p.config(w, current.Data[name])
		hold = cmp.Or(hold, refusal)
		if config == "" {
			continue
		}
		configs[name], hosts[manifest.ShortHost(name)] = config, name
		if ip := topology.WorkerIP(w.worker); ip != "" {
			addresses[name] = ip
		}
	}
	return configs, addresses, hold, nil
}

// config returns a worker's entry in the ConfigMap, or "" if it must get no agent. Disk filters that
// the image would misapply never reach an agent: it takes its disks from the kernel as it starts.
func (p *pass) config(w post, current string) (config string, refusal error) {
	var settings v1alpha1.NodeSettings
	switch {
	case len(w.arrivals) > 0:
		settings = w.arrivals.Settings(p.set)
	case len(w.nodes) > 0 && topology.ValidateOverrides(w.nodes[0].Spec.Overrides) == nil:
		settings = topology.Settings(p.set, w.worker.Name, w.nodes[0].Spec.Overrides).NodeSettings
	case current != "" || !w.occupied(p.state):
		return current, nil
	default:
		settings = topology.Settings(p.set, w.worker.Name, nil).NodeSettings
	}
	switch refusal = topology.ValidateDisks(w.worker.Name, settings); {
	case refusal == nil:
		return manifest.WorkerConfig(p.cluster, settings), nil
	case !w.occupied(p.state):
		return "", refusal
	case current != "":
		return current, refusal
	}
	// A running node needs its agent, even when the entry has been lost.
	return manifest.WorkerConfig(p.cluster, topology.WithoutOverridingFilters(settings)), refusal
}

func (p *pass) label(ctx context.Context, posts []post, configs map[string]string) error {
	agents, err := p.podWorkers(ctx, client.MatchingLabels{manifest.LabelApp: manifest.StorageNodeApp, manifest.LabelSet: p.set.Name})
	if err != nil {
		return err
	}
	var errs []error
	for _, w := range posts {
		if config, ok := configs[w.worker.Name]; ok {
			errs = append(errs, p.enlist(ctx, w, config, slices.Contains(agents, w.worker.Name)))
		} else if !w.needed(p.state) || !w.occupied(p.state) {
			errs = append(errs, p.release(ctx, w))
		}
	}
	return errors.Join(errs...)
}

// podWorkers returns the workers on which the matching pods of the set's namespace run.
func (p *pass) podWorkers(ctx context.Context, labels client.MatchingLabels) ([]string, error) {
	var pods corev1.PodList
	if err := p.Client.List(ctx, &pods, client.InNamespace(p.set.Namespace), labels, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	var workers []string
	for i := range pods.Items {
		workers = append(workers, pods.Items[i].Spec.NodeName)
	}
	return workers, nil
}

// ensureShared keeps the account and the Services that all sets of a namespace use.
func (p *pass) ensureShared(ctx context.Context) error {
	if err := apply(ctx, p.Env, manifest.StorageNodeAccount(p.set.Namespace)); err != nil {
		return err
	}
	var errs []error
	for _, service := range manifest.Services(p.set.Namespace) {
		p.TLS.SecureService(service)
		errs = append(errs, apply(ctx, p.Env, service))
	}
	return errors.Join(errs...)
}

func (p *pass) image(ctx context.Context) (string, error) {
	plane := &v1alpha1.ControlPlane{}
	if err := p.Client.Get(
		ctx,
		client.ObjectKey{Namespace: p.Namespace, Name: v1alpha1.ControlPlaneName},
		plane,
	); client.IgnoreNotFound(
		err,
	) != nil {
		return "", fmt.Errorf("reading the ControlPlane: %w", err)
	}
	if image := cmp.Or(p.set.Spec.ClusterImage, plane.Spec.Image); image != "" {
		return image, nil
	}
	return "", status.Stalled(
		v1alpha1.ReasonInvalidSpec,
		"spec.clusterImage: no storage-node image is known; set this field, or spec.image of ControlPlane %s/%s",
		p.Namespace,
		v1alpha1.ControlPlaneName,
	)
}

// dismantle releases the workers of a deleted set that hold no node. The plane itself goes only
// with the last of them, since running nodes need their agents.
func (p *pass) dismantle(ctx context.Context) error {
	p.refresh(ctx)
	running, err := p.podWorkers(ctx, client.MatchingLabels{manifest.LabelRole: manifest.SPDKRole})
	if err != nil {
		return err
	}
	var kept []string
	for _, w := range p.posts() {
		if w.labelled && (w.occupied(p.state) || slices.Contains(running, w.worker.Name)) {
			kept = append(kept, w.worker.Name)
		} else if err := p.release(ctx, w); err != nil {
			return err
		}
	}
	if len(kept) > 0 {
		p.Events.Emit(status.Event{
			Reason:  v1alpha1.ReasonRetained,
			Message: "the storage nodes keep running, and applying the set again takes them back: " + prose.Join(kept, ", "),
		}, p.set)
		return nil
	}
	for _, obj := range []client.Object{manifest.StorageNodeDaemonSet(p.set, ""), manifest.NodeAPIEndpoints(p.set, nil), manifest.WorkerConfigMap(p.set, nil)} {
		// Where Ballast may not write, it has made nothing.
		if err := p.Client.Delete(ctx, obj); client.IgnoreNotFound(err) != nil && !apierrors.IsForbidden(err) {
			return fmt.Errorf("deleting %s: %w", obj.GetName(), err)
		}
	}
	return nil
}
