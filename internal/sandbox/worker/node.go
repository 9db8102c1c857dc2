package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/sandbox/csi"
	"github.com/ballast-storage/ballast/internal/sandbox/kernel"
	"github.com/ballast-storage/ballast/internal/sandbox/local"
)

const (
	leaseSeconds  = 40
	leaseInterval = 10 * time.Second
)

// Join boots a new machine, as a kubelet registers one: it creates the Node with the given metadata and taints, or takes over one that a
// provider has created.
func (f *Fleet) Join(ctx context.Context, template *corev1.Node) error {
	w, err := f.reserve(template.Name)
	if err == nil {
		err = f.register(ctx, w, template)
	}
	if err != nil {
		return fmt.Errorf("register %s: %w", template.Name, err)
	}
	f.joining.Lock()
	f.workers.Store(new(append(slices.Clone(f.all()), w)))
	f.joining.Unlock()
	if f.queue.Load() == nil {
		return nil
	}
	return f.announce(ctx, w) // Pods may have been bound to it meanwhile.
}

func (f *Fleet) reserve(name string) (*worker, error) {
	if _, err := f.find(name); err == nil {
		return nil, errors.New("there is a worker of that name")
	}
	n := f.addresses.Add(1)
	if n > MaxWorkers {
		return nil, fmt.Errorf("all %d addresses are taken", MaxWorkers)
	}
	// EndpointSlices refuse loopback, so the address is one of those kept for documentation.
	w := &worker{name: name, ip: fmt.Sprint("192.0.2.", 10+n), root: filepath.Join(f.Dir, name), pods: map[client.ObjectKey]*podRun{}}
	w.alive.Store(true)
	return w, nil
}

func (f *Fleet) register(ctx context.Context, w *worker, template *corev1.Node) (err error) {
	node := w.node()
	node.Labels, node.Annotations, node.Spec = labels.Merge(template.Labels, node.Labels), template.Annotations, template.Spec
	if f.logs != nil {
		node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(f.logs.Port) //nolint:gosec // A port fits.
	}
	if template.UID == "" {
		err = f.Client.Create(ctx, node)
	} else {
		err = f.takeOver(ctx, node)
	}
	if err != nil {
		return err
	}
	w.hostNQN = csi.HostNQN(node.UID)
	if err := f.Client.Create(ctx, w.lease()); err != nil {
		return err
	}
	if w.kernel, err = kernel.New(w.root, kernel.Identity{NQN: w.hostNQN, ID: string(node.UID)}, f.Backend); err != nil {
		return err
	}
	return w.installPrograms()
}

// takeOver gives an existing Node the labels and the status that a kubelet would.
func (f *Fleet) takeOver(ctx context.Context, node *corev1.Node) error {
	patch, err := json.Marshal(corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: node.Labels}, Status: node.Status})
	if err != nil {
		return err
	}
	merge := client.RawPatch(types.MergePatchType, patch)
	return errors.Join(f.Client.Patch(ctx, node, merge), f.Client.Status().Patch(ctx, node, merge))
}

func (w *worker) node() *corev1.Node {
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("64"),
		corev1.ResourceMemory: resource.MustParse("256Gi"),
		corev1.ResourcePods:   resource.MustParse("500"),
		"hugepages-2Mi":       resource.MustParse("64Gi"),
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: w.name, Labels: map[string]string{
			corev1.LabelHostname: w.name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: runtime.GOARCH,
		}},
		Status: corev1.NodeStatus{
			Capacity: capacity, Allocatable: capacity, Conditions: append(w.conditions(), noPressure()...),
			Addresses: []corev1.NodeAddress{
				{Type: corev1.NodeInternalIP, Address: w.ip},
				{Type: corev1.NodeExternalIP, Address: local.Host},
			},
			NodeInfo: corev1.NodeSystemInfo{OperatingSystem: "linux", Architecture: runtime.GOARCH, KubeletVersion: "sandbox"},
		},
	}
}

// conditions shows a dead worker at once as Kubernetes would after its grace period.
func (w *worker) conditions() []corev1.NodeCondition {
	now := metav1.Now()
	ready := corev1.NodeCondition{
		Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", LastHeartbeatTime: now, LastTransitionTime: now,
	}
	if !w.reports() {
		ready.Status, ready.Reason = corev1.ConditionUnknown, "NodeStatusUnknown"
	}
	return []corev1.NodeCondition{ready}
}

// noPressure is what else a kubelet reports. Cluster API calls no machine healthy without it.
func noPressure() (conditions []corev1.NodeCondition) {
	for _, kind := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		conditions = append(conditions, corev1.NodeCondition{Type: kind, Status: corev1.ConditionFalse})
	}
	return conditions
}

func (w *worker) lease() *coordinationv1.Lease {
	return &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: w.name, Namespace: corev1.NamespaceNodeLease},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity: &w.name, LeaseDurationSeconds: new(int32(leaseSeconds)), RenewTime: new(metav1.NowMicro()),
		},
	}
}

// reportReadiness writes the Ready condition if it is wrong. A deleted Node stays deleted.
func (f *Fleet) reportReadiness(ctx context.Context, w *worker) error {
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var node corev1.Node
		if err := f.Client.Get(ctx, client.ObjectKey{Name: w.name}, &node); err != nil {
			return err
		}
		conditions := w.conditions()
		for _, shown := range node.Status.Conditions {
			if shown.Type == corev1.NodeReady && shown.Status == conditions[0].Status {
				return nil
			}
		}
		// A kubelet leaves others' conditions alone.
		others := slices.DeleteFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
		node.Status.Conditions, node.Status.NodeInfo.BootID = slices.Concat(conditions, others), fmt.Sprint("boot-", w.boots.Load())
		return f.Client.Status().Update(ctx, &node)
	}))
}

// renewLeases also restores Ready, which Kubernetes takes away when the machine has been asleep.
func (f *Fleet) renewLeases(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(leaseInterval):
		}
		for _, w := range f.all() {
			if w.reports() {
				f.report(f.Client.Patch(ctx, w.lease(), client.Merge))
				f.report(f.reportReadiness(ctx, w))
			}
		}
	}
}
