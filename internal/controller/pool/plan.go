package pool

import (
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/fleet"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/storage"
)

var wholeNumber = regexp.MustCompile(`^\d*$`)

// wish is a spec in the backend's terms.
type wish struct {
	storage.NewPool
	// hosts are the NQNs of the allowed workers that exist; unknown names the others.
	hosts   sets.Set[string]
	unknown []string
}

// hostNQN is the name that the CSI driver gives a worker.
func hostNQN(worker *corev1.Node) string {
	return "nqn.2014-08.io.simplyblock:uuid:" + string(worker.UID)
}

func desired(pool *v1alpha1.StoragePool, workers map[string]*corev1.Node) (wish, error) {
	var problems fleet.Problems
	spec := pool.Spec
	want := wish{hosts: sets.New[string](), NewPool: storage.NewPool{
		Owner: storage.Owner{Namespace: pool.Namespace, Name: pool.Name}, DHCHAP: ptr.Deref(spec.DHCHAP, false),
		Limits: storage.PoolLimits{
			MaxSize:       problems.Size("spec.capacityLimit", spec.CapacityLimit),
			VolumeMaxSize: problems.Size("spec.logicalVolumeMaxSize", spec.LogicalVolumeMaxSize),
			QoS:           parseQoS(&problems, ptr.Deref(spec.QoS, v1alpha1.PoolQoS{})),
		},
	}}
	problems.Label("metadata.name", pool.Name)
	problems.Label("spec.clusterName", spec.ClusterName)
	checkParameters(&problems, ptr.Deref(spec.StorageClassParameters, v1alpha1.StorageClassParameters{}))
	if !manifest.Restricted(pool) {
		return want, problems.Err()
	}
	if label := manifest.PoolLabel(pool); len(validation.IsQualifiedName(label)) > 0 {
		problems.Addf("spec.allowedNodes", "needs the label %s, which has over 63 characters after the slash; give the pool a shorter name", label)
	}
	for _, name := range spec.AllowedNodes {
		if worker := workers[name]; worker != nil {
			want.hosts.Insert(hostNQN(worker))
		} else {
			want.unknown = append(want.unknown, name)
		}
	}
	return want, problems.Err()
}

func parseQoS(problems *fleet.Problems, spec v1alpha1.PoolQoS) storage.QoS {
	rates := ptr.Deref(spec.Throughput, v1alpha1.Throughput{})
	qos := storage.QoS{IOPS: int(spec.IOPS), ReadWriteMB: int(rates.ReadWrite), ReadMB: int(rates.Read), WriteMB: int(rates.Write)}
	if min(qos.IOPS, qos.ReadWriteMB, qos.ReadMB, qos.WriteMB) < 0 {
		problems.Addf("spec.qos", "a limit is negative; use 0 for unlimited")
	}
	if qos.ReadWriteMB > 0 && max(qos.ReadMB, qos.WriteMB) > qos.ReadWriteMB {
		problems.Addf("spec.qos.throughput", "read or write is above readWrite; lower it, or raise readWrite")
	}
	return qos
}

func checkParameters(problems *fleet.Problems, p v1alpha1.StorageClassParameters) {
	numbers := map[string]string{
		"qosRwIops": p.QoSRWIOPS, "qosRwMbytes": p.QoSRWMBytes, "qosRMbytes": p.QoSRMBytes, "qosWMbytes": p.QoSWMBytes,
		"lvolPriorityClass": p.LvolPriorityClass, "maxNamespacePerSubsys": p.MaxNamespacePerSubsys,
	}
	for _, field := range slices.Sorted(maps.Keys(numbers)) {
		if !wholeNumber.MatchString(numbers[field]) {
			problems.Addf("spec.storageClassParameters."+field, "%q is not a whole number; write it without a unit", numbers[field])
		}
	}
}

func ignoredFields(pool *v1alpha1.StoragePool) []string {
	var notes fleet.Problems
	if pool.Spec.Action != "" {
		notes.Addf("spec.action", "is accepted only for compatibility")
	}
	if pool.Spec.Status != "" {
		notes.Addf("spec.status", "is accepted only for compatibility")
	}
	if len(pool.Spec.AllowedNodes) > 0 && !manifest.Restricted(pool) {
		notes.Addf("spec.allowedNodes", "is not enforced without dhchap, which can be set only on a new pool")
	}
	return notes
}

// plan holds the calls that bring the backend as close to a wish as it can get.
type plan struct {
	have            storage.Pool
	exists          bool
	create, update  bool
	maxSize         int64
	qos             storage.QoS
	allow, disallow []string
	// notes name what the backend cannot do; blocked, what it cannot do yet.
	notes   fleet.Problems
	blocked error
}

func (p plan) pending() bool { return p.create || p.update || len(p.allow)+len(p.disallow) > 0 }

func makePlan(want wish, state *storage.State) plan {
	var p plan
	p.have, p.exists = state.Pool(want.Owner.Name)
	none := storage.QoS{}
	online := slices.ContainsFunc(state.Nodes, func(n storage.Node) bool { return n.Status == storage.NodeOnline })
	if want.Limits.QoS != none && p.have.QoS == none && !online {
		p.blocked = fleet.Wait(v1alpha1.ReasonAwaitingNodes, "the backend ties a pool with QoS to a storage node, and none is online yet")
		return p
	}
	if p.create = !p.exists; p.create {
		return p
	}
	p.planLimits(want.Limits, state)
	if want.DHCHAP != p.have.DHCHAP {
		p.notes.Addf("spec.dhchap", "stays %t, since the backend takes it only when it creates the pool", p.have.DHCHAP)
	}
	if want.DHCHAP && p.have.DHCHAP {
		admitted := sets.New(p.have.AllowedHosts...)
		p.allow = sets.List(want.hosts.Difference(admitted))
		// A misspelt name must not cut the worker that it meant off from its volumes.
		if len(want.unknown) == 0 {
			p.disallow = sets.List(admitted.Difference(want.hosts))
		}
	}
	return p
}

func (p *plan) planLimits(want storage.PoolLimits, state *storage.State) {
	var provisioned int64
	for _, volume := range state.Volumes {
		if volume.PoolID == p.have.ID {
			provisioned += volume.Size
		}
	}
	p.maxSize = want.MaxSize
	if want.MaxSize > 0 && want.MaxSize < provisioned {
		p.maxSize = p.have.MaxSize
		p.notes.Addf("spec.capacityLimit", "is below the %s that the pool's volumes take, so the old limit stays", storage.FormatSize(provisioned))
	}
	if want.VolumeMaxSize != p.have.VolumeMaxSize {
		p.notes.Addf("spec.logicalVolumeMaxSize", "stays %d bytes (0 is unlimited), since the backend takes it only when it creates the pool", p.have.VolumeMaxSize)
	}
	raise := func(field string, have, want int) int {
		if want < have {
			p.notes.Addf("spec.qos."+field, "stays %d, since the backend can raise a limit but neither lower nor lift it", have)
		}
		return max(have, want)
	}
	p.qos = storage.QoS{
		IOPS:        raise("iops", p.have.QoS.IOPS, want.QoS.IOPS),
		ReadWriteMB: raise("throughput.readWrite", p.have.QoS.ReadWriteMB, want.QoS.ReadWriteMB),
		ReadMB:      raise("throughput.read", p.have.QoS.ReadMB, want.QoS.ReadMB),
		WriteMB:     raise("throughput.write", p.have.QoS.WriteMB, want.QoS.WriteMB),
	}
	p.update = p.maxSize != p.have.MaxSize || p.qos != p.have.QoS
}

//nolint:gosec // The limits came from 32-bit fields.
func mirror(pool *v1alpha1.StoragePool, have storage.Pool, workers map[string]*corev1.Node) {
	status := &pool.Status
	status.UUID, status.Status, status.QoS, status.AllowedNodes = have.ID, have.Status, nil, nil
	if qos := have.QoS; qos != (storage.QoS{}) {
		status.QoS = &v1alpha1.PoolQoSStatus{PoolQoS: v1alpha1.PoolQoS{
			IOPS:       int32(qos.IOPS),
			Throughput: &v1alpha1.Throughput{ReadWrite: int32(qos.ReadWriteMB), Read: int32(qos.ReadMB), Write: int32(qos.WriteMB)},
		}}
	}
	for name, worker := range workers {
		// An adopted pool without DH-CHAP admits everyone, but its class still asks for the label.
		if slices.Contains(have.AllowedHosts, hostNQN(worker)) || !have.DHCHAP && manifest.Restricted(pool) && slices.Contains(pool.Spec.AllowedNodes, name) {
			status.AllowedNodes = append(status.AllowedNodes, name)
		}
	}
	slices.Sort(status.AllowedNodes)
}
