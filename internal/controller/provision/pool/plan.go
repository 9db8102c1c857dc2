package pool

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

var wholeNumber = regexp.MustCompile(`^\d*$`)

// desiredPool is a spec in the backend's terms.
type desiredPool struct {
	simplyblock.NewPool
	// hosts are the NQNs of the allowed workers that exist; unknown names the others.
	hosts   sets.Set[string]
	unknown []string
	// limitsVolumes means that the class is to put QoS limits on each volume.
	limitsVolumes bool
	adoption      adoption
}

// hostNQN is the name that the CSI driver gives a worker.
func hostNQN(worker *corev1.Node) string {
	return "nqn.2014-08.io.simplyblock:uuid:" + string(worker.UID)
}

func desired(pool *v1alpha1.StoragePool, workers map[string]*corev1.Node) (desiredPool, error) {
	var problems topology.Problems
	spec := pool.Spec
	want := desiredPool{hosts: sets.New[string](), NewPool: simplyblock.NewPool{
		Owner: simplyblock.Owner{Namespace: pool.Namespace, Name: pool.Name}, DHCHAP: ptr.Deref(spec.DHCHAP, false),
		Limits: storage.PoolLimits{
			MaxSize:       problems.Size("spec.capacityLimit", spec.CapacityLimit),
			VolumeMaxSize: problems.Size("spec.logicalVolumeMaxSize", spec.LogicalVolumeMaxSize),
			QoS:           parseQoS(&problems, ptr.Deref(spec.QoS, v1alpha1.PoolQoS{})),
		},
	}}
	parameters := ptr.Deref(spec.StorageClassParameters, v1alpha1.StorageClassParameters{})
	want.limitsVolumes, want.adoption = limitsVolumes(parameters), adoptionOf(pool)
	problems.Label("metadata.name", pool.Name)
	problems.Label("spec.clusterName", spec.ClusterName)
	checkParameters(&problems, parameters)
	if !manifest.Restricted(pool) {
		return want, problems.Err()
	}
	if label := manifest.PoolLabel(pool); len(validation.IsQualifiedName(label)) > 0 {
		problems.Addf(
			"spec.allowedNodes",
			"needs the label %s, which has over 63 characters after the slash; give the pool a shorter name",
			label,
		)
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

func parseQoS(problems *topology.Problems, spec v1alpha1.PoolQoS) storage.QoS {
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

func checkParameters(problems *topology.Problems, p v1alpha1.StorageClassParameters) {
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

func limitsVolumes(p v1alpha1.StorageClassParameters) bool {
	return strings.Trim(p.QoSRWIOPS+p.QoSRWMBytes+p.QoSRMBytes+p.QoSWMBytes, "0") != ""
}

func ignoredFields(pool *v1alpha1.StoragePool) []string {
	notes := legacyFields(pool)
	if len(pool.Spec.AllowedNodes) > 0 && !manifest.Restricted(pool) {
		notes.Addf("spec.allowedNodes", "is not enforced without dhchap, which can be set only on a new pool")
	}
	return notes
}

// plan holds the calls that bring the backend as close to the spec as it can get.
type plan struct {
	have           storage.Pool
	exists, create bool
	// limits are what the pool is to have. They need an update if they differ from those it has.
	limits storage.PoolLimits
	// unenforced is the next status.unenforcedLimits.
	unenforced      map[string]int64
	allow, disallow []string
	// staysOpen means that the pool is to be restricted, but admits any host for now.
	staysOpen bool
	// notes name what the backend cannot do; blocked, what it cannot do yet.
	notes   topology.Problems
	blocked error
}

func (p *plan) update() bool { return p.limits != p.have.PoolLimits }

func (p *plan) pending() bool { return p.create || p.update() || len(p.allow)+len(p.disallow) > 0 }

func makePlan(want desiredPool, state *storage.State, use usage) *plan {
	p := &plan{}
	p.have, p.exists = state.Pool(want.Owner.Name)
	if !p.exists {
		p.blocked = refuseCreation(want, state)
		p.create = p.blocked == nil
		return p
	}
	p.planLimits(want, volumesIn(state, p.have))
	if want.DHCHAP != p.have.DHCHAP {
		p.notes.Addf("spec.dhchap", "stays %t, since the backend takes it only when it creates the pool", p.have.DHCHAP)
	}
	if want.DHCHAP && p.have.DHCHAP {
		p.planHosts(want, state, use)
	}
	return p
}

func refuseCreation(want desiredPool, state *storage.State) error {
	online := slices.ContainsFunc(state.Nodes, func(n storage.Node) bool { return n.Status == storage.NodeOnline })
	switch {
	case !limited(want.Limits.QoS):
		return nil
	case want.limitsVolumes:
		return status.Stalled(v1alpha1.ReasonInvalidSpec,
			"spec.qos: the backend makes no volume with limits of its own in a pool with QoS; remove spec.qos, "+
				"or the qos fields of spec.storageClassParameters")
	case !online:
		return status.Waiting(v1alpha1.ReasonAwaitingNodes,
			"the backend ties a pool with QoS to a storage node, and none is online yet")
	}
	return nil
}

// volumesIn returns a pool's volumes, which must not be changed.
func volumesIn(state *storage.State, pool storage.Pool) []storage.Volume {
	if !slices.ContainsFunc(state.Volumes, func(v storage.Volume) bool { return v.PoolID != pool.ID }) {
		return state.Volumes
	}
	return state.VolumesWhere(func(v storage.Volume) bool { return v.PoolID == pool.ID })
}

// mirror copies the backend's record of the pool into the status.
//
//nolint:gosec // The limits came from 32-bit fields.
func mirror(pool *v1alpha1.StoragePool, have storage.Pool, workers map[string]*corev1.Node) {
	st := &pool.Status
	var host string
	if st.QoS != nil && st.UUID == have.ID {
		host = st.QoS.Host
	}
	st.UUID, st.Status, st.QoS, st.AllowedNodes = have.ID, have.Status, nil, nil
	if qos := have.QoS; limited(qos) {
		st.QoS = &v1alpha1.PoolQoSStatus{Host: host, PoolQoS: v1alpha1.PoolQoS{
			IOPS:       int32(qos.IOPS),
			Throughput: &v1alpha1.Throughput{ReadWrite: int32(qos.ReadWriteMB), Read: int32(qos.ReadMB), Write: int32(qos.WriteMB)},
		}}
	}
	// An adopted pool without DH-CHAP admits everyone, but its class still asks for the label.
	byLabelOnly := !have.DHCHAP && manifest.Restricted(pool)
	for name, worker := range workers {
		listed := byLabelOnly && slices.Contains(pool.Spec.AllowedNodes, name)
		if listed || slices.Contains(have.AllowedHosts, hostNQN(worker)) {
			st.AllowedNodes = append(st.AllowedNodes, name)
		}
	}
	slices.Sort(st.AllowedNodes)
}
