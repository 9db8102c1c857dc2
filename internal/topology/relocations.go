package topology

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
)

// Relocation is a relocation under way, whose target has passed its checks.
type Relocation struct {
	Op   *v1alpha1.StorageNodeOps
	Node *v1alpha1.StorageNode
}

// Relocations are ordered by the names of their operations.
type Relocations []Relocation

// ReadRelocations lists the relocations of the given nodes.
func ReadRelocations(ctx context.Context, reader client.Reader, namespace string, nodes []*v1alpha1.StorageNode) (Relocations, error) {
	var ops v1alpha1.StorageNodeOpsList
	if err := reader.List(ctx, &ops, client.InNamespace(namespace), kinds.Unfinished); err != nil {
		return nil, fmt.Errorf("listing relocations: %w", err)
	}
	var relocations Relocations
	for i := range ops.Items {
		op := &ops.Items[i]
		if !Relocating(op) {
			continue
		}
		if n := slices.IndexFunc(nodes, func(node *v1alpha1.StorageNode) bool {
			return node.Name == cmp.Or(op.Status.StorageNode, op.Spec.StorageNodeRef)
		}); n >= 0 {
			relocations = append(relocations, Relocation{Op: op, Node: nodes[n]})
		}
	}
	slices.SortFunc(relocations, func(a, b Relocation) int { return cmp.Compare(a.Op.Name, b.Op.Name) })
	return relocations, nil
}

// Relocating reports whether an operation is a relocation under way. One that simplyblock's operator
// began counts too, since its target must keep its storage-node pod.
func Relocating(op *v1alpha1.StorageNodeOps) bool {
	running := op.Status.Phase == v1alpha1.OpsRunning && op.Status.Relocation != nil
	inherited := op.Spec.Action == v1alpha1.ActionMigrate && op.Ops().Inherited()
	return running || inherited
}

// To returns the relocations that have the worker as their target.
func (relocations Relocations) To(worker string) Relocations {
	return slices.DeleteFunc(slices.Clone(relocations), func(m Relocation) bool { return m.Op.Spec.TargetWorkerNode != worker })
}

// Has reports whether the node is being relocated.
func (relocations Relocations) Has(node *v1alpha1.StorageNode) bool {
	return slices.ContainsFunc(relocations, func(m Relocation) bool { return m.Node.Name == node.Name })
}

// Settings returns what is in force on the target that the relocations share. There must be one.
func (relocations Relocations) Settings(set *v1alpha1.StorageNodeSet) v1alpha1.NodeSettings {
	overrides, _ := relocations[0].Overrides(set)
	for _, relocation := range relocations[1:] {
		overrides, _ = withDevices(set, overrides, relocation.Op.Spec.NewSSDPCIe)
	}
	return settingsUnder(set, overrides)
}

// Overrides returns the overrides that the node has on the target, or nil, and whether they belong in
// nodeConfigs. They are the target's entry, or else the node's old ones, plus the new devices.
func (m Relocation) Overrides(set *v1alpha1.StorageNodeSet) (overrides *v1alpha1.NodeOverrides, entry bool) {
	overrides = m.Node.Spec.Overrides
	for _, worker := range []string{m.Op.Status.WorkerNode, m.Op.Spec.TargetWorkerNode} {
		if config, ok := set.Spec.NodeConfigs[worker]; ok {
			overrides, entry = &config, true
		}
	}
	overrides, filtered := withDevices(set, overrides.DeepCopy(), m.Op.Spec.NewSSDPCIe)
	return overrides, entry || filtered
}

// withDevices lets devices through the PCIe list in force, and reports whether there is one. It
// never starts an allow list, which would turn "all devices" into "only these".
func withDevices(set *v1alpha1.StorageNodeSet, overrides *v1alpha1.NodeOverrides, devices []string) (*v1alpha1.NodeOverrides, bool) {
	settings, devices := settingsUnder(set, overrides), fullAddresses(devices)
	if len(devices) == 0 || len(settings.PCIeAllowList)+len(settings.PCIeDenyList) == 0 {
		return overrides, false
	}
	merged := ptr.Deref(overrides, v1alpha1.NodeOverrides{})
	merged.PCIeAllowList = settings.PCIeAllowList
	for _, device := range devices {
		if len(merged.PCIeAllowList) > 0 && !slices.Contains(merged.PCIeAllowList, device) {
			merged.PCIeAllowList = append(merged.PCIeAllowList, device)
		}
	}
	merged.PCIeDenyList = slices.DeleteFunc(settings.PCIeDenyList, func(device string) bool { return slices.Contains(devices, device) })
	return &merged, true
}

// Denied returns the new devices that stay on the target's deny list: an entry of nodeConfigs can
// shorten the set's list, but not empty it.
func (m Relocation) Denied(set *v1alpha1.StorageNodeSet) []string {
	denied := Relocations{m}.Settings(set).PCIeDenyList
	return slices.DeleteFunc(NewDevices(m.Op), func(device string) bool { return !slices.Contains(denied, device) })
}

func settingsUnder(set *v1alpha1.StorageNodeSet, overrides *v1alpha1.NodeOverrides) v1alpha1.NodeSettings {
	bare := &v1alpha1.StorageNodeSet{Spec: v1alpha1.StorageNodeSetSpec{NodeSettings: set.Spec.NodeSettings}}
	return Settings(bare, "", overrides).NodeSettings
}

// WithPCIe returns the record with the PCIe lists of the settings.
func (r Record) WithPCIe(settings v1alpha1.NodeSettings) Record {
	record := slices.DeleteFunc(slices.Clone(r), func(entry string) bool {
		return strings.HasPrefix(entry, "pcieAllowList=") || strings.HasPrefix(entry, "pcieDenyList=")
	})
	Put(&record, "pcieAllowList", strings.Join(settings.PCIeAllowList, ","))
	Put(&record, "pcieDenyList", strings.Join(settings.PCIeDenyList, ","))
	return record
}

// Siblings reports whether two nodes hold different slots of a worker that both have been on.
func Siblings(a, b *v1alpha1.StorageNode) bool {
	return a.Spec.StorageNodeSetRef == b.Spec.StorageNodeSetRef && Index(a) != Index(b) &&
		slices.ContainsFunc(WorkersOf(a), func(worker string) bool { return slices.Contains(WorkersOf(b), worker) })
}

func relocatedSiblings(node *v1alpha1.StorageNode, nodes []*v1alpha1.StorageNode) []*v1alpha1.StorageNode {
	var relocated []*v1alpha1.StorageNode
	for _, other := range nodes {
		if strings.Contains(other.Annotations[v1alpha1.AnnotationWorkers], ",") && Siblings(node, other) {
			relocated = append(relocated, other)
		}
	}
	return relocated
}

// NewDevices returns the PCIe addresses that a relocation adds, spelt as the kernel does.
func NewDevices(op *v1alpha1.StorageNodeOps) []string { return fullAddresses(op.Spec.NewSSDPCIe) }
